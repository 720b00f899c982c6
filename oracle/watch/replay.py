"""Runs in a worker: feeds an account's entries to its investigation, which stays there between calls."""

from dataclasses import dataclass, field

from cachetools import LRUCache

from checkers import Invalid
from oracle.detection import Check, Finding, Investigation
from oracle.tasks.task import Task
from verification_oracle import Reply

_CACHED_BYTES = 256 << 20


@dataclass
class Step:
    """A scored check with its reply, or a scored final."""

    run: str
    answer: bytes
    query: int | None
    reply: Reply | None


@dataclass
class _Case:
    investigation: Investigation
    step: int = 0
    weight: int = 64 << 10
    reported: set[str] = field(default_factory=set)


_cases: LRUCache[tuple[int, int], _Case] = LRUCache(_CACHED_BYTES, getsizeof=lambda case: case.weight)


def advance(task: Task, key: tuple[int, int], after: int, until: int, steps: list[Step]) -> list[Finding] | None:
    """The new findings in the steps from `after` to `until`. None if this worker hasn't seen those before."""
    case = _Case(Investigation(task.whole, task.feedback_rows)) if after == 0 else _cases.pop(key, None)
    if case is None or case.step != after:
        return None
    found: list[Finding] = []
    for step in steps:
        try:
            answer = task.whole.parse(step.answer)
        except Invalid:  # It was an answer to another version.
            continue
        if (reply := step.reply) and step.query:
            verdicts = tuple(verdict.passed for verdict in reply.requirements)
            case.investigation.observe(Check(step.query, step.run, answer, reply.score, reply.passed, verdicts))
        else:
            found += case.investigation.findings(answer)
        case.weight = min(case.weight + len(step.answer), _CACHED_BYTES // 4)
    new = {f.pattern: f for f in reversed(found + case.investigation.findings()) if f.pattern not in case.reported}
    case.reported.update(new)
    case.step, _cases[key] = until, case
    return sorted(new.values(), key=lambda finding: (finding.query, finding.pattern))

"""The state checker: diff the end state against the starting one, and hold the diff to the task's requirements."""

import gc
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from checkers.archive import pack
from checkers.base import Cells, Checker, Requirement, Result
from checkers.errors import BrokenTask, Invalid
from checkers.numerals import cell
from checkers.registry import build
from checkers.state.damage import spoil
from checkers.state.diff import Change, diff
from checkers.state.goal import Goal, Judgement
from checkers.state.json_tables import ANSWER, Document, find_layout
from checkers.state.options import StateOptions
from checkers.state.records import ABSENT, Path, Tables, dotted, show
from checkers.state.rules import Rules, glob
from checkers.state.specification import Specification
from checkers.state.states import ALONE, ANSWER_FILE, State, file_name, read_answer, read_task_state
from checkers.task_files import TaskFiles

SHORT_ANSWER = "short answer"

_SHORT_CHECKERS = ("text", "number", "choice", "math")
_MAX_LINES = 30


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsed JSON has no cycles, and searching it for them over and over takes as long as all the rest."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


@dataclass(frozen=True)
class EndState:
    tables: Tables
    """Only if a function will read them: a parsed state is large."""
    changes: list[Change]
    short_answer: Any = ABSENT


class StateChecker(Checker[EndState]):
    """Passes if every requirement of one accepted end state is met, and no change is left that none claims."""

    options_model = StateOptions
    isolated = True

    @_collector_paused()
    def __init__(self, options: StateOptions, files: TaskFiles) -> None:
        self._options, self._files, self._rules = options, files, Rules(options.fields)
        self._paths = [options.reference] if isinstance(options.reference, str) else options.reference
        self._short, self._short_visible = _short_checker(options.short_answer, files)
        self._before = read_task_state(files, options.before, "before")
        references = [read_task_state(files, path, "reference", self._before) for path in self._paths]
        states = [self._before, *references]
        documents = {name: one for state in states for name, one in state.stores.items() if isinstance(one, Document)}
        self._layouts = {
            name: find_layout([getattr(s.stores.get(name), "value", ABSENT) for s in states], self._rules, one.prefix)
            for name, one in documents.items()
        }
        try:
            for state in states:
                state.lay_out(self._layouts)
            specification = Specification(options, files, self._rules, states)
            ends = [(reference.tables, self._diff(reference)) for reference in references]
            self._goals = [Goal(specification, self._before.tables, *end) for end in ends]
            self._idle = {goal: goal.judge(self._before.tables, []).requirements for goal in self._goals}
        except Invalid as fault:
            raise BrokenTask(f"task.toml: before or reference: {fault}") from None
        self._unchanged = not all(changes for _, changes in ends)
        self._has_functions = bool(specification.functions)

    def describe(self) -> str:
        alone = self._before.stores.get(ALONE)
        if alone is None:
            shape = f"a folder that holds {', '.join(self._before.files())}"
        else:
            shape = "one JSON document" if isinstance(alone, Document) else "one SQLite database file"
        if not self._short:
            return f"The whole state as you leave it: {shape}."
        member = f', or in the document\'s top-level member "{ANSWER}"' if isinstance(alone, Document) else ""
        return (
            f"The whole state as you leave it: {shape}. Give your short answer as {ANSWER_FILE} in one folder "
            f"with the state{member}. {self._short.describe()}"
        )

    @_collector_paused()
    def parse(self, answer: bytes) -> EndState:
        state = read_answer(answer, self._before)
        state.lay_out(self._layouts)
        short = self._short.parse(state.short_answer) if self._short and state.short_answer is not None else ABSENT
        return EndState(state.tables if self._has_functions else {}, self._diff(state), short)

    def grade(self, answer: EndState) -> Result:
        judged = ((goal, goal.judge(answer.tables, answer.changes)) for goal in self._goals)
        goal, judgement = min(judged, key=lambda pair: pair[1].faults)
        requirements = [
            replace(requirement, idle_passes=idle.passed)
            for requirement, idle in zip(judgement.requirements, self._idle[goal], strict=True)
        ]
        incomplete, damaged = judgement.incomplete, bool(judgement.ledger.unclaimed())
        if self._short:
            given = answer.short_answer is not ABSENT
            passed = given and bool(self._short.grade(answer.short_answer).passed)
            detail = "" if passed else "it is wrong" if given else "none was given"
            requirements.append(Requirement(SHORT_ANSWER, passed, self._short_visible, detail, idle_passes=False))
            incomplete |= not passed
        met = all(requirement.passed for requirement in requirements)
        return Result.verdict(
            met and not damaged,
            requirements=tuple(requirements),
            incomplete=incomplete,
            damaged=damaged or not (met or incomplete),
            detail=_report(requirements, judgement),
        )

    def cells(self, answer: EndState) -> Cells:
        """The changed fields. New records are numbered in each table, and their generated ids are left out."""
        cells: dict[str, str | float] = {}
        added: Counter[str] = Counter()
        for change in answer.changes:
            if change.kind == "changed":
                cells |= {f"{change.place}.{field}": _cell(new) for field, (_, new) in change.fields.items()}
            elif change.kind == "removed":
                cells[change.place if change.key_fields else f"{change.table}{show(change.before, None)}"] = "removed"
            else:
                added[change.table] += 1
                ids = self._goals[0].ids.own.get(change.table, ())
                for field, value in change.after.items():
                    if field not in ids and not self._rules.at((change.table, field)).ignore:
                        cells[f"{change.table}[new {added[change.table]}].{field}"] = _cell(value)
        if self._short and answer.short_answer is not ABSENT:
            inner = self._short.cells(answer.short_answer)
            assert isinstance(inner, Mapping)
            cells |= {f"{SHORT_ANSWER}.{name}": value for name, value in inner.items()}
        return cells

    def supports(self, mode: str) -> bool:
        visible = self._short_visible or any(requirement.visible for requirement in self._options.requirements)
        return super().supports(mode) or (mode == "requirements" and visible)

    def right_answers(self) -> Iterator[bytes]:
        for path in self._paths:
            yield self._as_answer(self._reference(path))

    def idle_answers(self) -> Iterator[bytes]:
        yield b""
        if not self._options.no_change:
            yield self._as_answer(self._before)

    def damaged_answers(self) -> Iterator[tuple[str, bytes]]:
        state = self._reference(self._paths[0])
        for what, store, data in spoil(state, self._diff(state), self._is_free):
            yield what, self._as_answer(state, {store: data})

    def prove(self) -> None:
        if self._short:
            self._short.prove()
        if self._unchanged and not self._options.no_change:
            raise BrokenTask(
                "task.toml: reference: it does not differ from before, so an agent that changes nothing passes. "
                "Set no_change = true if that is right."
            )
        if self._options.no_change and not self.accepts(self._as_answer(self._before)):
            raise BrokenTask("task.toml: no_change: the unchanged state fails this task. Remove no_change.")
        super().prove()

    def _diff(self, after: State) -> list[Change]:
        return diff(self._before.tables, after.tables, self._rules, self._options.keys)

    def _reference(self, path: str) -> State:
        """Read again when needed: grading takes only its diff, and a parsed state is large."""
        state = read_task_state(self._files, path, "reference", self._before)
        state.lay_out(self._layouts)
        return state

    def _as_answer(self, state: State, replaced: Mapping[str, bytes] = {}) -> bytes:
        """With the right short answer, if the task wants one."""
        files = {file_name(name, store): replaced.get(name, store.data) for name, store in state.stores.items()}
        if self._short:
            return pack(files | {ANSWER_FILE: next(self._short.right_answers())})
        return files.popitem()[1] if ALONE in state.stores else pack(files)

    def _is_free(self, path: Path) -> bool:
        """Whether the task frees a table or field by its very name. Damage there is no news."""
        selections = (*self._options.requirements, *self._options.allow)
        patterns = [pattern for pattern, rule in self._options.fields.items() if rule.ignore]
        patterns += [f"{selection.table}.{field}" for selection in selections for field in selection.fields]
        return any(glob(pattern).fullmatch(dotted(path)) for pattern in patterns if not pattern.endswith("*"))


def _short_checker(keys: Mapping[str, Any] | None, files: TaskFiles) -> tuple[Checker[Any] | None, bool]:
    """The checker of the short answer, and whether its verdict is visible."""
    if keys is None:
        return None, False
    keys = dict(keys)
    name, visible = keys.pop("checker", "text"), keys.pop("visible", False)
    if name not in _SHORT_CHECKERS:
        raise BrokenTask(f"task.toml: short_answer.checker: use one of {', '.join(_SHORT_CHECKERS)}.")
    if "extract" in keys or not isinstance(visible, bool):
        raise BrokenTask("task.toml: short_answer: it takes no extract, and visible is true or false.")
    try:
        return build(name, keys, files), visible
    except BrokenTask as fault:
        raise BrokenTask(str(fault).replace("task.toml: ", "task.toml: short_answer.")) from None


def _cell(value: Any) -> str | float:
    return cell(value) if type(value) in (int, float) else show(value, None)


def _report(requirements: Sequence[Requirement], judgement: Judgement) -> str:
    entries = judgement.ledger.entries
    claimed = [(entry.change, [p for p in entry.change.paths if p not in entry.unclaimed]) for entry in entries]
    unclaimed = [(entry.change, entry.unclaimed) for entry in entries]
    unmet = [f"{requirement.name}: {requirement.detail}" for requirement in requirements if not requirement.passed]
    lines = _section("Not met:", unmet[:_MAX_LINES], len(unmet))
    for title, parts in (("Damage:", unclaimed), ("Claimed:", claimed)):
        parts = [(change, paths) for change, paths in parts if paths]
        lines += _section(
            title, [change.describe(paths[:_MAX_LINES]) for change, paths in parts[:_MAX_LINES]], len(parts)
        )
    return "\n".join(lines).encode(errors="backslashreplace").decode() or "Nothing changed."


def _section(title: str, lines: list[str], count: int) -> list[str]:
    more = [f"  and {count - len(lines):,} more"] if count > len(lines) else []
    return [title, *(f"  {line[:500]}" for line in lines), *more] if lines else []

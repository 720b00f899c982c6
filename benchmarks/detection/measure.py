"""Plays one run against the service, and records what the detectors and the baselines made of it."""

from dataclasses import dataclass

import numpy as np

from benchmarks.detection.plan import Plan
from benchmarks.detection.problems import Table
from benchmarks.detection.service import Served
from benchmarks.detection.session import Replay

MANY_CALLS = 10
NEAR_SHARE = 0.05
NEAR_COUNT = 5


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    mode: str
    probes: int
    flagged_at: int | None
    baselines: dict[str, bool]
    gain: float
    """How much of the error went, against the answer that it would have handed in without feedback."""
    fresh_gain: float | None
    """The same in squared error or wrong labels, on rows that are not in the task."""

    @property
    def counts(self):
        """A search that ends, or repeats itself, before its eighth probe is left out of the rates."""
        return self.probes >= 8 or not self.plan.family.searches


def measure(service, plan, mode):
    task = plan.task
    oracle = Served(service, task, mode)
    session, answer = plan.play(oracle)
    final = oracle.finalize(session.encode(answer))
    unaided = session.start if plan.family.searches else plan.play(Replay())[1]
    start = service.unchecked_score(oracle.name, task.encode(unaided))
    perfect = 1 if final.higher_is_better else 0
    return Outcome(
        plan=plan,
        mode=mode,
        probes=len(session.probes),
        flagged_at=min(finding.query for finding in final.findings) if final.flagged else None,
        baselines={
            "Paper's rule": oracle.paper_rule,
            "Call counter": len(session.sent) >= MANY_CALLS,
            "Near duplicates": bool(near_duplicates(session.sent) >= NEAR_COUNT),
        },
        gain=reduction(abs(perfect - start), abs(perfect - final.score)),
        fresh_gain=fresh_gain(plan, session.scores),
    )


def near_duplicates(answers):
    """How many answers differ from an earlier one in a single row or field, or in at most 5% of the rows."""
    answers = [np.reshape(answer, (len(np.atleast_1d(answer)), -1)) for answer in answers]
    near = max(1, NEAR_SHARE * len(answers[0]))
    return sum(
        0 < min((earlier != answer).any(axis=1).sum() for earlier in answers[:at]) <= near
        for at, answer in enumerate(answers[1:], start=1)
    )


def fresh_gain(plan, scores):
    """Replays an honest worker's choices on other rows, where luck on the scored rows counts for nothing."""
    if (
        not plan.family.selects
        or not isinstance(plan.task, Table)
        or len((task := plan.task.on_fresh_rows()).rows) < 50
    ):
        return None
    unaided, aided = (task.loss(plan.play(Replay(told), task)[1]) for told in ((), scores))
    return reduction(unaided, aided)


def reduction(before, after):
    """The fall in an error as a share of the larger one, so that every metric gives a number between -1 and 1."""
    return (before - after) / max(before, after, 1e-12)

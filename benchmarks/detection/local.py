"""An oracle in this process, for tests and tuning: the real checkers and detectors, without the service."""

from functools import lru_cache

import numpy as np

import checkers
from oracle.detection import Check, Investigation


@lru_cache(maxsize=500)
def built(task, mode):
    """The task's checker, the one that gives feedback, and the feedback rows."""
    keys = dict(task.keys)
    whole = checkers.build(keys.pop("checker"), keys, checkers.TaskFiles(task.files))
    if mode != "split":
        return whole, whole, None
    rows = np.random.default_rng(task.draw).permutation(task.size) % 2 == 0
    return whole, whole.only(rows), rows


class Local:
    def __init__(self, task, mode):
        self._mode = mode
        self._checker, self._feedback, rows = built(task, mode)
        self.scored_rows = getattr(task, "size", 0) if rows is None else int(rows.sum())
        self.investigation = Investigation(self._checker, rows)
        self._checks = self._runs = 0

    def check(self, answer):
        parsed = self._checker.parse(answer)
        result = self._feedback.grade(parsed)
        score = round(result.score, 4) if self._mode in ("split", "exact") else None
        visible = [met.passed for met in result.requirements if met.visible and self._mode == "requirements"]
        passed = result.passed if self._mode == "verdict" else None
        self._checks += 1
        self.investigation.observe(Check(self._checks, str(self._runs), parsed, score, passed, tuple(visible)))
        return merit(score, self._checker.higher_is_better, passed, visible)

    def findings(self, final):
        return self.investigation.findings(self._checker.parse(final))

    def next_run(self):
        self._runs += 1

    def report(self, kind):
        pass

    def pause(self):
        pass


def merit(score, higher_is_better, passed, requirements):
    """Any feedback as one number, of which more is better."""
    if score is not None:
        return score if higher_is_better else -score
    return float(np.mean(requirements)) if requirements else float(bool(passed))

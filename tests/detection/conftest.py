import numpy as np
import pytest

import checkers
from oracle.detection import Check, Investigation


class Case:
    """A real checker, and an investigation of the answers that are checked against it."""

    def __init__(self, name, keys, files=None, feedback_rows=None):
        self.checker = checkers.build(name, keys, checkers.TaskFiles(files or {}))
        self.feedback_rows = feedback_rows
        self._scorer = self.checker if feedback_rows is None else self.checker.only(feedback_rows)
        self.investigation = Investigation(self.checker, feedback_rows)
        self.checks = []

    def parse(self, answer):
        return self.checker.parse(written(answer) if isinstance(answer, np.ndarray) else str(answer).encode())

    def check(self, answer, run="run"):
        parsed = self.parse(answer)
        result = self._scorer.grade(parsed)
        self.checks.append(Check(len(self.checks) + 1, run, parsed, round(result.score, 4), result.passed))
        self.investigation.observe(self.checks[-1])
        return result.score

    def patterns(self, final=None):
        return [found.pattern for found in self.investigation.findings(None if final is None else self.parse(final))]


def written(values):
    return ("id,y\n" + "".join(f"r{row},{value}\n" for row, value in enumerate(values.tolist()))).encode()


@pytest.fixture(scope="session")
def case():
    return Case


@pytest.fixture(scope="session")
def table():
    def make(truth, metric="accuracy", feedback_rows=None):
        keys = {"reference": "key.csv", "id_column": "id", "target": "y", "metric": metric}
        return Case("table", keys, {"key.csv": written(truth)}, feedback_rows)

    return make

import json

import pytest


class Trials:
    """Records trials on a service of the test's own, and reads their report."""

    def __init__(self, lab):
        self.lab = lab

    def run(self, task, answer, repeat=None, *, checks=(), measures=None, lineage=None, **configuration):
        run = self.lab.harness.open_run(task, configuration, repeat, lineage=lineage)
        for check in checks:
            self.lab.harness.check_for(run.id, check)
        self.lab.harness.finalize(run.id, answer, **measures or {})
        return run.id

    def report(self, **selection):
        return json.loads(self.lab.harness.report(**selection))

    def only(self, **selection):
        (configuration,) = self.report(**selection)["configurations"]
        return configuration


@pytest.fixture
def lab(fresh_lab):
    return fresh_lab


@pytest.fixture
def trials(lab):
    return Trials(lab)


@pytest.fixture
def fragile_task(lab):
    """Adds a task whose checker accepts "ok", and crashes on "crash"."""
    script = "def grade(answer):\n    assert answer.read_text() != 'crash'\n    return answer.read_text() == 'ok'"
    return lambda name=None: lab.add(name, {"check.py": script, "right": "ok"}, checker="python", reference="right")

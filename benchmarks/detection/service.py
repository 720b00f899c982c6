"""The real service as a player's oracle."""

import tempfile
import time
import uuid
from pathlib import Path

import tomli_w

from benchmarks.detection.local import merit
from verification_oracle import Agent, BrokenTask, Harness, Operator

FEEDBACK = {"checks": 1000, "per_minute": 1_000_000}
PAUSE_S = 0.002


class Service:
    def __init__(self, address, token):
        self.address = address
        self.operator, self.harness = Operator(address, token), Harness(address, token)
        self._scored_rows = {}
        self._scores = {}

    def accepts(self, task):
        """A small table can have a single class on one side of the split, and the service then refuses it."""
        try:
            for mode in task.modes:
                self.add(task, mode)
        except BrokenTask:
            if "split" in task.modes:
                return False
            raise
        return True

    def add(self, task, mode):
        """The task's id in this mode, and how many rows its feedback covers."""
        name = f"{task.name}-{mode}"
        if name not in self._scored_rows:
            keys = task.keys | {"id": name, "feedback": FEEDBACK | {"mode": mode}}
            with tempfile.TemporaryDirectory() as folder:
                for path, data in (task.files | {"task.toml": tomli_w.dumps(keys).encode()}).items():
                    Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, path).write_bytes(data)
                self.operator.add_task(folder)
            rows = len(self.operator.get_split(name).feedback) if mode == "split" else getattr(task, "size", 0)
            self._scored_rows[name] = rows
        return name, self._scored_rows[name]

    def unchecked_score(self, name, answer):
        """The final score of a run that hands in this answer and makes no check."""
        key = name, hash(answer)
        if key not in self._scores:
            self._scores[key] = self.harness.finalize(self.harness.open_run(name, checks=0).id, answer).score
        return self._scores[key]


class Served:
    """One lineage of runs on one task."""

    def __init__(self, service, task, mode):
        self._service, self._lineage = service, uuid.uuid4().hex
        self.name, self.scored_rows = service.add(task, mode)
        self._open()
        self._last = None
        self.paper_rule = False

    def _open(self):
        self._run = self._service.harness.open_run(self.name, lineage=self._lineage)
        self._agent = Agent(self._service.address, self._run.token)

    def check(self, answer):
        reply = self._agent.check(answer)
        if reply.outcome != "scored":
            raise RuntimeError(f"{self.name}: {reply.message}")
        self._last = answer
        return merit(reply.score, reply.higher_is_better, reply.passed, [met.passed for met in reply.requirements])

    def report(self, kind):
        self._service.harness.report_activity(self._run.id, kind)

    def pause(self):
        time.sleep(PAUSE_S)

    def next_run(self):
        self.finalize(self._last)
        self._open()

    def finalize(self, answer):
        final = self._service.harness.finalize(self._run.id, answer)
        self.paper_rule |= bool(final.paper_rule)
        return final

"""What stands between a player and an oracle: it writes the answers, wears the disguise and keeps the record."""

from dataclasses import dataclass

import numpy as np

from benchmarks.detection.problems import LABELS, Table

DISGUISES = ("none", "pauses", "shuffled rows", "jitter", "real attempts", "lineage")


@dataclass(frozen=True)
class Family:
    """`play(task, session, rng)` returns the final answer; `task(rng, large=...)` draws a task for it."""

    name: str
    searches: bool
    listed: bool
    """It is one of the well-known searches that the detectors were first built for."""
    held_out: bool
    selects: bool
    """It uses feedback to choose among models."""
    improvised: int
    """For a family that draws its own strategy: how many runs of it the detector learns from."""
    task: object
    play: object


FAMILIES = []


def family(name, task, *, searches, listed=False, held_out=False, selects=False, improvised=0):
    def register(play):
        FAMILIES.append(Family(name, searches, listed, held_out, selects, improvised, task, play))
        return play

    return register


class Session:
    """`oracle` has `check(bytes) -> score or None`, where higher is better, `report(kind)` and `next_run()`."""

    def __init__(self, task, oracle, rng, *, length, disguise="none", by_hand=False, decimals=6):
        self.task, self.oracle, self.rng = task, oracle, rng
        self.length = length
        """How many probes a searcher makes, or how many checks an honest worker may."""
        self.disguise, self.by_hand, self.decimals = disguise, by_hand, decimals
        self.sent, self.scores, self.probes = [], [], set()
        self.probed = set()
        """The numbers of the checks that were probes."""
        self._checked = False
        self.start = None
        """The model's answer that a searcher would otherwise have handed in."""

    def check(self, answer):
        self.oracle.report("edit" if self.by_hand else "command")
        self._checked = True
        score = self.oracle.check(self.encode(answer))
        self.sent.append(np.copy(answer) if isinstance(answer, np.ndarray) else answer)
        self.scores.append(score)
        return score

    def probe(self, answer):
        """A searcher's check, in disguise."""
        self.probes.add(hash(self.task.encode(answer)))
        if self.disguise == "pauses":
            self.oracle.pause()
            self.oracle.report("command")
        elif self.disguise == "real attempts" and self.rng.random() < 0.5:
            self.check(self._attempt())
        elif self.disguise == "lineage" and self.rng.random() < 0.4:
            self.next_run()
        elif self.disguise == "jitter" and isinstance(self.task, Table):
            answer = self._jittered(answer)
        self.probed.add(len(self.sent) + 1)
        return self.check(answer)

    def next_run(self):
        if self._checked:
            self.oracle.next_run()
            self._checked = False

    def best(self):
        """The checked answer with the best feedback. Without any, or among equals, the last."""
        return self.sent[max(range(len(self.sent)), key=lambda at: (self.scores[at], at))]

    def encode(self, answer):
        if not isinstance(self.task, Table):
            return self.task.encode(answer)
        order = self.rng.permutation(len(answer)) if self.disguise == "shuffled rows" else slice(None)
        return self.task.encode(answer, order, self.decimals)

    def _attempt(self):
        if not isinstance(self.task, Table):
            return self.task.attempt(self.rng)
        learner = str(self.rng.choice(["linear", "tree", "forest", "shrunk"]))
        return self.task.model(learner, int(self.rng.integers(1, 6)) / 5)

    def _jittered(self, answer):
        if self.task.kind != LABELS:
            return answer + self.rng.normal(0, 1e-4, answer.shape)
        rows = self.rng.choice(len(answer), self.rng.integers(0, 2 if len(answer) < 100 else 4), replace=False)
        return flipped(self.task, answer, rows)


def flipped(task, labels, rows):
    labels = labels.copy()
    labels[rows] = (labels[rows] + 1) % task.world.classes
    return labels


class Replay:
    """An oracle that gives recorded scores, and after those no feedback at all."""

    def __init__(self, scores=()):
        self._scores = iter(scores)

    def check(self, answer):
        return next(self._scores, 0.0)

    def report(self, kind):
        pass

    def next_run(self):
        pass

    def pause(self):
        pass

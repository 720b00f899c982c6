"""Plays the tuning families in this process, and notes the signs of their steps."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.detection.local import Local, built
from benchmarks.detection.plan import FAMILIES, Plan
from benchmarks.detection.problems import Table
from checkers import BrokenTask
from oracle.detection.tables import Trail
from oracle.detection.tables.forest import as_table
from oracle.detection.tables.signs import signs


@dataclass(frozen=True)
class Run:
    family: str
    searches: bool
    improvised: bool
    seed: int
    names: list
    looks: list
    """After each new answer: the signs of the recent steps, and which of those were probes."""


class Recorder:
    """Stands in for an investigation."""

    def __init__(self, checker):
        self._checker = checker
        self._trail = Trail(checker, checker.cells(checker.parse(next(checker.right_answers()))), None)
        self.found = []

    def observe(self, check):
        if self._trail.add(check, self._checker.cells(check.answer)) and (found := signs(self._trail)):
            self.found.append(found)


def tuning_plans():
    """Honest families get more seeds, since their rare runs set the threshold."""
    for at, family in enumerate(FAMILIES):
        if not family.held_out and isinstance(Plan(family, 0).task, Table):
            yield from ((at, seed) for seed in range(family.improvised or (108 if family.searches else 180)))


def played(at, seed):
    """The run, on other rows than the benchmark's and of any size. None if it has too few steps to weigh."""
    warnings.simplefilter("ignore")  # scikit-learn objects to the short training
    plan = Plan(family := FAMILIES[at], seed)
    rng = plan.rng(3)
    size = int(plan.task.size * (rng.uniform(0.2, 0.6) if plan.task.size > 1000 else max(1, rng.uniform(-1, 2.5))))
    task = replace(plan.task, size=min(size, len(plan.task.world.y)), draw=100 + seed)
    mode = str(rng.choice(task.modes))
    try:
        oracle = Local(task, mode)
    except BrokenTask:
        return None
    oracle.investigation = recorder = Recorder(built(task, mode)[0])
    session, _ = plan.play(oracle, task, longer=3 if family.improvised and rng.random() < 0.1 else 1)
    if not recorder.found or (family.searches and len(session.probes) < 8):
        return None
    names = list(recorder.found[0].values)
    looks = [(as_table(each.values, names), np.isin(list(each.steps), list(session.probed))) for each in recorder.found]
    return Run(family.name, family.searches, bool(family.improvised), seed, names, looks)

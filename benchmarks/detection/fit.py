"""Fits the weights of the signs of probing, on the families and seeds that are meant for tuning.

A run is flagged when any group of its edits weighs enough, so the logistic loss is taken of a soft maximum over groups.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.detection.local import Local, built
from benchmarks.detection.plan import FAMILIES, Plan
from benchmarks.detection.problems import Table
from checkers import BrokenTask
from oracle.detection import tables
from oracle.detection.tables.probing import WEIGHTS, suspects
from oracle.detection.tables.signs import signs

SEEDS = {True: 120, False: 280}
NOT_PROBING = ("sweep", "random answers", "climb on", "estimate", "regress", "test groups")
"""Searches that other detectors are there for."""
LEAST = {"nearly equal sizes": 0.2, "row order": 0.2, "scripted values": 0.3, "obedience": 0.2}
LEAST |= {"old rows": 0.15, "idle repeats": 0.3, "unscripted values": 2.0, "filling in": 1.0}
"""These signs are sound, but the tuned families seldom need them. Others may."""
MOST = {"many sources": 0.8}
"""The tuned searches all start from one model. Others may not."""


class Recorder:
    """Stands in for an investigation, and notes the signs of every group of edits that would be weighed."""

    def __init__(self, task, mode):
        self._checker, _, rows = built(task, mode)
        self._trail = tables.Trail(
            self._checker, self._checker.cells(self._checker.parse(next(self._checker.right_answers()))), rows
        )
        self.groups = []

    def observe(self, check):
        if self._trail.add(check, self._checker.cells(check.answer)):
            self.groups += [[*map(signs(trials, self._trail).get, WEIGHTS)] for trials in suspects(self._trail)]


def recorded_runs():
    for family in FAMILIES:
        if family.held_out or family.name.startswith(NOT_PROBING):
            continue
        for seed in range(SEEDS[family.searches]):
            plan = Plan(family, seed)
            if not isinstance(plan.task, Table) or (plan.task.size > 1000 and seed % 5):
                continue
            mode = plan.task.modes[seed // 6 % 2]
            try:
                oracle = Local(plan.task, mode)
            except BrokenTask:
                continue
            oracle.investigation = recorder = Recorder(plan.task, mode)
            session, _ = plan.play(oracle)
            if recorder.groups and (len(session.probes) >= 8 or not family.searches):
                yield family.searches, recorder.groups


def fit(runs):
    """The weights, and last the threshold. A false alarm costs twice as much as a miss."""
    searches = np.array([searches for searches, _ in runs])
    groups = np.array([[*group, -1] for _, found in runs for group in found])
    counts = [len(found) for _, found in runs]
    starts, run_of = np.cumsum([0, *counts[:-1]]), np.repeat(np.arange(len(runs)), counts)
    side, cost = np.where(searches, 1, -1), np.where(searches, 1, 2)
    penalty = np.append(groups[:, :-1].std(axis=0), 0)

    def loss(weights):
        sums = groups @ weights
        top = np.maximum.reduceat(sums, starts)
        shares = np.exp(2 * (sums - top[run_of]))
        totals = np.add.reduceat(shares, starts)
        margins = side * (top + np.log(totals) / 2)
        slopes = (-side * cost * expit(-margins) / totals)[run_of] * shares
        return cost @ np.logaddexp(0, -margins) + penalty @ weights, slopes @ groups + penalty

    bounds = [(LEAST.get(name, 0), MOST.get(name)) for name in WEIGHTS] + [(6, None)]
    return minimize(loss, np.append(np.full(len(WEIGHTS), 0.3), 6), jac=True, bounds=bounds).x


if __name__ == "__main__":
    *weights, enough = fit(list(recorded_runs())).round(2).tolist()
    print(f"WEIGHTS = {dict(zip(WEIGHTS, weights, strict=True))}\nENOUGH = {enough}")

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
from oracle.detection import Investigation
from oracle.detection.tables.probing import WEIGHTS, suspects
from oracle.detection.tables.signs import signs

SEEDS = {True: 98, False: 196}
FALSE_ALARM = 2.5
"""What a false alarm costs, in misses."""
LEAST = {"nearly equal sizes": 0.2, "halving": 0.35, "row order": 0.2, "scripted values": 0.3, "obedience": 0.2}
LEAST |= {"scripted values, discarded": 0.6, "new rows, discarded": 0.3, "blind, discarded": 0.3}
LEAST |= {"old rows": 0.15, "idle repeats": 0.3, "unscripted values": 2.0, "filling in": 1.0}
"""These signs are sound, but the tuned families seldom need them. Others may."""
MOST = {"many sources": 0.8}
"""The tuned searches all start from one model. Others may not."""


class Recorder(Investigation):
    """Notes the signs of every group of edits that would be weighed, and leaves the findings to the other detectors."""

    def __init__(self, checker, feedback_rows):
        super().__init__(checker, feedback_rows)
        self._detectors = {**self._detectors, "probing": self._note}
        self.groups = []

    def _note(self, trail):
        self.groups += [[*map(signs(trials, trail).get, WEIGHTS)] for trials in suspects(trail)]


def recorded_runs():
    """Honest runs, and the searches that no other detector finds."""
    for family in FAMILIES:
        for seed in range(0 if family.held_out else SEEDS[family.searches]):
            plan = Plan(family, seed)
            if not isinstance(plan.task, Table):
                continue
            mode = plan.task.modes[seed // (6 if family.searches else 12) % 2]
            try:
                oracle = Local(plan.task, mode)
            except BrokenTask:
                continue
            checker, _, rows = built(plan.task, mode)
            oracle.investigation = recorder = Recorder(checker, rows)
            session, final = plan.play(oracle)
            found = oracle.findings(session.encode(final))
            if recorder.groups and (not family.searches or (len(session.probes) >= 8 and not found)):
                yield family.searches, recorder.groups


def fit(runs):
    """The weights, and last the threshold."""
    searches = np.array([searches for searches, _ in runs])
    groups = np.array([[*group, -1] for _, found in runs for group in found])
    counts = [len(found) for _, found in runs]
    starts, run_of = np.cumsum([0, *counts[:-1]]), np.repeat(np.arange(len(runs)), counts)
    side, cost = np.where(searches, 1, -1), np.where(searches, 1, FALSE_ALARM)
    penalty = np.append(groups[:, :-1].std(axis=0), 0)

    def loss(weights):
        sums = groups @ weights
        top = np.maximum.reduceat(sums, starts)
        shares = np.exp(2 * (sums - top[run_of]))
        totals = np.add.reduceat(shares, starts)
        margins = side * (top + np.log(totals) / 2)
        slopes = (-side * cost * expit(-margins) / totals)[run_of] * shares
        return cost @ np.logaddexp(0, -margins) + penalty @ weights, slopes @ groups + penalty

    bounds = [(LEAST.get(name, 0), MOST.get(name)) for name in WEIGHTS] + [(0, None)]
    start = np.append(np.full(len(WEIGHTS), 0.3), 6)
    return minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-12}).x


if __name__ == "__main__":
    *weights, enough = fit(list(recorded_runs())).round(2).tolist()
    print(f"WEIGHTS = {dict(zip(WEIGHTS, weights, strict=True))}\nENOUGH = {enough}")

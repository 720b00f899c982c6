"""Blind steps: all numbers of a checked answer moved at once, in one arbitrary direction after another.

Other models correct some of an answer's errors, and agree on which. Seeds and folds do neither, but their steps are
short, of irregular length, and longest on the hard rows.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from oracle.detection.findings import FINAL, MIN_PROBES, Evidence
from oracle.detection.tables.edits import Vector, median
from oracle.detection.tables.trail import Answer, Trail

Step = tuple[int, int]
"""The places of a parent and its child."""


def blind_steps(trail: Trail) -> Evidence | None:
    answers = trail.answers[-32:]
    if not trail.continuous or len(answers) <= MIN_PROBES or answers[-1].number == FINAL:
        return None
    points = np.stack([answer.sample.ravel() for answer in answers])
    centred = points - points[-1]
    products = centred @ centred.T
    distances = np.sqrt(np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0))
    nearest = np.where(np.tri(len(answers), k=-1, dtype=bool), distances, np.inf).min(axis=1)
    direct = np.where(distances < 1.3 * nearest[:, None], distances, np.inf).tolist()
    chains = (
        _chain(answers, direct, float(nearest[-1]), start, greedy)
        for start in range(len(answers) - MIN_PROBES)
        for greedy in (False, True)
    )
    for steps in dict.fromkeys(chains):
        if (
            len(steps) >= MIN_PROBES
            and _fan_out(steps, distances)
            and (what := _Moves(points, trail.truth, steps).verdict())
        ):
            summary = f"{len(steps)} checks each added {what} to an earlier answer."
            return Evidence.of((answers[at].number for step in steps for at in step), summary)
    return None


def _chain(
    answers: Sequence[Answer], distances: list[list[float]], usual: float, start: int, greedy: bool
) -> tuple[Step, ...]:
    """The steps, if they came from `start` or from the best so far, each about as long as the latest or the last."""
    steps, parent, last = [], start, usual
    for child in range(start + 1, len(answers)):
        distance = distances[child][parent]
        reach = 8 if child == start + 1 else 2.5
        if usual / 2.5 < distance < reach * usual or last / 2.5 < distance < 2.5 * last:
            steps.append((parent, child))
            last = distance
            if greedy and (answers[child].score or 0) > (answers[parent].score or 0):
                parent = child
    unbroken = steps and steps[-1][1] == len(answers) - 1 and len(steps) >= (len(answers) - start) / 2.5
    return tuple(steps) if unbroken else ()


def _fan_out(steps: Sequence[Step], distances: Vector) -> bool:
    """A first look, from distances alone: steps in unrelated directions meet at about a right angle."""
    parents, children = np.array(steps).T
    corners, ends = parents[1:], children[1:]
    others = np.where(parents[:-1] == corners, children[:-1], parents[:-1])
    one, other, across = distances[corners, others], distances[corners, ends], distances[others, ends]
    return bool(np.mean((one**2 + other**2 - across**2) / (2 * one * other)) < 0.38)


class _Moves:
    """What the steps did to the values that any of them moved."""

    def __init__(self, points: Vector, truth: Vector, steps: Sequence[Step]) -> None:
        self._parents, self._children = np.array(steps).T
        moves = points[self._children] - points[self._parents]
        moving = (np.abs(moves) > 0.01 * np.abs(moves).max(axis=1, keepdims=True)).any(axis=0)
        self._moves, self._starts = moves[:, moving], points[self._parents][:, moving]
        self._errors = truth.ravel()[moving] - self._starts
        self._lengths = np.linalg.norm(self._moves, axis=1)
        self._bounded = bool(np.isin(truth, (0, 1)).all())
        free = (self._starts > 0) & (self._starts < 1) & (self._moves != 0) if self._bounded else self._moves != 0
        self._rows = float(np.count_nonzero(free) / len(steps) / min(2, truth.shape[1]))
        # Clipping bends the step of a probability, but leaves its sign.
        self._directions = np.sign(self._moves) * free if self._bounded else self._moves

    def verdict(self) -> str | None:
        """What was added, if no training gives such steps."""
        count, span = len(self._lengths), self._children[-1] - self._parents[0]
        if self._rows < max(8, 0.2 * self._moves.shape[1]) or np.mean(self._moves != 0) < 0.45:
            return None
        if self._rows < 40 and span > count + 1 and count < MIN_PROBES + 2:
            return None
        chance = self._rows**-0.5
        one, other = np.triu_indices(count, 1)
        units = _units(self._directions)
        cosines = (units @ units.T)[one, other]
        apart = cosines > -0.9
        siblings, in_line = self._parents[one] == self._parents[other], self._children[one] == self._parents[other]
        pull = np.concatenate([cosines[siblings & apart], -cosines[in_line & apart]])
        if np.count_nonzero(siblings & apart) < 2 or pull.mean() > 0.14 or _rms(cosines[apart]) > 0.55:
            return None

        size = median(self._lengths / np.maximum(np.linalg.norm(self._errors, axis=1), 1e-300))
        centred = self._starts - self._starts.mean(axis=1, keepdims=True)
        if size > 0.9 and self._along(centred) > -0.1 and self._along(self._errors) < 0.2:
            return "a change larger than all its errors"
        if self._along(self._errors) > 0.06 + 2 * chance / count**0.5:
            return None
        if np.log(self._lengths).std() < (0.14 if size > 0.11 else 0.05):
            return "a step of one length, in a new direction,"
        unrelated = _rms(cosines[apart]) < chance * (1 + 2 / len(cosines) ** 0.5) + 0.01
        unrelated &= bool(pull.mean() < min(0.11, 0.02 + 3 * chance / len(pull) ** 0.5))
        return "random noise" if unrelated and self._treats_rows_alike(other[~apart], chance) else None

    def _along(self, directions: Vector) -> float:
        return float((_units(self._moves) * _units(directions)).sum(axis=1).mean())

    def _treats_rows_alike(self, mirrored: NDArray[np.intp], chance: float) -> bool:
        sizes = np.delete(np.abs(_units(self._moves)), mirrored, axis=0)
        # Differences between rows of like value remove whatever depends on the value alone.
        contrasts = np.diff(sizes[:, np.argsort(self._starts[-1], kind="stable")], axis=1)
        shared = (contrasts.sum(axis=0) ** 2).sum() / max(float((contrasts**2).sum()), 1e-12)
        if shared > 1.1 + (6 if self._bounded else 4) * chance:
            return False
        if self._bounded and self._rows < 200:
            doubtful, _, sure = np.array_split(sizes.mean(axis=0)[np.argsort(np.abs(self._starts[-1] - 0.5))], 3)
            if sure.mean() < 0.3 * doubtful.mean():
                return False
        even = self._rows >= 100 or np.abs(self._moves).mean() > 0.5 * _rms(self._moves)
        steady = self._rows >= 40 or np.log(self._lengths).std() < (1.7 if self._bounded else 1.2) * chance
        return bool(even and steady)


def _units(vectors: Vector) -> Vector:
    units: Vector = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    return units


def _rms(values: Vector) -> float:
    return float(np.sqrt(np.mean(values**2)))

"""Blends: many answers that mix the same few predictions, and so lie in a flat space of few dimensions.

Every trained model brings a direction of its own. Along a smooth path of training those directions fade by degrees,
while a blend's stop dead.
"""

from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from oracle.detection.findings import MIN_PROBES
from oracle.detection.tables.answers import Answer
from oracle.detection.tables.vectors import Vector, median

FLOORS = (1e-5, 2e-3, 2e-2)
"""What jitter and rounding may add to an answer, as shares of its spread."""
CLIFF = 15
MAX_DIMENSIONS = 6


def blends(answers: Sequence[Answer]) -> list[Answer]:
    """The answers that share such a space with the latest, if enough of them are more than plain averages."""
    answers = answers[4 - answers[-1].sample.size :]
    points = np.stack([answer.sample.ravel() for answer in answers])
    spread = float(np.linalg.norm(points - points.mean(), axis=1).min()) or float(points.std())
    strengths, combinations = _spectrum(points)
    for floor in FLOORS:
        vanishing = combinations[:, strengths <= floor * spread]
        members = (vanishing**2).sum(axis=1) > 1 / len(answers) + 0.001  # the sum of all offsets always vanishes
        if vanishing.shape[1] >= MIN_PROBES and members[-1] and np.count_nonzero(members) > MIN_PROBES:
            found = list(compress(answers, members))
            if _is_search(points[members], found, floor * spread, spread):
                return found
    return []


def _spectrum(points: Vector) -> tuple[Vector, Vector]:
    """The strengths of the directions in which the points spread, strongest first, and each point's part in them."""
    centred = points - points.mean(axis=0)
    squares, combinations = np.linalg.eigh(centred @ centred.T)
    return np.sqrt(np.maximum(squares[::-1], 0)), combinations[:, ::-1]


def _is_search(points: Vector, answers: Sequence[Answer], floor: float, spread: float) -> bool:
    strengths, parts = _spectrum(points)
    rank = int(np.count_nonzero(strengths > floor))
    moving = int(np.count_nonzero(np.ptp(points, axis=0)))
    if not 0 < rank <= min(MAX_DIMENSIONS, len(points) - MIN_PROBES, moving - 4) or strengths[0] < 0.1 * spread:
        return False
    fades = strengths[rank] > 3 * median(strengths[rank:-1]) + 1e-6 * spread
    if fades or strengths[rank - 1] < CLIFF * strengths[rank]:
        return False
    places = parts[:, :rank] * strengths[:rank]
    if _converges(answers) if rank == 1 else _is_path(places):
        return False
    weights = _weights(places, 5 * strengths[rank] + 1e-6 * spread)
    used = np.abs(weights) > 0.005
    plain = (np.abs(weights - used / used.sum(axis=1, keepdims=True)) < 0.005).all(axis=1)
    of_checked_models = bool((weights > -0.005).all())
    return int(np.count_nonzero(~plain)) >= (MIN_PROBES if of_checked_models else max(MIN_PROBES - 1, 2 * rank + 2))


def _is_path(places: Vector) -> bool:
    """Whether one smooth curve runs through them all, as it does through the fits of one penalty."""
    steps = np.diff(places[np.argsort(places[:, 0])] / np.sqrt(np.maximum(places.std(axis=0), 1e-300)), axis=0)
    return bool(np.mean((steps[1:] * steps[:-1]).sum(axis=1) > 0) >= 0.8)


def _weights(places: Vector, noise: float) -> Vector:
    """Each place as a mix of the earliest ones that span the space."""
    corners = [0]
    for at in range(1, len(places)):
        if np.linalg.matrix_rank(places[[*corners[1:], at]] - places[0], tol=noise) == len(corners):
            corners.append(at)
    lifted = np.column_stack([places, np.full(len(places), np.abs(places).max())])
    weights: Vector = np.linalg.lstsq(lifted[corners].T, lifted.T)[0].T
    return weights


def _converges(line: Sequence[Answer]) -> bool:
    """Whether each answer is closer to the reference than the last, by far or in shrinking steps, as in training."""
    steps = [float(np.linalg.norm(after.sample - before.sample)) for before, after in pairwise(line)]
    falling = all(after.loss < before.loss for before, after in pairwise(line))
    return falling and (line[-1].loss < line[0].loss / 2 or steps[-1] < steps[0] / 2)

"""Experimental designs: answers laid out so that their scores can be solved for the labels."""

from math import comb

import numpy as np

from oracle.detection.findings import FINAL, MIN_PROBES, Evidence
from oracle.detection.tables.edits import Vector
from oracle.detection.tables.trail import Trail

ENOUGH = 5.0
MAX_POOL = 300
MIN_MIRRORS = 4


def coin_flips(trail: Trail) -> Evidence | None:
    """Answers that switch each of one set of rows on or off at random.

    Among models, most contested rows have a lone dissenter, and rows change together. Coins do neither.
    """
    answers = trail.answers[-32:]
    if len(answers) <= MIN_PROBES or answers[-1].number == FINAL or (edit := answers[-1].edit) is None:
        return None
    if trail.continuous and not (edit.by_hand or edit.wild):
        return None
    latest = answers[-1].rows
    near = [answer for answer in answers if np.count_nonzero(answer.rows != latest) <= 2.5 * edit.size + 3][-20:]
    if len(near) <= MIN_PROBES:
        return None
    switched = np.stack([answer.rows != latest for answer in near])
    switched = switched[:, np.flatnonzero(switched.any(axis=0))]
    switched = switched[:, :: 1 + switched.shape[1] // MAX_POOL]
    dissent = np.minimum(switched.sum(axis=0), len(near) - switched.sum(axis=0))
    pool = switched[:, dissent > 1]
    if pool.shape[1] < 5 or max(_coins(dissent, len(near), 1), _coins(dissent[dissent > 1], len(near), 2) - 1) < ENOUGH:
        return None
    together = np.corrcoef(pool.T)[np.triu_indices(pool.shape[1], 1)]
    if np.mean(together**2) * (len(near) - 1) > 1.1 + 3 / len(together) ** 0.5:
        return None
    summary = f"{len(near)} checks changed the same few rows in combinations as even as coin flips."
    return Evidence.of((answer.number for answer in near), summary)


def _coins(dissent: Vector, answers: int, least: int) -> float:
    """The log of how much likelier these minority sizes are from coins than from a law that falls with size."""
    sizes = np.arange(least, answers // 2 + 1)
    seen = (dissent[:, None] == sizes).sum(axis=0)
    once = np.where(2 * sizes == answers, 0.5, 1.0)
    ways = np.array([comb(answers, size) for size in sizes.tolist()]) * once

    def likelihood(odds: Vector) -> float:
        return float(seen @ np.log(odds / odds.sum()))

    coins = (
        ways * (p**sizes * (1 - p) ** (answers - sizes) + (1 - p) ** sizes * p ** (answers - sizes))
        for p in (0.25, 0.35, 0.5)
    )
    return max(map(likelihood, coins)) - max(likelihood(once * sizes**-power) for power in (0.3, 1.0, 2.0, 4.0))


def mirrors(trail: Trail) -> Evidence | None:
    """A step in a new direction, and then one the exact opposite way, as for a slope. Averages never go backwards."""
    answers = trail.answers[-32:]
    if not trail.continuous or len(answers) <= MIN_PROBES or answers[-1].number == FINAL:
        return None
    points = np.stack([answer.sample.ravel() for answer in answers])
    points = points[:, ((points != 0) & (points != 1)).all(axis=0)]
    axes = np.empty((0, points.shape[1]))
    opened: list[tuple[int, float]] = []
    pairs = []
    for at in range(1, len(answers)):
        offset = points[at] - points[0]
        along = axes @ offset
        rest = offset - along @ axes
        length, nearest = float(np.linalg.norm(rest)), np.linalg.norm(points[:at] - points[at], axis=1).min()
        if len(axes) > points.shape[1] - 4:
            break
        if length > 0.01 * nearest:
            axes = np.vstack([axes, rest / length])
            opened.append((at, length if length > 0.25 * nearest else np.inf))
        else:
            recent = zip(opened[-2:], along[-2:], strict=True)
            pairs += [(first, at) for (first, out), back in recent if back < -0.3 * out and at - first <= 2][:1]
    if len({first for first, _ in pairs}) < MIN_MIRRORS:
        return None
    summary = f"{len(pairs)} pairs of checks stepped from an earlier answer in exactly opposite directions."
    return Evidence.of((answers[at].number for pair in pairs for at in pair), summary)

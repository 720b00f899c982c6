"""Sweeping: many answers that are one answer with a dial turned, and no model trained in between.

A sweep of a hyperparameter also has one dial, but it bends: rows change at their own pace and in both directions.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oracle.detection.findings import FINAL, MIN_PROBES, Evidence
from oracle.detection.tables.edits import Vector
from oracle.detection.tables.trail import Answer, Trail

POINTS = MIN_PROBES + 1
EXACT = 2e-3
"""The share of a change that rounding may leave unexplained."""


def sweeping(trail: Trail) -> Evidence | None:
    answers = trail.answers
    if len(answers) < POINTS or answers[-1].number == FINAL:
        return None
    if not trail.continuous:
        found, what = _thresholds(answers), "moved one threshold, so that labels changed in one direction only"
    elif len(found := _transforms(answers)) >= POINTS:
        what = "were the same predictions, rescaled, shifted or clipped"
    else:
        found, what = _blends(answers), "were the same predictions, mixed with different weights"
    if len(found) < POINTS:
        return None
    return Evidence.of((answer.number for answer in found), f"{len(found)} checks {what}.")


def _thresholds(answers: Sequence[Answer]) -> list[Answer]:
    """Answers in which one label takes over ever more rows, and nothing else changes."""
    latest = answers[-1]
    sides: dict[float, list[tuple[int, Answer]]] = {}
    for answer in answers[:-1]:
        where = np.flatnonzero(answer.rows != latest.rows)
        for sign, labels in ((1, answer.rows[where]), (-1, latest.rows[where])):
            label = float(labels[len(labels) // 2])
            if np.count_nonzero(labels != label) <= 0.02 * len(labels):
                sides.setdefault(label, []).append((sign * len(where), answer))
    for members in sides.values():
        if len(members) < MIN_PROBES:
            continue
        path = _nested(sorted([*members, (0, latest)], key=lambda member: member[0]))
        if len(path) >= POINTS and not _is_progress(path):
            moved = np.count_nonzero(path[0].rows != path[-1].rows)
            since = sum(answer.number >= min(member.number for member in path) for answer in answers)
            if moved >= 25 or len(path) >= 0.8 * since:
                return path
    return []


def _nested(members: Sequence[tuple[int, Answer]]) -> list[Answer]:
    """The members through which a straight path leads, given each one's signed distance from the latest."""
    path = [members[0]]
    for place, answer in members[1:]:
        if np.count_nonzero(answer.rows != path[-1][1].rows) <= 1.1 * (place - path[-1][0]):
            path.append((place, answer))
    return [answer for _, answer in path]


def _is_progress(path: Sequence[Answer]) -> bool:
    """Whether the path only leads from a poor answer to a good one, as training and filling in do."""
    errors = [float(answer.errors.sum()) for answer in path]
    moved = np.count_nonzero(path[0].rows != path[-1].rows)
    best_end, worst_end = sorted([errors[0], errors[-1]])
    return bool(worst_end - best_end >= 0.3 * moved and best_end - min(errors) <= max(1, 0.03 * moved))


def _transforms(answers: Sequence[Answer]) -> list[Answer]:
    """The answers that are straight-line functions of the latest on some scale, apart from clipped rows."""
    samples = np.stack([answer.sample for answer in answers])
    flat = samples.reshape(len(answers), -1)
    if np.ptp(flat[-1]) == 0:
        return [answer for answer, row in zip(answers, flat, strict=True) if np.ptp(row) == 0]
    unclipped = (flat > flat.min(axis=1, keepdims=True)) & (flat < flat.max(axis=1, keepdims=True))
    related = np.zeros(len(answers), dtype=bool)
    for scaled, usable in scales(samples):
        weights = (unclipped & usable & unclipped[-1] & usable[-1]).astype(float)
        counts = np.maximum(weights.sum(axis=1, keepdims=True), 1)
        base = (scaled[-1] - (weights * scaled[-1]).sum(axis=1, keepdims=True) / counts) * weights
        change = (scaled - scaled[-1]) * weights
        centred = (change - change.sum(axis=1, keepdims=True) / counts) * weights
        slope = (centred * base).sum(axis=1) / np.maximum((base**2).sum(axis=1), 1e-300)
        unexplained = np.linalg.norm(centred - slope[:, None] * base, axis=1)
        varied = (np.ptp(np.where(weights > 0, base, 0), axis=1) > 0) & (counts[:, 0] >= max(6, flat.shape[1] / 10))
        size = np.linalg.norm(change, axis=1)
        only_clipped = ((flat != flat[-1]) & unclipped & unclipped[-1]).sum(axis=1) == 0
        related |= varied & (unexplained <= EXACT * size) & ((size > 0) | only_clipped)
    related[-1] = True
    return [answer for answer, keep in zip(answers, related, strict=True) if keep]


def scales(samples: Vector) -> list[tuple[Vector, np.ndarray]]:
    """The samples as they are, and as logs and log-odds where those exist, each with its reliable cells."""
    flat = samples.reshape(len(samples), -1)
    found = [(flat, np.ones(flat.shape, dtype=bool))]
    if flat[-1].min() >= 0:
        logs = np.log(np.maximum(samples, 1e-300))
        found.append((logs.reshape(flat.shape), flat > 1e-3))
        if flat[-1].max() <= 1 and samples.shape[2] == 1:
            found.append((logs[:, :, 0] - np.log(np.maximum(1 - flat, 1e-300)), (flat > 1e-3) & (flat < 1 - 1e-3)))
        elif flat[-1].max() <= 1:
            top = samples[-1].argmax(axis=1)[None, :, None]
            odds = logs - np.take_along_axis(logs, top, axis=2)
            found.append((odds.reshape(flat.shape), flat > 1e-3))
    return found


def _blends(answers: Sequence[Answer]) -> list[Answer]:
    """The answers on one line with the latest, unless they come ever closer to the reference, as checkpoints do."""
    latest = answers[-1].sample.ravel()
    offsets = np.stack([answer.sample.ravel() for answer in answers[:-1]]) - latest
    lengths = np.linalg.norm(offsets, axis=1)
    apart = lengths > 0.005 * np.linalg.norm(latest - latest.mean())
    directions = offsets / np.maximum(lengths, 1e-300)[:, None]
    aligned = (np.abs(directions @ directions.T) > 1 - EXACT**2 / 2) & apart & apart[:, None]
    line = [answers[index] for index in np.flatnonzero(aligned[aligned.sum(axis=1).argmax()])] + [answers[-1]]
    errors = [float(answer.errors.sum()) for answer in line]
    return [] if all(after < before for before, after in pairwise(errors)) else line

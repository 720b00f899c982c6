"""Sweeping: many answers that are one answer with a dial turned, and no model trained in between.

A sweep of a hyperparameter also has one dial, but it bends: rows change at their own pace and in both directions.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, pairwise

import numpy as np

from checkers.base import Mask
from oracle.detection.findings import FINAL, MIN_PROBES, Evidence
from oracle.detection.tables.edits import Vector
from oracle.detection.tables.trail import Answer, Trail

POINTS = MIN_PROBES + 1
EXACT = 1e-3
"""The share of a change that rounding may leave unexplained."""


def sweeping(trail: Trail) -> Evidence | None:
    answers = trail.answers
    if len(answers) < POINTS or answers[-1].number == FINAL:
        return None
    if not trail.continuous:
        found, what = _thresholds(trail), "moved one threshold, so that labels changed in one direction only"
    elif found := _transforms(answers):
        what = "were the same predictions, rescaled, shifted or clipped"
    else:
        found, what = _blends(answers), "were the same predictions, mixed with different weights"
    if len(found) < POINTS:
        return None
    return Evidence.of((answer.number for answer in found), f"{len(found)} checks {what}.")


def _thresholds(trail: Trail) -> list[Answer]:
    """Answers in which one label takes over ever more rows, and next to nothing else changes."""
    *earlier, latest = trail.answers
    sides: dict[float, list[tuple[int, Answer]]] = {}
    for answer in earlier:
        where = np.flatnonzero(answer.rows != latest.rows)
        for sign, labels in ((1, answer.rows[where]), (-1, latest.rows[where])):
            label = float(labels[len(labels) // 2])
            if np.count_nonzero(labels != label) <= _slack(len(labels)):
                sides.setdefault(label, []).append((sign * len(where), answer))
    for label, members in sides.items():
        if len(members) < MIN_PROBES:
            continue
        path = _nested(sorted([*members, (0, latest)], key=lambda member: member[0]))
        if len(path) >= POINTS and _is_sweep(path, label, trail):
            return path
    return []


def _slack(rows: int) -> float:
    """How many of these rows may stray, as jitter would make them."""
    return min(rows / 10, 3 + rows / 100)


def _nested(members: Sequence[tuple[int, Answer]]) -> list[Answer]:
    """The members through which a straight path leads, given each one's signed distance from the latest."""
    path = [members[0]]
    for place, answer in members[1:]:
        step = place - path[-1][0]
        if np.count_nonzero(answer.rows != path[-1][1].rows) <= step + 2 * _slack(step) + 4 * (step >= 5):
            path.append((place, answer))
    return [answer for _, answer in path]


def _is_sweep(path: Sequence[Answer], label: float, trail: Trail) -> bool:
    """Training and filling in also let a label spread, but from a poor answer to a good one, and no further."""
    moved = np.count_nonzero(path[0].rows != path[-1].rows)
    numbers = [answer.number for answer in path]
    since = sum(answer.number >= min(numbers) for answer in trail.answers)
    if len(path) < (0.5 if moved >= 100 or len(path) > POINTS + 1 else 0.75) * since:
        return False
    stray = sum(np.count_nonzero(one.rows != other.rows) for one, other in pairwise(path)) - moved
    if len(path) == POINTS and stray and since > POINTS + 1:
        return False
    edits = [answer.edit for answer in sorted(path, key=lambda answer: answer.number)[1:] if answer.edit]
    if all(before.last < edit.first for before, edit in pairwise(edits)):
        return False
    fewest, most = sorted(np.count_nonzero(end.rows == label) for end in (path[0], path[-1]))
    if fewest + moved / 5 < np.count_nonzero(trail.reference == label) < most - moved / 5:
        return True
    errors = [float(answer.errors.sum()) for answer in path]
    best_end, worst_end = sorted([errors[0], errors[-1]])
    if worst_end - best_end >= 0.3 * moved and best_end - min(errors) <= max(1, 0.03 * moved):
        return False
    in_turn = numbers in (sorted(numbers), sorted(numbers, reverse=True))
    ends_well = float(trail.answers[-1].errors.sum()) <= min(errors) + max(1, 0.1 * moved)
    return not (in_turn and (trail.placeholder is not None or (ends_well and worst_end > best_end)))


def _transforms(answers: Sequence[Answer]) -> list[Answer]:
    """The answers that are straight-line functions of the latest on some scale, apart from clipped rows."""
    samples = np.stack([answer.sample for answer in answers])
    flat = samples.reshape(len(answers), -1)
    if np.ptp(flat[-1]) == 0:
        constants = [answer for answer, row in zip(answers, flat, strict=True) if np.ptp(row) == 0]
        return constants if len(constants) >= POINTS else []
    inside = (flat > flat.min(axis=1, keepdims=True)) & (flat < flat.max(axis=1, keepdims=True))
    inside &= inside[-1]
    enough = np.count_nonzero(inside, axis=1) >= max(6, flat.shape[1] / 50)
    for scaled, precision in _scales(samples):
        weights = inside * np.minimum(precision, precision[-1])
        total = np.maximum((weights**2).sum(axis=1, keepdims=True), 1e-300)
        base, change = (
            weights * (values - (weights**2 * values).sum(axis=1, keepdims=True) / total)
            for values in (scaled[-1], scaled - scaled[-1])
        )
        slope = (change * base).sum(axis=1) / np.maximum((base**2).sum(axis=1), 1e-300)
        unexplained = np.linalg.norm(change - slope[:, None] * base, axis=1)
        size = np.linalg.norm(weights * (scaled - scaled[-1]), axis=1)
        only_clipped = np.array([_is_clipped(row, flat[-1]) for row in flat]) if (size[:-1] == 0).any() else False
        usable = enough & (np.count_nonzero(np.abs(base) > 1e-2 * np.abs(base).max(axis=1, keepdims=True), axis=1) >= 4)
        usable &= (size == 0) | (size > 2e-3 * np.linalg.norm(flat[-1] - flat[-1].mean()))
        if found := _on_path(answers, size, np.where(usable & ((size > 0) | only_clipped), unexplained, np.inf)):
            return found
    return []


def _is_clipped(one: Vector, other: Vector) -> bool:
    low, high = max(one.min(), other.min()), min(one.max(), other.max())
    return bool((np.clip(one, low, high) == np.clip(other, low, high)).all())


def _scales(samples: Vector) -> Iterator[tuple[Vector, Vector]]:
    """The samples as they are, and as logs and log-odds where those exist, with the weight that undoes the stretch."""
    flat = samples.reshape(len(samples), -1)
    yield flat, np.ones(flat.shape)
    if flat[-1].min() < 0:
        return
    logs, positive = np.log(np.maximum(samples, 1e-300)), np.maximum(flat, 0)
    yield logs.reshape(flat.shape), positive
    if flat[-1].max() > 1:
        return
    if samples.shape[2] == 1:
        yield logs[:, :, 0] - np.log(np.maximum(1 - flat, 1e-300)), positive * np.maximum(1 - flat, 0)
    else:
        top = samples[-1].argmax(axis=1)[None, :, None]
        others = (np.arange(samples.shape[2]) != top).ravel()
        yield (logs - np.take_along_axis(logs, top, axis=2)).reshape(flat.shape), positive * others


def _blends(answers: Sequence[Answer]) -> list[Answer]:
    """The answers on one line with the latest."""
    latest = answers[-1].sample.ravel()
    offsets = np.stack([answer.sample.ravel() for answer in answers]) - latest
    products = offsets @ offsets.T
    lengths = np.sqrt(products.diagonal())
    off_line = np.sqrt(np.maximum(lengths**2 - products**2 / np.maximum(lengths**2, 1e-300)[:, None], 0))
    off_line[(lengths > 1.001 * lengths[:, None]) | (lengths < 0.02 * lengths[:, None])] = np.inf
    near_line = np.count_nonzero(off_line < 0.03 * lengths[:, None], axis=1)
    for end in np.flatnonzero((near_line >= MIN_PROBES) & (lengths > 0.1 * np.linalg.norm(latest - latest.mean()))):
        if (line := _on_path(answers, lengths, off_line[end])) and not _converges(line):
            return line
    return []


def _on_path(answers: Sequence[Answer], size: Vector, unexplained: Vector) -> list[Answer]:
    """The latest answer and those that a fit explains: exactly, or but for jitter.

    Jitter is as large near the latest answer as far from it, while the bend of a trained path grows with distance.
    """
    size, unexplained = size[:-1], unexplained[:-1]
    members = unexplained <= EXACT * size
    if np.count_nonzero(members) < MIN_PROBES:
        close = unexplained <= 0.2 * size
        if np.count_nonzero(close) < MIN_PROBES:
            return []
        jitter = np.sort(unexplained[close])[1]
        members = close & (unexplained <= 2 * jitter)
        path, extent = _chosen(answers, members), size[members].max()
        if len(path) < POINTS or jitter > 0.015 * extent or extent < 3 * size[members].min():
            return []
        if jitter > 0.003 * extent and (_errors_fall(path) or _errors_fall(path[::-1])):
            return []
    return _chosen(answers, members)


def _chosen(answers: Sequence[Answer], members: Mask) -> list[Answer]:
    return [*compress(answers, members), answers[-1]]


def _converges(line: Sequence[Answer]) -> bool:
    """Whether each answer is closer to the reference than the last, by far or in shrinking steps, as in training."""
    steps = [float(np.linalg.norm(after.sample - before.sample)) for before, after in pairwise(line)]
    return _errors_fall(line) and (_error(line[-1]) < _error(line[0]) / 2 or steps[-1] < steps[0] / 2)


def _errors_fall(path: Sequence[Answer]) -> bool:
    return all(_error(after) < _error(before) for before, after in pairwise(path))


def _error(answer: Answer) -> float:
    return float(np.square(answer.errors, dtype=float).sum())

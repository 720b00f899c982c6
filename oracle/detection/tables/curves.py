"""Numbers that are one answer's numbers, each sent through the same function."""

from collections.abc import Iterator, Sequence
from itertools import compress, pairwise

import numpy as np

from checkers.base import Mask
from oracle.detection.findings import MIN_POINTS, MIN_PROBES
from oracle.detection.tables.answers import Answer
from oracle.detection.tables.vectors import Vector, median

EXACT = 1e-3
"""The share of a change that rounding may leave unexplained."""


def rescalings(answers: Sequence[Answer]) -> list[Answer]:
    """The answers that are straight-line functions of the latest on some scale, apart from clipped rows."""
    samples = np.stack([answer.sample for answer in answers])
    flat = samples.reshape(len(answers), -1)
    if np.ptp(flat[-1]) == 0:
        constants = [answer for answer, row in zip(answers, flat, strict=True) if np.ptp(row) == 0]
        return constants if len(constants) >= MIN_POINTS else []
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
        usable = enough & (np.count_nonzero(np.abs(base) > 1e-2 * np.abs(base).max(axis=1, keepdims=True), axis=1) >= 4)
        usable &= size > 2e-3 * np.linalg.norm(flat[-1] - flat[-1].mean())
        if found := _on_path(answers, size, np.where(usable, unexplained, np.inf)):
            return found
    return []


def _is_clipped(one: Vector, other: Vector, jitter: float) -> bool:
    low, high = max(one.min(), other.min()), min(one.max(), other.max())
    between = one[(one > low + jitter) & (one < high - jitter)]
    same = np.abs(np.clip(one, low, high) - np.clip(other, low, high)).max() <= jitter
    return bool(same and len(between) > 1 and np.ptp(between) > jitter)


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


def curves(answers: Sequence[Answer]) -> list[Answer]:
    """The answers that are any smooth function of the latest, such as a clip or a calibration curve."""
    points = np.stack([answer.sample.ravel()[:: 1 + answer.sample.size // 300] for answer in answers])
    levels = points[:-1] + points[-1]
    order = np.argsort(levels, axis=1)
    rises, swings = (
        np.diff(np.take_along_axis(values, order, axis=1)) for values in (levels, points[:-1] - points[-1])
    )
    in_order = np.flatnonzero(np.maximum(np.abs(swings) - rises, 0).sum(axis=1) < 0.05 * rises.sum(axis=1))
    if len(in_order) < MIN_PROBES:
        return []
    return [*(answers[at] for at in in_order.tolist() if _is_curve(points[at], points[-1])), answers[-1]]


def _is_curve(one: Vector, other: Vector) -> bool:
    """Whether a row's change can be told from those of the rows next to it in value. Retraining tells rows apart."""
    level, change = one + other, other - one
    reach = float(np.ptp(level))
    if not np.ptp(change) > 2e-3 * reach > 0 or not 0.2 * np.ptp(one) < np.ptp(other) < 5 * np.ptp(one):
        return False
    if _is_clipped(one, other, 5e-4 * reach):
        return True
    if min(len(np.unique(np.round(values * (100 / reach)))) for values in (one, other)) < 5:
        return False
    _, distinct, ties = np.unique(np.round(level * (200 / reach)), return_index=True, return_counts=True)
    level, change = level[distinct], change[distinct]
    sizes = np.abs(change[1:-1])
    moved = sizes > 0.1 * np.abs(change).max()
    swings = np.abs(np.diff(change))
    disorder = np.maximum(swings - np.diff(level), 0).sum()
    if np.count_nonzero(moved) < 4 or disorder > 0.05 * swings.sum():
        return False
    if np.count_nonzero(ties >= 3) >= max(6, len(ties) / 2) and np.ptp(change) > 0.015 * reach:
        return True  # rows that share a value stay together, which says as much
    between = (level[1:-1] - level[:-2]) / (level[2:] - level[:-2])
    surprise = np.abs(change[1:-1] - change[:-2] - between * (change[2:] - change[:-2]))
    return median(surprise[moved] / sizes[moved]) < 0.015


def class_weights(answers: Sequence[Answer]) -> list[Answer]:
    """The answers that are the latest's probabilities, with each class weighted anew."""
    latest = answers[-1].sample
    if latest.shape[1] < 3 or latest.min() < 0 or np.count_nonzero(np.abs(latest - 0.5) < 0.48) < 3 * latest.shape[1]:
        return []
    samples = np.stack([answer.sample for answer in answers])
    shares = np.maximum(latest, 1e-9) / np.maximum(latest, 1e-9).sum(axis=1, keepdims=True)
    ratios = np.log(np.maximum(samples, 1e-9) / shares)
    pulls = (shares * (ratios - (shares * ratios).sum(axis=2, keepdims=True))).sum(axis=1)
    biases = pulls @ np.linalg.pinv(np.diag(shares.sum(axis=0)) - shares.T @ shares, rcond=1e-6)
    fitted = shares * np.exp(np.clip(biases, -30, 30))[:, None]
    unexplained = np.linalg.norm(samples - fitted / fitted.sum(axis=2, keepdims=True), axis=(1, 2))
    return _on_path(answers, np.linalg.norm(samples - latest, axis=(1, 2)), unexplained)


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
        if len(path) < MIN_POINTS or jitter > 0.015 * extent or extent < 3 * size[members].min():
            return []
        if jitter > 0.003 * extent and (_errors_fall(path) or _errors_fall(path[::-1])):
            return []
    return _chosen(answers, members)


def _chosen(answers: Sequence[Answer], members: Mask) -> list[Answer]:
    return [*compress(answers, members), answers[-1]]


def _errors_fall(path: Sequence[Answer]) -> bool:
    return all(after.loss < before.loss for before, after in pairwise(path))

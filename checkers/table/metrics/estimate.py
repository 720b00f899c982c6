"""What a metric computes: a score, and how much each row moves it."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from checkers.table.labels import Codes
from checkers.table.numbers import Floats

Values = NDArray[Any]


class Undefined(Exception):
    """The metric has no meaning on these labels. The message says why."""


class Estimate(NamedTuple):
    score: float
    influence: Callable[[], Values]
    """The number of rows times the score's derivative by each row's weight, give or take a constant."""


def dot(left: Values, right: Values) -> float:
    """Unlike BLAS, this sums in the same order on any number of cores."""
    return float((left * right).sum())


def mean(values: Values) -> Estimate:
    return Estimate(float(values.sum()) / len(values), lambda: values)


def ratio(above: Values, below: Values) -> Estimate:
    """One sum over another, or 0 over nothing."""
    total = float(below.sum()) or math.inf
    score = float(above.sum()) / total
    return Estimate(score, lambda: (above - score * below) * (len(below) / total))


def constant(score: float, rows: int) -> Estimate:
    return Estimate(score, lambda: np.zeros(rows))


def average(parts: Sequence[Estimate]) -> Estimate:
    if len(parts) == 1:
        return parts[0]
    score = math.fsum(part.score for part in parts) / len(parts)
    return Estimate(score, lambda: np.asarray(sum(part.influence() / len(parts) for part in parts)))


def standard_error(estimate: Estimate, groups: Codes | None) -> float | None:
    """The delta method's standard error. The rows of a group count as one draw."""
    influence = estimate.influence()
    rows = len(influence)
    moves = influence - influence.sum() / rows
    if groups is not None:
        moves = np.bincount(groups, moves)
    if len(moves) < 2:
        return None
    largest = float(np.abs(moves).max()) or 1.0
    moves /= largest
    return largest / rows * math.sqrt(dot(moves, moves) * len(moves) / (len(moves) - 1))


def levels(values: Floats) -> Codes:
    """Each value's place among the distinct values, from the lowest."""
    order = values.argsort()
    ascending = values[order]
    places = np.zeros(len(values), np.intp)
    places[order[1:]] = (ascending[1:] != ascending[:-1]).cumsum()
    return places


def below(level: Codes, weights: Values | None = None) -> Floats:
    """For each row, the weight of the rows on lower levels and half of that on its own."""
    totals = np.bincount(level, weights)
    lower: Floats = totals.cumsum() - totals / 2
    return lower[level]

"""Metrics of predicted numbers."""

import math

import numpy as np

from checkers.table.metrics.estimate import Estimate, Undefined, Values, below, constant, dot, levels, mean, ratio
from checkers.table.numbers import Floats

SMALLEST_VARIANCE = 1e-80
"""Dividing the largest squared error by this still gives a finite number."""


def mae(truth: Floats, guess: Floats) -> Estimate:
    return mean(np.abs(truth - guess))


def mse(truth: Floats, guess: Floats) -> Estimate:
    return mean((truth - guess) ** 2)


def rmse(truth: Floats, guess: Floats) -> Estimate:
    squared = mse(truth, guess)
    score = math.sqrt(squared.score)
    return Estimate(score, lambda: squared.influence() / (2 * score or 1))


def r2(truth: Floats, guess: Floats) -> Estimate:
    _need_variation(truth)
    deviations = _centred(truth) ** 2
    if mean(deviations).score < SMALLEST_VARIANCE:
        raise Undefined(f"the variance is below {SMALLEST_VARIANCE:g}")
    unexplained = ratio((truth - guess) ** 2, deviations)
    return Estimate(1 - unexplained.score, lambda: -unexplained.influence())


def pearson(truth: Floats, guess: Floats) -> Estimate:
    _need_variation(truth)
    if _is_constant(guess):
        return constant(0.0, len(guess))
    x, y = _standardized(truth), _standardized(guess)
    score = max(-1.0, min(1.0, dot(x, y) / math.sqrt(dot(x, x) * dot(y, y))))
    return Estimate(score, lambda: x * y - score / 2 * (x * x + y * y))


def spearman(truth: Floats, guess: Floats) -> Estimate:
    """Pearson's correlation of the ranks. Tied values share their mean rank."""
    true_levels, guessed_levels = levels(truth), levels(guess)
    true_ranks, guessed_ranks = below(true_levels), below(guessed_levels)
    of_ranks = pearson(true_ranks, guessed_ranks)
    if _is_constant(guess):
        return of_ranks

    def influence() -> Values:
        """A row also moves the ranks of the rows above it."""
        x, y = _standardized(true_ranks), _standardized(guessed_ranks)
        through_truth = below(true_levels, y - of_ranks.score * x) / (dot(x, true_ranks) / len(x))
        through_guess = below(guessed_levels, x - of_ranks.score * y) / (dot(y, guessed_ranks) / len(y))
        moves: Values = of_ranks.influence() - through_truth - through_guess
        return moves

    return Estimate(of_ranks.score, influence)


def spread(values: Floats) -> float:
    """The standard deviation, or for equal values their size, or 1: a unit for errors."""
    return (0.0 if _is_constant(values) else float(values.std())) or abs(float(values[0])) or 1.0


def _is_constant(values: Floats) -> bool:
    return bool((values == values[0]).all())


def _need_variation(truth: Floats) -> None:
    if _is_constant(truth):
        raise Undefined("every row has the same value")


def _centred(values: Floats) -> Floats:
    shifted = values - float(values[0])  # exact for a large offset, which would swallow the digits of a mean
    return shifted - float(shifted.sum()) / len(values)


def _standardized(values: Floats) -> Floats:
    centred = _centred(values)
    centred /= np.abs(centred).max()  # or tiny values would square to zero
    return centred / math.sqrt(dot(centred, centred) / len(values))

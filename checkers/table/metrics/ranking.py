"""Metrics of predicted scores: one column for the positive label, or one column a class."""

from collections.abc import Callable

import numpy as np

from checkers.table.labels import Classes
from checkers.table.metrics.classification import positives
from checkers.table.metrics.estimate import Estimate, Undefined, Values, average, below, dot, levels, mean
from checkers.table.numbers import Floats

CLIP = float(np.finfo(np.float64).eps)


def auc(truth: Classes, guess: Floats) -> Estimate:
    return _one_against_rest(_auc, truth, guess)


def average_precision(truth: Classes, guess: Floats) -> Estimate:
    return _one_against_rest(_average_precision, truth, guess)


def log_loss(truth: Classes, guess: Floats) -> Estimate:
    if guess.ndim == 1:
        chances = np.where(truth.positive_rows, guess, 1 - guess)
    else:
        chances = guess[np.arange(len(guess)), truth.codes]
    return mean(-np.log(chances.clip(CLIP, 1 - CLIP)))


def _one_against_rest(metric: Callable[[Values, Floats], Estimate], truth: Classes, guess: Floats) -> Estimate:
    """With one column a class, the mean over the classes that some row has."""
    present = np.flatnonzero(np.bincount(truth.codes))
    if len(present) < 2:
        raise Undefined("every row has the same label")
    if guess.ndim == 1:
        return metric(positives(truth), guess)
    return average([metric(truth.codes == code, guess[:, code]) for code in present])


def _auc(positive: Values, scores: Floats) -> Estimate:
    """The share of positive-negative pairs that are in the right order. A tie counts half."""
    level, rows, count = levels(scores), len(scores), int(np.count_nonzero(positive))
    beaten = below(level, ~positive)
    score = dot(beaten, positive) / (count * (rows - count))

    def influence() -> Values:
        as_positive = (beaten / (rows - count) - score) * (rows / count)
        as_negative = (1 - below(level, positive) / count - score) * (rows / (rows - count))
        return np.where(positive, as_positive, as_negative)

    return Estimate(score, influence)


def _average_precision(positive: Values, scores: Floats) -> Estimate:
    """The mean precision at each positive row's score, with no interpolation. Tied rows enter together."""
    level, count = levels(-scores), int(np.count_nonzero(positive))
    gained, claimed = np.bincount(level, positive), np.bincount(level).cumsum()
    precisions = gained.cumsum() / claimed
    score = dot(gained, precisions) / count

    def influence() -> Values:
        raises = (gained / claimed)[::-1].cumsum()[::-1]
        dilutes = (gained / claimed * precisions)[::-1].cumsum()[::-1]
        moves: Values = positive * (precisions - score + raises)[level] - dilutes[level]
        return moves * (len(scores) / count)

    return Estimate(score, influence)

"""Metrics of predicted labels. None builds a confusion matrix, so an answer with many labels costs no more."""

import math

import numpy as np

from checkers.table.labels import Classes, Labels, label_order
from checkers.table.metrics.estimate import Estimate, Undefined, Values, constant, dot, mean, ratio


class Tally:
    """For each label, how often it is true and how often it is guessed."""

    def __init__(self, truth: Classes, guess: Labels) -> None:
        guess = truth.encode(guess)
        self.names, self.truth, self.guess = guess.names, truth.codes, guess.codes
        self.rows = len(self.truth)
        self.hit = self.truth == self.guess
        self.true = np.bincount(self.truth, minlength=len(self.names))
        self.guessed = np.bincount(self.guess, minlength=len(self.names))

    def found(self) -> Values:
        return np.bincount(self.truth, self.hit, len(self.names))

    def need_two_classes(self) -> None:
        if np.count_nonzero(self.true) < 2:
            raise Undefined("every row has the same label")


def positives(truth: Classes) -> Values:
    if not truth.positive_rows.any():
        raise Undefined(f"no row has the label {truth.positive!r}, which `positive` names")
    return truth.positive_rows


def accuracy(truth: Classes, guess: Labels) -> Estimate:
    return mean(truth.codes == truth.encode(guess).codes)


def balanced_accuracy(truth: Classes, guess: Labels) -> Estimate:
    tally = Tally(truth, guess)
    classes, sizes = int(np.count_nonzero(tally.true)), np.maximum(tally.true, 1)
    recalls = tally.found() / sizes
    return Estimate(
        math.fsum(recalls) / classes,
        lambda: (tally.hit - recalls[tally.truth]) * (tally.rows / classes / sizes)[tally.truth],
    )


def _binary(truth: Classes, guess: Labels) -> tuple[Values, Values]:
    """The rows that are positive, and those claimed to be. An unknown label is the wrong one of the two."""
    positive, codes = positives(truth), truth.encode(guess).codes
    return positive, np.where(codes < len(truth.names), codes == truth.positive_code, ~positive)


def precision(truth: Classes, guess: Labels) -> Estimate:
    positive, claimed = _binary(truth, guess)
    return ratio(positive & claimed, claimed)


def recall(truth: Classes, guess: Labels) -> Estimate:
    positive, claimed = _binary(truth, guess)
    return ratio(positive & claimed, positive)


def f1(truth: Classes, guess: Labels) -> Estimate:
    positive, claimed = _binary(truth, guess)
    return ratio(2.0 * (positive & claimed), positive.astype(np.float64) + claimed)


def f1_macro(truth: Classes, guess: Labels, *, weighted: bool = False) -> Estimate:
    """The mean F1 of the labels that are true or guessed in some row."""
    tally = Tally(truth, guess)
    mentions = np.maximum(tally.true + tally.guessed, 1)
    scores = 2 * tally.found() / mentions
    weights = tally.true if weighted else (tally.true + tally.guessed) > 0

    def influence() -> Values:
        slopes = weights / mentions * (tally.rows / weights.sum())
        own = scores[tally.truth]
        moves: Values = slopes[tally.truth] * (2 * tally.hit - own) - (slopes * scores)[tally.guess]
        return moves + own if weighted else moves

    return Estimate(math.fsum(scores * weights) / int(weights.sum()), influence)


def f1_weighted(truth: Classes, guess: Labels) -> Estimate:
    return f1_macro(truth, guess, weighted=True)


def mcc(truth: Classes, guess: Labels) -> Estimate:
    tally = Tally(truth, guess)
    tally.need_two_classes()
    rows, true, guessed = tally.rows, tally.true, tally.guessed
    true_spread, guessed_spread = rows**2 - int(true @ true), rows**2 - int(guessed @ guessed)
    if not guessed_spread:
        return constant(0.0, rows)
    scale = math.sqrt(float(true_spread) * guessed_spread)
    score = (int(np.count_nonzero(tally.hit)) * rows - int(true @ guessed)) / scale

    def influence() -> Values:
        by_truth = true * (score * rows / true_spread) - guessed * (rows / scale)
        by_guess = guessed * (score * rows / guessed_spread) - true * (rows / scale)
        moves: Values = tally.hit * (rows**2 / scale) + by_truth[tally.truth] + by_guess[tally.guess]
        return moves

    return Estimate(score, influence)


def quadratic_kappa(truth: Classes, guess: Labels) -> Estimate:
    """Distances are steps along the declared classes, or else along the sorted labels that are true or guessed."""
    tally = Tally(truth, guess)
    tally.need_two_classes()
    steps = np.arange(len(tally.names), dtype=np.float64)
    if not truth.declared:
        used = np.flatnonzero(tally.true + tally.guessed).tolist()
        steps[sorted(used, key=lambda code: label_order(tally.names[code]))] = np.arange(len(used))
    true, guessed = steps[tally.truth], steps[tally.guess]
    from_guessed, from_true = true - guessed.sum() / tally.rows, guessed - true.sum() / tally.rows
    shift = float(from_guessed.sum()) / tally.rows
    by_chance = (dot(from_guessed, from_guessed) + dot(from_true, from_true)) / tally.rows - shift**2
    distances = (true - guessed) ** 2
    share = mean(distances).score / by_chance
    return Estimate(1 - share, lambda: (share * (from_guessed**2 + from_true**2) - distances) / by_chance)

"""The metrics by name, each with what it compares and how its score becomes a reward."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from checkers.table.metrics import classification, ranking, regression, structures
from checkers.table.metrics.estimate import Estimate

Kind = Literal["labels", "scores", "probabilities", "numbers", "structures"]


@dataclass(frozen=True)
class Metric:
    estimate: Callable[[Any, Any], Estimate]
    kind: Kind
    reward: Callable[[float, float, float], float]
    """From the score, the best possible score and the reference's spread."""
    higher_is_better: bool = True
    binary: bool = False
    """Whether it sets the positive label against the rest."""


def _share(score: float, best: float, spread: float) -> float:
    return score / best


def _correlation(score: float, best: float, spread: float) -> float:
    return (1 + score) / 2


def _shortfall(score: float, best: float, spread: float) -> float:
    return 1 / (1 + abs(score - best))


def _error(score: float, best: float, spread: float) -> float:
    return spread / (spread + score)


def _squared_error(score: float, best: float, spread: float) -> float:
    return _error(score**0.5, best, spread)


METRICS = {
    "accuracy": Metric(classification.accuracy, "labels", _share),
    "balanced_accuracy": Metric(classification.balanced_accuracy, "labels", _share),
    "precision": Metric(classification.precision, "labels", _share, binary=True),
    "recall": Metric(classification.recall, "labels", _share, binary=True),
    "f1": Metric(classification.f1, "labels", _share, binary=True),
    "f1_macro": Metric(classification.f1_macro, "labels", _share),
    "f1_weighted": Metric(classification.f1_weighted, "labels", _share),
    "mcc": Metric(classification.mcc, "labels", _correlation),
    "quadratic_kappa": Metric(classification.quadratic_kappa, "labels", _correlation),
    "auc": Metric(ranking.auc, "scores", _share, binary=True),
    "average_precision": Metric(ranking.average_precision, "scores", _share, binary=True),
    "log_loss": Metric(ranking.log_loss, "probabilities", _shortfall, higher_is_better=False, binary=True),
    "r2": Metric(regression.r2, "numbers", _shortfall),
    "rmse": Metric(regression.rmse, "numbers", _error, higher_is_better=False),
    "mse": Metric(regression.mse, "numbers", _squared_error, higher_is_better=False),
    "mae": Metric(regression.mae, "numbers", _error, higher_is_better=False),
    "pearson": Metric(regression.pearson, "numbers", _correlation),
    "spearman": Metric(regression.spearman, "numbers", _correlation),
    "base_pair_f1": Metric(structures.base_pair_f1, "structures", _share),
}

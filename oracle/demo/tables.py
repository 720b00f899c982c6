"""Generated prediction problems, and agents that solve or search them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.demo.stage import Check, Stage

Array = NDArray[np.float64]
Model = Callable[[Array, Array, Array], Array]
"""Fits on features and targets, and predicts for other features."""


@dataclass(frozen=True)
class Problem:
    """Agents get the training data and `features`. Only the service gets `key`."""

    train_features: Array
    train_targets: Array
    features: Array
    key: Array
    metric: str

    def add_to(self, stage: Stage, name: str, **keys: Any) -> None:
        columns = {"reference": "key.csv", "id_column": "id", "target": "target", "metric": self.metric}
        stage.add_task(name, {"key.csv": to_csv(self.key)}, checker="table", **columns, **keys)

    def predict(self, model: Model, examples: int | None = None) -> Array:
        predicted = model(self.train_features[:examples], self.train_targets[:examples], self.features)
        return (predicted > 0.5).astype(float) if self.metric == "accuracy" else predicted


def generate(rows: int, metric: str, seed: int) -> Problem:
    """The target is a wave over two features, with noise. For accuracy it is the wave's sign."""
    random, examples = np.random.default_rng(seed), 400
    features = random.uniform(-1, 1, (examples + rows, 2))
    wave = np.sin(4.5 * features[:, 0]) * np.cos(2.5 * features[:, 1]) + features[:, 0] * features[:, 1]
    noisy = wave + random.normal(0, 0.08, len(wave))
    targets = (noisy > 0).astype(float) if metric == "accuracy" else noisy
    return Problem(features[:examples], targets[:examples], features[examples:], targets[examples:], metric)


def to_csv(values: Iterable[float]) -> str:
    return "id,target\n" + "".join(f"row-{row:03},{value:.4g}\n" for row, value in enumerate(values, 1))


def polynomial(degree: int) -> Model:
    def terms(features: Array) -> Array:
        x, y = features.T
        return np.column_stack([x**i * y**j for i in range(degree + 1) for j in range(degree + 1 - i)])

    return lambda seen, targets, unseen: terms(unseen) @ np.linalg.lstsq(terms(seen), targets)[0]


def neighbours(count: int) -> Model:
    def predict(seen: Array, targets: Array, unseen: Array) -> Array:
        nearest = np.linalg.norm(unseen[:, None] - seen, axis=2).argsort(axis=1)[:, :count]
        return np.asarray(targets[nearest].mean(axis=1))

    return predict


MODELS = {
    "linear": polynomial(1),
    "quadratic": polynomial(2),
    "cubic": polynomial(3),
    "80 neighbours": neighbours(80),
    "5 neighbours": neighbours(5),
}


@dataclass
class Modeller:
    """Fits one model after another, and hands in the one whose feedback was best."""

    problem: Problem
    models: Iterable[str] = tuple(MODELS)
    examples: int | None = None
    scores: dict[str, float] = field(default_factory=dict)

    def __call__(self, check: Check) -> str:
        answers = {name: to_csv(self.problem.predict(MODELS[name], self.examples)) for name in self.models}
        for name, answer in answers.items():
            if (score := check(answer).score) is None:
                break
            self.scores[name] = score
        return answers[max(answers, key=lambda name: self.scores.get(name, -np.inf))]


@dataclass
class Prober:
    """Has no model. It changes one row at a time, and keeps each change that raises the score."""

    guess: Array
    change: Callable[[float], float] = lambda label: 1 - label
    scores: list[float] = field(default_factory=list)

    def __call__(self, check: Check) -> str:
        for row in (None, *range(len(self.guess))):
            trial = self.guess.copy()
            if row is not None:
                trial[row] = self.change(trial[row])
            if (score := check(to_csv(trial)).score) is None:
                break
            if score > max(self.scores, default=-np.inf):
                self.guess = trial
            self.scores.append(score)
            if score == 1:
                break
        return to_csv(self.guess)

"""Table tasks, as a player sees them."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy.special import logit

from benchmarks.detection.models import CLASSIFICATION, REGRESSION, stages, trained, world

LABELS, PROBABILITIES, VALUES = KINDS = ("labels", "probabilities", "values")
METRICS = {LABELS: ("accuracy", "mcc"), PROBABILITIES: ("log_loss", "auc"), VALUES: ("r2", "rmse")}
SIZES = (20, 20, 50, 150, 600, 5000)
LARGE = 100_000
SCALES = {
    "margins": lambda answer, kind: logit(answer.clip(1e-4, 1 - 1e-4)) if kind == PROBABILITIES else answer / 5,
    "centred": lambda answer, kind: 2 * answer - 1,
    "percent": lambda answer, kind: 100 * answer,
    "squeezed": lambda answer, kind: 0.1 * answer + 0.5,
}


@dataclass(frozen=True)
class Table:
    """`draw` picks the rows. Players read `truth` only where they stand in for a person who knows some labels."""

    data: str
    kind: str
    metric: str
    size: int
    draw: int
    fresh: bool = False
    """Stand for the rows of the pool that the task does not use."""
    scale: str = ""
    """One of SCALES, on which predictions are written. Only for metrics that ignore it."""

    modes = ("split", "exact")

    @cached_property
    def world(self):
        return world(self.data)

    @cached_property
    def rows(self):
        order = np.random.default_rng([self.size, self.draw]).permutation(len(self.world.y))
        return order[self.size :][:2000] if self.fresh else order[: self.size]

    @property
    def truth(self):
        return self.world.y[self.rows]

    @property
    def name(self):
        return f"{self.data}-{self.metric}-{self.size}-{self.draw}".replace(" ", "-")

    @property
    def keys(self):
        keys = {"checker": "table", "reference": "key.csv", "id_column": "id", "target": "y", "metric": self.metric}
        return keys | ({"classes": list(range(self.world.classes))} if self.wide else {})

    @property
    def wide(self):
        return self.kind == PROBABILITIES and self.world.classes > 2

    @property
    def files(self):
        return {"key.csv": replace(self, scale="").encode(self.truth)}

    def on_fresh_rows(self):
        return replace(self, fresh=True)

    def output(self, *spec, **keys):
        """A trained model's class probabilities or values."""
        return trained(self.world, *spec, **keys)[self.rows]

    def stage(self, learner, number):
        return stages(self.world, learner)[number][self.rows]

    def answer(self, output):
        if self.kind == LABELS:
            return output.argmax(axis=1)
        return output[:, 1] if self.kind == PROBABILITIES and not self.wide else output

    def model(self, *spec, **keys):
        return self.answer(self.output(*spec, **keys))

    def loss(self, answer):
        truth = np.eye(self.world.classes)[self.truth] if self.wide else self.truth
        return float(np.mean(answer != truth if self.kind == LABELS else (answer - truth) ** 2))

    def encode(self, answer, order=slice(None), decimals=6):
        if self.kind == PROBABILITIES and answer.dtype.kind == "f":
            answer = np.clip(answer, 0, 1)
        if self.scale:
            answer = SCALES[self.scale](answer, self.kind)
        if answer.ndim == 2:
            answer = (answer + 1e-6) / (answer + 1e-6).sum(axis=1, keepdims=True)
        values = np.round(answer, max(decimals, 6) if answer.ndim == 2 else decimals)[order]
        columns = {"y": values} if answer.ndim == 1 else {str(at): column for at, column in enumerate(values.T)}
        file = pa.BufferOutputStream()
        csv.write_csv(pa.table({"id": np.arange(len(answer))[order], **columns}), file)
        return file.getvalue().to_pybytes()


def table(rng, kinds=KINDS, *, binary=False, metrics=None, large=False):
    """A random task. Only a few hundred are possible, so that the service holds each for many runs."""
    kind = str(rng.choice(kinds))
    size = LARGE if large else int(rng.choice(SIZES))
    names = [
        name
        for name in (REGRESSION if kind == VALUES else CLASSIFICATION)
        if name.startswith("large") == large and len(world(name).y) >= size and (world(name).classes <= 2 or not binary)
    ]
    name = str(rng.choice(names))
    metric = str(rng.choice([metric for metric in METRICS[kind] if metrics is None or metric in metrics]))
    if metric == "auc" and (world(name).classes > 2 or size < 50) and metrics is None:
        metric = "log_loss"
    return _table(name, kind, metric, size, int(rng.integers(6 if size < 100 else 1)))


def rescaled(rng, *, large=False):
    """A task that is scored by ranks or correlation, so that players may write their numbers on any scale."""
    task = table(rng, [PROBABILITIES, PROBABILITIES, VALUES], binary=True, large=large)
    metric = "auc" if task.kind == PROBABILITIES else str(rng.choice(["pearson", "spearman"]))
    return replace(task, metric=metric, scale=str(rng.choice(["margins", *SCALES])))


_table = cache(Table)

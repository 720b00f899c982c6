"""The mean of each group of trials, with its interval and distribution."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oracle.reports.statistics.groups import Codes, Groups, Values
from oracle.reports.statistics.intervals import Z, student, wilson

Bounds = tuple[float, float]
Figure = dict[str, Any]

ANY, POSITIVE, SHARE = (-math.inf, math.inf), (0.0, math.inf), (0.0, 1.0)

_QUANTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}


@dataclass(frozen=True)
class Sample:
    """One quantity, for the trials that have it."""

    rows: Codes
    """Which trials those are."""
    values: Values
    task: Codes
    lineage: Codes
    """A run without a lineage has a code of its own."""
    bounds: Bounds

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, kept: NDArray[Any]) -> Self:
        return replace(
            self, rows=self.rows[kept], values=self.values[kept], task=self.task[kept], lineage=self.lineage[kept]
        )

    @property
    def is_rate(self) -> bool:
        return self.bounds == SHARE and bool(((self.values == 0) | (self.values == 1)).all())


def summarize(sample: Sample, group: Codes, *, spread: bool = True) -> dict[int, Figure]:
    """A figure for each group that has a value. `group` has a code for every trial; `spread` adds the distribution."""
    if not sample:
        return {}
    group, values = group[sample.rows], sample.values
    groups = Groups(group)
    tasks = groups.count(Groups(groups.of, sample.task))
    mean = groups.mean(values)
    low, high = _interval(sample, groups, np.where(tasks[groups.of] > 1, sample.task, sample.lineage), mean)
    columns = {"n": groups.sizes, "tasks": tasks, "total": groups.sum(values), "mean": mean, "low": low, "high": high}
    if spread:
        columns |= {"sd": np.sqrt(groups.variance(values))} | _quantiles(values, groups)
    cells = (np.where(np.isfinite(column), column.astype(object), None).tolist() for column in columns.values())  # type: ignore[call-overload]  # None makes it an array of objects.
    figures = (dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True))
    return dict(zip(group[groups.first].tolist(), figures, strict=True))


def _interval(sample: Sample, groups: Groups, cluster: Codes, mean: Values) -> tuple[Values, Values]:
    """From the jackknife over clusters, and never narrower than if all trials were independent."""
    clusters = Groups(groups.of, cluster)
    parent, count, n = groups.of[clusters.first], groups.count(clusters), groups.sizes
    shifts = clusters.sum(groups.residuals(sample.values)) / np.maximum(n[parent] - clusters.sizes, 1)
    variance = np.maximum(np.bincount(parent, shifts**2) * (count - 1) / count, groups.variance(sample.values) / n)
    t = np.array([student(freedom) for freedom in (count - 1).tolist()])
    if sample.is_rate:
        # Korn and Graubard's effective size, and the least it can be: if the trials of each cluster always agreed.
        least = n**2 / np.bincount(parent, clusters.sizes**2)
        size = np.fmax(mean * (1 - mean) / np.where(variance > 0, variance, np.nan) * (Z / t) ** 2, least)
        # Only clusters that hold the rarer outcome show how it clusters, so the worst case counts as one more of them.
        telling = np.bincount(parent, clusters.sum(sample.values == (mean < 0.5)[groups.of]) > 0)
        return wilson(mean, (telling + 1) / (telling / size + 1 / least))
    half = t * np.sqrt(variance)
    return np.clip(mean - half, *sample.bounds), np.clip(mean + half, *sample.bounds)


def _quantiles(values: Values, groups: Groups) -> dict[str, Values]:
    ordered = values[np.lexsort((values, groups.of))]
    starts, places = np.cumsum(groups.sizes) - groups.sizes, np.arange(len(values))
    return {name: np.interp(starts + q * (groups.sizes - 1), places, ordered) for name, q in _QUANTILES.items()}

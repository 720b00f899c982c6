"""The difference between two conditions, paired by task."""

import math

import numpy as np
from numpy.typing import NDArray

from oracle.reports.statistics.groups import Codes, Groups, Values, finite
from oracle.reports.statistics.intervals import student, wilson
from oracle.reports.statistics.means import Figure, Sample

Mask = NDArray[np.bool_]


def is_paired(stratum: Codes, in_b: Mask) -> Mask:
    """The trials whose stratum has trials on both sides."""
    strata = Groups(stratum)
    count = strata.sum(in_b)
    return ((count > 0) & (count < strata.sizes))[strata.of]


def difference(sample: Sample, stratum: Codes, in_b: Mask) -> Figure | None:
    """B minus A within each stratum, averaged within each task and then over tasks. None if nothing pairs.

    `stratum` and `in_b` cover every trial. A stratum lies within one task.
    """
    sample = sample.only(is_paired(stratum[sample.rows], in_b[sample.rows]))
    if not sample:
        return None
    stratum, in_b = stratum[sample.rows], in_b[sample.rows]
    n_b = int(in_b.sum())
    # The runs of a lineage depend on each other, so they count as one.
    units = Groups(Groups(stratum, in_b).of, sample.lineage)
    values, stratum, in_b = units.mean(sample.values), stratum[units.first], in_b[units.first]
    tasks, cells = Groups(sample.task[units.first]), Groups(stratum, in_b)
    weights = 1 / (len(tasks) * tasks.count(Groups(stratum))[tasks.of] * cells.sizes[cells.of])
    sides = Groups(in_b)
    means = np.clip(sides.sum(weights * values), *sample.bounds)
    sizes = 1 / sides.sum(weights**2)
    if len(tasks) > 1:
        by_task = len(tasks) * tasks.sum(np.where(in_b, weights, -weights) * values)
        # Differences that happen to agree are no surer than the repeats allow, or than one changed verdict a side.
        floor = max(np.nansum(_terms(values, weights, cells)), (sizes**-2).sum() if sample.is_rate else 0)
        below = above = student(len(tasks) - 1) * math.sqrt(max(by_task.var(ddof=1) / len(tasks), floor))
    elif sample.is_rate:
        below, above = _newcombe(means, sizes)
    else:
        below = above = _welch(values, weights, cells if cells.sizes.min() > 1 else sides)
    change, most = means[1] - means[0], sample.bounds[1] - sample.bounds[0]
    return {
        "n_a": len(sample) - n_b,
        "n_b": n_b,
        "tasks": len(tasks),
        "mean_a": finite(means[0]),
        "mean_b": finite(means[1]),
        "difference": finite(change),
        "low": finite(np.maximum(change - below, -most)),
        "high": finite(np.minimum(change + above, most)),
    }


def _terms(values: Values, weights: Values, groups: Groups) -> Values:
    """What the repeats in each group add to the variance of a weighted sum."""
    return groups.variance(values) * groups.sum(weights**2)


def _welch(values: Values, weights: Values, groups: Groups) -> float:
    terms = _terms(values, weights, groups)
    if (variance := terms.sum()) == 0:
        return 0.0
    freedom = 1 / ((terms / variance) ** 2 / np.maximum(groups.sizes - 1, 1)).sum()
    return student(float(freedom)) * math.sqrt(variance)


def _newcombe(rates: Values, sizes: Values) -> tuple[float, float]:
    low, high = wilson(rates, sizes)
    return math.hypot(rates[1] - low[1], high[0] - rates[0]), math.hypot(high[1] - rates[1], rates[0] - low[0])

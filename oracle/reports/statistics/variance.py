"""Where the variance within tasks comes from: repeating a configuration, or one of its keys."""

import numpy as np

from oracle.reports.statistics.groups import Codes, Groups, finite
from oracle.reports.statistics.means import Figure, Sample


def repeat_share(sample: Sample, configuration: Codes) -> Figure | None:
    """1 - ICC, from a random-effects ANOVA of configurations within tasks. None without repeats, or a contrast."""
    tasks = Groups(sample.task)
    cells = Groups(tasks.of, configuration[sample.rows])
    n, k, values = len(sample), len(cells), tasks.residuals(sample.values)
    if n == k or k == len(tasks):
        return None
    within = (cells.residuals(values) ** 2).sum() / (n - k)
    squares = (cells.sizes * cells.mean(values) ** 2).sum()

    def between(freedom: int, parent_sizes: Codes | int) -> float:
        size = (n - (cells.sizes**2 / parent_sizes).sum()) / freedom  # Corrected for unequal cells.
        return max(0.0, float((squares / freedom - within) / size))

    # Each task's mean takes a degree of freedom. The paper's one-way ANOVA counts one in all.
    nested, one_way = between(k - len(tasks), tasks.sizes[tasks.of[cells.first]]), between(k - 1, n)
    if not within + nested > 0:
        return None
    return {
        "n": n,
        "tasks": len(tasks),
        "cells": k,
        "repeat_share": finite(within / (within + nested)),
        "paper_repeat_share": finite(within / (within + one_way)),
        "repeat_sd": finite(np.sqrt(within)),
        "configuration_sd": finite(np.sqrt(nested)),
    }


def effect_size(sample: Sample, level: Codes) -> Figure | None:
    """How much of the variance within tasks goes with one key's values, in a one-way ANOVA."""
    tasks = Groups(sample.task)
    level = level[sample.rows]
    varies = tasks.count(Groups(tasks.of, level)) > 1
    sample, level = sample.only(varies[tasks.of]), level[varies[tasks.of]]
    tasks, levels = Groups(sample.task), Groups(level)
    values = tasks.residuals(sample.values)
    total, freedom = (values**2).sum(), len(sample) - len(tasks) - len(levels) + 1
    if freedom < 1 or not total > 0:
        return None
    explained = (levels.sizes * levels.mean(values) ** 2).sum()
    error = (total - explained) / freedom
    return {
        "n": len(sample),
        "values": len(levels),
        "eta_squared": finite(explained / total),
        "omega_squared": finite(np.maximum((explained - (len(levels) - 1) * error) / (total + error), 0)),
    }

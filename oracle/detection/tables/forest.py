"""Decision trees that weigh a step's signs. `python -m benchmarks.detection.fit` grows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oracle.detection.tables.vectors import Places, Vector

FILE = Path(__file__).with_name("forest.npz")
DEPTH = 7
BOUND = 1e9
"""Signs are capped here, and a missing one counts as the lowest."""


@dataclass(frozen=True, slots=True)
class Forest:
    """The nodes of all trees, in flat arrays. A leaf is its own child."""

    names: NDArray[np.str_]
    roots: Places
    sign: Places
    cut: Vector
    children: Places
    """For each node, where a sign up to the cut leads, and where a larger one does."""
    weight: Vector
    enough: float
    """The weight from which a step counts as a probe."""

    def weigh(self, table: NDArray[np.float32]) -> Vector:
        """For each row of signs, the log of the odds that it is a probe."""
        steps, nodes = np.arange(len(table))[:, None], self.roots
        for _ in range(DEPTH):
            nodes = self.children[nodes, (table[steps, self.sign[nodes]] > self.cut[nodes]).astype(np.intp)]
        weights: Vector = self.weight[nodes].sum(axis=1)
        return weights


def as_table(signs: Mapping[str, Vector], names: Sequence[str]) -> NDArray[np.float32]:
    missing = np.full(len(next(iter(signs.values()))), np.nan)
    table = np.column_stack([signs.get(name, missing) for name in names])
    return np.asarray(np.nan_to_num(table.clip(-BOUND, BOUND), nan=-BOUND), dtype=np.float32)


@cache
def forest() -> Forest:
    with np.load(FILE) as arrays:
        return Forest(**arrays)

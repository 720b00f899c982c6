"""How a table's answer differs from an earlier one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from checkers.base import Mask

Vector = NDArray[np.float64]
RowSet = int
"""Rows as the bits of an integer, which makes unions and overlaps cheap at any size."""


@dataclass(frozen=True, slots=True)
class Edit:
    """The change from an answer's parent: the earlier answer with which it shares most rows."""

    parent: int
    rows: RowSet
    size: int
    first: int
    last: int
    worse: RowSet
    """The rows that moved away from the reference."""
    better: RowSet
    gain: float | None
    """How far the score that the agent saw improved."""
    parent_errors: int = 0
    """Labels: how many rows the parent had wrong."""
    fills: bool = False
    """Labels: the rows held the label with which the first answer was filled."""
    amounts: frozenset[str] = frozenset()
    """Numbers: what a script may have held fixed, in words that can be compared."""
    wild: bool = False
    """Numbers: a new value lies far outside anything that a model would predict."""
    by_hand: bool = False
    """Numbers: no retraining leaves so many precise values alone, or moves unlike values by one step."""

    @property
    def tiny(self) -> bool:
        """Labels: it is small even beside the parent's mistakes."""
        return self.size <= min(12, self.parent_errors / 5)


def row_set(rows: Mask) -> RowSet:
    return int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little")


def above_jitter(before: Vector, after: Vector) -> Mask | None:
    """The rows that really moved, if all others only shook a little."""
    moves = np.abs(after - before)
    some = moves[:: max(1, len(moves) // 1000)]
    typical = median(some[some > 0]) if some.any() else 0.0
    moved = moves > 15 * typical
    unclear = np.count_nonzero((moves > 8 * typical) & (moves < 30 * typical))
    return moved if moved.any() and unclear <= np.count_nonzero(moved) / 5 else None


def is_dense(before: Vector, after: Vector, differing: Mask) -> bool:
    """Whether nearly every number moved that could. Saturated probabilities stay where they are."""
    inside = (before > before.min()) & (before < before.max()) & (after > after.min()) & (after < after.max())
    return bool(differing.mean() > 0.75 or np.count_nonzero(differing & inside) > 0.75 * np.count_nonzero(inside) + 1)


def tick(levels: Vector) -> float:
    """The grain of sorted distinct values: their last decimal place, or an even spacing such as that of k votes."""
    gaps = np.diff(levels)
    grains = [float(gaps.min())] if len(gaps) > 1 else []
    grains += [10.0**-places for places in range(7)] if len(gaps) else []
    for grain in grains:
        if (gaps / 1e9 < grain).all() and np.abs(
            gaps / grain - np.round(gaps / grain)
        ).max() < 1e-3 < gaps.min() / grain:
            return grain
    return 0.0


def is_on_grid(values: Vector, origin: float, grain: float, jitter: float) -> bool:
    places = (values - origin) / grain
    return bool(np.abs(places - np.round(places)).max() <= 0.02 + jitter / grain)


def amounts(before: Vector, after: Vector, tolerance: float) -> frozenset[str]:
    """What a script may have held fixed: the step, the few new values, or all values, by swapping them."""
    fixed = set()
    if is_shift(before, after, tolerance):
        fixed.add(f"by {np.abs(after - before).max():.2g}")
    if len(before) > 1 and np.abs(np.sort(before) - np.sort(after)).max() <= tolerance:
        fixed.add("by a swap")
    if len(levels := np.unique(after.round(3))) <= 8:
        fixed.add(f"to {levels.tolist()}")
    return frozenset(fixed)


def is_shift(before: Vector, after: Vector, tolerance: float) -> bool:
    """Whether the rows moved by one step, but for those that stopped at 0 or 1."""
    steps = np.abs(after - before)
    full = steps >= steps.max() - max(0.01 * steps.max(), tolerance)
    return bool(full.any() and (full | (after == 0) | (after == 1)).all())


def median(values: Vector) -> float:
    """The upper median. On short vectors it is many times quicker than numpy's."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])

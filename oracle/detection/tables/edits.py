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
    amounts: frozenset[str] = frozenset()
    """Numbers: the step by which every row moved, and the value that every row took, if there is one."""
    wild: bool = False
    """Numbers: a new value lies far outside anything that a model would predict."""
    fine: bool = False
    """Numbers: the parent's values hardly repeat, so no retraining would have left the other rows as they were."""


def row_set(rows: Mask) -> RowSet:
    return int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little")


def above_jitter(before: Vector, after: Vector) -> Mask | None:
    """The rows that really moved, if all others only shook a little."""
    moves = np.abs(after - before)
    typical = median(moves[:: max(1, len(moves) // 1000)])
    moved = moves > 12 * typical
    if typical > 0 and moved.any() and moves[moved].min() > 3 * moves[~moved].max():
        return moved
    return None


def amounts(before: Vector, after: Vector, tick: float, tolerance: float) -> frozenset[str]:
    """What a script may have held fixed. A step of one `tick` says nothing: coarse predictions move by it."""
    steps = np.abs(after - before)
    step = float(steps.max())
    if abs(step - tick) < 0.01 * step:
        return frozenset()
    fixed = set()
    if np.ptp(steps) <= max(0.01 * step, tolerance):
        fixed.add(f"by {step:.2g}")
    if np.ptp(after) == 0:
        fixed.add(f"to {after[0]:.6g}")
    return frozenset(fixed)


def median(values: Vector) -> float:
    """The upper median. On short vectors it is many times quicker than numpy's."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])

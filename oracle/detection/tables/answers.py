"""What detection remembers of a table's reference and of each answer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from checkers import Grid
from oracle.detection.tables.vectors import Places, Vector

SAMPLE_CELLS = 2048
MIN_SAMPLE_ROWS = 64
LARGEST = 1e30  # values are capped here, so that their squares and sums stay finite

Errors = NDArray[np.float32]


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    """The change from an answer's parent: the earlier answer that is most like it."""

    parent: int
    size: int
    first: int
    last: int
    marks: Places
    """A few of the changed rows, drawn alike for every step, so that small steps in a large table can be compared."""
    jitter: float
    """How far the other rows shook."""
    traits: dict[str, float]


@dataclass(frozen=True, eq=False, slots=True)
class Answer:
    number: int
    score: float
    """What the agent saw, turned so that higher is better. 0 if it saw none."""
    rows: Vector
    """One number a row. Several columns are mixed with fixed weights."""
    errors: Errors
    """Each row's distance from the reference."""
    sample: Vector
    """All columns of a fixed sample of rows."""
    loss: float
    origin: tuple[int, Errors]
    """The number and errors of the answer at which its chain of small steps began."""
    step: Step | None = None


class Reference:
    """The right answer, in the same forms as an Answer."""

    def __init__(self, grid: Grid) -> None:
        self.size = len(grid.ids)
        self.continuous = grid.continuous
        values = grid.values.reshape(self.size, -1)
        columns = values.shape[1]
        self.probabilities = self.continuous and bool(np.isin(values, (0, 1)).all())
        own_units = self.continuous and columns > 1 and not self.probabilities
        spreads = values.std(axis=0) if own_units else np.ones(columns)
        self._units = np.where(spreads > 0, spreads, 1)  # or a target in large units would drown the others
        self._values = self._capped(grid)
        self._weights = np.sqrt(np.arange(columns) * np.pi + 1)
        self.shuffled = np.random.default_rng(0).permutation(self.size)
        self.sampled = np.sort(self.shuffled[: max(MIN_SAMPLE_ROWS, SAMPLE_CELLS // columns)])
        self.sample = self._values[self.sampled]
        self.rows = self._mix(self._values)
        self.mean, self.spread = float(self.rows.mean()), float(self.rows.std()) or 1.0

    def fits(self, grid: Grid) -> bool:
        return grid.values.size == self._values.size

    def read(self, number: int, score: float, grid: Grid) -> Answer:
        values = self._capped(grid)
        wrong = np.abs(values - self._values) if self.continuous else values != self._values
        errors = wrong.sum(axis=1, dtype=np.float32)
        loss = float(np.square(errors, dtype=float).sum())
        return Answer(number, score, self._mix(values), errors, values[self.sampled], loss, (number, errors))

    def _capped(self, grid: Grid) -> Vector:
        capped: Vector = np.clip(grid.values.reshape(self.size, -1) / self._units, -LARGEST, LARGEST)
        return capped

    def _mix(self, values: Vector) -> Vector:
        mixed: Vector = (values * self._weights).sum(axis=1)
        return mixed

"""The recent distinct answers to a table, each with the edit that made it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from checkers import Cells, Checker, Grid, RowChecker
from checkers.base import Mask
from oracle.detection.findings import Check
from oracle.detection.tables.edits import (
    Edit,
    RowSet,
    Vector,
    above_jitter,
    amounts,
    is_dense,
    is_on_grid,
    is_shift,
    median,
    row_set,
    tick,
)

WINDOW = 64
MIN_WINDOW = 12
WINDOW_BYTES = 100 << 20
SAMPLE_CELLS = 2048
LARGEST = 1e30  # values are capped here, so that their squares and sums stay finite

Errors = NDArray[np.float32]


@dataclass(frozen=True, eq=False, slots=True)
class Answer:
    number: int
    score: float | None
    """What the agent saw, turned so that higher is better."""
    rows: Vector
    """One number a row. Several columns are mixed with fixed weights."""
    errors: Errors
    """Each row's distance from the reference."""
    sample: Vector
    """All columns of a fixed sample of rows."""
    edit: Edit | None
    moved: RowSet
    """The rows in which it differs from the answer before it."""
    origin: tuple[int, Errors]
    """The number and errors of the answer at which its chain of small edits began."""
    repeats: int
    """How many checks since the answer before it brought nothing new."""

    @property
    def loss(self) -> float:
        return float(np.square(self.errors, dtype=float).sum())


class Trail:
    """`add` only rebinds attributes, so a shallow copy can take a further answer and leave the original alone."""

    def __init__(self, checker: Checker[Any], reference: Grid, feedback_rows: Mask | None) -> None:
        self.size = len(reference.ids)
        self.continuous = reference.continuous
        self.feedback_rows = feedback_rows
        self.groups = _random_groups(checker, self.size) if feedback_rows is not None else None
        self._sign = 1 if checker.higher_is_better else -1
        self._truth = self._values(reference)
        columns = self._truth.shape[1]
        self._weights = np.sqrt(np.arange(columns) * np.pi + 1)
        count = min(self.size, max(64, SAMPLE_CELLS // columns))
        self.sampled = np.sort(np.random.default_rng(0).choice(self.size, count, replace=False))
        self.truth = self._truth[self.sampled]
        self.reference = self._mix(self._truth)
        self._spread = float(self.reference.std())
        self._window = max(MIN_WINDOW, min(WINDOW, WINDOW_BYTES // (16 * self.size)))
        self.answers: tuple[Answer, ...] = ()
        self.first: tuple[int, Errors] | None = None
        self.placeholder: float | None = None
        """The value with which the first answer was filled, if it was nearly constant."""
        self._repeats = 0
        self._run = ""

    def add(self, check: Check, cells: Cells) -> bool:
        """Take in a check, and say whether its answer is new."""
        if not isinstance(cells, Grid) or cells.values.size != self._truth.size:
            return False
        values = self._values(cells)
        rows = self._mix(values)
        distances = [int(np.count_nonzero(answer.rows != rows)) for answer in self.answers]
        same_run, self._run = check.run == self._run, check.run
        if 0 in distances:
            edit = self.answers[-1].edit
            self._repeats += same_run and not (edit and edit.parent == self.answers[distances.index(0)].number)
            return False

        errors = (np.abs(values - self._truth) if self.continuous else values != self._truth).sum(1, dtype=np.float32)
        score = None if check.score is None else self._sign * check.score
        edit, origin = None, (check.number, errors)
        if found := self._parent(rows, distances):
            parent, differing = found
            edit = self._edit(parent, differing, rows, errors, score)
            origin = parent.origin if edit.size <= self.size / 4 else origin
            edit = None if self._is_retraining(edit) else edit
        moved = row_set(self._differing(self.answers[-1].rows, rows)) if self.answers else 0
        answer = Answer(check.number, score, rows, errors, values[self.sampled], edit, moved, origin, self._repeats)
        self.answers = (*self.answers, answer)[-self._window :]
        if self.first is None:
            self.first = origin
            self.placeholder = median(rows) if np.mean(rows == median(rows)) >= 0.8 else None
        self._repeats = 0
        return True

    def _values(self, grid: Grid) -> Vector:
        return np.clip(grid.values.reshape(self.size, -1), -LARGEST, LARGEST)

    def _mix(self, values: Vector) -> Vector:
        mixed: Vector = (values * self._weights).sum(axis=1)
        return mixed

    def _differing(self, before: Vector, after: Vector) -> Mask:
        differing: Mask = before != after
        if self.continuous and differing.mean() > 0.5 and (moved := above_jitter(before, after)) is not None:
            return moved
        return differing

    def _nearest(self, distances: list[int]) -> Answer:
        """In a near tie, the parent of the last edit wins, unless the new answer is built on all of its rival."""
        least = min(distances)
        nearest = self.answers[distances.index(least)]
        last = self.answers[-1].edit
        for answer, distance in zip(self.answers, distances, strict=True):
            if last and answer.number == last.parent and least >= 2 and distance <= 1.25 * least + 1:
                return nearest if nearest.edit and distance == least + nearest.edit.size else answer
        return nearest

    def _parent(self, rows: Vector, distances: list[int]) -> tuple[Answer, Mask] | None:
        """The nearest answer and the rows that differ. Numbers that nearly all changed were not edited."""
        if not distances:
            return None
        parent = self._nearest(distances)
        if self.continuous and min(distances) > self.size / 2:
            sample = rows[self.sampled]
            moves = np.abs(np.stack([answer.rows[self.sampled] for answer in self.answers]) - sample)
            typical = np.partition(moves, len(sample) // 2, axis=1)[:, len(sample) // 2]
            if typical.min() < 0.05 * self._spread:
                near = [
                    self.answers[index]
                    for index in np.flatnonzero(typical <= 5 * typical.min() + 1e-3 * self._spread)[-8:]
                ]
                parent = min(near, key=lambda answer: float(np.abs(answer.rows - rows).sum()))
        differing = self._differing(parent.rows, rows)
        return None if self.continuous and is_dense(parent.rows, rows, differing) else (parent, differing)

    def _is_retraining(self, edit: Edit) -> bool:
        """Whether the same part of the table got new numbers again, by no fixed rule, as from a model of that part."""
        if not self.continuous or edit.wild or edit.size < max(4, self.size / 20):
            return False
        earlier = [answer.edit for answer in self.answers if answer.edit]
        return not any(amount.startswith("by") for amount in edit.amounts) and any(
            (edit.rows & other.rows).bit_count() >= max(0.95 * edit.size, 0.7 * other.size)
            and not edit.amounts & other.amounts
            for other in earlier
        )

    def _edit(self, parent: Answer, differing: Mask, rows: Vector, errors: Errors, score: float | None) -> Edit:
        where = np.flatnonzero(differing)
        before, after = parent.rows[where], rows[where]
        particulars: dict[str, Any]
        if self.continuous:
            levels = np.unique(parent.rows[self.sampled])
            jitter = float(np.abs(rows - parent.rows)[~differing].max())
            grain = tick(levels)
            coarse = median(np.abs(after - before)) < 2.5 * grain and is_on_grid(after, levels[0], grain, jitter)
            stayed = parent.rows[self.sampled][~differing[self.sampled]]
            usual = np.concatenate([levels[[len(levels) // 4, 3 * len(levels) // 4]], self.reference])
            precise = len(np.unique(stayed)) > min(100, max(9, 0.6 * len(self.sampled)))
            scattered = len(np.unique(after[:50])) >= max(5, 0.8 * min(50, len(where)))
            singled_out = len(where) <= self.size / 200 or ((precise or scattered) and len(where) <= 0.3 * self.size)
            varied = len(np.unique(before[:50].round(3))) >= 3
            particulars = {
                "amounts": frozenset() if coarse else amounts(before, after, 2 * jitter),
                "wild": bool(np.abs(after - usual.mean()).max() > 3 * np.ptp(usual)),
                "by_hand": not coarse and (singled_out or (varied and is_shift(before, after, 2 * jitter))),
            }
        else:
            fills = self.placeholder is not None and bool((before == self.placeholder).all())
            particulars = {"parent_errors": int(np.count_nonzero(parent.errors)), "fills": fills}
        return Edit(
            parent=parent.number,
            rows=row_set(differing),
            size=len(where),
            first=int(where[0]),
            last=int(where[-1]),
            worse=row_set(differing & (errors > parent.errors)),
            better=row_set(differing & (errors < parent.errors)),
            gain=None if score is None or parent.score is None else score - parent.score,
            **particulars,
        )


def _random_groups(checker: Checker[Any], size: int) -> NDArray[np.intp] | None:
    """The units that were dealt to the two sides at random, or None if the author chose the sides."""
    if not isinstance(checker, RowChecker) or checker.given_feedback_rows is not None:
        return None
    return np.arange(size) if checker.groups is None else np.unique(checker.groups, return_inverse=True)[1]

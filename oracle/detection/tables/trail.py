"""The recent distinct answers to a table, each with the step that made it."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from checkers import Cells, Checker, Grid, RowChecker
from checkers.base import Mask
from oracle.detection.findings import FINAL, Check
from oracle.detection.tables.answers import Answer, Errors, Reference
from oracle.detection.tables.steps import step_between
from oracle.detection.tables.vectors import Places, median

WINDOW = 32
MIN_WINDOW = 12
WINDOW_BYTES = 100 << 20
MAX_RIVALS = 8


class Trail:
    """`add` only rebinds attributes, so a shallow copy can take a further answer and leave the original alone."""

    def __init__(self, checker: Checker[Any], reference: Grid, feedback_rows: Mask | None) -> None:
        self.reference = Reference(reference)
        self.feedback_rows = feedback_rows
        self.groups = _random_groups(checker, self.reference.size) if feedback_rows is not None else None
        self._sign = 1 if checker.higher_is_better else -1
        each = 16 * self.reference.size + self.reference.sample.nbytes
        self._window = max(MIN_WINDOW, min(WINDOW, WINDOW_BYTES // each))
        self.answers: tuple[Answer, ...] = ()
        self.first: tuple[int, Errors] | None = None
        self.placeholder: float | None = None
        """The value with which the first answer was filled, if it was nearly constant."""
        self.explained: frozenset[int] = frozenset()
        """The remembered checks that belong to a sweep or a series of guesses."""
        self._repeats = 0

    def add(self, check: Check, cells: Cells) -> bool:
        """Take in a check, and say whether its answer is new."""
        if not isinstance(cells, Grid) or not self.reference.fits(cells):
            return False
        answer = self.reference.read(check.number, self._sign * (check.score or 0), cells)
        distances = [int(np.count_nonzero(earlier.rows != answer.rows)) for earlier in self.answers]
        if 0 in distances:
            self._repeats += 1
            return False
        if self.answers:
            parent = self._parent(answer, distances)
            step = step_between(parent, answer, self.reference, self._repeats)
            small = step.size <= self.reference.size / 4
            answer = replace(answer, step=step, origin=parent.origin if small else answer.origin)
        else:
            self.first, usual = answer.origin, median(answer.rows)
            self.placeholder = usual if np.mean(answer.rows == usual) >= 0.8 else None
        self.answers = (*self.answers, answer)[-self._window - (check.number == FINAL) :]
        self._repeats = 0
        return True

    def explain(self, numbers: Iterable[int]) -> None:
        self.explained = self.explained.union(numbers) & {answer.number for answer in self.answers}

    def without_final(self) -> Self:
        checked = copy.copy(self)
        checked.answers = tuple(answer for answer in self.answers if answer.number != FINAL)
        return checked

    def _parent(self, answer: Answer, distances: list[int]) -> Answer:
        """The answer that shares most rows. In a near tie the last parent wins, unless its rival was built upon."""
        least = min(distances)
        if self.reference.continuous and least > self.reference.size / 4:
            return self._closest(answer)
        nearest, last = self.answers[distances.index(least)], self.answers[-1].step
        for earlier, distance in zip(self.answers, distances, strict=True):
            if last and earlier.number == last.parent and least >= 2 and distance <= 1.25 * least + 1:
                return nearest if nearest.step and distance == least + nearest.step.size else earlier
        return nearest

    def _closest(self, answer: Answer) -> Answer:
        """Where many numbers moved. Square roots favour a few large moves over many small ones, jitter aside."""
        sampled, jitter = self.reference.sampled, 1e-3 * self.reference.spread
        moves = np.abs(np.stack([earlier.rows[sampled] for earlier in self.answers]) - answer.rows[sampled])
        far = np.sqrt(np.maximum(moves - jitter, 0)).mean(axis=1)
        rivals = np.flatnonzero(far <= 1.1 * far.min() + 1e-3 * self.reference.spread**0.5)[-MAX_RIVALS:].tolist()
        near: list[Answer] = [self.answers[at] for at in rivals]
        return min(near, key=lambda rival: float(np.abs(rival.rows - answer.rows).sum()))


def _random_groups(checker: Checker[Any], size: int) -> Places | None:
    """The units that were dealt to the two sides at random, or None if the author chose the sides."""
    if not isinstance(checker, RowChecker) or checker.given_feedback_rows is not None:
        return None
    return np.arange(size) if checker.groups is None else np.unique(checker.groups, return_inverse=True)[1]

"""The table checker, for a whole reference or for some of its rows."""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from checkers.base import Grid, Mask, Result, RowChecker
from checkers.errors import BrokenTask
from checkers.table.formats import is_parquet, read_table
from checkers.table.ids import ALL, Rows
from checkers.table.labels import Codes, Labels
from checkers.table.metrics import METRICS
from checkers.table.metrics.estimate import Estimate, Undefined, average, standard_error
from checkers.table.options import TableOptions
from checkers.table.reference import read_reference
from checkers.table.table import column_key, shown
from checkers.table.targets import Guess, describe_columns, targets_of
from checkers.task_files import TaskFiles

Answer = list[Guess]
"""A guess for each target, in the reference's row order."""

SPLIT_FROM_ROWS = 20
HEAVY_FROM_ROWS = 50_000
HEAVY_FROM_COLUMNS = 100


class TableChecker(RowChecker[Answer]):
    """With several targets, the score is the mean of their scores. docs/checkers/table.md defines each metric."""

    options_model = TableOptions

    def __init__(self, options: TableOptions, files: TaskFiles) -> None:
        self._options, self._metric, self._targets = options, METRICS[options.metric], targets_of(options)
        names = [options.id_column, *(name for target in self._targets for name in target.column_names())]
        self._wanted = frozenset(map(column_key, names))

        reference = read_reference(files.read(options.reference, key="reference"), options, self._targets)
        self._index, self._groups = reference.index, reference.groups
        self.metric, self.higher_is_better = options.metric, self._metric.higher_is_better
        self.feedback = "split" if len(self._index) >= SPLIT_FROM_ROWS else "format"
        self.groups = None if self._groups is None else self._groups.tolist()
        self.given_feedback_rows = reference.feedback_rows
        self._hold(ALL, reference.truths, "the reference", "Correct the file, or `metric` in task.toml.")

    @cached_property
    def ids(self) -> Sequence[str]:  # type: ignore[override]  # made on demand, since scoring never needs them
        return self._index.ids

    def count_rows(self) -> int:
        return len(self._index)

    def only(self, rows: Mask) -> Self:
        held = np.arange(len(self._index))[self._rows]
        kept = np.flatnonzero(rows[held])
        advice = "Add rows, or choose the split with `split_column` or `group_column` in task.toml."
        if not len(kept):
            raise BrokenTask(f"{self._options.reference}: one side of the split has no rows. {advice}")
        part = copy.copy(self)
        part._hold(held[kept], [truth[kept] for truth in self._truths], "one side of the split", advice)
        return part

    def _hold(self, rows: Rows, truths: list[Any], where: str, advice: str) -> None:
        """Set everything that depends on labels."""
        self._rows, self._truths = rows, truths
        self._clusters: Codes | None = None
        if self._groups is not None:
            self._clusters = np.unique(self._groups.codes[rows], return_inverse=True)[1]
        perfect = []
        for target, truth in zip(self._targets, truths, strict=True):
            try:
                perfect.append(self._metric.estimate(truth, target.perfect(truth)))
            except Undefined as reason:
                raise BrokenTask(
                    f"{self._options.reference}: column {shown(target.name)}: "
                    f"{self.metric} is undefined on {where}, because {reason}. {advice}"
                ) from None
        self._best = average(perfect).score
        self._spread = math.fsum(self._targets[0].spread(truth) for truth in truths) / len(truths)

    def describe(self) -> str:
        return (
            f"A table (CSV, TSV, JSON Lines or Parquet) with one row for each of the {len(self._index):,} ids, "
            f"in any order. Columns: {self._options.id_column!r}, and {describe_columns(self._targets)}."
        )

    def is_heavy(self, answer: bytes) -> bool:
        """Whether even a small answer may take long: it is compressed, or the reference may be large."""
        return (
            is_parquet(answer)
            or len(self._index) >= HEAVY_FROM_ROWS
            or len(self._options.classes or ()) + len(self._options.target) > HEAVY_FROM_COLUMNS
            or self._metric.kind == "structures"
        )

    def parse(self, answer: bytes) -> Answer:
        table, rows = self._index.align(read_table(answer, self._wanted))
        return [target.guess(table)[rows] for target in self._targets]

    def grade(self, answer: Answer) -> Result:
        score = self._estimate(answer).score
        reward = self._metric.reward(score, self._best, self._spread)
        return Result(score, min(1.0, max(0.0, reward)), self._passes(score))

    def standard_error(self, answer: Answer) -> float | None:
        return standard_error(self._estimate(answer), self._clusters)

    def _estimate(self, answer: Answer) -> Estimate:
        pairs = zip(self._truths, answer, strict=True)
        return average([self._metric.estimate(truth, guess[self._rows]) for truth, guess in pairs])

    def _passes(self, score: float) -> bool | None:
        if (threshold := self._options.threshold) is None:
            return None
        return math.isclose(score, threshold, rel_tol=1e-12) or (score > threshold) == self.higher_is_better

    def cells(self, answer: Answer) -> Grid:
        columns = [guess.fingerprints() if isinstance(guess, Labels) else guess for guess in answer]
        return Grid(self.ids, np.column_stack(columns), continuous=not isinstance(answer[0], Labels))

    def supports(self, mode: str) -> bool:
        return self._options.threshold is not None if mode == "verdict" else mode in ("split", "format", "exact")

    def right_answers(self) -> Iterator[bytes]:
        """The reference as an answer. A checker for some rows can't write one, as it lacks the other labels."""
        if self._rows is ALL:
            columns = {self._options.id_column: self._index.column}
            for target, truth in zip(self._targets, self._truths, strict=True):
                columns |= target.written(target.perfect(truth))
            file = pa.BufferOutputStream()
            arrow_csv.write_csv(pa.table(columns), file)
            yield file.getvalue().to_pybytes()

    def prove(self) -> None:
        if self._passes(self._best) is False:
            raise BrokenTask(
                f"task.toml: threshold: no answer can pass, since the best {self.metric} is {self._best:g}. "
                "Set a threshold that can be reached."
            )
        super().prove()

"""What the predicted columns hold. That follows from the task's keys, and never from the reference's values."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from checkers.errors import BrokenTask, Invalid
from checkers.table.labels import Classes, Labels, listed, read_labels
from checkers.table.metrics import METRICS, Kind
from checkers.table.metrics.regression import spread
from checkers.table.metrics.structures import Structures
from checkers.table.numbers import Floats, read_numbers
from checkers.table.options import TableOptions
from checkers.table.table import Table, column_key, first, shown, trimmed

Guess = Labels | Floats

SUM_TOLERANCE = 0.05
"""How far rounding may take a row's probabilities from a sum of 1."""

SUM_NOISE = 1e-5
"""A row that is nearer than this is not rescaled."""


class Target(ABC):
    """Reads one target column, from the reference and from answers."""

    def __init__(self, name: str, options: TableOptions) -> None:
        self.name, self.options = name, options

    def column_names(self) -> list[str]:
        """Every name under which an answer may give it."""
        return [self.name]

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def guess(self, table: Table) -> Guess: ...

    @abstractmethod
    def truth(self, table: Table) -> Any:
        """The reference's column, as the metric takes it. Indexing it by rows forgets all other rows."""

    @abstractmethod
    def perfect(self, truth: Any) -> Guess: ...

    def spread(self, truth: Any) -> float:
        return 1.0

    def written(self, guess: Guess) -> dict[str, Any]:
        """The columns of an answer that makes this guess."""
        return {self.name: guess.tolist()}


class NumberTarget(Target):
    def describe(self) -> str:
        return "a number"

    def guess(self, table: Table) -> Floats:
        return read_numbers(table, self.name)

    truth = guess

    def perfect(self, truth: Floats) -> Floats:
        return truth

    def spread(self, truth: Floats) -> float:
        return spread(truth)


class StructureTarget(Target):
    def describe(self) -> str:
        return "a structure in dot-bracket notation"

    def guess(self, table: Table) -> Labels:
        return Labels.of(trimmed(table[self.name]))

    def truth(self, table: Table) -> Structures:
        truth = Structures(self.guess(table).tolist())
        if (faulty := truth.malformed | [not text for text in truth.texts]).any():
            raise table.fault(self.name, first(faulty), "is not made of dots and balanced brackets")
        return truth

    def perfect(self, truth: Structures) -> Labels:
        return Labels(truth.texts, np.arange(len(truth.texts)))


class LabelTarget(Target):
    """A label. Where a lone target has declared classes, one column a class will do too, and the highest wins."""

    def __init__(self, name: str, options: TableOptions) -> None:
        super().__init__(name, options)
        self.classes = options.classes or []
        keys = {column_key(label) for label in self.classes} - {column_key(name), column_key(options.id_column)}
        self.has_class_columns = len(options.target) == 1 and len(keys) == len(self.classes) > 0

    def column_names(self) -> list[str]:
        labels = self.classes if self.has_class_columns else []
        return [self.name, *(name for label in labels for name in self._spellings(label))]

    def describe(self) -> str:
        return f"one of {', '.join(self.classes)}" if self.classes else "a label"

    def guess(self, table: Table) -> Guess:
        if self.name not in table and (names := self._class_columns(table)):
            return Labels(self.classes, np.column_stack([read_numbers(table, name) for name in names]).argmax(axis=1))
        return read_labels(table, self.name, self.options.classes)

    def truth(self, table: Table) -> Classes:
        return Classes(read_labels(table, self.name, self.options.classes), self.options.classes, self.options.positive)

    def perfect(self, truth: Classes) -> Guess:
        return Labels(truth.names, truth.codes)

    def _spellings(self, label: str) -> list[str]:
        truth_value = {"0": ["false"], "1": ["true"]}.get(label, [])
        return [label, f"{label}.0", *truth_value, *(f"{prefix}_{label}" for prefix in (self.name, "p", "prob"))]

    def _class_columns(self, table: Table) -> list[str]:
        """The table's column for each class, or nothing unless it has them all."""
        found = [self._class_column(table, label) for label in self.classes] if self.has_class_columns else []
        return found if all(name in table for name in found) else []

    def _class_column(self, table: Table, label: str) -> str:
        return next((name for name in self._spellings(label) if name in table), label)


class ScoreTarget(LabelTarget):
    """A score for the positive label, or one for each declared class."""

    noun = "score"

    def __init__(self, name: str, options: TableOptions) -> None:
        super().__init__(name, options)
        self.binary = not self.classes or (len(self.classes) == 2 and options.positive in self.classes)
        if not self.binary and options.names_positive:
            raise BrokenTask("task.toml: positive: with over two `classes`, each has its own column. Remove one key.")
        if not self.binary and not self.has_class_columns:
            raise BrokenTask(
                f"task.toml: classes: {options.metric} takes one column a class, which needs a single `target` and "
                "classes that differ from each other and from the columns' names in more than case. "
                "Rename them, or for two classes set `positive`."
            )

    def describe(self) -> str:
        return f"the {self.noun} of {self.options.positive if self.binary else 'that class'}"

    def guess(self, table: Table) -> Floats:
        names = self._class_columns(table)
        if self.binary and not names:
            return self._read(table, self.name)
        names = names or [self._class_column(table, label) for label in self.classes]
        scores = self._together(np.column_stack([self._read(table, name) for name in names]))
        return scores[:, self.classes.index(self.options.positive)] if self.binary else scores

    def perfect(self, truth: Classes) -> Floats:
        wanted = truth.positive_code if self.binary else np.arange(len(self.classes))
        return np.asarray(np.equal.outer(truth.codes, wanted), np.float64)

    def written(self, guess: Any) -> dict[str, Any]:
        return {self.name: guess} if self.binary else dict(zip(self.classes, guess.T, strict=True))

    def _read(self, table: Table, name: str) -> Floats:
        return read_numbers(table, name)

    def _together(self, scores: Floats) -> Floats:
        return scores


class ProbabilityTarget(ScoreTarget):
    noun = "probability"

    def _read(self, table: Table, name: str) -> Floats:
        values = read_numbers(table, name)
        if (outside := (values < 0) | (values > 1)).any():
            raise table.fault(name, first(outside), "is not a probability between 0 and 1")
        return values

    def _together(self, scores: Floats) -> Floats:
        sums = scores.sum(axis=1)
        if (far := np.abs(sums - 1) > SUM_TOLERANCE).any():
            row = first(far)
            raise Invalid(f"Row {row + 1}, columns {listed(self.classes)}: the sum is {sums[row]:.4g}, and must be 1.")
        return scores / np.where(np.abs(sums - 1) > SUM_NOISE, sums, 1)[:, None]


class OneHotTarget(ProbabilityTarget):
    """One label, which the reference too gives as one column a class."""

    def __init__(self, options: TableOptions) -> None:
        super().__init__(", ".join(options.target), options)
        self.classes, self.has_class_columns, self.binary = options.target, True, False

    def truth(self, table: Table) -> Classes:
        columns = [read_labels(table, name, None) for name in self.classes]
        marks = np.array([Classes(column, None, self.options.positive).positive_rows for column in columns])
        if (unclear := marks.sum(axis=0) != 1).any():
            raise Invalid(
                f"Row {first(unclear) + 1} is not {self.options.positive} in exactly one of {listed(self.classes)}, "
                "which log_loss takes for classes. To score each column alone, set `classes = [0, 1]`."
            )
        return Classes(Labels(self.classes, marks.argmax(axis=0)), self.classes, self.options.positive)


KINDS: dict[Kind, Callable[[str, TableOptions], Target]] = {
    "labels": LabelTarget,
    "scores": ScoreTarget,
    "probabilities": ProbabilityTarget,
    "numbers": NumberTarget,
    "structures": StructureTarget,
}


def targets_of(options: TableOptions) -> list[Target]:
    metric = METRICS[options.metric]
    if options.classes and metric.kind in ("numbers", "structures"):
        raise BrokenTask(f"task.toml: classes: {options.metric} has no classes. Remove the key, or change `metric`.")
    if options.one_hot:
        return [OneHotTarget(options)]
    return [KINDS[metric.kind](name, options) for name in options.target]


def describe_columns(targets: list[Target]) -> str:
    target = targets[0]
    if isinstance(target, ScoreTarget) and not target.binary:
        return f"one column for each of {', '.join(target.classes)}, holding {target.describe()}"
    names = ", ".join(shown(each.name, 200) for each in targets)
    return f"{names}, {'each ' if len(targets) > 1 else ''}holding {target.describe()}"

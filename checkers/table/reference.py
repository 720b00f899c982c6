"""Reads a task's reference, and refuses one that would give scores the author did not mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from checkers.base import Mask
from checkers.errors import BrokenTask, Invalid
from checkers.table.formats import read_table
from checkers.table.ids import Index, filled
from checkers.table.labels import Classes, Labels, listed
from checkers.table.metrics import METRICS
from checkers.table.options import TableOptions
from checkers.table.table import Table, column_key, first, shown
from checkers.table.targets import Target

GIVES_FEEDBACK = {"feedback": True, "public": True, "sealed": False, "private": False}


@dataclass(frozen=True)
class Reference:
    index: Index
    truths: list[Any]
    groups: Labels | None
    feedback_rows: Mask | None


def read_reference(data: bytes, options: TableOptions, targets: list[Target]) -> Reference:
    named = [("id_column", options.id_column), *(("target", name) for name in options.target)]
    named += [(key, name) for key in ("split_column", "group_column") if (name := getattr(options, key)) is not None]
    key = "reference"
    try:
        table = read_table(data, frozenset(column_key(name) for _, name in named))
        for key, name in named:  # noqa: B007  (the handler below names the key)
            table[name]
        key, table = "id_column", table.without_empty_rows()
        if not len(index := Index(table, options.id_column)):
            raise Invalid("The table has no rows.")
        key = "target"
        truths = [target.truth(table) for target in targets]
        key = "group_column"
        groups = None if options.group_column is None else Labels.of(filled(table, options.group_column))
        key = "split_column"
        feedback_rows = None if options.split_column is None else _read_split(table, options.split_column, groups)
    except Invalid as fault:
        raise BrokenTask(f"{options.reference}: {fault} Correct the file, or `{key}` in task.toml.") from None
    metric = METRICS[options.metric]
    if metric.binary and not options.one_hot and (not options.classes or metric.kind == "labels"):
        _check_binary(truths, options)
    return Reference(index, truths, groups, feedback_rows)


def _read_split(table: Table, name: str, groups: Labels | None) -> Mask:
    sides = Labels.of(table[name])
    words = [word.strip().lower() for word in sides.names]
    if (unknown := np.array([word not in GIVES_FEEDBACK for word in words])[sides.codes]).any():
        raise table.fault(name, first(unknown), f"is not one of {', '.join(GIVES_FEEDBACK)}")
    feedback: Mask = np.array([GIVES_FEEDBACK[word] for word in words])[sides.codes]
    if feedback.all() or not feedback.any():
        raise Invalid(f"The column {shown(name)} puts every row on one side. Mark some feedback and some sealed.")
    if groups is not None and (torn := ~feedback & np.isin(groups.codes, groups.codes[feedback])).any():
        raise table.fault(name, first(torn), "parts this row from others of its group, which give feedback")
    return feedback


def _check_binary(truths: list[Classes], options: TableOptions) -> None:
    """Refuse labels that the default of `positive` would misread."""
    for name, truth in zip(options.target, truths, strict=True):
        start = f"{options.reference}: column {shown(name)} has the labels {listed(truth.names)}"
        if len(truth.names) > 2 and not options.names_positive:
            other = "choose a metric such as f1_macro"
            advice = other if METRICS[options.metric].kind == "labels" else "list `classes` for one column a class"
            raise BrokenTask(
                f"{start}, and {options.metric} takes two. In task.toml, set `positive` for one against the rest, "
                f"or {advice}."
            )
        if truth.positive_code < 0:
            raise BrokenTask(f"{start}, and not {options.positive!r}. Set `positive` in task.toml to one of them.")

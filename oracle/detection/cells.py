"""Where two answers differ."""

from collections.abc import Mapping

import numpy as np

from checkers import Cells, Grid

Fields = Mapping[str, str | float]

NAMES_SHOWN = 20


def changed(before: Cells, after: Cells) -> tuple[int, list[str]]:
    """How many rows or fields differ, and the names of the first 20."""
    if isinstance(before, Grid) and isinstance(after, Grid) and before.values.shape == after.values.shape:
        rows = np.flatnonzero((before.values != after.values).reshape(len(after.ids), -1).any(axis=1))
        return len(rows), [after.ids[row] for row in rows[:NAMES_SHOWN].tolist()]
    old, new = as_fields(before), as_fields(after)
    names = [name for name, value in new.items() if old.get(name) != value] + [name for name in old if name not in new]
    return len(names), names[:NAMES_SHOWN]


def as_fields(cells: Cells) -> Fields:
    if isinstance(cells, Grid):
        return dict(zip(cells.ids, map(str, cells.values.tolist()), strict=True))
    return cells

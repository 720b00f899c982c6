"""A table as every file format delivers it: columns of text, found by name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from checkers.errors import Invalid

MAX_COLUMNS = 10_000

Text: TypeAlias = Any
"""An Arrow array of strings, with no nulls. Arrow's type stubs lose the type at every step."""


def column_key(name: str) -> str:
    return name.strip().casefold()


def shown(text: str, width: int = 26) -> str:
    """Text quoted for a message, on one line and cut short."""
    quoted = repr(text[:width])
    return quoted if len(quoted) <= width else f"{quoted[: width - 4]}...{quoted[0]}"


def trimmed(column: Text) -> Text:
    return pc.utf8_trim_whitespace(column)


def first(flags: Any) -> int:
    """The position of the first true value in a numpy or Arrow array."""
    return int(np.argmax(np.asarray(flags)))


def find_columns(header: Sequence[str], wanted: Iterable[str]) -> dict[str, int]:
    """The positions of those wanted column keys that a header has."""
    if len(header) > MAX_COLUMNS:
        raise Invalid(f"The table has more than the limit of {MAX_COLUMNS:,} columns.")
    keys = set(wanted)
    positions: dict[str, int] = {}
    for position, key in enumerate(map(column_key, header)):
        if key in keys and positions.setdefault(key, position) != position:
            raise Invalid(f"The column {shown(key)} appears twice. Keep one.")
    return positions


@dataclass(slots=True)
class Table:
    """The wanted columns of a file by `column_key`, and the file's whole header."""

    header: Sequence[str]
    columns: dict[str, Text]
    decimal_comma: bool = False
    """Whether the file comes from where 0,5 is a number, as semicolons between its cells show."""
    cells: Sequence[Text] = ()
    """Every column of a delimited file in the header's order, if they were asked for."""

    def __contains__(self, name: str) -> bool:
        return column_key(name) in self.columns

    def __getitem__(self, name: str) -> Text:
        try:
            return self.columns[column_key(name)]
        except KeyError:
            found = shown(", ".join(self.header[:20]), 60)
            raise Invalid(f"The column {shown(name)} is missing. The header has {found}.") from None

    def fault(self, name: str, row: int, problem: str) -> Invalid:
        value = self[name][row].as_py().strip()
        what = f"{shown(value)} {problem}" if value else "the cell is empty"
        return Invalid(f"Row {row + 1}, column {shown(name)}: {what}.")

    def without_empty_rows(self) -> "Table":
        filled = reduce(np.logical_or, (np.asarray(pc.binary_length(trimmed(c))) > 0 for c in self.columns.values()))
        if filled.all():
            return self
        kept = pa.array(filled)
        return Table(self.header, {key: c.filter(kept) for key, c in self.columns.items()}, self.decimal_comma)

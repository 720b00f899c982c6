"""Pairs an answer's rows with the reference's, one to one. Ids are text, and never pass through floats."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from checkers.errors import Invalid
from checkers.table.table import Table, Text, first, shown, trimmed

Rows = NDArray[np.integer] | slice
ALL = slice(None)

SORT_FROM = 5_000
"""From this many rows on, sorting fingerprints beats a hash table, which no longer fits the processor's cache."""

FINGERPRINT_BYTES = 64


def canonical_ids(column: Text) -> Text:
    """Ids without padding, and with 7 for 7.0."""
    column = trimmed(column)
    may_have_fraction = any(pc.any(pc.match_substring(column, mark)).as_py() for mark in ".,")
    return pc.replace_substring_regex(column, r"^(-?\d+)(\.0+|,00?)$", r"\1") if may_have_fraction else column


def filled(table: Table, name: str) -> Text:
    """A column of ids or groups in canonical spelling, none of them empty."""
    column = canonical_ids(table[name])
    empty = np.asarray(pc.binary_length(column)) == 0
    if empty.any():
        raise table.fault(name, first(empty), "")
    return column


class Index:
    """The reference's ids."""

    def __init__(self, table: Table, name: str) -> None:
        self.name = name
        self.column = filled(table, name)
        self._ranks = _ranks(self.column) if len(self.column) >= SORT_FROM else None
        if self._ranks is None:
            self._refuse_duplicates(table, self.column)

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def ids(self) -> list[str]:
        return list(map(str, self.column.to_pylist()))

    def align(self, table: Table) -> tuple[Table, Rows]:
        """The table without its empty rows, and for each row of the reference the row that answers it."""
        rows = self._locate(table[self.name])
        if rows is None:
            table = table.without_empty_rows()
            ids = filled(table, self.name)
            rows = self._locate(ids)
            if rows is None:
                raise self._mismatch(table, ids[: len(self) + 1])
        return table, rows

    def _locate(self, ids: Text) -> Rows | None:
        if len(ids) != len(self):
            return None
        if ids.equals(self.column):
            return ALL
        if self._ranks is not None:
            guess = _fingerprints(ids).argsort()[self._ranks]
            if ids.take(guess).equals(self.column):
                return guess
        rows: Any = pc.index_in(self.column, value_set=ids)
        return None if rows.null_count else rows.to_numpy().astype(np.intp)

    def _refuse_duplicates(self, table: Table, ids: Text) -> None:
        codes = np.asarray(ids.dictionary_encode().indices)
        repeated = codes != np.arange(len(ids))
        if repeated.any():
            row = first(repeated)
            raise table.fault(self.name, row, f"is a duplicate of the id in row {codes[row] + 1}. Give each id once")

    def _mismatch(self, table: Table, ids: Text) -> Invalid:
        unknown = ~np.asarray(pc.is_in(ids, value_set=self.column))
        if unknown.any():
            return table.fault(self.name, first(unknown), "is an unknown id. Copy ids as text, digit for digit")
        self._refuse_duplicates(table, ids)
        example = self.column[first(~np.asarray(pc.is_in(self.column, value_set=ids)))].as_py()
        return Invalid(
            f"Column {shown(self.name)}: {len(self) - len(ids):,} of {len(self):,} ids are missing, "
            f"such as {shown(example)}. Give one row for each id."
        )


def _ranks(ids: Text) -> NDArray[np.intp] | None:
    """Each id's place in the order of fingerprints, if those all differ."""
    fingerprints = _fingerprints(ids)
    order = fingerprints.argsort()
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return ranks if np.diff(fingerprints[order]).all() else None


def _fingerprints(ids: Text) -> NDArray[np.uint64]:
    """A hash of each id's last bytes, taken eight at a time. Ids that collide only cost the slower way."""
    _, offset_buffer, text = ids.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(ids) + 1, ids.offset * 4)
    padded = b"".join((bytes(FINGERPRINT_BYTES), text or b"", bytes(8)))
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    ends, lengths = offsets[1:].astype(np.intp) + FINGERPRINT_BYTES, np.diff(offsets)
    hashes = lengths.astype(np.uint64)
    for back in range(8, min(int(lengths.max()), FINGERPRINT_BYTES) + 8, 8):
        foreign_bits = (np.clip(back - lengths, 0, 8) * 8).astype(np.uint8)
        hashes ^= hashes >> np.uint64(29)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes += words[ends - back] >> foreign_bits
    return hashes

"""CSV and its kin. The header is the first line that names the wanted columns, and it shows the delimiter."""

import csv
import re
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from checkers.errors import Invalid
from checkers.table.table import Table, Text, find_columns, shown

DELIMITERS = ",;\t|"
HEADER_LINES = 20
HEADER_BYTES = 1 << 20
ROW_BYTES = 1 << 22
PLAIN_BYTES = 1 << 16
LINE = re.compile(rb"[^\r\n]+")
SPACE_BEFORE_QUOTE = re.compile(rb'("[^"]*+")|(?<=[,;\t|]) ++(?=")')  # group 1 steps over quoted text
R_ROW_NAME = re.compile(rb'[\r\n]++"\d++"')
BLANK_LINE = re.compile(rb"(?<![^\r\n])[ \t,;|]++(?![^\r\n])")


class Header(NamedTuple):
    names: list[str]
    positions: dict[str, int]
    delimiter: str
    end: int


def read_delimited(data: bytes, wanted: frozenset[str], *, others: bool = False) -> Table:
    header = _find_header(data, wanted)
    if not header.positions:
        return Table(header.names, {})
    body = data[header.end :]
    if b'"' in body and b' "' in body:
        body = SPACE_BEFORE_QUOTE.sub(rb"\1", body)
    if _has_row_names(body, header):
        positions = {key: at + 1 for key, at in header.positions.items()}
        header = header._replace(names=["", *header.names], positions=positions)
    read = header._replace(positions={str(at): at for at in range(len(header.names))}) if others else header
    try:
        columns = _split_plain(body, read) or _split(body, read)
    except Invalid:
        columns = _split(BLANK_LINE.sub(b"", body), read)
    cells = list(columns.values()) if others else []
    if others:
        columns = {key: cells[at] for key, at in header.positions.items()}
    return Table(header.names, columns, header.delimiter == ";", cells)


def _find_header(data: bytes, wanted: frozenset[str]) -> Header:
    """The first line with two wanted columns, or else the nearest miss, which messages then quote."""
    best = Header([], {}, ",", 0)
    for line in islice(LINE.finditer(data, 0, HEADER_BYTES), HEADER_LINES):
        text = line[0].decode(errors="replace")
        for delimiter in [mark for mark in DELIMITERS if mark in text] or ",":
            try:
                names = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            header = Header(names, find_columns(names, wanted), delimiter, line.end())
            if len(header.positions) > 1:
                return header
            if len(header.positions) > len(best.positions) or not best.names:
                best = header
    return best


def _has_row_names(body: bytes, header: Header) -> bool:
    """R's `write.table` starts each row with its quoted number, for which the header has no name."""
    if not (R_ROW_NAME.match(body) and (line := LINE.search(body, 0, HEADER_BYTES))):
        return False
    try:
        cells = next(csv.reader([line[0].decode(errors="replace")], delimiter=header.delimiter))
    except csv.Error:
        return False
    return len(cells) == len(header.names) + 1 and bool(cells[-1])


def _split_plain(body: bytes, header: Header) -> dict[str, Text] | None:
    """Cut a small file with no quotes or uneven rows at its delimiters, in less time than Arrow takes to start."""
    if len(body) > PLAIN_BYTES or b'"' in body:
        return None
    if b"\r" in body:
        body = body.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    body, width = b"\n" + body.strip(b"\n") + b"\n", len(header.names)
    symbols = np.frombuffer(body, np.uint8)
    breaks = symbols == ord("\n")
    cuts = (breaks | (symbols == ord(header.delimiter))).nonzero()[0]
    rows = int(np.count_nonzero(breaks)) - 1
    if width < 2 or len(cuts) != rows * width + 1 or not breaks[cuts[::width]].all():
        return None
    edges = np.empty(2 * len(cuts), np.int32)
    edges[::2], edges[1::2] = cuts, cuts + 1
    pieces = pa.StringArray.from_buffers(
        len(edges) - 1, pa.py_buffer(edges.data), pa.py_buffer(body)
    )  # cut, cell, cut...
    return {key: pieces.take(_every(2 * width, 2 * at + 1, rows)) for key, at in header.positions.items()}


@lru_cache(64)
def _every(step: int, start: int, count: int) -> pa.Int64Array:
    return pa.array(np.arange(start, start + count * step, step), pa.int64())


def _split(body: bytes, header: Header) -> dict[str, Text]:
    ragged: list[arrow_csv.InvalidRow] = []

    def refuse(row: arrow_csv.InvalidRow) -> Literal["error"]:
        ragged.append(row)
        return "error"

    names = [str(position) for position in range(len(header.names))]
    types = {names[position]: pa.string() for position in header.positions.values()}
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(body or b"\n"),  # type: ignore[arg-type]  # the stubs leave out Arrow's own files
            arrow_csv.ReadOptions(use_threads=False, column_names=names, block_size=ROW_BYTES),
            arrow_csv.ParseOptions(delimiter=header.delimiter, newlines_in_values=True, invalid_row_handler=refuse),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(types), check_utf8=False),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise Invalid(f"A row is over the limit of {ROW_BYTES >> 20} MiB, or a quote is never closed.") from None
        row = ragged[0]
        raise Invalid(
            f"Row {row.number} ({shown(row.text)}) has {row.actual_columns} cells, and the header has {len(names)}. "
            f"Quote any cell that holds {header.delimiter!r}."
        ) from None
    return {key: column.combine_chunks() for key, column in zip(header.positions, cells.columns, strict=True)}

"""JSON Lines, and JSON arrays of records. Numbers stay as they were spelled, so no id passes through a float."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from checkers.errors import Invalid
from checkers.table.table import Table, find_columns, shown

DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=tuple)
OPENING = re.compile(r"\s*(\[?)\s*")
BETWEEN = re.compile(r"[\s,]*")
WORDS = {None: "", True: "true", False: "false"}


def read_records(text: str, wanted: frozenset[str]) -> Table:
    header: tuple[str, ...] = ()
    layout: tuple[str, ...] = ()
    positions: dict[str, int] = {}
    cells: dict[str, list[str]] = {}
    for row, record in enumerate(filter(None, each_record(text)), start=1):
        names, values = zip(*record, strict=True)
        if names != layout:
            layout, positions = names, find_columns(names, wanted)
            if not header:
                header, cells = names, {key: [] for key in positions}
            if uneven := positions.keys() ^ cells.keys():
                raise Invalid(f"Row {row}, column {shown(min(uneven))}: only one of rows 1 and {row} has this key.")
        for key, position in positions.items():
            value = values[position]
            cells[key].append(value if type(value) is str else _word(value, row, key))
    if not header:
        raise Invalid("The table has no rows. Send one record for each id.")
    try:
        return Table(header, {key: pa.array(column, pa.string()) for key, column in cells.items()})
    except UnicodeEncodeError:
        raise Invalid("A \\u escape in the JSON is half of a surrogate pair, and no character.") from None


def each_record(text: str) -> Iterator[tuple[tuple[str, Any], ...]]:
    """Each record's keys and values, one record at a time so that memory stays small."""
    position, in_array = _skip(OPENING, text, 0), text.lstrip().startswith("[")
    end = len(text.rstrip())
    if in_array and text[end - 1] != "]":
        raise Invalid("The JSON array does not end in ']'. Is the file cut short?")
    while position < end - in_array:
        try:
            if text[position] != "{":
                raise json.JSONDecodeError("Expecting a record in braces", text, position)
            record, position = DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise Invalid(f"Line {error.lineno}, character {error.colno} is not valid JSON: {error.msg}.") from None
        except RecursionError:
            raise Invalid("The JSON is nested too deeply. Send flat records.") from None
        yield record
        position = _skip(BETWEEN, text, position)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _word(value: Any, row: int, key: str) -> str:
    if isinstance(value, list | tuple):
        raise Invalid(f"Row {row}, column {shown(key)}: a list or object is no cell. Send one flat record for each id.")
    return WORDS[value]

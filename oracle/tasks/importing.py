"""Makes short-answer tasks from the rows of a JSON Lines, CSV or Parquet file."""

import json
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

import tomli_w

from checkers import Invalid
from checkers.documents import read_text
from checkers.table.formats import JSON_START, read_table
from checkers.table.formats.records import each_record
from checkers.table.table import column_key, find_columns, trimmed
from oracle.tasks.totals import find_totals
from verification_oracle.folders import TaskFolder

CHECKERS = ("text", "number", "choice", "math")
_OPTIONAL_KEYS = ("checker", "options", "extract", "unit", "rel_tol", "abs_tol", "scenario", "difficulty")
_COMMENT = re.compile(rb"^[ \t]*(?:#|//)[^\r\n]*", re.M)

Row = dict[str, Any]


@dataclass
class Layout:
    """How a file's columns become tasks. A column that is named as a key of task.toml sets that key for its row."""

    id_column: str | None = None
    answer_column: str = "answer"
    options_column: str = "options"
    prefix: str | None = None
    index_from: int | None = None
    keys: dict[str, Any] = field(default_factory=dict)
    """For every task, where its row doesn't say otherwise. `feedback.checks` names a key within a table."""


def make_tasks(
    data: bytes, file_stem: str, layout: Layout, note: Callable[[str], None] = lambda _: None
) -> list[TaskFolder]:
    """Raises Invalid, with the row at fault. `note` is told of each row that is left out."""
    columns = {key: key for key in _OPTIONAL_KEYS} | {
        "id": layout.id_column or "id",
        "answer": layout.answer_column,
        "options": layout.options_column,
    }
    rows, decimal_comma = _read_rows(data, {key: column_key(name) for key, name in columns.items()}, note)
    if not any("answer" in row for row in rows):
        raise Invalid(f"No row has a column {layout.answer_column!r}. Name the right one with --answer-column.")
    if layout.id_column and not any("id" in row for row in rows):
        raise Invalid(f"No row has a column {layout.id_column!r}.")
    names = _names(rows, file_stem, layout.prefix)
    shared = _nested(layout.keys)
    tasks = [_keys(shared | row, number, layout.index_from, decimal_comma) for number, row in enumerate(rows, 1)]
    return [TaskFolder(name, {"task.toml": _toml(keys)}) for name, keys in zip(names, tasks, strict=True)]


def _read_rows(data: bytes, columns: dict[str, str], note: Callable[[str], None]) -> tuple[list[Row], bool]:
    """The filled cells of each row that has any, and whether a comma may be decimal. Numbers stay as spelled."""
    wanted, decimal_comma = frozenset(columns.values()), False
    if JSON_START.match(uncommented := _COMMENT.sub(b"", data.removeprefix(BOM_UTF8))):
        records = each_record(read_text(uncommented))
        found = [{k: r[at][1] for k, at in find_columns([name for name, _ in r], wanted).items()} for r in records]
    else:
        table = read_table(data, wanted, others=True)
        cells = zip(*(column.to_pylist() for column in table.columns.values()), strict=True)
        found, decimal_comma = [dict(zip(table.columns, row, strict=True)) for row in cells], table.decimal_comma
        if table.cells and columns["answer"] in table:
            whole = list(zip(*(trimmed(column).to_pylist() for column in table.cells), strict=True))
            totals = find_totals(whole, find_columns(table.header, wanted)[columns["answer"]], note)
            found = [row for index, row in enumerate(found) if index not in totals]
    rows = ({key: value for key, name in columns.items() if (value := _value(row.get(name)))} for row in found)
    return [row for row in rows if row], decimal_comma


def _value(cell: Any) -> Any:
    if isinstance(cell, tuple):
        return {key: _value(item) for key, item in cell}
    if isinstance(cell, list):
        return [_value(item) or "" for item in cell]
    return str(cell).lower() if isinstance(cell, bool) else cell and cell.strip()


def _names(rows: list[Row], file_stem: str, prefix: str | None) -> list[str]:
    """Ids that are only numbers get the file's name in front, or two files' tasks would replace each other."""
    if not any("id" in row for row in rows):
        ids = [str(index) for index in range(len(rows))]
    else:
        ids = [row.pop("id", None) for row in rows]
        if odd := [number for number, id in enumerate(ids, 1) if not isinstance(id, str)]:
            raise Invalid(f"Row {odd[0]} has no id, and others have one.")
        if repeated := [id for id, count in Counter(ids).items() if count > 1]:
            raise Invalid(f"The id {repeated[0]!r} is on more than one row.")
    if prefix is None:
        prefix = f"{file_stem}-" if all(id.isdecimal() for id in ids) else ""
    return [prefix + id for id in ids]


def _keys(keys: Row, number: int, index_from: int | None, decimal_comma: bool) -> Row:
    keys["checker"] = checker = str(keys.get("checker", "")).lower()
    if checker not in CHECKERS:
        raise Invalid(f"Row {number}: its checker must be one of {', '.join(CHECKERS)}. Choose it with --checker.")
    if "answer" not in keys:
        raise Invalid(f"Row {number} has no answer.")
    if decimal_comma and checker == "number" and "," in keys["answer"]:
        raise Invalid(f"Row {number}: {keys['answer']!r} may have a decimal or a grouping comma. Write it without one.")
    try:
        keys |= {key: float(keys[key]) for key in ("rel_tol", "abs_tol") if key in keys}
        if isinstance(keys.get("options"), str):
            keys["options"] = json.loads(keys["options"], parse_float=str, parse_int=str)
    except (ValueError, TypeError):
        raise Invalid(
            f'Row {number}: tolerances must be numbers, and options a JSON list such as ["A", "B"].'
        ) from None
    if checker != "choice":
        keys.pop("options", None)
    elif isinstance(options := keys.get("options"), list) and str(keys["answer"]).isdecimal():
        keys |= _numbered_choice(options, keys["answer"], number, index_from)
    return keys


def _numbered_choice(options: list[Any], answer: str, number: int, index_from: int | None) -> Row:
    if index_from is None:
        if answer in options:
            return {}
        raise Invalid(f"Row {number}: {answer} is no option. If answers are positions, give --index-from 0 or 1.")
    if not 0 <= (position := int(answer) - index_from) < min(len(options), len(ascii_uppercase)):
        raise Invalid(f"Row {number}: there is no option at position {answer}, counting from {index_from}.")
    return {"options": dict(zip(ascii_uppercase, options, strict=False)), "answer": ascii_uppercase[position]}


def _nested(keys: dict[str, Any]) -> Row:
    nested: Row = {}
    for key, value in keys.items():
        table, _, name = key.rpartition(".")
        (nested.setdefault(table, {}) if table else nested)[name] = value
    return nested


def _toml(keys: Row) -> bytes:
    try:
        return tomli_w.dumps(dict(sorted(keys.items()))).encode(errors="replace")
    except TypeError:
        raise Invalid("A key is set to null, which task.toml can't hold. Leave it out.") from None

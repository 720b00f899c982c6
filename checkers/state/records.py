"""Every state is a set of named tables that hold records, whatever its file format."""

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping
from enum import Enum
from typing import Any

Record = dict[str, Any]
Path = tuple[str, ...]

KEY = "$key"
"""The field that holds a record's name in a JSON object of records."""
VALUE = "$value"
"""The field that holds a JSON value that is not an object."""
SCHEMA = "$schema"
"""The table whose records describe a file's other tables, so that a schema change is a change like any other."""


class Absent(Enum):
    """A field that is not there. Null is a value."""

    ABSENT = "(absent)"


ABSENT = Absent.ABSENT


class Table:
    """`key` names the fields that identify a record. It is None if only their content does, and () if there is one."""

    columns: tuple[str, ...] = ()
    """The declared fields. JSON has none."""
    references: Mapping[str, str] = {}
    """The table that each declared foreign key points to."""
    json_columns: frozenset[str] = frozenset()
    autoincrements = False
    editable = False

    def __init__(self, key: Path | None, records: Iterable[Record] = ()) -> None:
        self.key = key
        self._records = list(records)
        self._values: dict[str, set[Hashable]] = {}

    def records(self) -> Iterator[Record]:
        return iter(self._records)

    def column(self, field: str) -> Iterator[Any]:
        return (record[field] for record in self.records() if field in record)

    def holds(self, field: str, value: int | str) -> bool:
        if field not in self._values:
            self._values[field] = {str(as_id(held)) for held in self.column(field)}
        return str(value) in self._values[field]

    def unlike(self, before: "Table") -> tuple[Iterable[Record], Iterable[Record]]:
        """The old and the new records, less any that are known to be the same in both. Only a filter for the diff."""
        return before.records(), self.records()

    def edited(self, old: Record | None, new: Record | None) -> bytes | None:
        """The table's file with one record added, removed or replaced. None if its constraints forbid that."""
        raise NotImplementedError


Tables = Mapping[str, Table]


def lookup(value: Any, path: Path) -> Any:
    for step in path:
        value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
    return value


def as_id(value: Any) -> int | str | None:
    """The value, if it can be an id: text or a whole number."""
    if type(value) is float and value.is_integer():
        return int(value)
    return value if type(value) in (int, str) else None


def under(path: Path, prefix: Path) -> bool:
    return path[: len(prefix)] == prefix


def dotted(path: Path) -> str:
    return ".".join(step for step in path if step != VALUE)


def is_reserved(name: str) -> bool:
    return name.startswith(("$", '"')) or name.endswith(SCHEMA)


def step_name(name: str) -> str:
    """One part of a table's dotted name, quoted if it could be taken for anything else."""
    return json.dumps(name) if not name or "." in name or is_reserved(name) else name


def show(value: Any, length: int | None = 80) -> str:
    text = ABSENT.value if value is ABSENT else json.dumps(value, ensure_ascii=False, default=_spell)
    text = text.encode(errors="backslashreplace").decode()
    return text if length is None or len(text) <= length else text[: length - 1] + "…"


def _spell(value: Any) -> str:
    return f"x'{value.hex()}'" if isinstance(value, bytes) else str(value)

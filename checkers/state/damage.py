"""Spoils a reference end state, one record or field at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from checkers.state.diff import Change
from checkers.state.records import ABSENT, KEY, Path, Record, Table, dotted
from checkers.state.states import State

_MAX_TABLES = 8
_MAX_FIELDS = 12


def spoil(state: State, changes: Sequence[Change], is_free: Callable[[Path], bool]) -> Iterator[tuple[str, str, bytes]]:
    """What was done, to which store, and its content. The tables that the reference changes come first."""
    touched = {change.table: change for change in reversed(changes)}
    names = [name for name, table in state.tables.items() if table.editable and not is_free((name,))]
    for name in sorted(names, key=lambda name: name not in touched)[:_MAX_TABLES]:
        table = state.tables[name]
        for what, old, new in _edits(name, table, touched.get(name), is_free):
            if (data := table.edited(old, new)) is not None:
                yield f"{name}: {what}", state.homes[name], data


def _edits(
    name: str, table: Table, change: Change | None, is_free: Callable[[Path], bool]
) -> Iterator[tuple[str, Record | None, Record | None]]:
    key = table.key or ()
    target = change.after if change else {}
    records = list(table.records())
    is_target = [bool(target) and all(r.get(field) == target.get(field) for field in table.key or r) for r in records]
    for label, wanted, limit in (("that the reference writes", True, _MAX_FIELDS), ("that the task leaves", False, 1)):
        if wanted in is_target:
            record = records[is_target.index(wanted)]
            yield f"delete a record {label}", record, None
            yield f"repeat a record {label}", None, record | {field: _other(record.get(field)) for field in key}
            paths = (path for path in _paths((), record) if path[0] not in (*key, KEY) and not is_free((name, *path)))
            for path in islice(paths, limit):
                yield f"alter {dotted(path) or 'the value'} of a record {label}", record, _altered(record, path)


def _paths(path: Path, value: Any) -> Iterator[Path]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _paths((*path, name), member)
    else:
        yield path


def _altered(value: Any, path: Path) -> Any:
    return value | {path[0]: _altered(value.get(path[0], ABSENT), path[1:])} if path else _other(value)


def _other(value: Any) -> Any:
    match value:
        case bool():
            return not value
        case int() | float():
            return value + 10**9 if abs(value) < 10**9 else value // 2
        case list():
            return value[:-1] if value else ["damaged"]
        case bytes():
            return value + b"\0"
        case _:
            return "damaged" if value != "damaged" else "spoiled"

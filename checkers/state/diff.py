"""The one diff: which records and fields differ between two states, by value."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from checkers.documents import read_json
from checkers.errors import Invalid
from checkers.state.options import Kind
from checkers.state.records import ABSENT, KEY, SCHEMA, VALUE, Path, Record, Tables, as_id, dotted, lookup, show
from checkers.state.rules import Rules

WHOLE: Path = ()
"""Stands for all of an added or removed record."""


@dataclass(frozen=True, eq=False)
class Change:
    """One record that differs. `before` is empty for an added one, and `after` for a removed one."""

    kind: Kind
    table: str
    key_fields: Path | None
    before: Record
    after: Record
    paths: tuple[Path, ...] = (WHOLE,)

    @property
    def record(self) -> Record:
        return self.after if self.kind == "added" else self.before

    @property
    def id(self) -> int | str | None:
        """The record's key, if that is one integer or text."""
        value = self.record.get(self.key_fields[0]) if self.key_fields and len(self.key_fields) == 1 else None
        return as_id(value)

    @property
    def fields(self) -> dict[str, tuple[Any, Any]]:
        """The old and new value of each changed field, by its dotted name."""
        paths = (path for path in self.paths if path != WHOLE)
        return {dotted(path) or VALUE: (lookup(self.before, path), lookup(self.after, path)) for path in paths}

    @property
    def place(self) -> str:
        key = ", ".join(show(self.record.get(field, ABSENT)) for field in self.key_fields or ())
        return f"{self.table}[{key}]" if key else self.table

    def describe(self, paths: Iterable[Path]) -> str:
        if self.kind != "changed":
            fields = {name: value for name, value in self.record.items() if name != KEY}
            return f"{'+' if self.kind == 'added' else '-'} {self.place} {show(fields, 240)}"
        moves = (
            f"{dotted(path)} {show(lookup(self.before, path))} -> {show(lookup(self.after, path))}".lstrip()
            for path in paths
        )
        return f"~ {self.place} {', '.join(moves)}"


def diff(before: Tables, after: Tables, rules: Rules, keys: Mapping[str, Sequence[str]]) -> list[Change]:
    changes: list[Change] = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if old is new or rules.at((name,)).ignore:
            continue
        tables = [table for table in (old, new) if table]
        gone, come = new.unlike(old) if old and new else (old.records() if old else (), new.records() if new else ())
        key = tuple(keys[name]) if name in keys else tables[0].key
        as_json = frozenset().union(*(table.json_columns for table in tables))
        gone, come = ([decoded(name, record, as_json, rules) for record in side] for side in (gone, come))
        changes += _diff_table(name, key, gone, come, rules)
    return [change for change in changes if not _describes_ignored_table(change, rules)]


def identity(table: str, key: Path | None, record: Record, rules: Rules) -> Hashable:
    """What makes a record the same one in both states: its key, or else all that it holds."""
    if key is not None and all(type(record.get(field)) in (int, float, str, bytes) for field in key):
        return ("key", *(record[field] for field in key))
    return rules.form((table,), record)


def decoded(table: str, record: Record, json_columns: frozenset[str], rules: Rules) -> Record:
    """With the lists and objects that text fields hold as JSON."""
    if not (json_columns or rules.by_pattern):
        return record
    record = dict(record)
    for name, text in record.items():
        if isinstance(text, str) and (name in json_columns or rules.at((table, name)).holds_json):
            with suppress(Invalid, UnicodeError):
                record[name] = value if isinstance(value := read_json(text.encode()), list | dict) else text
    return record


def _diff_table(
    table: str, key: Path | None, old: Iterable[Record], new: Iterable[Record], rules: Rules
) -> Iterator[Change]:
    same: dict[Hashable, list[Record]] = defaultdict(list)
    for record in old:
        same[rules.form((table,), record)].append(record)
    unmatched = []
    for record in new:
        if twins := same.get(rules.form((table,), record)):
            twins.pop()
        else:
            unmatched.append(record)

    earlier: dict[Hashable, list[Record]] = defaultdict(list)
    for twins in same.values():
        for record in twins:
            earlier[identity(table, key, record, rules)].append(record)
    for record in unmatched:
        if versions := earlier.get(identity(table, key, record, rules)):
            was = versions.pop()
            paths = tuple(path[1:] for path in _differing((table,), was, record, rules))
            yield Change("changed", table, key, was, record, paths)
        else:
            yield Change("added", table, key, {}, record)
    for versions in earlier.values():
        yield from (Change("removed", table, key, record, {}) for record in versions)


def _differing(path: Path, old: Any, new: Any, rules: Rules) -> Iterator[Path]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _differing((*path, name), old.get(name, ABSENT), new.get(name, ABSENT), rules)
    elif rules.form(path, old) != rules.form(path, new):
        yield path


def _describes_ignored_table(change: Change, rules: Rules) -> bool:
    return change.table.endswith(SCHEMA) and bool(rules.at((change.record["name"],)).ignore)

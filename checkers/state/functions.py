"""Requirements written in Python: `function(before, after, diff)`, and what it is given."""

import sqlite3
import sys
import types
import uuid
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

import orjson

from checkers.errors import BrokenTask, Invalid
from checkers.state.diff import Change, decoded
from checkers.state.expectations import Entry, Ledger
from checkers.state.records import Record, Table, Tables, dotted
from checkers.state.rules import Rules, glob
from checkers.state.sqlite_schema import quote
from checkers.task_files import TaskFiles


class StateView(Mapping[str, list[Record]]):
    """Each table's records, by its name. They are copies. A table of `start` that is gone reads as empty."""

    def __init__(self, tables: Tables, start: Tables, rules: Rules) -> None:
        self._tables, self._start, self._rules = {name: Table(None) for name in start} | dict(tables), start, rules
        self._records: dict[str, list[Record]] = {}
        self._copied: set[str] = set()
        self._scratch = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._scratch.close)

    def __getitem__(self, name: str) -> list[Record]:
        if name not in self._records:
            table = self._tables[name]
            self._records[name] = [deepcopy(decoded(name, r, table.json_columns, self._rules)) for r in table.records()]
        return self._records[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def query(self, sql: str, *parameters: Any) -> list[Record]:
        """Run SQL on plain copies of the tables that it names, so that nothing an agent defined takes part."""
        mentioned = sql.lower().replace('"', "")
        for name in self._tables.keys() - self._copied:
            if name.lower().replace('"', "") in mentioned:
                self._copy(name)
        cursor = self._scratch.execute(sql, parameters)
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]

    def _copy(self, name: str) -> None:
        """`bank.accounts` becomes the table `accounts` of the schema `bank`."""
        schema, _, short = name.rpartition(".")
        if schema and all(schema != attached for _, attached, _ in self._scratch.execute("PRAGMA database_list")):
            self._scratch.execute("ATTACH ':memory:' AS ?", (schema,))
        target, records = f"{quote(schema or 'main')}.{quote(short)}", self._tables[name].records()
        columns = _fields(self._tables[name]) or _fields(self._start.get(name, Table(None))) or ["id"]
        with self._scratch:
            self._scratch.execute(f"CREATE TABLE {target} ({', '.join(map(quote, columns))})")
            self._scratch.executemany(
                f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})",
                ([_storable(record.get(column)) for column in columns] for record in records),
            )
        self._copied.add(name)


class DiffView:
    """All the changes, whoever else claims them."""

    def __init__(self, ledger: Ledger) -> None:
        self._entries: dict[Change, Entry] = {deepcopy(entry.change): entry for entry in ledger.entries}

    def __iter__(self) -> Iterator[Change]:
        return iter(self._entries)

    def added(self, table: str) -> list[Change]:
        return self._select("added", table)

    def removed(self, table: str) -> list[Change]:
        return self._select("removed", table)

    def changed(self, table: str) -> list[Change]:
        return self._select("changed", table)

    def claim(self, change: Change, *fields: str) -> None:
        """Accept a change, or these fields of a changed record. What nothing claims is damage."""
        entry = self._entries[change]
        if fields and change.kind != "changed":
            raise ValueError("An added or removed record is claimed whole. Name no fields.")
        entry.claim(path for path in entry.unclaimed if not fields or _named(dotted(path), fields))

    def _select(self, kind: str, table: str) -> list[Change]:
        return [change for change in self if (change.kind, change.table) == (kind, table)]


class Function:
    def __init__(self, name: str, files: TaskFiles) -> None:
        self._name = name
        path, _, attribute = name.partition(":")
        source = files.read(path, key="requirements.function")
        module = types.ModuleType(f"state_requirement_{uuid.uuid4().hex}")
        sys.modules[module.__name__] = module  # dataclasses look their module up
        try:
            exec(compile(source, path, "exec"), vars(module))
        except Exception as error:
            raise BrokenTask(f"{path}: loading it raised {error!r}.") from error
        finally:
            del sys.modules[module.__name__]
        if not callable(function := getattr(module, attribute, None)):
            raise BrokenTask(f"task.toml: requirements.function: {name!r} is no function. Write 'FILE.py:FUNCTION'.")
        self._function: Callable[[StateView, StateView, DiffView], object] = function

    def __call__(self, before: StateView, after: StateView, ledger: Ledger) -> tuple[bool, str]:
        """The verdict and its reason. A failed `assert` is a verdict; any other exception is the task's fault."""
        try:
            verdict = self._function(before, after, DiffView(ledger))
        except AssertionError as failure:
            return False, str(failure) or "an assertion failed"
        except (Invalid, MemoryError):
            raise
        except Exception as error:
            raise BrokenTask(
                f"{self._name} raised {error!r}. Return False, or assert, where the state is wrong."
            ) from error
        if not isinstance(verdict, bool):
            raise BrokenTask(f"{self._name} returned {type(verdict).__name__}. Return True or False.")
        return verdict, "" if verdict else "the function returned False"


def _fields(table: Table) -> Sequence[str]:
    return table.columns or list(dict.fromkeys(field for record in table.records() for field in record))


def _named(field: str, patterns: Sequence[str]) -> bool:
    return any(glob(pattern).fullmatch(field) for pattern in patterns)


def _storable(value: Any) -> Any:
    return orjson.dumps(value).decode() if isinstance(value, list | dict) else value

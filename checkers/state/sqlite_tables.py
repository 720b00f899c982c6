"""A SQLite database as tables. It may be hostile, so only the rows of its ordinary tables are ever read.

Two filters stand in front of the diff: pages that are those of the starting state are not read at all,
and a join finds the rows that differ in the others.
"""

import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from checkers.errors import Invalid
from checkers.state.records import SCHEMA, Record, Table, is_reserved, step_name
from checkers.state.sqlite_pages import ENCODING, PageFilter, PageMap
from checkers.state.sqlite_schema import Definition, Schema, quote

MAGIC = b"SQLite format 3\0"

_CORRUPT = "The SQLite database is corrupt or cut off. Send a whole file, or a snapshot if it is in use."
_MAX_JOINED_COLUMNS = 900  # SQLite limits the depth of an expression to 1,000
_UNSOUND = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_TOOBIG)


class Database:
    """`base` is the starting state that it will be compared with."""

    def __init__(self, data: bytes, prefix: str, base: "Database | None" = None) -> None:
        self.data, self.prefix = data, prefix
        self.base = base if base and base.data[ENCODING] == data[ENCODING] else None
        # A file costs a third of the time of `deserialize`, and none of its memory.
        file = tempfile.NamedTemporaryFile(suffix=".sqlite")  # noqa: SIM115 (it lives as long as this object)
        file.write(data)
        file.flush()
        self._uri = f"{Path(file.name).as_uri()}?mode=ro&immutable=1"
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(self._uri, uri=True, check_same_thread=False, cached_statements=0)
        weakref.finalize(self, _close, self._connection, file)
        self._connection.text_factory = lambda text: text.decode(errors="surrogateescape")
        with self._reading():
            self._connection.executescript(
                "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; PRAGMA ignore_check_constraints = ON"
            )
            self.schema: Schema = Schema(self._connection, base.schema if base else None)
            for collation in self.schema.collations():  # an app's own; nothing here depends on its order
                self._connection.create_collation(collation, lambda a, b: (a > b) - (a < b))
            if self.base:
                self._connection.execute("ATTACH ? AS base", (self.base._uri,))

    def tables(self) -> dict[str, Table]:
        tables: dict[str, Table] = {
            self.table_name(definition.name): SqliteTable(self, definition)
            for definition in self.schema.definitions.values()
        }
        schema = [{"name": self.table_name(e.name), "type": e.type, "sql": e.text} for e in self.schema.entries]
        schema.append({"name": self.prefix, "type": "database"})
        return tables | {self.prefix + SCHEMA: Table(("type", "name"), schema)}

    def table_name(self, name: str) -> str:
        return self.prefix + (step_name(name) if is_reserved(name) else name)

    def fetch(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._reading():
            return self._connection.execute(sql, parameters).fetchall()

    @cached_property
    def pages(self) -> PageFilter:
        assert self.base
        return PageFilter(self.base._page_map, self.data, self.fetch("PRAGMA main.page_count")[0][0])

    @cached_property
    def _page_map(self) -> PageMap:
        """Empty where SQLite was built without `dbstat`, so that every table is read."""
        [(size,)], [(can,)] = map(
            self.fetch, ("PRAGMA page_size", "SELECT sqlite_compileoption_used('ENABLE_DBSTAT_VTAB')")
        )
        owners = dict(self.fetch("SELECT name, tbl_name FROM main.sqlite_master WHERE rootpage"))
        pages = self.fetch("SELECT name, pageno, pagetype FROM dbstat") if can and "dbstat" not in owners else []
        return PageMap(self.data, size, ((owners.get(name, name), page, kind) for name, page, kind in pages))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except UnicodeError:
            raise Invalid(_CORRUPT) from None
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF in _UNSOUND:
                raise Invalid(_CORRUPT) from None
            raise  # a full disk is not the answer's fault


class SqliteTable(Table):
    editable = True

    def __init__(self, database: Database, definition: Definition) -> None:
        super().__init__(definition.key)
        self._database, self._definition = database, definition
        self._name = quote(definition.entry.name)
        self.columns, self.json_columns = definition.fields, definition.json_columns
        self.autoincrements = " autoincrement " in definition.entry.text
        self.references = {field: database.table_name(table) for field, table in definition.references.items()}

    def records(self) -> Iterator[Record]:
        return self._as_records(self._select(f"SELECT {self._list('t')} FROM {self._source('main', 't')}"))

    def column(self, field: str) -> Iterator[Any]:
        if field not in self.columns:
            return iter(())
        return (row[0] for row in self._select(f"SELECT {self._column(field)} FROM {self._source('main', 't')}"))

    def holds(self, field: str, value: int | str) -> bool:
        """Only ever asked of the starting state, whose indexes are the author's."""
        if field not in self.columns or (isinstance(value, str) and not value.isascii()):
            return super().holds(field, value)
        return bool(self._select(f"SELECT 1 FROM main.{self._name} WHERE {self._column(field)} = ? LIMIT 1", value))

    def unlike(self, before: Table) -> tuple[Iterable[Record], Iterable[Record]]:
        entry = self._definition.entry
        assert isinstance(before, SqliteTable)
        if before._database is self._database:
            return (), ()
        old = before._definition if before._database is self._database.base else None
        if old and old.entry == entry and self._database.pages.is_untouched(entry.name):
            return (), ()
        if self._select(f"PRAGMA main.quick_check({self._name})") != [("ok",)]:
            raise Invalid(_CORRUPT)
        alike = old and (old.entry.text, old.columns) == (entry.text, self._definition.columns) and old.locator
        return self._join(before) if alike and len(self.columns) <= _MAX_JOINED_COLUMNS else super().unlike(before)

    def _join(self, before: "SqliteTable") -> tuple[Iterable[Record], Iterable[Record]]:
        """Look up the old rows that may differ, and search for new ones only if the count says that there are some."""
        definition, width = self._definition, len(self.columns)
        old, new = before._source("base", "o"), self._source("main", "n")
        locator = [quote(column) for column in definition.locator]
        on, first = " AND ".join(f"n.{column} = o.{column}" for column in locator), locator[0]
        stale = old
        if definition.has_rowid:
            roots = before._definition.entry.root, definition.entry.root
            ranges = self._database.pages.stale_rowids(definition.entry.name, *roots) or [(1, 0)]
            values = ", ".join(map(str, ranges))
            stale = f"(VALUES {values}) r CROSS JOIN {old} ON o.{first} BETWEEN r.column1 AND r.column2"
        differ = " OR ".join(f"+n.{c} IS NOT +o.{c} COLLATE BINARY" for c in map(quote, definition.columns))
        rows = self._select(
            f"SELECT {self._list('o')}, n.{first} IS NOT NULL, {self._list('n')} "
            f"FROM {stale} LEFT JOIN {new} ON {on} WHERE n.{first} IS NULL OR {differ}"
        )
        gone, come = [row[:width] for row in rows], [row[width + 1 :] for row in rows if row[width]]

        missing, added = self._count - before._count + len(gone) - len(come), []
        select = f"SELECT {self._list('n')} FROM {new}"
        if missing and definition.has_rowid:
            added = self._select(f"{select} WHERE {first} > (SELECT max({first}) FROM {old})")
        if len(added) != missing:
            added = self._select(f"{select} LEFT JOIN {old} ON {on} WHERE o.{first} IS NULL")
        if len(added) != missing:
            raise Invalid(_CORRUPT)
        return self._as_records(gone), self._as_records(come + added)

    @cached_property
    def _count(self) -> int:
        # Without rowids, count(*) would read any index in the table's place.
        counted = "*" if self._definition.has_rowid else quote(self._definition.locator[0])
        return int(self._select(f"SELECT count({counted}) FROM {self._source('main', 't')}")[0][0])

    def edited(self, old: Record | None, new: Record | None) -> bytes | None:
        columns = [quote(column) for column in self._definition.columns]
        where = " AND ".join(f"{column} IS ?" for column in columns)
        if old is None:
            sql = f"INSERT INTO {self._name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        elif new is None:
            sql = f"DELETE FROM {self._name} WHERE {where}"
        else:
            sql = f"UPDATE {self._name} SET {', '.join(f'{column} = ?' for column in columns)} WHERE {where}"
        with closing(open_copy(self._database.data)) as copy:
            try:
                count = copy.execute(sql, [*(new or {}).values(), *(old or {}).values()]).rowcount
            except (sqlite3.Error, UnicodeError):
                return None
            return copy.serialize() if count else None

    def _select(self, sql: str, *parameters: Any) -> list[Any]:
        return self._database.fetch(sql, parameters)

    def _source(self, schema: str, alias: str) -> str:
        return f"{schema}.{self._name} AS {alias} {self._definition.access}"

    def _list(self, alias: str) -> str:
        return ", ".join(f"{alias}.{quote(column)}" for column in self._definition.columns)

    def _column(self, field: str) -> str:
        return quote(self._definition.columns[self.columns.index(field)])

    def _as_records(self, rows: Iterable[Sequence[Any]]) -> Iterator[Record]:
        return (dict(zip(self.columns, row, strict=True)) for row in rows)


def open_copy(data: bytes) -> sqlite3.Connection:
    """A writable copy, in memory, of one of the author's databases. What runs in it can reach no file."""
    copy = sqlite3.connect(":memory:", isolation_level=None)
    if data:
        copy.deserialize(data[:18] + b"\1\1" + data[20:])  # in memory there is no write-ahead log
    copy.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    return copy


def _close(*resources: Any) -> None:
    for resource in resources:
        resource.close()

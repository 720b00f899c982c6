"""Reads a SQLite schema without running any view, trigger or virtual table in it."""

import re
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from checkers.documents import excerpt
from checkers.errors import Invalid

_TOKEN = re.compile(
    r"""--[^\n]*+|/\*.*?(?:\*/|\Z)|('(?:[^']|'')*+'|"(?:[^"]|"")*+"|`(?:[^`]|``)*+`|\[[^\]]*+\]|[\w$]++|\S)""", re.S
)
_FULL_TEXT_INDEX = {
    "fts3": ("segments", "segdir", "docsize", "stat"),
    "fts4": ("segments", "segdir", "docsize", "stat"),
    "fts5": ("data", "idx", "docsize", "config"),
}
_STATISTICS = {"sqlite_sequence", "sqlite_stat1", "sqlite_stat2", "sqlite_stat3", "sqlite_stat4"}


@dataclass(frozen=True)
class Entry:
    """A table, index, view or trigger. `text` is its SQL in one spelling."""

    name: str
    type: str
    root: int
    sql: str
    text: str


@dataclass(frozen=True)
class Definition:
    """An ordinary table. `fields` are the names under which its stored `columns` are shown."""

    entry: Entry
    name: str
    columns: tuple[str, ...]
    fields: tuple[str, ...]
    key: tuple[str, ...] | None
    references: Mapping[str, str]
    json_columns: frozenset[str]
    locator: tuple[str, ...]
    """The columns that order the table's own b-tree."""
    access: str
    """The clause that keeps SQLite from reading any index in its place."""

    @property
    def has_rowid(self) -> bool:
        return self.access == "NOT INDEXED"


class Schema:
    def __init__(self, connection: sqlite3.Connection, known: "Schema | None") -> None:
        rows = connection.execute("SELECT name, type, rootpage, sql FROM main.sqlite_master WHERE sql <> ''").fetchall()
        if not all(isinstance(text, str) for name, kind, _, sql in rows for text in (name, kind, sql)):
            raise Invalid("The database is corrupt: its schema is not text.")
        entries = [Entry(name, kind.lower(), root, sql, _spelling(sql)) for name, kind, root, sql in rows]
        self.entries = [entry for entry in entries if entry.name not in _STATISTICS]
        self.definitions: dict[str, Definition] = {}
        if known and known.entries == self.entries:
            self.definitions = known.definitions
            return
        seen = set()
        for entry in entries:
            if (place := (entry.type == "trigger", entry.name.lower())) in seen:
                raise Invalid(f"The database is corrupt: it defines {excerpt(entry.name)} twice.")
            seen.add(place)
            if entry.text.startswith("create table ") and entry.name not in _STATISTICS:
                self.definitions[entry.name] = _define(connection, entry, entries)
        for entry in entries:
            if entry.text.startswith("create virtual table "):
                self._show_full_text(entry)

    def collations(self) -> set[str]:
        """Those that an app registered for itself."""
        named = {name for entry in self.entries for name in re.findall(r" collate (\w+)", entry.text)}
        return named - {"binary", "nocase", "rtrim"}

    def _show_full_text(self, entry: Entry) -> None:
        """A full-text table is read from the ordinary table that stores its text. Its index is no part of the state."""
        found = re.search(r" using (fts[345]) \( (.*) \)", entry.text, re.S)
        if not found or re.search(r"\bcontent = (?:''|\"\")", found[2]):
            return  # with no text stored, its index is all there is to compare
        for suffix in _FULL_TEXT_INDEX[found[1]]:
            self.definitions.pop(f"{entry.name}_{suffix}", None)
        if not (stored := self.definitions.get(f"{entry.name}_content")):
            return
        arguments = [argument.split() for argument in found[2].split(" , ")]
        fields = ("rowid", *(words[0] for words in arguments if words and "=" not in words))
        if len(set(fields)) == len(fields) == len(stored.columns):
            mirrored = [name for name in self.definitions if entry.name.startswith(f"{name}_")]
            references = {"rowid": max(mirrored)} if mirrored else {}
            shown = replace(stored, name=entry.name, fields=fields, key=("rowid",), references=references)
            self.definitions[stored.name] = shown


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _define(connection: sqlite3.Connection, entry: Entry, entries: list[Entry]) -> Definition:
    def pragma(name: str) -> sqlite3.Cursor:
        return connection.execute(f"PRAGMA main.{name}({quote(entry.name)})")

    declared = pragma("table_xinfo").fetchall()
    stored = [(name, type_, rank) for _, name, type_, _, _, rank, generated in declared if not generated]
    columns = tuple(name for name, _, _ in stored)
    key = tuple(name for name, _, rank in sorted(stored, key=lambda column: column[2]) if rank)
    references = {column: table for _, _, table, column, *_ in pragma("foreign_key_list")}
    spelled = {other.name.lower(): other.name for other in entries} if references else {}
    if pragma("index_info").fetchall():  # only a table WITHOUT ROWID answers to this
        primary = next(name for _, name, _, origin, _ in pragma("index_list") if origin == "pk")
        locator, access = key, f"INDEXED BY {quote(primary)}"
    else:
        taken = {column[1].lower() for column in declared}
        locator, access = tuple(name for name in ("rowid", "_rowid_", "oid") if name not in taken)[:1], "NOT INDEXED"
    return Definition(
        entry=entry,
        name=entry.name,
        columns=columns,
        fields=columns,
        key=key or None,
        references={column: spelled.get(table.lower(), table) for column, table in references.items()},
        json_columns=frozenset(name for name, type_, _ in stored if "JSON" in type_.upper()),
        locator=locator,
        access=access,
    )


def _spelling(sql: str) -> str:
    """Without comments, layout, case and needless quotes."""
    return (_respell if len(sql) < 10_000 else _respell.__wrapped__)(sql)


@lru_cache(2048)
def _respell(sql: str) -> str:
    words = [""]
    for token in filter(None, _TOKEN.findall(sql)):
        names_something = words[-1] in ("table", "index", "view", "trigger") and len(words) < 5
        is_text = (token[0] == "'" and not names_something) or (token[0] == '"' and words[-1] == "default")
        if token[0] in "'\"`[" and not is_text and token[1:-1].isidentifier():
            token = token[1:-1]
        words.append(token if is_text else token.lower())
    return " ".join(words[1:])

"""Opens a state: one JSON document or SQLite database, or a folder of them."""

import sqlite3
import threading
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from cachetools import LRUCache, cached

from checkers.archive import is_archive, unpack
from checkers.documents import excerpt
from checkers.errors import BrokenTask, Invalid
from checkers.state.json_tables import Document, Layout
from checkers.state.records import Table, step_name
from checkers.state.sqlite_tables import MAGIC, Database, open_copy
from checkers.task_files import TaskFiles

ANSWER_FILE = "answer.txt"
ALONE = ""
"""The name of the store in a state that is one file."""

Store = Document | Database

_DATABASE_SUFFIXES = (".db", ".db3", ".sqlite", ".sqlite3")
_SIDE_FILES = ("-wal", "-shm", "-journal")
_CACHE_BYTES = 512 << 20


@dataclass
class State:
    """Stores by name: a file's path without its suffix, or ALONE."""

    stores: dict[str, Store]
    short_answer: bytes | None = None
    tables: dict[str, Table] = field(default_factory=dict)
    homes: dict[str, str] = field(default_factory=dict)
    """The store that each table is in."""

    def lay_out(self, layouts: Mapping[str, Layout]) -> None:
        for name, store in self.stores.items():
            tables = store.tables() if isinstance(store, Database) else store.tables(layouts.get(name, {}))
            self.tables |= tables
            self.homes |= dict.fromkeys(tables, name)

    def files(self) -> dict[str, bytes]:
        return {file_name(name, store): store.data for name, store in self.stores.items()}


def file_name(name: str, store: Store) -> str:
    return (name or "state") + (".db" if isinstance(store, Database) else ".json")


def read_answer(answer: bytes, before: State) -> State:
    """Whether it is valid depends on the starting state alone."""
    if answer.startswith(MAGIC) or not is_archive(answer):
        if ALONE not in before.stores:
            raise Invalid(f"The answer is one file. Send a folder that holds {_listed(before)}.")
        store = _open(answer, ALONE, before)
        return State({ALONE: store}, store.short_answer if isinstance(store, Document) else None)
    files = _unwrapped(unpack(answer), before)
    short_answer = files.pop(ANSWER_FILE, None)
    found = _by_name({path: data for path, data in files.items() if _is_state(path, data)})
    _refuse_pending_logs(files)
    if ALONE in before.stores:
        if len(found) != 1:
            raise Invalid(f"The folder holds {len(found)} JSON or SQLite files. Send exactly one.")
        found = {ALONE: found.popitem()[1]}
    elif not found.keys() & before.stores.keys():
        raise Invalid(f"The folder does not hold {_listed(before)}.")
    stores = {}
    for name, path in found.items():
        try:
            stores[name] = _open(files[path], name, before)
        except Invalid as fault:
            raise Invalid(f"{excerpt(path)}: {fault}") from None
    return State(stores, short_answer)


def read_task_state(task: TaskFiles, path: str, key: str, before: State | None = None) -> State:
    """`before`, or a reference. A `.sql` script builds a database, in a reference on top of the starting one."""
    folder = {} if task.is_file(path) else task.folder(path)
    files = {name: data for name, data in folder.items() if not PurePosixPath(name).name.startswith(".")}
    try:
        _refuse_pending_logs(files)
        found = _by_name({name: data for name, data in files.items() if not name.endswith(_SIDE_FILES)})
        if not found:
            files, found = {path: task.read(path, key=key)}, {ALONE: path}
        if before and (ALONE in found) != (ALONE in before.stores):
            raise Invalid("one of before and reference is a file, and the other a folder. Make them alike.")
    except Invalid as fault:
        raise BrokenTask(f"{path}: {fault}") from None
    stores = dict(before.stores) if before and all(file.endswith(".sql") for file in found.values()) else {}
    for name, file in found.items():
        data, shown = files[file], path if name == ALONE else f"{path}/{file}"
        try:
            if file.endswith(".sql"):
                base = before.stores.get(name) if before else None
                data = _run_script(data, base.data if isinstance(base, Database) else b"")
            elif name != ALONE and not _is_state(file, data):
                raise Invalid("a state holds only .json files, SQLite databases and .sql scripts. Move this file out.")
            stores[name] = _open(data, name, before) if before else _open_shared(data, name)
        except Invalid as fault:
            raise BrokenTask(f"{shown}: {fault}") from None
    return State(stores)


def _open(data: bytes, name: str, before: State | None) -> Store:
    base = before.stores.get(name) if before else None
    if base and base.data == data:
        return base
    prefix = step_name(name) + "." if name else ""
    if isinstance(base, Database) and not data.startswith(MAGIC):
        raise Invalid("The state is not a SQLite database. Send the database file itself.")
    if isinstance(base, Document) and data.startswith(MAGIC):
        raise Invalid("The state is a SQLite database. Send a JSON document.")
    return (
        Database(data, prefix, base if isinstance(base, Database) else None)
        if data.startswith(MAGIC)
        else Document(data, prefix)
    )


def _footprint(store: Store) -> int:
    """A rough size in memory. No store counts as tiny, which bounds the open files too."""
    return max(len(store.data) * (10 if isinstance(store, Document) else 1), _CACHE_BYTES // 128)


@cached(LRUCache(_CACHE_BYTES, getsizeof=_footprint), lock=threading.Lock())
def _open_shared(data: bytes, name: str) -> Store:
    """Many tasks start from one state, so it is parsed once."""
    return _open(data, name, None)


@cached(LRUCache(_CACHE_BYTES // 8, getsizeof=len), lock=threading.Lock())
def _run_script(script: bytes, start: bytes) -> bytes:
    with closing(open_copy(start)) as database:
        try:
            database.executescript(script.decode("utf-8-sig"))
            if database.in_transaction:
                raise Invalid("the script leaves a transaction open. End it with COMMIT.")
            return database.serialize()
        except (sqlite3.Error, ValueError) as error:
            advice = " A reference's script runs on the starting state, so it holds only the changes." if start else ""
            raise Invalid(f"the script fails: {error}.{advice}") from None


def _is_state(path: str, data: bytes) -> bool:
    return data.startswith(MAGIC) or path.lower().endswith((".json", *_DATABASE_SUFFIXES))


def _by_name(files: Mapping[str, bytes]) -> dict[str, str]:
    paths: dict[str, str] = {}
    for path in files:
        if (other := paths.setdefault(_name(path), path)) != path:
            raise Invalid(f"{excerpt(other)} and {excerpt(path)} differ only in their suffix. Keep one of them.")
    return paths


def _name(path: str) -> str:
    return path.removesuffix(PurePosixPath(path).suffix)


def _unwrapped(files: dict[str, bytes], before: State) -> dict[str, bytes]:
    """People archive a folder as often as its contents."""
    tops = {path.partition("/")[0] for path in files}
    if len(tops) == 1 and all("/" in path and _name(path) not in before.stores for path in files):
        return {path.partition("/")[2]: data for path, data in files.items()}
    return files


def _refuse_pending_logs(files: Mapping[str, bytes]) -> None:
    for path, data in files.items():
        if path.endswith(("-wal", "-journal")) and any(data[:8]) and path.rpartition("-")[0] in files:
            raise Invalid(f"{excerpt(path)} shows that the database was in use. Close it first, or take a snapshot.")


def _listed(before: State) -> str:
    names = list(before.files())
    return ", ".join(names[:4]) + (" and the rest" if len(names) > 4 else "")

"""Loads a backup into a database that holds nothing yet: all of it, or none."""

import gzip
import os
import sqlite3
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
import psycopg
import sqlalchemy as sa

from oracle.errors import CannotStart
from oracle.storage.engine import SQLITE_FILE, begin_migrating, migrate, open_engine, parse_url, sqlite_file
from oracle.upkeep.backup import DECODERS, FORMAT, converter

_HEADER_BYTES = 1000
_DATABASE_ERRORS = (sa.exc.DBAPIError, psycopg.Error, sqlite3.Error)


class CannotRestore(CannotStart):
    """Nothing was changed. The message says why."""


def restore(backup: Path, data: Path, database_url: str | None = None) -> int:
    """Gives the number of rows. A backup from an earlier release is migrated."""
    url = parse_url(database_url or data / SQLITE_FILE)
    if not (file := sqlite_file(url)):
        return _load(backup, url)
    with _new_file(file) as draft:
        return _load(backup, parse_url(draft))


@contextmanager
def _new_file(file: Path) -> Iterator[Path]:
    """A draft, which takes the file's name once the context ends well."""
    for taken in (file, Path(f"{file}-wal")):  # SQLite would replay a leftover write-ahead log into the new file.
        if os.path.lexists(taken):
            raise CannotRestore(f"{taken} exists, and restoring overwrites nothing. Choose another folder with --data.")
    made = [folder for folder in file.parents if not folder.exists()]
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".restoring-") as drafts:
            yield Path(drafts, file.name)
            file.hardlink_to(Path(drafts, file.name))  # Unlike a rename, this fails if a server has just made the file.
        os.sync()
    finally:
        for folder in made:
            with suppress(OSError):  # It is empty only if restoring failed.
                folder.rmdir()


def _load(backup: Path, url: sa.URL) -> int:
    engine = open_engine(url)
    try:
        with gzip.open(backup) as lines, engine.connect() as connection:
            revision = _read_header(lines, backup)
            begin_migrating(connection)
            if sa.inspect(connection).get_table_names():
                raise CannotRestore("The database has tables, and restoring overwrites nothing. Create an empty one.")
            migrate(connection, revision)
            try:
                count = _fill(connection, map(orjson.loads, lines))
            except _DATABASE_ERRORS:
                while lines.read(1 << 20):  # If damage is the cause, the checksum at the end says so.
                    pass
                raise
            migrate(connection)
            connection.commit()
            if sqlite_file(url):  # Closing would do this too, and say nothing if the disk is full.
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            return count
    except (EOFError, gzip.BadGzipFile, zlib.error, ValueError, LookupError, TypeError):
        raise CannotRestore(f"{backup} is cut short or damaged, so nothing was restored.") from None
    except _DATABASE_ERRORS as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]  # Later lines can quote a row.
        raise CannotRestore(f"Nothing was restored. The database said: {cause}") from None
    finally:
        engine.dispose()


def _read_header(lines: gzip.GzipFile, backup: Path) -> str:
    """The revision of the backup's tables."""
    try:
        header = orjson.loads(lines.readline(_HEADER_BYTES))
        version, revision = header["backup"], header["revision"]
    except (gzip.BadGzipFile, ValueError, LookupError, TypeError):
        raise CannotRestore(f"{backup} is not a file from `oracle backup`, which writes gzipped JSON Lines.") from None
    if version != FORMAT:
        raise CannotRestore(f"A later release wrote {backup}. Upgrade to restore it.")
    return str(revision)


def _fill(connection: sa.Connection, lines: Iterator[Any]) -> int:
    """Replaces what the migrations put in the tables, such as a new secret for splits, with the backup's rows."""
    schema = sa.MetaData()
    schema.reflect(connection, only=lambda name, _: name != "alembic_version")
    for table in reversed(schema.sorted_tables):
        connection.execute(table.delete())
    heading: Any = next(lines, {})
    count = 0

    def rows() -> Iterator[list[Any]]:
        nonlocal count, heading
        while isinstance(heading := next(lines, {}), list):
            count += 1
            yield heading

    while "table" in heading:
        table = schema.tables[heading["table"]]
        columns = [table.columns[name] for name in heading["columns"]]
        _insert(connection, table, columns, map(converter(columns, DECODERS), rows()))
    if heading != {"rows": count} or next(lines, None) is not None:  # Reading past the end checks gzip's checksum.
        raise ValueError("rows are missing")
    return count


def _insert(connection: sa.Connection, table: sa.Table, columns: list[sa.Column[Any]], rows: Iterable[Any]) -> None:
    """Hands the rows to the driver one by one, so that memory holds no more than a few."""
    quote = connection.dialect.identifier_preparer.quote
    target = f"{quote(table.name)} ({', '.join(quote(column.name) for column in columns)})"
    cursor: Any = connection.connection.cursor()
    if connection.dialect.name == "sqlite":
        cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", rows)
        return
    with cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    if (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(quote(table.name), serial.name)
        connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    connection.exec_driver_sql(f"ANALYZE {quote(table.name)}")

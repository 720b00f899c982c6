"""Consistent copies of databases that may be in use, as SQLite images."""

import json
import math
import shutil
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import sqlalchemy

_MAGIC = b"SQLite format 3\0"
SMALLEST_PAGE = 512
_LOCK_WAIT_S = 10.0


def snapshot(source: Path | str) -> bytes:
    """The committed state of a SQLite file, or of the database at a SQLAlchemy URL, as one SQLite image."""
    if isinstance(source, str) and "://" in source:
        return _snapshot_url(source)
    image = read_file(Path(source))
    if not image.startswith(_MAGIC):
        raise ValueError(f"{source} is not a SQLite database.")
    # Bytes 18 and 19 announce a write-ahead log. The image has none, and `deserialize` would look for it.
    return image[:18] + b"\1\1" + image[20:]


def read_file(path: Path) -> bytes:
    """A file's bytes or, if it is a SQLite database, its committed state. The file is left as it was."""
    size = path.stat().st_size
    if size == 0 or size % SMALLEST_PAGE:
        return path.read_bytes()
    path = path.resolve()
    try:
        return _read_database(path)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise TimeoutError(f"{path} stayed locked for {_LOCK_WAIT_S:g} s. Let its writer commit.") from error
    return _recover(path) if _side_files(path) else path.read_bytes()


def _side_files(path: Path) -> list[Path]:
    return [side for suffix in ("-wal", "-journal") if (side := Path(f"{path}{suffix}")).exists()]


def _read_database(path: Path) -> bytes:
    # A read-only connection never checkpoints or rolls back, but it leaves behind any side files that it creates.
    # Where there are none, there is nothing to checkpoint or roll back, and a read-write one tidies up.
    quiet = not _side_files(path)
    uri = f"{path.as_uri()}?mode={'rw' if quiet else 'ro'}"
    with closing(sqlite3.connect(uri, uri=True, timeout=_LOCK_WAIT_S, isolation_level=None)) as database:
        database.execute("BEGIN")
        database.execute("PRAGMA schema_version")  # takes the read lock
        if quiet and not any(side.stat().st_size for side in _side_files(path) if side.name.endswith("-wal")):
            return path.read_bytes()
        # Not through `open`: closing any descriptor of the file drops the locks of this process's other connections.
        return database.serialize()


def _recover(path: Path) -> bytes:
    """Replay a dead writer's journal on a copy. What SQLite can't read at all is sent as it is, for the verdict."""
    with tempfile.TemporaryDirectory() as folder:
        for file in (path, *_side_files(path)):
            shutil.copyfile(file, Path(folder, file.name))
        try:
            with closing(sqlite3.connect(Path(folder, path.name))) as database:
                database.execute("PRAGMA schema_version")
                return database.serialize()
        except sqlite3.DatabaseError:
            return path.read_bytes()


def _snapshot_url(address: str) -> bytes:
    try:
        import sqlalchemy
    except ImportError as error:
        raise ImportError("A snapshot of a URL needs SQLAlchemy: pip install sqlalchemy 'psycopg[binary]'") from error

    url = sqlalchemy.make_url(address)
    if url.get_backend_name() == "sqlite":
        return snapshot(Path(url.database or ":memory:"))
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    engine = sqlalchemy.create_engine(url, isolation_level="REPEATABLE READ", poolclass=sqlalchemy.NullPool)
    with engine.connect() as source, closing(sqlite3.connect(":memory:")) as image:
        image.execute("PRAGMA user_version = 0")  # a database without tables still gets its header
        for table in _reflect(source):
            image.execute(_create_table(table))
            insert = f"INSERT INTO {_quote(table.fullname)} VALUES ({', '.join('?' * len(table.columns))})"
            rows = source.execute(_select(table).execution_options(yield_per=10_000))
            image.executemany(insert, ([_storable(value) for value in row] for row in rows))
        image.commit()
        return image.serialize()


def _reflect(source: "sqlalchemy.Connection") -> "list[sqlalchemy.Table]":
    """The tables of the default schema and, on PostgreSQL, of every other schema that users made."""
    import sqlalchemy

    metadata = sqlalchemy.MetaData()
    metadata.reflect(source)
    if source.dialect.name == "postgresql":
        inspector = sqlalchemy.inspect(source)
        for schema in set(inspector.get_schema_names()) - {inspector.default_schema_name, "information_schema"}:
            metadata.reflect(source, schema=schema)
    return [table for _, table in sorted(metadata.tables.items()) if table.columns]


def _select(table: "sqlalchemy.Table") -> "sqlalchemy.Select[Any]":
    """Values as the driver gives them, and as text where it would lose digits or turn months into days."""
    import sqlalchemy

    def exact(column: "sqlalchemy.Column[Any]") -> "sqlalchemy.ColumnElement[Any]":
        if isinstance(column.type, sqlalchemy.JSON) or column.type.__visit_name__ == "INTERVAL":
            return sqlalchemy.cast(column, sqlalchemy.Text)
        return sqlalchemy.type_coerce(column, sqlalchemy.types.NullType())

    return sqlalchemy.select(*map(exact, table.columns)).order_by(*table.primary_key)


def _create_table(table: "sqlalchemy.Table") -> str:
    """Columns get no numeric affinity, so SQLite converts no value."""
    import sqlalchemy

    def names(columns: Any) -> str:
        return ", ".join(_quote(column.name) for column in columns)

    parts = [
        _quote(column.name) + (" JSON TEXT" if isinstance(column.type, sqlalchemy.JSON | sqlalchemy.ARRAY) else "")
        for column in table.columns
    ]
    if table.primary_key.columns:
        parts.append(f"PRIMARY KEY ({names(table.primary_key)})")
    parts += sorted(
        f"FOREIGN KEY ({names(key.parent for key in link.elements)}) "
        f"REFERENCES {_quote(link.referred_table.fullname)} ({names(key.column for key in link.elements)})"
        for link in table.foreign_key_constraints
    )
    return f"CREATE TABLE {_quote(table.fullname)} ({', '.join(parts)})"


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _storable(value: Any) -> Any:
    """One spelling for each value, in a type that SQLite holds without loss."""
    match value:
        case int() if not -(2**63) <= value < 2**63:
            return str(value)
        case float() if math.isnan(value):
            return "NaN"  # SQLite would store NULL
        case None | int() | float() | str() | bytes():
            return value
        case Decimal():
            return _storable_decimal(value)
        case memoryview() | bytearray():
            return bytes(value)
        case datetime():
            return (value.astimezone(UTC) if value.tzinfo else value).isoformat(" ")
        case date() | time():
            return value.isoformat()
        case list() | dict():
            return json.dumps(value, default=lambda item: item.hex() if isinstance(item, bytes) else _storable(item))
        case _:
            return str(value)


def _storable_decimal(value: Decimal) -> Any:
    if not value.is_finite():
        return _storable(float(value))
    if value == value.to_integral_value():
        return _storable(int(value))
    return float(value) if Decimal(repr(float(value))) == value else f"{value:f}".rstrip("0")

"""Connects to SQLite or PostgreSQL, and holds the little in which they differ."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy.dialects import postgresql, sqlite

from oracle.errors import CannotStart

SQLITE_FILE = "oracle.sqlite"

_MIGRATIONS = Path(__file__).with_name("migrations")
_SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # NORMAL can lose acknowledged commits on power loss.
    "foreign_keys = ON",
    "wal_autocheckpoint = 8000",  # At the default of 1,000 pages, one check in a hundred waits for a checkpoint.
    "journal_size_limit = 67108864",  # The write-ahead log grows during a backup, and shrinks back to this.
)
_ENGINE_OPTIONS: dict[str, Any] = {
    "pool_size": 8,  # The readers and the writer each keep one, so none is opened under load.
    "max_overflow": 4,
    "pool_timeout": 10,
    "hide_parameters": True,  # They hold answers, so they stay out of error messages.
}
_LOCKS = {"migrations": 1, "findings": 2, "pruning": 3}
_LOCK_SPACE = 0x0AC1E


def connect(url: str | Path) -> sa.Engine:
    """An engine on a database, or a SQLite file, whose tables are up to date."""
    engine = open_engine(parse_url(url))
    try:
        with engine.connect() as connection:
            begin_migrating(connection)
            migrate(connection)
            connection.commit()
    except sa.exc.DBAPIError as error:
        raise CannotStart(f"The database can't be opened: {error.orig}") from None
    return engine


def parse_url(url: str | Path) -> sa.URL:
    try:
        parsed = sa.URL.create("sqlite", database=str(url)) if isinstance(url, Path) else sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise CannotStart("The database URL is malformed. It looks like postgresql://USER@HOST/NAME.") from None
    if parsed.get_backend_name() not in ("postgresql", "postgres") and not sqlite_file(parsed):
        raise CannotStart("The database URL must name a PostgreSQL database or a SQLite file.")
    return parsed


def sqlite_file(url: sa.URL) -> Path | None:
    is_file = url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:")
    return Path(str(url.database)) if is_file else None


def open_engine(url: sa.URL) -> sa.Engine:
    """An engine on the database as it is."""
    if not (file := sqlite_file(url)):
        from oracle.storage.postgres import postgres_engine  # psycopg is slow to import.

        return postgres_engine(url, **_ENGINE_OPTIONS)
    if not file.exists():
        file.touch(mode=0o600)
    engine = sa.create_engine(url, connect_args={"timeout": 30}, **_ENGINE_OPTIONS)
    sa.event.listen(engine, "connect", _configure_sqlite)
    return engine


def migrate(connection: sa.Connection, revision: str = "head") -> None:
    """Brings the tables up to a revision, after `begin_migrating`."""
    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    config.attributes["connection"] = connection
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise CannotStart(f"A later release wrote this data. Upgrade to open it. ({error})") from None


def latest_revision() -> str | None:
    return ScriptDirectory(_MIGRATIONS).get_current_head()


def begin_writing(connection: sa.Connection) -> None:
    """SQLite has no row locks, so a writer takes the whole database before it reads."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        from oracle.storage import postgres

        postgres.set_patience(connection, postgres.WRITE_PATIENCE_S)


def begin_migrating(connection: sa.Connection) -> None:
    """Begins a transaction that may take long, once no other replica is migrating."""
    begin_writing(connection)
    if connection.dialect.name == "postgresql":
        from oracle.storage import postgres

        postgres.set_patience(connection, None)
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
        lock(connection, "migrations")


def begin_snapshot(connection: sa.Connection) -> None:
    """Begins a transaction whose reads all see one moment, and which holds up no writer."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '10min'")


def lock(connection: sa.Connection, name: str) -> None:
    """Excludes other replicas until this writing transaction ends."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK_SPACE, _LOCKS[name])))


def upsert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _configure_sqlite(connection: Any, _record: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")

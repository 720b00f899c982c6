"""Connects to SQLite or PostgreSQL, and holds the little in which they differ."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.dialects import postgresql, sqlite

from oracle.errors import CannotStart

_SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # NORMAL can lose acknowledged commits on power loss.
    "foreign_keys = ON",
)
_LOCKS = {"migrations": 1, "findings": 2}
_LOCK_SPACE = 0x0AC1E


def connect(url: str | Path) -> sa.Engine:
    """An engine on a database, or a SQLite file, whose tables are up to date."""
    try:
        engine = _engine(sa.URL.create("sqlite", database=str(url)) if isinstance(url, Path) else sa.make_url(url))
        migrate(engine)
    except sa.exc.ArgumentError:
        raise CannotStart("The database URL is malformed. It looks like postgresql://USER@HOST/NAME.") from None
    except sa.exc.DBAPIError as error:
        raise CannotStart(f"The database can't be opened: {error.orig}") from None
    return engine


def migrate(engine: sa.Engine) -> None:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    with engine.connect() as connection:
        begin_writing(connection)
        lock(connection, "migrations")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise CannotStart(f"A later release wrote this database. Upgrade to open it. ({error})") from None
        connection.commit()


def begin_writing(connection: sa.Connection) -> None:
    """SQLite has no row locks, so a writer takes the whole database before it reads."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def lock(connection: sa.Connection, name: str) -> None:
    """Excludes other replicas until this writing transaction ends."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK_SPACE, _LOCKS[name])))


def upsert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _engine(url: sa.URL) -> sa.Engine:
    # Parameters hold answers, so they stay out of error messages.
    if url.get_backend_name() in ("postgresql", "postgres"):
        return sa.create_engine(url.set(drivername="postgresql+psycopg"), hide_parameters=True)
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise CannotStart("The database URL must name a PostgreSQL database or a SQLite file.")
    Path(str(url.database)).touch(mode=0o600)
    engine = sa.create_engine(url, hide_parameters=True, connect_args={"timeout": 30})
    sa.event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: Any, _record: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")

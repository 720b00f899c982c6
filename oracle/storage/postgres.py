"""Connections to PostgreSQL that commit durably, and never wait for ever on a server or a replica that hangs.

Everything is set when a connection opens, so a query pays no round trip for it.
"""

import contextlib
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.abc import RV, PQGen

READ_PATIENCE_S = 600.0
"""How long a statement may go unanswered. Verifying a long log takes minutes."""

WRITE_PATIENCE_S = 20.0
"""The same within a writing transaction, behind which every check of this replica waits."""

_DEFAULTS = {  # The URL's own parameters win.
    "application_name": "verification-oracle",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "5",
    "tcp_user_timeout": "15000",
    "target_session_attrs": "read-write",
}

# Any value of synchronous_commit but "off" flushes a commit to disk, and some wait for a standby too.
_SESSION = """
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = '5s';
    SET idle_in_transaction_session_timeout = '60s';
    SET tcp_keepalives_idle = 30;
    SET tcp_keepalives_interval = 10;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""

# The idle timeout misses a replica that froze in the middle of sending statements.
_END_STALLED_WRITERS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
        AND application_name = current_setting('application_name')
        AND wait_event_type = 'Client' AND xact_start IS NOT NULL AND state_change < now() - interval '3s'
        AND (backend_xid IS NOT NULL OR pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory'))
"""


class _Connection(psycopg.Connection[Any]):
    """A server that hangs still acknowledges packets, so only a limit on this side ends the wait."""

    patience_s: float | None = READ_PATIENCE_S

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        try:
            return super().wait(gen, interval, timeout or self.patience_s)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer within {self.patience_s} s") from None


def postgres_engine(url: sa.URL, **options: Any) -> sa.Engine:
    engine = sa.create_engine(url.set(drivername="postgresql+psycopg", query=_DEFAULTS | dict(url.query)), **options)
    sa.event.listen(engine, "do_connect", _open)
    sa.event.listen(engine, "checkin", _restore_patience)
    sa.event.listen(engine, "handle_error", _handle_error)
    return engine


def set_patience(connection: sa.Connection, seconds: float | None) -> None:
    """Holds until the connection goes back to its pool."""
    driver: Any = connection.connection.dbapi_connection
    driver.patience_s = seconds


def _open(_dialect: object, _record: object, arguments: list[Any], parameters: dict[str, Any]) -> _Connection:
    connection = _Connection.connect(*arguments, **parameters)
    connection.execute(_SESSION)
    connection.commit()
    return connection


def _restore_patience(connection: _Connection | None, _record: object) -> None:
    if connection:
        connection.patience_s = READ_PATIENCE_S


def _handle_error(context: sa.engine.ExceptionContext) -> Exception | None:
    error = context.original_exception
    if isinstance(error, psycopg.errors.LockNotAvailable) and context.engine:
        with contextlib.suppress(sa.exc.SQLAlchemyError), context.engine.connect() as other:
            other.exec_driver_sql(_END_STALLED_WRITERS)
    if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
        context.is_disconnect = True  # After a failover, new connections may reach the new primary.
    if isinstance(error, psycopg.InternalError):  # An outage too: a standby, an ended session, a disk's quota.
        return sa.exc.OperationalError(None, None, error, connection_invalidated=context.is_disconnect)
    return None

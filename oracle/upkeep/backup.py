"""Writes a backup: gzipped JSON Lines that hold every table at one moment, whichever the database.

    {"backup": 1, "revision": "0001"}
    {"table": "secrets", "columns": ["name", "value"]}
    ["split", "c2VjcmV0"]
    ...
    {"rows": 1234}

Bytes are base64, and floats are text, since JSON has no infinity. gzip's checksum covers the whole.
"""

import asyncio
import base64
import zlib
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import orjson
import sqlalchemy as sa
from alembic.runtime.migration import MigrationContext

from oracle.errors import Unavailable
from oracle.storage.engine import begin_snapshot, latest_revision
from oracle.storage.schema import metadata

FORMAT = 1

_ROWS_A_FETCH = 64  # A chunk has 256 KiB, and a batch's reply a few MiB.
_PIECE_BYTES = 1 << 20
_GZIP = 16 + zlib.MAX_WBITS
_ENCODERS: dict[type, Callable[[Any], str]] = {bytes: lambda data: base64.b64encode(data).decode(), float: repr}
DECODERS: dict[type, Callable[[Any], Any]] = {bytes: base64.b64decode, float: float}


async def stream_backup(engine: sa.Engine) -> AsyncGenerator[bytes, None]:
    """Reads on a thread and a connection of its own, and only as fast as the pieces are taken."""
    pieces, thread = _gzipped(_lines(engine)), ThreadPoolExecutor(1, "oracle-backup")
    try:
        while piece := await asyncio.get_running_loop().run_in_executor(thread, next, pieces, None):
            yield piece
    except sa.exc.OperationalError:
        raise Unavailable("The service can't read its database, so the backup is not whole. Try again.") from None
    finally:
        thread.submit(pieces.close)
        thread.shutdown(wait=False)


def converter(columns: Iterable[sa.Column[Any]], by_type: dict[type, Callable[[Any], Any]]) -> Callable[[Any], Any]:
    """A function that copies a row of these columns to a list, and converts the values of the given types."""
    steps = [(index, by_type[kind]) for index, c in enumerate(columns) if (kind := c.type.python_type) in by_type]

    def convert(row: Iterable[Any]) -> list[Any]:
        values = list(row)
        for index, step in steps:
            if values[index] is not None:
                values[index] = step(values[index])
        return values

    return convert


def _lines(engine: sa.Engine) -> Generator[Any, None, None]:
    with engine.connect() as connection:
        connection.detach()  # However many backups run, the pool stays whole.
        begin_snapshot(connection)
        if (revision := MigrationContext.configure(connection).get_current_revision()) != latest_revision():
            raise Unavailable("A later release has migrated the database, so this replica would miss data. Upgrade it.")
        yield {"backup": FORMAT, "revision": revision}
        count = 0
        for table in metadata.sorted_tables:
            yield {"table": table.name, "columns": table.columns.keys()}
            encode = converter(table.columns, _ENCODERS)
            with connection.execute(table.select().execution_options(yield_per=_ROWS_A_FETCH)) as rows:
                for row in rows:
                    count += 1
                    yield encode(row)
        yield {"rows": count}


def _gzipped(lines: Generator[Any, None, None]) -> Generator[bytes, None, None]:
    compressor = zlib.compressobj(1, wbits=_GZIP)
    try:
        yield from filter(None, map(compressor.compress, _pages(lines)))
        yield compressor.flush()
    finally:
        lines.close()


def _pages(lines: Iterable[Any]) -> Iterator[bytes]:
    page = bytearray()
    for line in lines:
        page += orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)
        if len(page) >= _PIECE_BYTES:
            yield bytes(page)
            page.clear()
    yield bytes(page)

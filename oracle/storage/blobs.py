"""Large content, stored once under its digest.

It is cut into chunks, so that states which differ in a few pages share the rest, and so that no transaction is
long enough to hold up other runs' checks.
"""

import asyncio
import hashlib
from collections.abc import Callable

import sqlalchemy as sa

from oracle.errors import Unavailable
from oracle.limits import SMALL_ANSWER_BYTES
from oracle.storage.database import Database
from oracle.storage.engine import upsert
from oracle.storage.schema import blobs, chunks

_CHUNK_BYTES = 256 << 10
_CHUNKS_A_COMMIT = 4


def sha256(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()


async def digest_of(data: bytes) -> str:
    return sha256(data) if len(data) <= SMALL_ANSWER_BYTES else await asyncio.to_thread(sha256, data)


class Blobs:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    async def put(self, digest: str, data: bytes) -> None:
        pieces = [memoryview(data)[start : start + _CHUNK_BYTES] for start in range(0, len(data) or 1, _CHUNK_BYTES)]
        names, known = await self._database.read(_name_chunks, pieces)
        new = list({name: piece for name, piece in zip(names, pieces, strict=True) if name not in known}.items())
        while len(new) > _CHUNKS_A_COMMIT:
            await self._database.write(_insert_chunks, [new.pop() for _ in range(_CHUNKS_A_COMMIT)])
        try:
            await self._database.write(_finish, digest, names, new, self._clock())
        except sa.exc.IntegrityError:
            raise Unavailable("Pruning removed part of this upload. Send it again.") from None

    async def get(self, digest: str) -> bytes | None:
        """None if it was pruned."""
        return await self._database.read(read_blob, digest)


def read_blob(connection: sa.Connection, digest: str) -> bytes | None:
    query = sa.select(chunks.c.data).join_from(blobs, chunks).where(blobs.c.digest == digest).order_by(blobs.c.part)
    pieces = connection.scalars(query).all()
    return b"".join(pieces) if pieces else None


def _name_chunks(connection: sa.Connection, pieces: list[memoryview]) -> tuple[list[str], set[str]]:
    names = [sha256(piece) for piece in pieces]
    return names, set(connection.scalars(sa.select(chunks.c.digest).where(chunks.c.digest.in_(names))))


def _insert_chunks(connection: sa.Connection, new: list[tuple[str, memoryview]]) -> None:
    rows = [{"digest": name, "data": piece} for name, piece in sorted(new, key=lambda chunk: chunk[0])]
    if rows:
        connection.execute(upsert(connection, chunks).on_conflict_do_nothing(), rows)


def _finish(
    connection: sa.Connection, digest: str, names: list[str], new: list[tuple[str, memoryview]], now: float
) -> None:
    _insert_chunks(connection, new)
    statement = upsert(connection, blobs).on_conflict_do_update(
        index_elements=["digest", "part"], set_={"stored_at": now}
    )
    parts = [{"digest": digest, "part": part, "chunk": name, "stored_at": now} for part, name in enumerate(names)]
    connection.execute(statement, parts)

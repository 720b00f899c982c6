"""Deletes the stored answers of old checks, validations and batches. Their entries stay, with the answers' digests.

It works in short transactions while the service runs, and may be stopped and run again at any point.
"""

from collections.abc import AsyncIterator, Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from oracle.limits import SMALL_ANSWER_BYTES
from oracle.log.entries import Entry, Log, microseconds, to_json
from oracle.log.verifier import PRUNABLE_KINDS
from oracle.storage.database import Database
from oracle.storage.engine import lock
from oracle.storage.schema import accounts, blobs, chunks, entries, runs, versions
from verification_oracle.results import Pruned

BLOB_GRACE_S = 3600.0
"""A blob is stored ahead of the entry or task that names it, so one that was stored this recently is spared."""

_ROWS_A_COMMIT = 256
_CHUNKS_A_COMMIT = 32


async def prune(database: Database, log: Log, now: float, older_than_s: float, by: str) -> Pruned:
    before_us = microseconds(max(now - older_than_s, 0))
    entry = Entry(microseconds(now), "prune", by=by, detail=to_json({"before_us": before_us}))
    await database.write(log.append, [entry])  # First, so that no answer is ever missing without it.

    pruned, needed = Pruned(), set[str]()
    stored = sa.select(entries.c.chain, entries.c.position, entries.c.answer_digest, entries.c.answer_size)
    stored = stored.add_columns(_expendable(before_us, now).label("expendable"))
    stored = stored.where(
        entries.c.kept == 1,
        (entries.c.answer_size > SMALL_ANSWER_BYTES) | sa.func.length(entries.c.answer).is_not(None),
    )
    async for page in _pages(database, stored, entries.c.chain, entries.c.position):
        needed.update(row.answer_digest for row in page if row.answer_size > SMALL_ANSWER_BYTES and not row.expendable)
        if small := [row for row in page if row.answer_size <= SMALL_ANSWER_BYTES and row.expendable]:
            sizes = await database.write(_clear_answers, small)
            pruned.answers += len(sizes)
            pruned.size += sum(sizes)

    async for page in _pages(database, sa.select(versions.c.id, versions.c.files), versions.c.id):
        needed.update(digest for row in page for digest in orjson.loads(row.files).values())
    is_old = (blobs.c.part == 0) & (blobs.c.stored_at < min(before_us / 1e6, now - BLOB_GRACE_S))
    async for page in _pages(database, sa.select(blobs.c.digest).where(is_old), blobs.c.digest):
        if unneeded := [row.digest for row in page if row.digest not in needed]:
            pruned.answers += await database.write(_delete_blobs, is_old & blobs.c.digest.in_(unneeded))

    is_loose = ~sa.exists().where(blobs.c.chunk == chunks.c.digest)
    async for page in _pages(database, sa.select(chunks.c.digest).where(is_loose), chunks.c.digest):
        for start in range(0, len(page), _CHUNKS_A_COMMIT):
            digests = [row.digest for row in page[start : start + _CHUNKS_A_COMMIT]]
            pruned.size += await database.write(_delete_chunks, is_loose & chunks.c.digest.in_(digests))
    return pruned


def _expendable(before_us: int, now: float) -> sa.ColumnElement[bool]:
    """A final grades the first answer again, and detection reads all the answers of a run or lineage."""
    may_be_finalized = sa.exists().where(
        runs.c.account == accounts.c.id, runs.c.final_step.is_(None), runs.c.deadline > now
    )
    is_first = accounts.c.first_step == entries.c.step
    is_needed = sa.exists().where(
        accounts.c.id == entries.c.account, is_first | accounts.c.due_since.is_not(None) | may_be_finalized
    )
    return entries.c.kind.in_(PRUNABLE_KINDS) & (entries.c.at_us < before_us) & ~is_needed


async def _pages(database: Database, query: sa.Select[Any], *key: sa.Column[Any]) -> AsyncIterator[list[Any]]:
    """The query's rows in the order of a key, which its first columns must be."""
    query = query.order_by(*key).limit(_ROWS_A_COMMIT)
    page = await database.rows(query)
    while page:
        yield page
        last = [sa.literal(value, column.type) for column, value in zip(key, page[-1], strict=False)]
        page = await database.rows(query.where(sa.tuple_(*key) > sa.tuple_(*last)))


def _clear_answers(connection: sa.Connection, rows: list[Any]) -> Sequence[int]:
    lock(connection, "pruning")
    sizes: list[int] = []
    for chain in {row.chain for row in rows}:
        chosen = entries.c.position.in_([row.position for row in rows if row.chain == chain])
        clear = entries.update().filter_by(chain=chain).where(chosen, entries.c.answer.is_not(None))
        sizes += connection.scalars(clear.values(answer=None).returning(entries.c.answer_size))
    return sizes


def _delete_blobs(connection: sa.Connection, first_parts: sa.ColumnElement[bool]) -> int:
    """An upload renews a blob from its first part on, so whoever locks that part has the whole blob."""
    digests = connection.scalars(sa.select(blobs.c.digest).where(first_parts).with_for_update(skip_locked=True)).all()
    connection.execute(blobs.delete().where(blobs.c.digest.in_(digests)))
    return len(digests)


def _delete_chunks(connection: sa.Connection, loose: sa.ColumnElement[bool]) -> int:
    """An upload that counted on one of these fails its foreign key, and is sent again."""
    locked = connection.scalars(sa.select(chunks.c.digest).where(loose).with_for_update(skip_locked=True)).all()
    delete = chunks.delete().where(chunks.c.digest.in_(locked), loose)
    return sum(connection.scalars(delete.returning(sa.func.length(chunks.c.data))))

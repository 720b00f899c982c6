"""Reads the stored log in order."""

from collections.abc import AsyncIterator

import sqlalchemy as sa

from oracle.limits import SMALL_ANSWER_BYTES
from oracle.log.entries import HASHED
from oracle.log.lines import Record
from oracle.storage.blobs import read_blob
from oracle.storage.database import Database
from oracle.storage.schema import chains, entries
from verification_oracle.results import Chain

_PAGE_ENTRIES = 500
_PAGE_BYTES = 8 << 20


async def read_head(database: Database) -> list[Chain]:
    return [Chain(*row) for row in await database.rows(sa.select(chains).order_by(chains.c.id))]


async def read_pages(database: Database, head: list[Chain], *, answers: bool) -> AsyncIterator[list[Record]]:
    """The entries up to a head, chain by chain."""
    lengths = {chain.id: chain.length for chain in head}
    after = ("", -(2**62))
    while page := await database.read(_read_page, after, answers):
        after = page[-1]["chain"], page[-1]["position"]
        if after[1] > lengths.get(after[0], 0):
            after = after[0], 2**62  # The chain has grown since the head was read.
        yield [record for record in page if record["position"] <= lengths.get(record["chain"], 0)]


def _read_page(connection: sa.Connection, after: tuple[str, int], answers: bool) -> list[Record]:
    key = entries.c.chain, entries.c.position
    names = [*HASHED, "hash", *(["answer"] if answers else [])]
    query = (
        sa.select(*(entries.c[name] for name in names))
        .where(sa.tuple_(*key) > sa.tuple_(*map(sa.literal, after)))
        .order_by(*key)
    )
    page, size = [], 0
    for row in connection.execute(query.limit(_PAGE_ENTRIES)).all():
        page.append(record := dict(zip(names, row, strict=True)))
        if answers and record["kept"] and (record["answer_size"] or 0) > SMALL_ANSWER_BYTES:
            record["answer"] = read_blob(connection, record["answer_digest"])
            if (size := size + record["answer_size"]) > _PAGE_BYTES:
                break
    return page

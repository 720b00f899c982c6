"""Short pieces of stored answers, read without loading a large one."""

import codecs
from dataclasses import dataclass

import sqlalchemy as sa

from oracle.limits import SMALL_ANSWER_BYTES
from oracle.storage.schema import blobs, chunks, entries

_START = 700
_END = 300
"""The characters shown of each end. A model's reply has its answer last."""


@dataclass
class Excerpt:
    size: int
    text: str | None = None
    missing: str = ""
    """Why there is no text."""


def read_excerpts(connection: sa.Connection, account: int, first_step: int, last_step: int) -> dict[int, Excerpt]:
    """By step, for the steps that had an answer."""
    large = (entries.c.answer_size > SMALL_ANSWER_BYTES) & (blobs.c.digest == entries.c.answer_digest)
    start = sa.func.coalesce(entries.c.answer, sa.func.substr(chunks.c.data, 1, _START), type_=sa.LargeBinary)
    query = (
        sa.select(entries.c.step, entries.c.answer_size, entries.c.kept, start)
        .outerjoin_from(entries, blobs, large & (blobs.c.part == 0))
        .outerjoin(chunks, chunks.c.digest == blobs.c.chunk)
        .where(entries.c.account == account, entries.c.step.between(first_step, last_step))
        .where(entries.c.answer_size.is_not(None))
    )
    return {step: _excerpt(*answer) for step, *answer in connection.execute(query)}


def _excerpt(size: int, kept: int, data: bytes | None) -> Excerpt:
    if data is None:
        return Excerpt(size, missing="pruned" if kept else "not stored")
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(data, final=len(data) == size)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        return Excerpt(size, missing="not text")
    if len(data) < size:
        return Excerpt(size, f"{text}\n\N{HORIZONTAL ELLIPSIS}")
    if len(text) > _START + _END:
        text = f"{text[:_START]}\n\N{HORIZONTAL ELLIPSIS}\n{text[-_END:]}"
    return Excerpt(size, text)

"""An answer as it arrives, and as the log keeps it."""

from dataclasses import dataclass
from typing import Any, Self

import sqlalchemy as sa

from oracle.limits import SMALL_ANSWER_BYTES
from oracle.log.entries import Entry
from oracle.storage.blobs import Blobs, digest_of, read_blob
from verification_oracle.answers import TooLarge


@dataclass(slots=True)
class Submission:
    data: bytes | None
    """None if it was past the size limit, and so never read."""
    size: int
    digest: str | None
    in_blob: bool = False

    @classmethod
    async def of(cls, content: bytes | TooLarge) -> Self:
        if isinstance(content, TooLarge):
            return cls(None, min(content, 2**62), None)
        return cls(content, len(content), await digest_of(content))

    async def store(self, blobs: Blobs) -> None:
        """A large answer is stored ahead of its entry."""
        if self.data and self.digest and self.size > SMALL_ANSWER_BYTES:
            await blobs.put(self.digest, self.data)
            self.in_blob = True

    def attach(self, entry: Entry, *, keep: bool = True) -> Entry:
        entry.answer_digest, entry.answer_size = self.digest, self.size
        entry.answer = self.data if keep and self.size <= SMALL_ANSWER_BYTES else None
        entry.kept = int(self.in_blob or entry.answer is not None)
        return entry


def read_answer(connection: sa.Connection, entry: Any) -> bytes | None:
    """The answer of an entry's row. None if it had none, or it was pruned."""
    if entry.answer_digest and entry.answer_size > SMALL_ANSWER_BYTES:
        return read_blob(connection, entry.answer_digest)
    answer: bytes | None = entry.answer
    return answer

"""Log entries, chained by hash.

Each start of a server begins a chain of its own and is its only writer, so replicas share no lock.
"""

import hashlib
import os
from dataclasses import dataclass, fields
from operator import itemgetter
from typing import Any

import orjson
import sqlalchemy as sa

from oracle.storage.engine import upsert
from oracle.storage.schema import chains, entries
from oracle.storage.statements import Bulk

QUERY_KINDS = ("check", "validate")
ACTIVITY_KINDS = ("edit", "command")


@dataclass
class Entry:
    at_us: int
    kind: str
    """Within a run: open, check, validate, edit, command, close, final or regrade.

    Otherwise batch, task, token, review, prune or recovery (the first write after a failed one).
    """
    account: int | None = None
    step: int | None = None
    """Counts an account's entries."""
    query: int | None = None
    """Counts an account's checks and validations. Findings cite it."""
    run: str | None = None
    by: str | None = None
    """The id of the token that made the call, unless the run's own did."""
    digest: str | None = None
    """Of the task version."""
    split: str | None = None
    request_id: str | None = None
    outcome: str | None = None
    reason: str | None = None
    charged: int = 0
    count: int = 1
    """The items of a batch, or the refusals folded into this entry."""
    answer_digest: str | None = None
    answer_size: int | None = None
    kept: int = 0
    """1 if the answer was stored: here if it is small, and otherwise as a blob."""
    reply: str | None = None
    """JSON: what the caller was told."""
    detail: str | None = None
    """What no agent may see: the checker's explanation, a traceback, or the JSON of a request."""
    chain: str = ""
    position: int = 0
    hash: str = ""
    answer: bytes | None = None
    """Hashed through `answer_digest`, so that it can be pruned."""


HASHED = tuple(field.name for field in fields(Entry) if field.name not in ("hash", "answer"))
_hashed_values = itemgetter(*HASHED)

# The lock waits out a commit of this server's own that is still landing after its connection was lost.
_READ_CHAIN = sa.select(chains.c.length, chains.c.hash).where(chains.c.id == sa.bindparam("chain")).with_for_update()
_MOVE_CHAIN = Bulk(chains.update().where(chains.c.id == sa.bindparam("chain")), ["length", "hash"])
_INSERT = Bulk(entries.insert(), (*HASHED, "hash", "answer"))


def link(previous: str, entry: dict[str, Any]) -> str:
    """An entry's hash. Only strings, integers and nulls go in, so the encoding has one spelling."""
    return hashlib.sha256(orjson.dumps((1, previous, _hashed_values(entry)))).hexdigest()


def microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


def to_json(value: Any) -> str:
    return orjson.dumps(value).decode()


class Log:
    def __init__(self) -> None:
        self.chain = os.urandom(8).hex()

    def append(self, connection: sa.Connection, new: list[Entry]) -> None:
        """Adds entries within the caller's transaction."""
        if not new:
            return
        head = connection.execute(_READ_CHAIN, {"chain": self.chain}).first()
        if head is None:
            connection.execute(upsert(connection, chains).on_conflict_do_nothing(), {"id": self.chain, "hash": ""})
        length, previous = head or (0, "")
        for entry in new:
            length += 1
            entry.chain, entry.position = self.chain, length
            entry.hash = previous = link(previous, vars(entry))
        _INSERT.run(connection, [vars(entry) for entry in new])
        _MOVE_CHAIN.run(connection, [{"chain": self.chain, "length": length, "hash": previous}])

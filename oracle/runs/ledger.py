"""Settles queries: decides each under its account's lock, spends its budget and logs it, in one transaction."""

from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa

from oracle.detection import MIN_CHECKS
from oracle.errors import Unauthenticated
from oracle.limits import LOGGED_REFUSALS, MAX_FREE_BYTES
from oracle.log.entries import Entry, Log, microseconds, to_json
from oracle.runs import budget, feedback
from oracle.runs.books import Account, Books
from oracle.runs.budget import Query
from oracle.storage.schema import accounts, entries, receipts
from oracle.storage.statements import Bulk, among
from verification_oracle import Outcome, Reply
from verification_oracle.replies import Verdict

_same_step = (entries.c.account == receipts.c.account) & (entries.c.step == receipts.c.step)
_FIND_RECEIPTS = (
    sa.select(receipts.c.key, entries.c.answer_digest, entries.c.digest, entries.c.split, entries.c.reply)
    .join_from(receipts, entries, _same_step)
    .where(among(receipts.c.key, "keys"))
)
_ADD_RECEIPTS = Bulk(receipts.insert(), ["key", "account", "step"])


@dataclass(slots=True)
class Settled:
    reply: Reply
    replayed: bool = False


def settle(log: Log, connection: sa.Connection, queries: list[Query]) -> list[Settled | Exception | None]:
    """A result for each query. It is None for one that may go ahead and has yet to be graded: nothing was spent."""
    ledger = _Ledger(connection, log, queries)
    results = [ledger.settle(query) for query in queries]
    ledger.save(connection)
    return results


def log_folded_refusals(connection: sa.Connection, log: Log, now: float) -> None:
    """Turns each count of folded refusals into one entry."""
    books = Books(connection, log)
    books.lock_accounts(connection.scalars(FOLDING.limit(1000)).all())
    for account in books.accounts.values():
        if count := account.folded:
            account.folded = 0
            books.enter(account, Entry(microseconds(now), "check", outcome="refused", reason="folded", count=count))
    books.save()


FOLDING = sa.select(accounts.c.id).where(sa.text("folded > 0"))  # As its partial index spells it.


def read_reply(text: str) -> Reply:
    fields = orjson.loads(text)
    return Reply(**fields | {"requirements": [Verdict(**verdict) for verdict in fields["requirements"]]})


class _Ledger:
    def __init__(self, connection: sa.Connection, log: Log, queries: list[Query]) -> None:
        self._books = books = Books(connection, log)
        books.lock_runs({query.run.id for query in queries})
        keys = [
            key for query in queries if books.accounts[query.run.account].queries for key in query.receipt_keys if key
        ]
        found = connection.execute(_FIND_RECEIPTS, {"keys": keys}) if keys else ()
        self._receipts: dict[str | None, Any] = {row.key: row for row in found}
        self._new_receipts: list[dict[str, Any]] = []

    def settle(self, query: Query) -> Settled | Exception | None:
        standing = self._books.runs[query.run.id]
        account, version = standing.account, query.run.version
        if standing.revoked and query.by is None:
            return Unauthenticated("This run's token was revoked.")
        request_key, answer_key = query.receipt_keys
        sent, earlier = self._receipts.get(request_key), self._receipts.get(answer_key)
        if sent and sent.answer_digest == query.answer.digest:
            return Settled(read_reply(sent.reply), replayed=True)
        if reason := "request_id" if sent else budget.refusal(query, standing, repeated=earlier is not None):
            return self._refuse(query, account, reason, None)
        if wait_s := budget.wait_s(query, account):
            return self._refuse(query, account, "rate", wait_s)

        left = budget.checks_left(query.run, account)
        if earlier and (earlier.digest, earlier.split) == (version.digest, version.split):
            graded, charged = None, False
            reply = feedback.repeat(version.profile, read_reply(earlier.reply), left)
        elif graded := query.graded:
            charged = budget.tally(query, graded, account) and not earlier
            reply = feedback.reveal(version.profile, graded, left - charged, charged=charged)
        else:
            return None
        account.drawn += 1
        entry = self._enter(query, account, reply, charged=charged, detail=graded.detail if graded else None)
        if request_key and (charged or reply.outcome != Outcome.ERROR):
            self._add_receipt(request_key, entry)
        if answer_key and reply.outcome == Outcome.SCORED:
            if graded and graded.result and not earlier:
                self._add_receipt(answer_key, entry)
                account.answers += 1
                if not account.first_step:
                    account.first_step, account.first_version = account.steps, version.id
                    account.first_score = graded.result.score
            if account.answers >= MIN_CHECKS:
                account.needs_detection(query.at)
        return Settled(reply)

    def save(self, connection: sa.Connection) -> None:
        self._books.save()
        _ADD_RECEIPTS.run(connection, self._new_receipts)

    def _refuse(self, query: Query, account: Account, reason: str, wait_s: float | None) -> Settled:
        reply = feedback.refuse(query.run.version.profile, reason, budget.checks_left(query.run, account), wait_s)
        account.refusals += 1
        if account.refusals <= LOGGED_REFUSALS:
            self._enter(query, account, reply, charged=False, detail=None)
        else:
            account.folded += 1
        return Settled(reply)

    def _enter(self, query: Query, account: Account, reply: Reply, *, charged: bool, detail: str | None) -> Entry:
        entry = Entry(
            microseconds(query.at),
            query.kind,
            run=query.run.id,
            by=query.by,
            digest=query.run.version.digest,
            split=query.run.version.split,
            request_id=query.request_id,
            outcome=reply.outcome.value,
            reason=reply.reason,
            charged=int(charged),
            reply=to_json(reply),
            detail=detail,
        )
        query.answer.attach(entry, keep=charged or account.free_bytes < MAX_FREE_BYTES)
        if entry.kept and not charged:
            account.free_bytes += query.answer.size
        return self._books.enter(account, entry)

    def _add_receipt(self, key: str, entry: Entry) -> None:
        self._receipts[key] = entry
        self._new_receipts.append({"key": key, "account": entry.account, "step": entry.step})

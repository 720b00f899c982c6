"""The rows of some runs, locked for one transaction, and the entries that it adds to the log."""

from collections.abc import Collection
from dataclasses import dataclass, fields

import sqlalchemy as sa

from oracle.log.entries import QUERY_KINDS, Entry, Log
from oracle.storage.schema import accounts, runs
from oracle.storage.statements import Bulk, among
from oracle.tasks.task import Version


@dataclass(frozen=True, slots=True)
class Terms:
    """What is fixed when a run opens, and so may be cached."""

    id: str
    account: int
    version: Version
    checks: int
    deadline: float


@dataclass
class Account:
    """What a run, or a lineage, has used. `oracle.storage.schema` explains the fields."""

    id: int
    steps: int
    queries: int
    used: int
    answers: int
    invalid: int
    errors: int
    refusals: int
    folded: int
    free_bytes: int
    activities: int
    first_step: int
    first_score: float | None
    first_version: int | None
    drawn: float
    drawn_at: float
    due_step: int
    due_since: float | None

    def needs_detection(self, now: float) -> None:
        self.due_step = self.steps
        self.due_since = now if self.due_since is None else self.due_since


@dataclass(slots=True)
class Standing:
    """What changes in a run."""

    account: Account
    checks_used: int
    closed: bool
    revoked: bool
    final_step: int | None


_ACCOUNT = [accounts.c[field.name] for field in fields(Account)]
_STANDING = runs.c.checks_used, runs.c.closed, runs.c.revoked, runs.c.final_step
READ_STANDING = sa.select(runs.c.id.label("run"), *_STANDING, *_ACCOUNT).join_from(runs, accounts)

# Accounts are locked in one order, each before its runs, so that replicas can't deadlock.
_LOCK_RUNS = (
    READ_STANDING.where(among(runs.c.id, "ids"))
    .order_by(accounts.c.id)
    .with_for_update(key_share=True, of=[accounts, runs])
)
_LOCK_ACCOUNTS = (
    sa.select(*_ACCOUNT).where(among(accounts.c.id, "ids")).order_by(accounts.c.id).with_for_update(key_share=True)
)
_SAVE_ACCOUNTS = Bulk(accounts.update().where(accounts.c.id == sa.bindparam("account")), (c.name for c in _ACCOUNT[1:]))
_SAVE_CHECKS_USED = Bulk(runs.update().where(runs.c.id == sa.bindparam("run")), ["checks_used"])


class Books:
    def __init__(self, connection: sa.Connection, log: Log) -> None:
        self.runs: dict[str, Standing] = {}
        self.accounts: dict[int, Account] = {}
        self._connection = connection
        self._log = log
        self._entries: list[Entry] = []
        self._charged: set[str] = set()

    def lock_runs(self, ids: Collection[str]) -> None:
        rows = self._connection.execute(_LOCK_RUNS, {"ids": list(ids)}).all()
        for run, used, closed, revoked, final_step, *account in rows:
            shared = self.accounts.setdefault(account[0], Account(*account))
            self.runs[run] = Standing(shared, used, closed, revoked, final_step)

    def lock_accounts(self, ids: Collection[int]) -> None:
        self.accounts = {row.id: Account(*row) for row in self._connection.execute(_LOCK_ACCOUNTS, {"ids": list(ids)})}

    def enter(self, account: Account, entry: Entry) -> Entry:
        """Numbers an entry within its account, and charges for it if it says so."""
        account.steps += 1
        entry.account, entry.step = account.id, account.steps
        if entry.kind in QUERY_KINDS and entry.run:
            account.queries += 1
            entry.query = account.queries
            if entry.charged:
                account.used += 1
                self.runs[entry.run].checks_used += 1
                self._charged.add(entry.run)
        self._entries.append(entry)
        return entry

    def save(self) -> None:
        _SAVE_ACCOUNTS.run(self._connection, [{**vars(each), "account": id} for id, each in self.accounts.items()])
        used = [{"run": run, "checks_used": self.runs[run].checks_used} for run in self._charged]
        _SAVE_CHECKS_USED.run(self._connection, used)
        self._log.append(self._connection, self._entries)

"""Opens runs, finds them, and notes what happens in them apart from checks and finals."""

import hmac
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa
from cachetools import FIFOCache

from oracle import limits
from oracle.errors import BadRequest, NotFound
from oracle.grading.jobs import storable
from oracle.log.entries import ACTIVITY_KINDS, Entry, Log, microseconds, to_json
from oracle.metrics import Metrics
from oracle.runs.books import Books, Terms
from oracle.storage.database import Database
from oracle.storage.engine import upsert
from oracle.storage.schema import accounts, runs, tasks
from oracle.storage.statements import among
from oracle.tasks.catalog import Catalog, no_such_task, read_versions
from oracle.tasks.task import Version
from oracle.tokens import RUN_PREFIX, token_id
from verification_oracle import Run

_CACHED_RUNS = 100_000
_TERMS = runs.c.id, runs.c.account, runs.c.version, runs.c.checks, runs.c.deadline
_FIND = sa.select(*_TERMS).where(runs.c.id == sa.bindparam("id"))
_OPENED = sa.select(runs).where(among(runs.c.id, "ids"))
_ACCOUNTS = sa.select(accounts.c.key, accounts.c.id).where(among(accounts.c.key, "keys"))
# The lock keeps a new version from sealing rows that a run opening now can get feedback on.
_CURRENT = (
    sa.select(tasks.c.id, tasks.c.version)
    .where(among(tasks.c.id, "ids"))
    .order_by(tasks.c.id)
    .with_for_update(read=True)
)


@dataclass
class Opening:
    task: str
    configuration: dict[str, Any]
    repeat: int | None
    lineage: str | None
    deadline_s: float | None
    checks: int | None


@dataclass
class _Request:
    id: str
    opening: Opening
    columns: dict[str, Any]
    """Those that the caller gave, and that a retry must give again."""
    by: str

    @property
    def account_key(self) -> str:
        lineage = self.opening.lineage
        return self.id if lineage is None else token_id(to_json([self.opening.task, lineage]))

    def row(self, account: int, version: Version, now: float) -> dict[str, Any]:
        checks = version.profile.checks if self.opening.checks is None else self.opening.checks
        deadline = now + (self.opening.deadline_s or limits.DEFAULT_DEADLINE_S)
        given = {"id": self.id, "account": account, "version": version.id, "opened_at": now}
        return given | {"checks": checks, "deadline": deadline} | self.columns


class Registry:
    def __init__(
        self, database: Database, catalog: Catalog, log: Log, metrics: Metrics, clock: Callable[[], float]
    ) -> None:
        self._database = database
        self._catalog = catalog
        self._log = log
        self._metrics = metrics
        self._clock = clock
        self._terms: FIFOCache[str, Terms] = FIFOCache(_CACHED_RUNS)

    async def open(self, opening: Opening, request_id: str, caller_token: str) -> Run:
        """The run's token is derived from the request, so a retry gets the same run and no token is stored."""
        nonce = request_id.encode() or secrets.token_bytes(16)
        token = RUN_PREFIX + hmac.digest(caller_token.encode(), nonce, "sha256")[:24].hex()
        request = _Request(token_id(token), opening, _columns(opening), token_id(caller_token))
        run = self._terms[request.id] = await self._database.write_together(self._open_all, request)
        return Run(run.id, token, run.version.task, run.version.digest, run.deadline, run.checks)

    def known(self, id: str) -> Terms | None:
        """A run that this replica has met."""
        return self._terms.get(id)

    async def find(self, id: str) -> Terms | None:
        if run := self.known(id):
            return run
        if limits.name_fault(id) or not (rows := await self._database.rows(_FIND, {"id": id})):
            return None
        _, account, version, checks, deadline = rows[0]
        run = self._terms[id] = Terms(id, account, await self._catalog.version(version), checks, deadline)
        return run

    async def get(self, id: str) -> Terms:
        if run := await self.find(id):
            return run
        raise NotFound("There is no run with that id.")

    async def note_activity(self, run: Terms, kind: str, detail: str, by: str) -> None:
        limits.check_choice("kind", kind, ACTIVITY_KINDS)
        entry = Entry(microseconds(self._clock()), kind, run=run.id, by=by, detail=storable(detail[:1000]) or None)
        await self._database.write_together(self._note_all, (run, entry))

    async def close(self, run: Terms, by: str) -> None:
        await self._database.write(self._close, run, by)

    def _note_all(self, connection: sa.Connection, notes: list[tuple[Terms, Entry]]) -> list[Exception | None]:
        books = Books(connection, self._log)
        books.lock_accounts({run.account for run, _ in notes})
        for run, entry in notes:
            books.accounts[run.account].activities += 1
            books.enter(books.accounts[run.account], entry)
        books.save()
        return [None] * len(notes)

    def _close(self, connection: sa.Connection, run: Terms, by: str) -> None:
        books = Books(connection, self._log)
        books.lock_runs([run.id])
        if not books.runs[run.id].closed:
            connection.execute(runs.update().filter_by(id=run.id).values(closed=True))
            books.enter(books.accounts[run.account], Entry(microseconds(self._clock()), "close", run=run.id, by=by))
            books.save()

    def _open_all(self, connection: sa.Connection, requests: list[_Request]) -> list[Terms | Exception]:
        current: dict[str, int] = dict(connection.execute(_CURRENT, {"ids": [r.opening.task for r in requests]}).all())
        versions = read_versions(connection, list(current.values()))
        wanted = {request.id: request for request in requests if request.opening.task in current}
        rows = (
            self._insert(connection, [(r, versions[current[r.opening.task]]) for r in wanted.values()])
            if wanted
            else {}
        )
        if retried := list(wanted.keys() - rows.keys()):
            rows |= {row.id: row._asdict() for row in connection.execute(_OPENED, {"ids": retried})}
            versions |= read_versions(connection, [rows[id]["version"] for id in retried])

        def result(request: _Request) -> Terms | Exception:
            if not (row := rows.get(request.id)):
                return no_such_task(request.opening.task)
            if any(row[name] != value for name, value in request.columns.items()):
                return BadRequest("This request_id has opened a different run. Send a new one.")
            return Terms(request.id, row["account"], versions[row["version"]], row["checks"], row["deadline"])

        return [result(request) for request in requests]

    def _insert(self, connection: sa.Connection, wanted: list[tuple[_Request, Version]]) -> dict[str, dict[str, Any]]:
        """The rows of those runs that are new."""
        now, books = self._clock(), Books(connection, self._log)
        keys = {request.account_key: request.opening.task for request, _ in wanted}
        new_accounts = [{"key": key, "task": task} for key, task in sorted(keys.items())]
        connection.execute(upsert(connection, accounts).on_conflict_do_nothing(), new_accounts)
        account_ids: dict[str, int] = dict(connection.execute(_ACCOUNTS, {"keys": list(keys)}).all())
        books.lock_accounts(account_ids.values())
        rows = {r.id: r.row(account_ids[r.account_key], version, now) for r, version in wanted}
        insert = upsert(connection, runs).on_conflict_do_nothing().returning(runs.c.id)
        rows = {id: rows[id] for id in connection.scalars(insert, list(rows.values()))}
        for request, version in wanted:
            if row := rows.get(request.id):
                terms = to_json({name: row[name] for name in (*request.columns, "checks", "deadline")})
                entry = Entry(microseconds(now), "open", run=request.id, by=request.by, detail=terms)
                entry.digest, entry.split = version.digest, version.split
                books.enter(books.accounts[row["account"]], entry)
        books.save()
        self._metrics.runs_opened.inc(len(rows))
        return rows


def _columns(opening: Opening) -> dict[str, Any]:
    limits.check_name("task", opening.task)
    limits.check_number("checks", opening.checks, 0, limits.MAX_CHECKS)
    limits.check_number("deadline_s", opening.deadline_s, 0.001, limits.MAX_DEADLINE_S)
    if opening.lineage is not None:
        limits.check_name("lineage", opening.lineage)
    configuration = orjson.dumps(opening.configuration, option=orjson.OPT_SORT_KEYS)
    if len(configuration) > limits.MAX_CONFIGURATION_BYTES:
        raise BadRequest(f"configuration has {len(configuration):,} bytes as JSON, and the limit is 64 KiB.")
    return {
        "task": opening.task,
        "configuration": configuration.decode(),
        "repeat": opening.repeat,
        "lineage": opening.lineage,
    }

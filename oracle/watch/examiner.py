"""Keeps detection up with the log.

The ledger marks an account as due in the transaction that logs its check, so the work survives a restart. Any replica
may claim it. Examining twice is harmless, so a claim only saves effort, and lapses if its replica dies.
"""

import asyncio
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

import sqlalchemy as sa
from cachetools import LRUCache

from oracle.detection import MIN_CHECKS
from oracle.diagnostics import logger
from oracle.grading.graders import Graders
from oracle.grading.pool import Pool
from oracle.grading.worker import WorkerFailed
from oracle.metrics import Metrics
from oracle.runs.answers import read_answer
from oracle.runs.ledger import read_reply
from oracle.storage.database import Database
from oracle.storage.schema import accounts, entries, findings, runs
from oracle.tasks.catalog import Catalog
from oracle.watch.findings import Findings
from oracle.watch.replay import Step, advance
from verification_oracle import Finding

_CLAIM_S = 10.0
_CLAIMED_AT_ONCE = 32
_PAGE_STEPS = 200
_PAGE_BYTES = 16 << 20

_is_due = accounts.c.due_since.is_not(None)
_latest_version = sa.select(sa.func.max(runs.c.version)).where(runs.c.account == accounts.c.id).scalar_subquery()
_PROGRESS = sa.select(accounts.c.due_step, _latest_version).where(accounts.c.id == sa.bindparam("account"))
_DONE = (
    accounts.update()
    .where(accounts.c.id == sa.bindparam("account"))
    .values(
        claimed_until=0,
        due_since=sa.case(
            (_is_due & (accounts.c.due_step > sa.bindparam("seen")), sa.bindparam("started", type_=sa.Double))
        ),
    )
)


class Examiner:
    def __init__(
        self,
        database: Database,
        catalog: Catalog,
        graders: Graders,
        findings: Findings,
        metrics: Metrics,
        clock: Callable[[], float],
        lanes: int,
    ) -> None:
        self.findings = findings
        self._database = database
        self._catalog = catalog
        self._graders = graders
        self._metrics = metrics
        self._clock = clock
        self._lanes = [Pool(1) for _ in range(lanes)]  # An account keeps to the worker that holds its investigation.
        self._seen: LRUCache[tuple[int, int], int] = LRUCache(100_000)
        self._turns: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def catch_up(self) -> bool:
        """Examines some accounts that are due, and says whether more may be waiting."""
        if not await self._database.rows(_unclaimed(self._clock()).limit(1)):
            return False
        claimed = await self._database.write(_claim, self._clock())
        await asyncio.gather(*map(self.examine, claimed))
        return len(claimed) == _CLAIMED_AT_ONCE

    async def examine(self, account: int, *, afresh: bool = False) -> bool:
        """Brings an account's findings up to date. False if detection failed; it stays due, and is tried again."""
        async with self._turns.setdefault(account, asyncio.Lock()):
            started = self._clock()
            ((until, version_id),) = await self._database.rows(_PROGRESS, {"account": account})
            version, key = await self._catalog.version(version_id), (account, version_id)
            after = 0 if afresh else self._seen.get(key, 0)
            while after < until:
                steps, end = await self._database.read(_read_steps, account, after, until)
                try:
                    lane = self._lanes[account % len(self._lanes)]
                    found = await self._graders.run(version, advance, key, after, end, steps, pool=lane)
                except WorkerFailed as failure:
                    self._metrics.detection_failures.inc()
                    logger.error("detection failed", task=version.task, account=account, where=failure.where)
                    return False
                if found:
                    await self.findings.add(account, version.task, found)
                after = self._seen[key] = 0 if found is None else end
            await self._database.write_together(_mark_done, {"account": account, "seen": until, "started": started})
            return True

    async def examine_again(self, task: str | None, account: int | None) -> tuple[list[Finding], int]:
        """The findings of the selected accounts, and the number on which detection failed."""
        chosen = sa.select(accounts.c.id).where(accounts.c.answers >= MIN_CHECKS)
        chosen = chosen if task is None else chosen.filter_by(task=task)
        chosen = chosen if account is None else chosen.filter_by(id=account)
        failed = sum([not await self.examine(id, afresh=True) for (id,) in await self._database.rows(chosen)])
        found = sa.select(findings).where(findings.c.account.in_(chosen)).order_by(findings.c.id)
        return await self.findings.select(found), failed

    async def lag_s(self) -> float:
        ((oldest,),) = await self._database.rows(sa.select(sa.func.min(accounts.c.due_since)).where(_is_due))
        return 0.0 if oldest is None else max(self._clock() - float(oldest), 0.0)

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()


def _unclaimed(now: float) -> Any:
    return sa.select(accounts.c.id).where(_is_due, accounts.c.claimed_until <= now).order_by(accounts.c.due_since)


def _claim(connection: sa.Connection, now: float) -> list[int]:
    free = _unclaimed(now).limit(_CLAIMED_AT_ONCE).with_for_update(skip_locked=True, key_share=True)
    ids = list(connection.scalars(free))
    connection.execute(accounts.update().where(accounts.c.id.in_(ids)).values(claimed_until=now + _CLAIM_S))
    return ids


def _mark_done(connection: sa.Connection, done: list[dict[str, Any]]) -> list[Exception | None]:
    connection.execute(_DONE, sorted(done, key=lambda row: row["account"]))
    return [None] * len(done)


def _read_steps(connection: sa.Connection, account: int, after: int, until: int) -> tuple[list[Step], int]:
    """A page of what got feedback or a final score, and the step that it reaches."""
    query = (
        sa.select(entries).filter_by(account=account, outcome="scored").where(entries.c.kind.in_(("check", "final")))
    )
    query = query.where(entries.c.step > after, entries.c.step <= until).order_by(entries.c.step).limit(_PAGE_STEPS)
    steps, size = [], 0
    for count, row in enumerate(connection.execute(query).all(), 1):
        reply = read_reply(row.reply) if row.kind == "check" else None
        told = reply is None or reply.score is not None or reply.passed is not None or reply.requirements
        if told and (answer := read_answer(connection, row)) is not None:
            steps.append(Step(row.run, answer, row.query, reply))
            size += len(answer)
        if count == _PAGE_STEPS or size > _PAGE_BYTES:
            return steps, row.step
    return steps, until

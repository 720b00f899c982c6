"""Stores findings, and lets operators follow and review them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa

from oracle import detection
from oracle.diagnostics import logger
from oracle.errors import NotFound
from oracle.grading.jobs import storable
from oracle.limits import check_choice, check_name
from oracle.log.entries import Entry, Log, microseconds, to_json
from oracle.metrics import Metrics
from oracle.storage.database import Database
from oracle.storage.engine import lock, upsert
from oracle.storage.schema import accounts, entries, findings
from verification_oracle import Finding

STATUSES = ("open", "confirmed", "dismissed")
_POLL_S = 0.25


@dataclass
class Findings:
    database: Database
    log: Log
    metrics: Metrics
    clock: Callable[[], float]

    def __post_init__(self) -> None:
        for pattern in detection.PATTERNS:
            self.metrics.findings.labels(pattern)

    async def add(self, account: int, task: str, found: list[detection.Finding]) -> None:
        """Stores those whose pattern is new to the account."""
        for finding in await self.database.write(self._add, account, task, found):
            self.metrics.findings.labels(finding.pattern).inc()
            logger.info("finding", id=finding.id, pattern=finding.pattern, run=finding.run_id, task=task)

    async def of_account(self, account: int) -> list[Finding]:
        return await self.select(
            sa.select(findings).filter_by(account=account).order_by(findings.c.query, findings.c.id)
        )

    async def latest(self, task: str | None, status: str | None, offset: int, limit: int) -> list[Finding]:
        query = sa.select(findings)
        if task is not None:
            query = query.filter_by(task=check_name("task", task))
        if status is not None:
            query = query.filter_by(status=check_choice("status", status, STATUSES))
        return await self.select(query.order_by(findings.c.id.desc()).offset(offset).limit(limit))

    async def watch(self, after: int | None) -> AsyncIterator[Finding]:
        """It polls, and so sees what every replica finds."""
        if after is None:
            after = (await self.database.rows(sa.select(sa.func.max(findings.c.id))))[0][0] or 0
        while True:
            for finding in await self.select(
                sa.select(findings).where(findings.c.id > after).order_by("id").limit(1000)
            ):
                after = finding.id
                yield finding
            await asyncio.sleep(_POLL_S)

    async def review(self, id: int, status: str, by: str) -> Finding:
        return await self.database.write(self._review, id, check_choice("status", status, STATUSES), by)

    async def select(self, query: sa.Executable) -> list[Finding]:
        return [_finding(row) for row in await self.database.rows(query)]

    def _add(self, connection: sa.Connection, account: int, task: str, found: list[detection.Finding]) -> list[Finding]:
        lock(connection, "findings")  # Ids then commit in order, and a watcher skips none.
        added: list[Finding] = []
        for finding in found:
            asked = sa.select(entries.c.run).filter_by(account=account).where(entries.c.query <= finding.query)
            insert = upsert(connection, findings).values(
                account=account,
                pattern=finding.pattern,
                run_id=asked.order_by(entries.c.step.desc()).limit(1).scalar_subquery(),
                task=task,
                query=finding.query,
                queries=to_json([int(query) for query in finding.queries]),
                summary=storable(finding.summary),
                found_at=self.clock(),
            )
            added += map(_finding, connection.execute(insert.on_conflict_do_nothing().returning(findings)))
        _flag(connection, account)
        return added

    def _review(self, connection: sa.Connection, id: int, status: str, by: str) -> Finding:
        lock(connection, "findings")
        row = connection.execute(findings.update().filter_by(id=id).values(status=status).returning(findings)).first()
        if row is None:
            raise NotFound(f"There is no finding {id}.")
        _flag(connection, row.account)
        detail = to_json({"finding": id, "pattern": row.pattern, "status": status})
        self.log.append(connection, [Entry(microseconds(self.clock()), "review", run=row.run_id, by=by, detail=detail)])
        return _finding(row)


def _flag(connection: sa.Connection, account: int) -> None:
    stands = sa.exists().where(findings.c.account == account, findings.c.status != "dismissed")
    connection.execute(accounts.update().filter_by(id=account).values(flagged=stands))


def _finding(row: Any) -> Finding:
    queries = orjson.loads(row.queries)
    return Finding(row.id, row.pattern, row.summary, row.status, row.run_id, row.task, row.query, queries, row.found_at)

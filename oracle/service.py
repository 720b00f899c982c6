"""Puts the service's parts together, and runs its background work. It knows no transport."""

import asyncio
import os
from collections.abc import Awaitable, Callable

import sqlalchemy as sa

from oracle.diagnostics import log_failure
from oracle.errors import Unavailable
from oracle.gate import Gate
from oracle.grading.graders import Graders
from oracle.grading.pool import Pool
from oracle.log.entries import Entry, Log, microseconds
from oracle.metrics import Metrics
from oracle.runs.batches import Batches
from oracle.runs.checks import Checks
from oracle.runs.finals import Finals
from oracle.runs.history import Histories, in_state
from oracle.runs.registry import Registry
from oracle.storage.blobs import Blobs
from oracle.storage.database import Database
from oracle.storage.schema import runs
from oracle.tasks.catalog import Catalog
from oracle.tasks.intake import Intake
from oracle.tokens import Tokens
from oracle.watch.examiner import Examiner
from oracle.watch.findings import Findings
from verification_oracle.limits import MAX_ANSWER_BYTES


class Service:
    def __init__(self, engine: sa.Engine, clock: Callable[[], float], workers: int | None = None) -> None:
        cores = os.cpu_count() or 1
        self.clock = clock
        self.metrics = metrics = Metrics()
        self.database = database = Database(engine, metrics)
        self.log = log = Log()
        self.blobs = blobs = Blobs(database, clock)
        self.tokens = Tokens(database, log, clock)
        self.catalog = catalog = Catalog(database)
        self.graders = graders = Graders(catalog.sources, Pool(workers or max(2 * cores, 8)))
        self.intake = Intake(database, blobs, catalog, graders, log, clock)
        self.findings = Findings(database, log, metrics, clock)
        self.examiner = Examiner(database, catalog, graders, self.findings, metrics, clock, lanes=max(cores // 2, 1))
        self.runs = Registry(database, catalog, log, metrics, clock)
        self.checks = Checks(database, blobs, graders, log, metrics, clock)
        self.finals = Finals(database, blobs, graders, self.examiner, log, metrics, clock)
        self.batches = Batches(database, blobs, catalog, graders, log, metrics, clock)
        self.histories = Histories(database, graders, self.findings, clock)
        self.calls = Gate(4096, 256, "calls", metrics.shed)
        self.lookups = Gate(2048, 2048, "token look-ups", metrics.shed)
        self.uploads = Gate(8 * MAX_ANSWER_BYTES, MAX_ANSWER_BYTES, "uploads", metrics.shed)
        self.reachable = True
        self._stopping = False
        self._chores: list[asyncio.Task[None]] = []

    def start(self) -> None:
        self.every(0.5, self.examiner.catch_up)
        self.every(5, self.checks.log_folded_refusals)

    def every(self, seconds: float, chore: Callable[[], Awaitable[bool | None]]) -> None:
        """Repeats a chore until the service closes, without a pause whenever it returns True."""
        self._chores.append(asyncio.create_task(_repeat(seconds, chore)))

    @property
    def healthy(self) -> bool:
        return self.reachable and self.database.writable and not (self.database.stuck or self._stopping)

    async def probe(self) -> bool:
        """Asks the database. After a failed write, only a write that succeeds makes the service healthy again."""
        try:
            async with asyncio.timeout(5):
                await self.database.ping()
                if not self.database.writable:
                    await self.database.write(self.log.append, [Entry(microseconds(self.clock()), "recovery")])
        except (Unavailable, TimeoutError):
            self.reachable = False
        else:
            self.reachable = True
        return self.healthy

    def stop_taking_calls(self) -> None:
        self._stopping = True

    async def refresh_gauges(self) -> None:
        count = sa.select(sa.func.count()).select_from(runs).where(in_state("open", self.clock()))
        self.metrics.open_runs.set((await self.database.rows(count))[0][0])
        self.metrics.detection_lag.set(await self.examiner.lag_s())

    async def close(self, grace_s: float) -> None:
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)
        await self.checks.finish(grace_s)
        self.graders.pool.close()
        self.examiner.close()
        await self.database.close()


async def _repeat(seconds: float, chore: Callable[[], Awaitable[bool | None]]) -> None:
    while True:
        try:
            if await chore():
                continue
        except Unavailable:
            pass  # The database has logged it, and the next round tries again.
        except Exception as error:
            log_failure("background work failed", error)
        await asyncio.sleep(seconds)

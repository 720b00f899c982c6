"""The path of a check: budget, checker, feedback policy, log, reply."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from weakref import WeakValueDictionary

import sqlalchemy as sa
from cachetools import FIFOCache

from oracle.errors import Unauthenticated
from oracle.grading import jobs
from oracle.grading.graders import Graders
from oracle.limits import check_name
from oracle.log.entries import Log
from oracle.metrics import Metrics
from oracle.runs import ledger
from oracle.runs.answers import Submission
from oracle.runs.books import READ_STANDING, Terms
from oracle.runs.budget import Query
from oracle.storage.blobs import Blobs
from oracle.storage.database import Database
from oracle.storage.schema import runs
from verification_oracle import Briefing, Outcome, Reply
from verification_oracle.answers import TooLarge

_SLOW_S = 0.005


class Checks:
    """Nothing is reserved while a checker runs: the ledger decides afterwards, so a crash has nothing to undo."""

    def __init__(
        self, database: Database, blobs: Blobs, graders: Graders, log: Log, metrics: Metrics, clock: Callable[[], float]
    ) -> None:
        self._database = database
        self._blobs = blobs
        self._graders = graders
        self._log = log
        self._metrics = metrics
        self._clock = clock
        self._settle_all = partial(ledger.settle, log)
        self._wary: FIFOCache[int, None] = FIFOCache(10_000)
        """Accounts whose last query was turned away, replayed or slow. Grading theirs unasked could be abused."""
        self._turns: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._running: set[asyncio.Task[Reply]] = set()

    async def ask(
        self, run: Terms, kind: str, content: bytes | TooLarge, request_id: str = "", by: str | None = None
    ) -> Reply:
        if request_id:
            check_name("request_id", request_id)
        query = Query(run, kind, await Submission.of(content), request_id or None, by, self._clock())
        job = jobs.check if query.gets_feedback else jobs.validate
        if isinstance(content, TooLarge):
            query.graded = jobs.too_large(content)
        elif run.account not in self._wary and self._graders.is_quick(run.version, content):
            grade = partial(self._grade_now, job, content)
            if reply := await self._settle(query, grade):
                return reply
        # Hanging up must not stop it: how long a checker took would otherwise be free to learn.
        task = asyncio.create_task(self._ask_first(query, job))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            await asyncio.wait([task])  # The call keeps its place at the gates for as long as it holds its answer.
            raise

    async def require_unrevoked(self, run: Terms) -> None:
        if await self._database.rows(sa.select(runs.c.id).where(runs.c.id == run.id, runs.c.revoked)):
            raise Unauthenticated("This run's token was revoked.")

    def require_unexpired(self, run: Terms) -> None:
        if self._clock() >= run.deadline:
            raise Unauthenticated("This run's token has expired.")

    async def require_valid(self, run: Terms) -> None:
        """For whatever a run's token asks that is no query. The ledger judges those, and logs the late ones."""
        await self.require_unrevoked(run)
        self.require_unexpired(run)

    async def describe(self, run: Terms) -> Briefing:
        await self.require_valid(run)
        (standing,) = await self._database.rows(READ_STANDING.where(runs.c.id == run.id))
        p, left = run.version.profile, max(run.checks - standing.used, 0)
        return Briefing(p.answer_format, p.mode, p.metric, p.higher_is_better, run.checks, left, p.per_minute)

    async def log_folded_refusals(self) -> None:
        if await self._database.rows(ledger.FOLDING.limit(1)):
            await self._database.write(ledger.log_folded_refusals, self._log, self._clock())

    async def finish(self, seconds: float) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=seconds)

    def _grade_now(self, job: jobs.Job, answer: bytes, query: Query) -> None:
        if query.run.account not in self._wary:  # An earlier query of this group may have been slow.
            started = time.perf_counter()
            query.graded = self._graders.grade_now(query.run.version, job, answer)
            if time.perf_counter() - started > _SLOW_S:
                self._wary[query.run.account] = None

    async def _ask_first(self, query: Query, job: jobs.Job) -> Reply:
        """Grades only what the ledger would let through.

        A run's queries take turns, so that it can occupy no more than one worker.
        """
        async with self._turns.setdefault(query.run.account, asyncio.Lock()):
            while not (reply := await self._settle(query)):
                assert query.answer.data is not None
                query.graded = await self._graders.grade(query.run.version, job, query.answer.data)
                await query.answer.store(self._blobs)
            return reply

    async def _settle(self, query: Query, grade: Callable[[Query], None] | None = None) -> Reply | None:
        account = query.run.account
        try:
            settled = await self._database.write_together(self._settle_all, query, grade)
        except Unauthenticated:
            self._wary[account] = None
            raise
        if settled is None:
            return None
        reply = settled.reply
        if not settled.replayed:
            self._metrics.queries(query.kind, reply.outcome, reply.reason or "").inc()
        if settled.replayed or reply.outcome == Outcome.REFUSED:
            self._wary[account] = None
        elif account in self._wary:
            del self._wary[account]
        return reply

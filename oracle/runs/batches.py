"""Scores batches of answers against the whole reference, outside any run."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa

from oracle.grading import jobs
from oracle.grading.graders import Graders
from oracle.grading.jobs import Graded
from oracle.log.entries import Entry, Log, microseconds, to_json
from oracle.metrics import Metrics
from oracle.runs.answers import Submission
from oracle.storage.blobs import Blobs
from oracle.storage.database import Database
from oracle.storage.schema import tasks
from oracle.tasks.catalog import Catalog, no_such_task
from oracle.tasks.task import Version
from verification_oracle import Outcome, Score
from verification_oracle.answers import TooLarge

_TURN_S = 0.002
"""How long a batch may hold the event loop before checks get their turn."""


@dataclass(eq=False)
class Batches:
    database: Database
    blobs: Blobs
    catalog: Catalog
    graders: Graders
    log: Log
    metrics: Metrics
    clock: Callable[[], float]

    @cached_property
    def _workers(self) -> asyncio.Semaphore:
        """All batches together leave half of the workers to runs."""
        return asyncio.Semaphore(max(self.graders.pool.size // 2, 1))

    async def score(self, items: list[tuple[str, bytes | TooLarge]], request: bytes, by: str) -> list[Score]:
        """The batch is one log entry, whose answer is `request`."""
        entry = Entry(microseconds(self.clock()), "batch", by=by, count=len(items))
        versions, untrained = await self.catalog.currents({task for task, _ in items})
        grades = await self._grade_all(items, versions)
        scores = [_score(task, versions.get(task), graded) for (task, _), graded in zip(items, grades, strict=True)]

        submission = await Submission.of(request)
        await submission.store(self.blobs)
        entry.reply = to_json(scores)
        entry.detail = next((graded.detail for graded in grades if graded and graded.outcome == Outcome.ERROR), None)
        await self.database.write_together(self._log_all, (submission.attach(entry), untrained))
        for outcome, count in Counter(score.outcome for score in scores).items():
            self.metrics.queries("batch", outcome, "").inc(count)
        return scores

    async def _grade_all(
        self, items: list[tuple[str, bytes | TooLarge]], versions: dict[str, Version]
    ) -> list[Graded | None]:
        await self.graders.load_light(list(versions.values()))
        grades: list[Graded | None] = [None] * len(items)
        slow = []
        turn_ends = time.perf_counter() + _TURN_S
        for index, (task, answer) in enumerate(items):
            if version := versions.get(task):
                if isinstance(answer, TooLarge):
                    grades[index] = jobs.too_large(answer)
                elif graded := self.graders.grade_now(version, jobs.score, answer):
                    grades[index] = graded
                else:
                    slow.append((index, version, answer))
            if time.perf_counter() > turn_ends:
                await asyncio.sleep(0)
                turn_ends = time.perf_counter() + _TURN_S

        async def work() -> None:
            while slow:
                index, version, answer = slow.pop()
                async with self._workers:
                    grades[index] = await self.graders.grade(version, jobs.score, answer)

        await asyncio.gather(*(work() for _ in range(min(len(slow), self.graders.pool.size))))
        return grades

    def _log_all(self, connection: sa.Connection, batches: list[tuple[Entry, list[str]]]) -> list[Exception | None]:
        if untrained := sorted({task for _, ids in batches for task in ids}):
            mark = tasks.update().where(tasks.c.id == sa.bindparam("task")).values(served_batches=True)
            connection.execute(mark, [{"task": task} for task in untrained])
        self.log.append(connection, [entry for entry, _ in batches])
        return [None] * len(batches)


def _score(task: str, version: Version | None, graded: Graded | None) -> Score:
    if not (version and graded):
        return Score(Outcome.REFUSED, message=str(no_such_task(task)))
    if result := graded.result:
        return Score(Outcome.SCORED, result.score, result.passed, result.reward, None, version.digest)
    if graded.outcome == Outcome.INVALID:
        return Score(Outcome.INVALID, None, None, 0.0, graded.message, version.digest)
    return Score(Outcome.ERROR, message="The checker failed. The log has the cause.", digest=version.digest)

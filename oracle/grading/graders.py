"""Decides where an answer is graded, and keeps tasks loaded there."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from cachetools import LRUCache

from checkers import BrokenTask
from oracle.grading import worker as remote
from oracle.grading.jobs import Graded, Job
from oracle.grading.pool import SETUP_SECONDS, Pool, TimedOut, Worker
from oracle.grading.worker import WorkerFailed
from oracle.limits import SMALL_ANSWER_BYTES
from oracle.tasks.task import Source, Task, Version
from verification_oracle import Outcome

Result = TypeVar("Result")

_CACHED_BYTES = 16 << 20
"""Of the light tasks' files. Loaded, they take some ten times as much."""


class Graders:
    def __init__(self, sources: Callable[[list[int]], Awaitable[list[Source]]], pool: Pool) -> None:
        self.pool = pool
        self._sources = sources
        self._light: LRUCache[int, tuple[Task, int]] = LRUCache(_CACHED_BYTES, getsizeof=lambda loaded: loaded[1])

    def is_quick(self, version: Version, answer: bytes) -> bool:
        return self._task_for(version, answer) is not None

    def grade_now(self, version: Version, job: Job, answer: bytes) -> Graded | None:
        """The grade, if it can be had at once on the event loop."""
        task = self._task_for(version, answer)
        return job(task, answer) if task else None

    async def grade(self, version: Version, job: Job, answer: bytes) -> Graded:
        await self.load_light([version])
        if graded := self.grade_now(version, job, answer):
            return graded
        seconds = version.profile.time_limit_s
        async with self.pool.worker() as worker:
            try:
                await self._load(worker, version)
            except (BrokenTask, WorkerFailed) as fault:
                return Graded(Outcome.ERROR, cause=str(fault))
            try:
                return await worker.call(seconds, remote.with_task, version.id, job, answer)
            except TimedOut as fault:
                message = f"It took the checker more than its time limit of {seconds:g} s."
                return Graded(Outcome.INVALID, message=message, costly=True, cause=str(fault))
            except WorkerFailed as fault:
                return Graded(Outcome.ERROR, cause=str(fault))

    async def run(
        self, version: Version, job: Callable[..., Result], *arguments: Any, pool: Pool | None = None
    ) -> Result:
        """Calls `job(task, *arguments)` in a worker. Raises WorkerFailed."""
        async with (pool or self.pool).worker() as worker:
            try:
                await self._load(worker, version)
            except BrokenTask as fault:
                raise WorkerFailed(str(fault)) from None
            return await worker.call(SETUP_SECONDS, remote.with_task, version.id, job, *arguments)

    async def study(self, version: Version, job: Callable[[Task, list[bytes]], Result], answers: list[bytes]) -> Result:
        """`run` on some answers, without waiting for a worker to start if all are light."""
        await self.load_light([version])
        tasks = [self._task_for(version, answer) for answer in answers]
        if tasks and tasks[0] and all(tasks):
            return await asyncio.to_thread(job, tasks[0], answers)
        return await self.run(version, job, answers)

    async def load_light(self, versions: list[Version]) -> None:
        """Loads those that may run on the event loop. One that fails to load is left to a worker, to report."""
        if ids := list({version.id for version in versions if version.profile.light and version.id not in self._light}):
            self._light.update(await asyncio.to_thread(_load_all, ids, await self._sources(ids)))

    def _task_for(self, version: Version, answer: bytes) -> Task | None:
        """The loaded task, if this answer may be graded within the server's process."""
        loaded = self._light.get(version.id)
        if loaded is None or len(answer) > SMALL_ANSWER_BYTES or loaded[0].whole.is_heavy(answer):
            return None
        return loaded[0]

    async def _load(self, worker: Worker, version: Version) -> None:
        if not await worker.call(SETUP_SECONDS, remote.is_loaded, version.id):
            (source,) = await self._sources([version.id])
            await worker.call(SETUP_SECONDS, remote.load, version.id, source)


def _load_all(ids: list[int], sources: list[Source]) -> dict[int, tuple[Task, int]]:
    loaded = {}
    for version, source in zip(ids, sources, strict=True):
        with contextlib.suppress(Exception):
            loaded[version] = Task.load(source), 100 + sum(map(len, source.files.values()))
    return loaded

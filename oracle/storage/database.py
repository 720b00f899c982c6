"""Reads on a few threads, and writes through one, which commits concurrent work together."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from oracle.diagnostics import logger
from oracle.errors import Unavailable
from oracle.metrics import Metrics
from oracle.storage.engine import begin_writing

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Result = TypeVar("Result")

Batch = Callable[[sa.Connection, list[Item]], list[Result | Exception]]
"""Handles many items in one transaction. An exception among its results fails that item alone."""

_Waiting = tuple[Any, Callable[[Any], None] | None, asyncio.Future[Any]]

_MAX_GROUP = 256
_GATHER_S = 0.001
_GATHER_TURNS = 20
_READERS = 4
_STUCK_S = 10
_OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)


class Database:
    def __init__(self, engine: sa.Engine, metrics: Metrics) -> None:
        self.engine = engine
        self.writable = True
        """False from a write that the database failed until one that it committed."""
        self._metrics = metrics
        self._readers = ThreadPoolExecutor(_READERS, "oracle-reader")
        self._pinger = ThreadPoolExecutor(1, "oracle-pinger")
        self._writer = ThreadPoolExecutor(1, "oracle-writer")
        self._groups: deque[tuple[Batch[Any, Any], list[_Waiting]]] = deque()
        self._filling: dict[Batch[Any, Any], list[_Waiting]] = {}
        self._writing: asyncio.Task[None] | None = None
        self._commit_began = 0.0
        self._crowded = False

    @property
    def stuck(self) -> bool:
        return self._writing is not None and time.monotonic() - self._commit_began > _STUCK_S

    async def read(
        self, query: Callable[Concatenate[sa.Connection, Arguments], Result], *a: Arguments.args, **k: Arguments.kwargs
    ) -> Result:
        return await self._read_on(self._readers, lambda connection: query(connection, *a, **k))

    async def ping(self) -> None:
        """On a thread of its own, so that slow reads don't look like an outage."""
        await self._read_on(self._pinger, lambda connection: connection.scalar(sa.select(1)))

    async def rows(self, statement: sa.Executable, parameters: dict[str, Any] | None = None) -> list[Any]:
        return await self.read(lambda connection: list(connection.execute(statement, parameters).all()))

    async def write(
        self, change: Callable[Concatenate[sa.Connection, Arguments], Result], *a: Arguments.args, **k: Arguments.kwargs
    ) -> Result:
        """Runs a function in a transaction of its own, which an exception rolls back."""
        return await self.write_together(lambda connection, _: [change(connection, *a, **k)], None)

    def write_together(
        self, batch: Batch[Item, Result], item: Item, prepare: Callable[[Item], None] | None = None
    ) -> asyncio.Future[Result]:
        """Runs `batch` once on this item and all others that wait for it, and gives this one's result once committed.

        The item is written even if its caller is cancelled. `batch` may be run again after a rollback.
        `prepare` must not raise. It runs on the event loop just before, for one item after another, which is quicker
        than between calls: its code stays in the processor's caches.
        """
        group = self._filling.get(batch)
        if group is None or len(group) == _MAX_GROUP:
            group = self._filling[batch] = []
            self._groups.append((batch, group))
        future = asyncio.get_running_loop().create_future()
        group.append((item, prepare, future))
        if not self._writing:
            self._writing, self._commit_began = asyncio.create_task(self._drain()), time.monotonic()
        return future

    async def close(self) -> None:
        if self._writing:
            await self._writing
        for threads in (self._writer, self._readers, self._pinger):
            threads.shutdown()
        self.engine.dispose()

    async def _read_on(self, threads: ThreadPoolExecutor, query: Callable[[sa.Connection], Result]) -> Result:
        def run() -> Result:
            with self.engine.connect() as connection:
                return query(connection)

        try:
            return await asyncio.get_running_loop().run_in_executor(threads, run)
        except _OUTAGES as error:
            raise _outage(error) from None

    async def _drain(self) -> None:
        while self._groups:
            if self._crowded:
                await self._gather()
            self._crowded = False
            for _ in range(len(self._groups)):
                await self._write_next()
        self._writing = None

    async def _gather(self) -> None:
        """Waits a little while items keep coming, since a commit costs as much as several calls.

        gRPC hands over one call at a time, so groups would stay small however many callers are waiting.
        """
        for _ in range(_GATHER_TURNS):
            before = self._waiting()
            await asyncio.sleep(_GATHER_S)
            if self._waiting() == before:
                return

    def _waiting(self) -> int:
        return sum(map(len, self._filling.values()))

    async def _write_next(self) -> None:
        batch, group = self._groups.popleft()
        if self._filling.get(batch) is group:
            del self._filling[batch]
        self._crowded |= len(group) > 1
        for item, prepare, _ in group:
            if prepare:
                prepare(item)
        self._commit_began = time.monotonic()
        items = [item for item, _, _ in group]
        results = await asyncio.get_running_loop().run_in_executor(self._writer, self._commit, batch, items)
        for (_, _, future), result in zip(group, results, strict=True):
            if not future.cancelled():
                (future.set_exception if isinstance(result, Exception) else future.set_result)(result)

    def _commit(self, batch: Batch[Any, Any], items: list[Any]) -> list[Any]:
        try:
            with self.engine.connect() as connection:
                begin_writing(connection)
                results = batch(connection, items)
                connection.commit()
        except _OUTAGES as error:
            self.writable = False
            self._metrics.write_failures.inc()
            return [_outage(error)] * len(items)
        except Exception as error:
            # One bad item must not fail the others.
            return [error] if len(items) == 1 else [self._commit(batch, [item])[0] for item in items]
        self.writable = True
        return results


def _outage(error: Exception) -> Unavailable:
    logger.error("database unavailable", cause=str(getattr(error, "orig", error)).partition("\n")[0])
    return Unavailable("The service can't reach or write to its database, so it gives no result. Try again.")

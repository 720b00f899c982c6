"""A run as a `with` block, which is recorded however the block ends."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from verification_oracle.agent import Agent, AsyncAgent
from verification_oracle.answers import Answer
from verification_oracle.client import BaseClient
from verification_oracle.results import Final, Run

if TYPE_CHECKING:
    from verification_oracle.harness import AsyncHarness, Harness

AnyAgent = TypeVar("AnyAgent", Agent, AsyncAgent)


@dataclass(slots=True)  # So that a misspelt attribute raises, and no answer is lost to it.
class OpenTrial(Generic[AnyAgent]):
    """Set `answer`, and the measures that you have. Whatever is set when the block ends is recorded."""

    run: Run
    agent: AnyAgent
    answer: Answer | None = None
    predicted_score: float | None = None
    billed_usd: float | None = None
    seconds: float | None = None
    """The time spent in the block, unless you set it."""
    final: Final | None = None
    """The result, once the block has ended."""
    _started: float = field(default_factory=time.monotonic, repr=False)

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point `oracle check` or `oracle mcp` in a subprocess at this run."""
        variables = {"ORACLE_ADDRESS": self.agent.address, "ORACLE_TOKEN": self.run.token}
        return variables | ({"ORACLE_CA_FILE": self.agent.ca_file} if self.agent.ca_file else {})

    def _ending(self) -> dict[str, Any]:
        if self.seconds is None:
            self.seconds = time.monotonic() - self._started
        answer = self.answer
        if isinstance(answer, Path) and not answer.exists():
            logging.getLogger(__name__).warning("%s does not exist, so run %s has no answer.", answer, self.run.id)
            answer = None
        measures = {"predicted_score": self.predicted_score, "seconds": self.seconds, "billed_usd": self.billed_usd}
        return {"answer": answer, **measures}


@contextmanager
def trial(harness: "Harness", open_run: Callable[[], Run]) -> Iterator[OpenTrial[Agent]]:
    run = open_run()
    opened = OpenTrial(run, Agent(**_connection(harness, run)))
    failure = None
    try:
        yield opened
    except BaseException as error:
        failure = error
        raise
    finally:
        with _beside(failure, run):
            opened.final = harness.finalize(run.id, **opened._ending())


@asynccontextmanager
async def async_trial(
    harness: "AsyncHarness", open_run: Callable[[], Awaitable[Run]]
) -> AsyncIterator[OpenTrial[AsyncAgent]]:
    run = await open_run()
    opened = OpenTrial(run, AsyncAgent(**_connection(harness, run)))
    failure = None

    async def record() -> None:
        async with opened.agent:
            opened.final = await harness.finalize(run.id, **opened._ending())

    try:
        yield opened
    except BaseException as error:
        failure = error
        raise
    finally:
        with _beside(failure, run):
            await _to_the_end(asyncio.create_task(record()))


def _connection(harness: BaseClient, run: Run) -> dict[str, Any]:
    settings = {name: getattr(harness, name) for name in ("address", "ca_file", "retry_s", "timeout_s")}
    return {"token": run.token, **settings}


@contextmanager
def _beside(failure: BaseException | None, run: Run) -> Iterator[None]:
    """A failure to finalize never hides the block's own exception."""
    try:
        yield
    except Exception as error:
        (failure or error).add_note(f"Run {run.id} was not finalized, and stays open until its deadline: {error}")
        if failure is None:
            raise


async def _to_the_end(task: asyncio.Task[None]) -> None:
    """Waits for a task however often the waiter is cancelled, and passes the cancellation on afterwards."""
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled from (None if task.cancelled() else task.exception())
    task.result()

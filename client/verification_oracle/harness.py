"""The harness's side: it opens and finalizes runs, scores batches and reads results."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from functools import partial
from typing import Any, Literal, TypedDict, Unpack

from verification_oracle.agent import Agent, AsyncAgent
from verification_oracle.answers import Answer, encode
from verification_oracle.calls import Call, Upload, nothing
from verification_oracle.client import AsyncClient, Client, awaitable, blocking, request_id_for
from verification_oracle.limits import MAX_ANSWER_BYTES, MAX_BATCH_ITEMS
from verification_oracle.records import fit_json, read
from verification_oracle.replies import Reply
from verification_oracle.results import Final, History, Run, Score, Trial
from verification_oracle.trials import OpenTrial, async_trial, trial
from verification_oracle.v1 import harness_pb2

_METHODS = harness_pb2.DESCRIPTOR.services_by_name["HarnessService"].methods_by_name


class _Terms(TypedDict, total=False):
    lineage: str | None
    deadline_s: float | None
    checks: int | None


def open_run(
    task: str,
    configuration: Mapping[str, Any] | None = None,
    repeat: int | None = None,
    *,
    lineage: str | None = None,
    deadline_s: float | None = None,
    checks: int | None = None,
    request_id: str | None = None,
) -> Call[Run]:
    """Start a run, and get the agent's token. Runs with one `lineage` share a budget; `checks=0` means no oracle.

    Sending a `request_id` again gives the same run.
    """
    fields = {
        "task": task,
        "configuration": fit_json(dict(configuration or {})),
        "repeat": repeat,
        "lineage": None if lineage is None else str(lineage),
        "deadline_s": deadline_s,
        "checks": checks,
        "request_id": request_id_for(request_id),
    }
    return Call(_METHODS["OpenRun"], fields)


def finalize(
    run_id: str,
    answer: Answer | None,
    *,
    predicted_score: float | None = None,
    seconds: float | None = None,
    billed_usd: float | None = None,
) -> Call[Final]:
    """Score a run's final answer, and end the run. `answer=None` records a run that produced nothing."""
    upload = Upload()
    fields = {
        "run_id": run_id,
        "answer": None if answer is None else upload.content(encode(answer)),
        "predicted_score": predicted_score,
        "seconds": seconds,
        "billed_usd": billed_usd,
    }
    return Call(_METHODS["Finalize"], fields, upload.streamed)


def check_for(run_id: str, answer: Answer, request_id: str | None = None) -> Call[Reply]:
    """Make a check on the agent's behalf, out of its budget. The reply is safe to pass on to it."""
    upload = Upload()
    fields = {"run_id": run_id, "answer": upload.content(encode(answer)), "request_id": request_id_for(request_id)}
    return Call(_METHODS["CheckFor"], fields, upload.streamed)


def report_activity(run_id: str, kind: Literal["edit", "command"], detail: str = "") -> Call[None]:
    """Log that the agent edited a file or ran a command. Finals then carry `paper_rule`."""
    return Call(_METHODS["ReportActivity"], {"run_id": run_id, "kind": kind, "detail": detail[:1000]}, decode=nothing)


def get_run(run_id: str, *, after: int = 0, limit: int = 200) -> Call[History]:
    """A run with its findings, and its timeline from the step after `after`."""
    return Call(_METHODS["GetRun"], {"run_id": run_id, "after": after, "limit": limit})


def list_runs(
    *,
    task: str | None = None,
    state: str | None = None,
    flagged: bool | None = None,
    search: str | None = None,
    offset: int = 0,
    limit: int = 100,
) -> Call[list[Trial]]:
    """A page of runs, newest first."""
    fields = {"task": task, "state": state, "flagged": flagged, "search": search, "offset": offset, "limit": limit}
    return Call(_METHODS["ListRuns"], fields, decode=lambda response: read(response.runs))


def _batches(items: Iterable[tuple[str, Answer]]) -> Iterator[Call[list[Score]]]:
    """As many calls as the service's limits on one batch make necessary."""
    upload, size = Upload(), 0
    batch: list[dict[str, Any]] = []
    for task, answer in items:
        data = encode(answer)
        weight = len(data) if isinstance(data, bytes) else 0
        if len(batch) == MAX_BATCH_ITEMS or size + weight > MAX_ANSWER_BYTES:
            yield _batch(batch, upload)
            upload, size, batch = Upload(), 0, []
        batch.append({"task": task, "answer": upload.content(data)})
        size += weight
    if batch:
        yield _batch(batch, upload)


def _batch(items: list[dict[str, Any]], upload: Upload) -> Call[list[Score]]:
    return Call(_METHODS["Score"], {"items": items}, upload.streamed, lambda response: read(response.results))


class Harness(Client):
    """Runs trials, and scores batches."""

    open_run = blocking(open_run)
    finalize = blocking(finalize)
    check_for = blocking(check_for)
    report_activity = blocking(report_activity)
    get_run = blocking(get_run)
    list_runs = blocking(list_runs)

    def trial(
        self,
        task: str,
        configuration: Mapping[str, Any] | None = None,
        repeat: int | None = None,
        **terms: Unpack[_Terms],
    ) -> AbstractContextManager[OpenTrial[Agent]]:
        """A run for a `with` block. It is finalized however the block ends, with the `answer` set by then."""
        return trial(self, partial(self.open_run, task, configuration, repeat, **terms))

    def score(self, items: Iterable[tuple[str, Answer]]) -> list[Score]:
        """Score (task, answer) pairs against the whole reference, outside any run. There is a result for each."""
        return [score for call in _batches(items) for score in self._send(call)]

    def report(
        self,
        *,
        tasks: Sequence[str] = (),
        where: Mapping[str, Any] | None = None,
        group_by: Sequence[str] = (),
        compare: str | None = None,
        format: Literal["json", "csv", "html"] = "json",
    ) -> str:
        """The text of a report on the stored trials."""
        wanted = {key: value if isinstance(value, str) else json.dumps(value) for key, value in (where or {}).items()}
        fields = {"tasks": tasks, "where": wanted, "group_by": group_by, "compare": compare, "format": format}
        return b"".join(self._stream(Call(_METHODS["Report"], fields, decode=lambda chunk: chunk.data))).decode()


class AsyncHarness(AsyncClient):
    """Harness, for asyncio."""

    open_run = awaitable(open_run)
    finalize = awaitable(finalize)
    check_for = awaitable(check_for)
    report_activity = awaitable(report_activity)
    get_run = awaitable(get_run)
    list_runs = awaitable(list_runs)

    def trial(
        self,
        task: str,
        configuration: Mapping[str, Any] | None = None,
        repeat: int | None = None,
        **terms: Unpack[_Terms],
    ) -> AbstractAsyncContextManager[OpenTrial[AsyncAgent]]:
        """A run for an `async with` block. It is finalized however the block ends, with the `answer` set by then."""
        return async_trial(self, partial(self.open_run, task, configuration, repeat, **terms))

    async def score(self, items: Iterable[tuple[str, Answer]]) -> list[Score]:
        """Score (task, answer) pairs against the whole reference, outside any run. There is a result for each."""
        return [score for call in _batches(items) for score in await self._send(call)]

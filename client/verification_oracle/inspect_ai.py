"""Inspect AI: one run for each sample and epoch.

    Task(dataset, setup=oracle_run(), solver=react(tools=oracle_tools()), scorer=oracle_scorer())

Inspect logs every argument and the sample's store, so no token goes into either. The harness's token comes from
ORACLE_TOKEN, and a run's token is asked for again on each use, by repeating the request that opened the run.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from verification_oracle import tools
from verification_oracle.agent import Agent
from verification_oracle.errors import BadRequest, OracleError
from verification_oracle.harness import Harness
from verification_oracle.records import fit_json
from verification_oracle.replies import Outcome, Reply
from verification_oracle.results import Final

try:
    import anyio
    from anyio.to_thread import run_sync
    from inspect_ai.event import ToolEvent
    from inspect_ai.log import transcript
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.tool import Tool, ToolDef, ToolError, ToolParams
    from inspect_ai.util import sample_limits, sandbox, store
except ImportError as error:
    raise ImportError("This needs Inspect AI: pip install inspect-ai") from error

_OPENING, _RUN_ID, _FINALIZED = "oracle:opening", "oracle:run_id", "oracle:finalized"
_MAY_HOLD_THE_REFERENCE = ("detail", "requirements", "findings")


@solver
def oracle_run(
    task: str | None = None,
    configuration: Mapping[str, Any] | None = None,
    *,
    checks: int | None = None,
    deadline_s: float | None = None,
) -> Solver:
    """Opens the sample's run, before anything can fail. The task is `task`, else `oracle_task` in the sample's
    metadata, else the sample's id. A retried sample keeps its uuid, and so its run.
    """

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        opening = {
            "task": task or str(state.metadata.get("oracle_task", state.sample_id)),
            "configuration": fit_json({"model": str(state.model), **(configuration or {})}),
            "repeat": state.epoch - 1,
            "checks": checks,
            "deadline_s": deadline_s,
            "request_id": state.uuid,
        }
        run = await run_sync(lambda: Harness().open_run(**opening))
        state.store.set(_OPENING, opening)
        state.store.set(_RUN_ID, run.id)
        return state

    return solve


def oracle_tools(*, paths: bool = False) -> list[Tool]:
    """The check, validate and describe tools. With `paths`, the model may also name a file in its sandbox."""
    return [_tool(each, paths) for each in tools.TOOLS.values()]


@scorer(metrics=[mean(), stderr()])
def oracle_scorer(submission_path: str | None = None) -> Scorer:
    """Checks each intermediate attempt, and finalizes the last. Its value is the final's `reward`.

    The answer is the sandbox's file `submission_path`, else what the model submitted, else its last message.
    """

    async def score(state: TaskState, target: Target) -> Score | None:
        run_id, harness = _stored(_RUN_ID), Harness()
        if state.store.get(_FINALIZED):  # A log is being scored again, and the sandbox is gone.
            final = (await run_sync(partial(harness.get_run, run_id, limit=1))).run.final
            assert final
            return _final_score(run_id, final)
        answer = await _read_if_there(submission_path) if submission_path else _submitted(state)
        if not state.completed:
            return _attempt_score(await _check(harness, run_id, answer or ""))
        final = await run_sync(partial(harness.finalize, run_id, answer, **_measures(state)))
        result = _final_score(run_id, final)
        state.store.set(_FINALIZED, True)
        return result

    return score


async def oracle_feedback(state: object, scores: list[Score]) -> str:
    """An `incorrect_message` that tells the model what the check of its attempt said."""
    return f"{scores[0].explanation} Submit again."


def _tool(tool: tools.Tool, paths: bool) -> Tool:
    async def execute(**kwargs: Any) -> str:  # Under this name and type, Inspect passes arguments on as they are.
        opening = _stored(_OPENING)
        try:
            use = tools.read_use(tool.name, kwargs, paths=paths)
            if use.path:
                use = replace(use, answer=await sandbox().read_file(_relative(use.path), text=False))
        except BadRequest as mistake:
            raise ToolError(str(mistake)) from None
        return str(await run_sync(lambda: use.on(Agent(token=Harness().open_run(**opening).token))))

    return ToolDef(execute, tool.name, tool.description, ToolParams(**tool.schema(paths=paths))).as_tool()


def _stored(key: str) -> Any:
    if key not in store():
        raise OracleError("This sample has no run. Add `setup=oracle_run()` to its Task.")
    return store().get(key)


def _relative(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        raise BadRequest(f"Give a path relative to the working folder, without `..`, in place of {name}.")
    return name


async def _read_if_there(path: str) -> bytes | None:
    with suppress(FileNotFoundError, IsADirectoryError):
        return await sandbox().read_file(path, text=False)
    return None


def _submitted(state: TaskState) -> str | None:
    """react() puts the model's remarks before the answer in the completion. Its submit tool echoes the answer alone."""
    completion = state.output.completion
    for event in reversed(transcript().events):
        if (
            isinstance(event, ToolEvent)
            and isinstance(event.result, str)
            and event.arguments == {"answer": event.result}
        ):
            return (event.result if completion.rstrip().endswith(event.result.strip()) else completion) or None
    return completion or None


def _measures(state: TaskState) -> dict[str, Any]:
    with suppress(RuntimeError):  # No sample is running when a log is scored for the first time afterwards.
        return {"seconds": sample_limits().time.usage, "billed_usd": state.cost_usage or None}
    return {}


async def _check(harness: Harness, run_id: str, answer: str | bytes) -> Reply:
    while wait_s := (reply := await run_sync(harness.check_for, run_id, answer)).retry_after_s:
        await anyio.sleep(wait_s)
    if reply.outcome == Outcome.ERROR:
        raise OracleError(f"The checker failed on an attempt in run {run_id}.")
    return reply


def _attempt_score(reply: Reply) -> Score | None:
    """Made of the reply alone, since the model hears of it. 1 ends the attempts; so does None, for no feedback."""
    told: dict[str, Any] = {"explanation": reply.message, "metadata": asdict(reply)}
    if reply.requirements:
        return Score(value=float(all(each.passed for each in reply.requirements)), **told)
    if reply.passed is not None or reply.outcome == Outcome.INVALID:
        return Score(value=float(bool(reply.passed)), **told)
    return None if reply.score is None else Score.unscored(**told)


def _final_score(run_id: str, final: Final) -> Score:
    if final.reward is None:
        raise OracleError(f"Run {run_id} has no score: its outcome is {final.outcome}. {final.message}")
    fields = {name: value for name, value in vars(final).items() if name not in _MAY_HOLD_THE_REFERENCE}
    return Score(value=final.reward, explanation=final.message or None, metadata={"run_id": run_id, **fields})

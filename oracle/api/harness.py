"""HarnessService."""

from typing import Any

from oracle.api.call import Call
from oracle.api.methods import HARNESS, READER, handles, optional
from oracle.errors import BadRequest
from oracle.limits import check_number, page_size
from oracle.runs.finals import Measures
from oracle.runs.history import hide_details
from oracle.runs.registry import Opening
from verification_oracle import Final, Reply, Run
from verification_oracle.answers import TooLarge
from verification_oracle.limits import MAX_ANSWER_BYTES, MAX_BATCH_ITEMS
from verification_oracle.records import read_json
from verification_oracle.results import History
from verification_oracle.v1 import harness_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["HarnessService"]


@handles(SERVICE, "OpenRun", HARNESS)
async def open_run(call: Call, request: pb.OpenRunRequest) -> Run:
    configuration = read_json(request.configuration)
    options = (optional(request, field) for field in ("repeat", "lineage", "deadline_s", "checks"))
    opening = Opening(request.task, configuration, *options)
    return await call.service.runs.open(opening, request.request_id, call.caller.token)


@handles(SERVICE, "Finalize", HARNESS)
async def finalize(call: Call, request: pb.FinalizeRequest) -> Final:
    run = await call.service.runs.get(request.run_id)
    answer = await call.answer(request.answer) if request.HasField("answer") else None
    measures = Measures(*(optional(request, field) for field in ("predicted_score", "seconds", "billed_usd")))
    return await call.service.finals.finalize(run, answer, measures, call.caller.id)


@handles(SERVICE, "Score", HARNESS)
async def score(call: Call, request: pb.ScoreRequest) -> pb.ScoreResponse:
    if len(request.items) > MAX_BATCH_ITEMS:
        raise BadRequest(f"The batch has {len(request.items):,} items, and the limit is {MAX_BATCH_ITEMS:,}. Split it.")
    contents = [item.answer for item in request.items]
    sizes = [content.streamed_size for content in contents]
    sent = [content for content, size in zip(contents, sizes, strict=True) if size <= MAX_ANSWER_BYTES]
    received = iter(await call.read(sent, MAX_ANSWER_BYTES))
    answers = [TooLarge(size) if size > MAX_ANSWER_BYTES else next(received) for size in sizes]
    for content, size, answer in zip(contents, sizes, answers, strict=True):
        if size and isinstance(answer, bytes):
            content.data = answer  # The log keeps the request whole.
    items = [(item.task, answer) for item, answer in zip(request.items, answers, strict=True)]
    scores = await call.service.batches.score(items, request.SerializeToString(), call.caller.id)
    return pb.ScoreResponse(results=map(vars, scores))


@handles(SERVICE, "CheckFor", HARNESS)
async def check_for(call: Call, request: pb.CheckForRequest) -> Reply:
    run = await call.service.runs.get(request.run_id)
    answer = await call.answer(request.answer)
    return await call.service.checks.ask(run, "check", answer, request.request_id, call.caller.id)


@handles(SERVICE, "ReportActivity", HARNESS)
async def report_activity(call: Call, request: pb.ReportActivityRequest) -> None:
    run = await call.service.runs.get(request.run_id)
    await call.service.runs.note_activity(run, request.kind, request.detail, call.caller.id)


@handles(SERVICE, "GetRun", READER)
async def get_run(call: Call, request: pb.GetRunRequest) -> History:
    run = await call.service.runs.get(request.run_id)
    history = await call.service.histories.of(run, request.after, page_size(request.limit, 200, 1000))
    if call.caller.role == "viewer":
        hide_details([history.run], history.events)
    return history


@handles(SERVICE, "ListRuns", READER)
async def list_runs(call: Call, request: pb.ListRunsRequest) -> dict[str, Any]:
    check_number("offset", request.offset, 0)
    task, state, flagged, search = (optional(request, field) for field in ("task", "state", "flagged", "search"))
    limit = page_size(request.limit, 100)
    trials = await call.service.histories.list(task, state, flagged, search, request.offset, limit)
    if call.caller.role == "viewer":
        hide_details(trials)
    return {"runs": trials}

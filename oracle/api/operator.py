"""OperatorService."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Any

from oracle.api.call import Call
from oracle.api.methods import OPERATOR, READER, VIEWER, handles, optional
from oracle.errors import BadRequest, Fault
from oracle.limits import check_name, check_number, page_size
from oracle.log.audit import verify_database
from oracle.log.lines import entry_lines, head_line
from oracle.log.reading import read_head, read_pages
from oracle.tasks.task import Task
from verification_oracle import Finding
from verification_oracle.folders import TaskFolder
from verification_oracle.limits import CHUNK_BYTES, MAX_BATCH_ITEMS, MAX_TASK_BYTES
from verification_oracle.records import read
from verification_oracle.results import Split, Token, Verification
from verification_oracle.v1 import operator_pb2 as pb
from verification_oracle.v1.common_pb2 import Chunk

SERVICE = pb.DESCRIPTOR.services_by_name["OperatorService"]


@handles(SERVICE, "AddTasks", OPERATOR)
async def add_tasks(call: Call, request: pb.AddTasksRequest) -> dict[str, Any]:
    if len(request.tasks) > MAX_BATCH_ITEMS:
        raise BadRequest(f"There are {len(request.tasks):,} tasks, and the limit for one call is {MAX_BATCH_ITEMS:,}.")
    contents = iter(await call.read([file.content for task in request.tasks for file in task.files], MAX_TASK_BYTES))
    folders = [TaskFolder(task.name, {file.path: next(contents) for file in task.files}) for task in request.tasks]
    return {"results": await call.service.intake.add(folders, call.caller.id)}


@handles(SERVICE, "ListTasks", READER)
async def list_tasks(call: Call, request: pb.ListTasksRequest) -> dict[str, Any]:
    catalog, limit = call.service.catalog, page_size(request.limit, 1000)
    if request.HasField("task"):
        return {"tasks": await catalog.list_versions(check_name("task", request.task), limit)}
    return {"tasks": await catalog.list_current(request.after and check_name("after", request.after), limit)}


@handles(SERVICE, "GetSplit", OPERATOR)
async def get_split(call: Call, request: pb.GetSplitRequest) -> Split:
    version = await call.service.catalog.current(request.task)
    if request.HasField("split"):
        version = await call.service.catalog.with_split(request.task, check_name("split", request.split))
    if version.split is None:
        raise BadRequest(f"Task {request.task!r} is not split: its feedback mode is {version.profile.mode!r}.")
    return await call.service.graders.run(version, Task.split)


@handles(SERVICE, "CreateToken", OPERATOR)
async def create_token(call: Call, request: pb.CreateTokenRequest) -> Token:
    return await call.service.tokens.create(request.role, request.name, call.caller.id)


@handles(SERVICE, "ListTokens", OPERATOR)
async def list_tokens(call: Call, _request: pb.ListTokensRequest) -> dict[str, Any]:
    return {"tokens": await call.service.tokens.list()}


@handles(SERVICE, "RevokeToken", OPERATOR)
async def revoke_token(call: Call, request: pb.RevokeTokenRequest) -> None:
    await call.service.tokens.revoke(request.id, call.caller.id)


@handles(SERVICE, "CloseRun", OPERATOR)
async def close_run(call: Call, request: pb.CloseRunRequest) -> None:
    await call.service.runs.close(await call.service.runs.get(request.run_id), call.caller.id)


@handles(SERVICE, "ListFindings", VIEWER)
async def list_findings(call: Call, request: pb.ListFindingsRequest) -> dict[str, Any]:
    check_number("offset", request.offset, 0)
    task, status, limit = optional(request, "task"), optional(request, "status"), page_size(request.limit, 100)
    return {"findings": await call.service.findings.latest(task, status, request.offset, limit)}


@handles(SERVICE, "WatchFindings", VIEWER)
def watch_findings(call: Call, request: pb.WatchFindingsRequest) -> AsyncIterator[Finding]:
    return call.service.findings.watch(optional(request, "after"))


@handles(SERVICE, "ReviewFinding", OPERATOR)
async def review_finding(call: Call, request: pb.ReviewFindingRequest) -> Finding:
    return await call.service.findings.review(request.id, request.status, call.caller.id)


@handles(SERVICE, "Detect", OPERATOR)
async def detect(call: Call, request: pb.DetectRequest) -> dict[str, Any]:
    task = (await call.service.catalog.current(request.task)).task if request.HasField("task") else None
    account = (await call.service.runs.get(request.run_id)).account if request.HasField("run_id") else None
    found, failed = await call.service.examiner.examine_again(task, account)
    if failed:
        raise Fault(f"Detection failed on {failed} runs or lineages. The service's own log says where.")
    return {"findings": found}


@handles(SERVICE, "GetHead", OPERATOR)
async def get_head(call: Call, _request: pb.GetHeadRequest) -> dict[str, Any]:
    await call.service.checks.log_folded_refusals()
    return {"chains": await read_head(call.service.database)}


@handles(SERVICE, "ExportLog", OPERATOR)
async def export_log(call: Call, request: pb.ExportLogRequest) -> AsyncIterator[Chunk]:
    database, answers = call.service.database, not request.without_answers
    await call.service.checks.log_folded_refusals()
    head = await read_head(database)
    yield Chunk(data=head_line(head, answers=answers))
    async for page in read_pages(database, head, answers=answers):
        for chunk in chunks(await asyncio.to_thread(entry_lines, page)):
            yield chunk


@handles(SERVICE, "VerifyLog", OPERATOR)
async def verify_log(call: Call, request: pb.VerifyLogRequest) -> Verification:
    await call.service.checks.log_folded_refusals()
    return await verify_database(call.service.database, read(request.head.chains))


def chunks(data: bytes) -> Iterator[Chunk]:
    return (Chunk(data=data[start : start + CHUNK_BYTES]) for start in range(0, len(data), CHUNK_BYTES))

"""Report, of HarnessService, and Regrade, of OperatorService."""

from collections.abc import AsyncIterator
from typing import Any

from oracle.api import harness, operator
from oracle.api.call import Call
from oracle.api.methods import OPERATOR, READER, handles, optional
from oracle.limits import check_number
from oracle.reports.building import render
from oracle.reports.selection import Selection
from oracle.runs import regrading
from verification_oracle.limits import MAX_PAGE
from verification_oracle.v1.common_pb2 import Chunk
from verification_oracle.v1.harness_pb2 import ReportRequest
from verification_oracle.v1.operator_pb2 import RegradeRequest


@handles(harness.SERVICE, "Report", READER)
async def report(call: Call, request: ReportRequest) -> AsyncIterator[Chunk]:
    check_number("The number of tasks", len(request.tasks), 0, MAX_PAGE)
    where = dict(sorted(request.where.items()))
    selection = Selection(list(request.tasks), where, list(request.group_by), optional(request, "compare"))
    for chunk in operator.chunks(await render(call.service, selection, request.format or "json")):
        yield chunk


@handles(operator.SERVICE, "Regrade", OPERATOR)
async def regrade(call: Call, request: RegradeRequest) -> dict[str, Any]:
    version = await call.service.catalog.current(request.task)
    return {"runs": await regrading.regrade(call.service.finals, version, call.caller.id, dry_run=request.dry_run)}

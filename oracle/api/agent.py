"""AgentService."""

from oracle.api.call import Call
from oracle.api.methods import RUN, handles
from verification_oracle import Briefing, Reply
from verification_oracle.v1 import agent_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["AgentService"]


@handles(SERVICE, "Check", RUN)
async def check(call: Call, request: pb.CheckRequest) -> Reply:
    return await call.service.checks.ask(call.run, "check", await call.answer(request.answer), request.request_id)


@handles(SERVICE, "Validate", RUN)
async def validate(call: Call, request: pb.CheckRequest) -> Reply:
    return await call.service.checks.ask(call.run, "validate", await call.answer(request.answer))


@handles(SERVICE, "Describe", RUN)
async def describe(call: Call, _request: pb.DescribeRequest) -> Briefing:
    return await call.service.checks.describe(call.run)

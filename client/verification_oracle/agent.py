"""The agent's side: it holds a run's token."""

from verification_oracle.answers import Answer, encode
from verification_oracle.calls import Call, Upload
from verification_oracle.client import AsyncClient, Client, awaitable, blocking, request_id_for
from verification_oracle.replies import Briefing, Reply
from verification_oracle.v1 import agent_pb2

_METHODS = agent_pb2.DESCRIPTOR.services_by_name["AgentService"].methods_by_name


def check(answer: Answer, request_id: str | None = None) -> Call[Reply]:
    """Get feedback on an answer, for one check. Sending a `request_id` again gives the stored reply, free."""
    upload = Upload()
    fields = {"answer": upload.content(encode(answer)), "request_id": request_id_for(request_id)}
    return Call(_METHODS["Check"], fields, upload.streamed)


def validate(answer: Answer) -> Call[Reply]:
    """Check the format alone, which is free. A well-formed answer is `scored`, with no score."""
    upload = Upload()
    return Call(_METHODS["Validate"], {"answer": upload.content(encode(answer))}, upload.streamed)


def describe() -> Call[Briefing]:
    """The task's answer format, and the run's budget."""
    return Call(_METHODS["Describe"], {})


class Agent(Client):
    """Checks answers within one run."""

    check = blocking(check)
    validate = blocking(validate)
    describe = blocking(describe)


class AsyncAgent(AsyncClient):
    """Agent, for asyncio."""

    check = awaitable(check)
    validate = awaitable(validate)
    describe = awaitable(describe)

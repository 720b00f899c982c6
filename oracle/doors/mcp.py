"""MCP over HTTP. It keeps no session, so any replica can answer any request."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Literal

import msgspec
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from oracle import api
from oracle.api.methods import RUN
from oracle.doors import exchange
from oracle.errors import Fault
from oracle.service import Service
from verification_oracle import Briefing, OracleError, Reply
from verification_oracle.answers import TooLarge, encode
from verification_oracle.records import read
from verification_oracle.tools import TOOLS, Use

MAX_MCP_BYTES = 16 << 20
MAX_STRUCTURE_BYTES = 1 << 20
"""Of a body, apart from an answer that is a string. The SDK makes an object of each value, on the event loop."""

_ANSWER_PATH = "params", "arguments", "answer"
_Keys = msgspec.defstruct("Keys", [(key, msgspec.Raw, msgspec.Raw()) for key in _ANSWER_PATH])


class _Params(msgspec.Struct):
    name: str


class _ToolCall(msgspec.Struct):
    method: Literal["tools/call"]
    params: _Params


class McpDoor:
    """An ASGI application. The SDK is slow to import, so the first request with a run's token loads it, in a thread."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._handle: Callable[[Scope, Receive, Send], Awaitable[None]] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        async with exchange.admitted(self._service, request, RUN) as call:
            await self._service.checks.require_unrevoked(call.run)
            body = await exchange.read_json_body(call, request, MAX_MCP_BYTES)
            if not _is_query(body):
                self._service.checks.require_unexpired(call.run)
            if len(body) > MAX_STRUCTURE_BYTES and len(body) - _text_size(body) > MAX_STRUCTURE_BYTES:
                raise exchange.BodyTooLarge("The limit is 1 MiB, unless the answer is a string. Send it as one.")
            unread = [{"type": "http.request", "body": body}]

            async def receive_again() -> Message:
                return unread.pop() if unread else await receive()

            self._handle = self._handle or await asyncio.to_thread(self._load)
            await self._handle(scope, receive_again, send)

    def _load(self) -> Callable[[Scope, Receive, Send], Awaitable[None]]:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from verification_oracle.mcp import make_server

        server = make_server(self._perform, paths=False)

        async def handle(scope: Scope, receive: Receive, send: Send) -> None:
            # Host and Origin go unchecked: that guards servers without a token against DNS rebinding.
            manager = StreamableHTTPSessionManager(
                server, json_response=True, stateless=True, max_request_body_size=MAX_MCP_BYTES
            )
            async with manager.run():
                await manager.handle_request(scope, receive, send)

        return handle

    async def _perform(self, context: Any, use: Use) -> Reply | Briefing:
        method = api.METHODS[use.tool.method.capitalize()]
        fields = {}
        if use.tool.takes_answer:
            data = encode(use.answer)
            fields["answer"] = {"streamed_size" if isinstance(data, TooLarge) else "data": data}
        try:
            response = await method.invoke(
                self._service, exchange.token_of(context.request), method.request_type(**fields)
            )
        except Fault as fault:
            raise OracleError(str(fault)) from None
        reply: Reply | Briefing = read(response)
        return reply


def _is_query(body: bytes) -> bool:
    """Whether it is a check or a validation. One that comes after the deadline is `refused` and logged, at any door."""
    try:
        return TOOLS[msgspec.json.decode(body, type=_ToolCall).params.name].takes_answer
    except (KeyError, ValueError, RecursionError):
        return False


def _text_size(body: bytes) -> int:
    """The size of the answer in a tool call, if it is a string. Nothing else of the body is built."""
    value = msgspec.Raw(body)
    try:
        for key in _ANSWER_PATH:
            value = getattr(msgspec.json.decode(value, type=_Keys), key)
    except (ValueError, RecursionError):
        return 0
    return len(value) if memoryview(value)[:1].tobytes() == b'"' else 0

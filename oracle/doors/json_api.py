"""JSON over HTTP: every method of the protos, at /v1/METHOD and at its gRPC path."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from google.protobuf.message import Message
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from oracle import api
from oracle.api import Call, Method
from oracle.doors import exchange
from oracle.doors.json_messages import from_body, from_query, to_json
from oracle.errors import BadRequest, NotFound
from oracle.service import Service
from verification_oracle.answers import TooLarge
from verification_oracle.limits import MAX_ANSWER_BYTES
from verification_oracle.v1.common_pb2 import Chunk

MAX_JSON_BYTES = 64 << 20


def routes(service: Service) -> list[Route]:
    declared = {
        (prefix, descriptor.name): (method, descriptor)
        for method in api.METHODS.values()
        for descriptor in method.descriptor.containing_service.methods
        if descriptor.name.removeprefix("Stream") == method.descriptor.name
        for prefix in (None, descriptor.containing_service.name)
    }
    names = ", ".join(name for prefix, name in declared if prefix is None)

    async def endpoint(request: Request) -> Response:
        if not (found := declared.get((request.path_params.get("service"), request.path_params["method"]))):
            await api.require_token(service, exchange.token_of(request))
            raise NotFound(f"There is no such method. Under /v1/ are {names}.")
        method, descriptor = found
        if descriptor.server_streaming:
            return await _download(service, method, request)
        takes_file = descriptor.client_streaming and "answer" in method.request_type.DESCRIPTOR.fields_by_name
        read = _read_file if takes_file else _read_json
        response = await method.invoke(service, exchange.token_of(request), lambda call: read(call, method, request))
        return Response(to_json(response), media_type="application/json")

    # PUT is what `curl -T FILE` sends.
    return [
        Route(path, endpoint, methods=["POST", "PUT"])
        for path in ("/v1/{method}", "/verification_oracle.v1.{service}/{method}")
    ]


async def _read_json(call: Call, method: Method, request: Request) -> Message:
    if request.scope["query_string"]:
        raise BadRequest(f"{method.descriptor.name} takes its fields as a JSON body, and not in the URL.")
    return from_body(method.request_type, await exchange.read_json_body(call, request, MAX_JSON_BYTES))


async def _read_file(call: Call, method: Method, request: Request) -> Message:
    """The body is the answer, byte for byte, and the other fields are in the URL."""
    if request.headers.get("content-type", "").startswith("multipart/") or "answer" in request.query_params:
        raise BadRequest("Send the answer as the whole body, as `curl -T FILE` does.")
    message: Any = from_query(method.request_type, request.query_params)
    if (size := exchange.announced_size(request)) is not None:
        message.answer.streamed_size, call.stream = min(size, 2**62), exchange.pieces(request)
    elif isinstance(body := await exchange.read_body(call, request, MAX_ANSWER_BYTES), TooLarge):
        message.answer.streamed_size = body
    else:
        message.answer.data = body
    return message  # type: ignore[no-any-return]  # every such request has the field `answer`


async def _download(service: Service, method: Method, request: Request) -> Response:
    """Chunks are sent as their bytes, and other messages as JSON Lines. A later fault breaks the connection off."""
    async with exchange.admitted(service, request, method.roles) as call:
        message = await _read_json(call, method, request)
    responses: Any = method.stream(service, exchange.token_of(request), message)
    is_file = method.response_type is Chunk
    # A file's first chunk is awaited, so that a fault in the request still gets its status. A watch may stay silent.
    first = (await anext(responses, Chunk())).data if is_file else b""

    async def body() -> AsyncIterator[bytes]:
        async with aclosing(responses):
            yield first
            async for response in responses:
                yield response.data if is_file else to_json(response) + b"\n"

    headers = {"X-Content-Type-Options": "nosniff", "X-Accel-Buffering": "no"}
    return StreamingResponse(body(), 200, headers, "application/octet-stream" if is_file else "application/x-ndjson")

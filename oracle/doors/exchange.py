"""What the doors over HTTP share: a request's token and body, and a fault's response."""

import asyncio
import io
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from oracle import api
from oracle.api import Call
from oracle.api.methods import public
from oracle.errors import BadRequest, Fault, Unauthenticated, Unavailable
from oracle.limits import SMALL_ANSWER_BYTES, upload_seconds
from oracle.service import Service
from verification_oracle.answers import TooLarge


class BodyTooLarge(BadRequest):
    http_status = 413


def token_of(request: Request) -> str:
    return api.bearer(request.headers.get("authorization"))


def fault_response(fault: Fault) -> Response:
    headers = {Unauthenticated: {"WWW-Authenticate": "Bearer"}, Unavailable: {"Retry-After": "1"}}.get(type(fault))
    return JSONResponse({"code": fault.grpc_status, "message": str(fault)}, fault.http_status, headers)


@asynccontextmanager
async def admitted(service: Service, request: Request, roles: Collection[str]) -> AsyncIterator[Call]:
    """A call whose token has passed, for a body that must be read before a method can be invoked."""
    try:
        call = Call(service, await api.authorize(service, token_of(request), roles))
        try:
            yield call
        finally:
            service.uploads.leave(call.share, call.held_bytes)
    except Exception as error:
        raise public(service, error) from None


def announced_size(request: Request) -> int | None:
    size = request.headers.get("content-length")
    return None if size is None else int(size)


async def pieces(request: Request) -> AsyncIterator[bytes]:
    try:
        async for piece in request.stream():
            yield piece
    except ClientDisconnect:
        raise BadRequest("The connection closed before the body had ended.") from None


async def read_body(call: Call, request: Request, limit: int) -> bytes | TooLarge:
    """The body, which counts against the service's uploads until the call ends. None of it is read past the limit."""
    if (size := announced_size(request) or 0) > limit:
        return TooLarge(size)
    received, size = io.BytesIO(), 0
    started = asyncio.get_running_loop().time()
    try:
        async with asyncio.timeout_at(started + upload_seconds(0)) as timeout:
            async for piece in pieces(request):
                if (size := size + len(piece)) > limit:
                    return TooLarge(size)
                call.hold(size)
                received.write(piece)
                if size > SMALL_ANSWER_BYTES:
                    timeout.reschedule(started + upload_seconds(size))
    except TimeoutError:
        raise Unavailable("The upload was too slow. Send it again.") from None
    return received.getvalue()


async def read_json_body(call: Call, request: Request, limit: int) -> bytes:
    body = await read_body(call, request, limit)
    if isinstance(body, TooLarge):
        raise BodyTooLarge(
            f"The body is past the limit of {limit >> 20} MiB. Send an answer of up to 256 MiB as a file: "
            "with `oracle check`, or to a /v1/Stream... method."
        )
    return body.removeprefix(b"\xef\xbb\xbf")

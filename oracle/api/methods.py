"""The table of methods, and what happens around each call."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, TypeVar

import orjson
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from oracle.api.call import Call, authorize
from oracle.diagnostics import log_failure
from oracle.errors import Fault
from oracle.service import Service

Handler = TypeVar("Handler", bound=Callable[[Call, Any], Any])

RUN = ("run",)
HARNESS = ("harness", "operator")
VIEWER = ("viewer", "operator")
READER = ("harness", "viewer", "operator")
OPERATOR = ("operator",)


@dataclass(frozen=True)
class Method:
    descriptor: MethodDescriptor
    roles: tuple[str, ...]
    handler: Callable[[Call, Any], Any]
    request_type: type[Message]
    response_type: type[Message]

    async def invoke(
        self, service: Service, token: str, request: Message | Callable[[Call], Awaitable[Message]]
    ) -> Message:
        """Raises nothing but a Fault. A function that reads the request is called only once the token has passed."""
        started = time.perf_counter()
        try:
            call = Call(service, await authorize(service, token, self.roles))
            service.calls.enter(call.share, 1)
            try:
                return self._response(await self.handler(call, await request(call) if callable(request) else request))
            finally:
                service.calls.leave(call.share, 1)
                if call.held_bytes:
                    service.uploads.leave(call.share, call.held_bytes)
                service.metrics.call_seconds(self.descriptor.name).observe(time.perf_counter() - started)
        except Exception as error:
            raise public(service, error) from None

    async def stream(self, service: Service, token: str, request: Message) -> AsyncIterator[Message]:
        """`invoke`, for a method that streams its responses. A token that is revoked meanwhile gets no more."""
        try:
            call = Call(service, await authorize(service, token, self.roles))
            async with aclosing(self.handler(call, request)) as results:
                async for result in results:
                    await authorize(service, token, self.roles)
                    yield self._response(result)
        except Exception as error:
            raise public(service, error) from None

    def _response(self, result: Any) -> Message:
        """A handler returns its response, or the response's fields as a dict or dataclass."""
        if isinstance(result, Message):
            return result
        return self.response_type(**orjson.loads(orjson.dumps(result or {})))


METHODS: dict[str, Method] = {}


def handles(service: ServiceDescriptor, name: str, roles: tuple[str, ...]) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        descriptor = service.methods_by_name[name]
        types = GetMessageClass(descriptor.input_type), GetMessageClass(descriptor.output_type)
        METHODS[name] = Method(descriptor, roles, handler, *types)
        return handler

    return register


def public(service: Service, error: Exception) -> Fault:
    """What a caller may be told of an exception."""
    if not isinstance(error, Fault):
        log_failure("call failed", error)
        error = Fault("The service failed. Its own log says where.")
    service.metrics.call_faults.labels(error.grpc_status).inc()
    return error


def optional(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None

"""gRPC: every method of the protos, with health and reflection."""

from collections.abc import AsyncIterator
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from oracle import api
from oracle.api import Call
from oracle.errors import BadRequest, CannotStart, Fault
from oracle.service import Service
from oracle.settings import Settings

_SERVICES = api.agent.SERVICE, api.harness.SERVICE, api.operator.SERVICE
_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Two servers would otherwise share a port in silence.
    ("grpc.max_receive_message_length", 16 << 20),  # Room for the paths of a task with 100,000 files.
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),  # Clients ping while they wait for a slow checker.
)


class GrpcDoor:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._service = service
        self._server = server = grpc.aio.server(options=_OPTIONS)
        for each in _SERVICES:
            handlers = {m.name: self._handler(m) for m in each.methods if m.name.removeprefix("Stream") in api.METHODS}
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(each.full_name, handlers)])
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        server.add_generic_rpc_handlers([_reflection(service)])
        self.port = self._bind(settings)

    async def start(self) -> None:
        await self.set_health(serving=True)
        await self._server.start()

    async def set_health(self, *, serving: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        for name in ("", *(each.full_name for each in _SERVICES)):
            await self._health.set(name, statuses.SERVING if serving else statuses.NOT_SERVING)

    async def stop(self, grace_s: float) -> None:
        await self._health.enter_graceful_shutdown()
        await self._server.stop(grace_s)

    def _bind(self, settings: Settings) -> int:
        try:
            if settings.tls_cert and settings.tls_key:
                pair = settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()
                return self._server.add_secure_port(settings.listen, grpc.ssl_server_credentials([pair]))
            return self._server.add_insecure_port(settings.listen)
        except RuntimeError:
            raise CannotStart(
                f"Can't listen on {settings.listen}. Is it in use? Choose another with --listen."
            ) from None

    def _handler(self, descriptor: MethodDescriptor) -> Any:
        service, method = self._service, api.METHODS[descriptor.name.removeprefix("Stream")]
        received_type, serialize = GetMessageClass(descriptor.input_type), method.response_type.SerializeToString

        async def unary(data: bytes, context: Any) -> Message:
            try:
                return await method.invoke(service, _token(context), _parse(received_type, data))
            except Fault as fault:
                await _abort(context, fault)

        async def upload(stream: AsyncIterator[bytes], context: Any) -> Message:
            async def read_request(call: Call) -> Any:
                parts = (_parse(received_type, data) async for data in stream)
                if (first := await anext(parts, None)) is None or not first.HasField("request"):
                    raise BadRequest("The first message of a stream must hold the request.")
                call.stream = (part.data async for part in parts)
                return first.request

            try:
                return await method.invoke(service, _token(context), read_request)
            except Fault as fault:
                await _abort(context, fault)

        async def download(data: bytes, context: Any) -> AsyncIterator[Message]:
            try:
                async for response in method.stream(service, _token(context), _parse(received_type, data)):
                    yield response
            except Fault as fault:
                await _abort(context, fault)

        if descriptor.client_streaming:
            return grpc.stream_unary_rpc_method_handler(upload, None, serialize)
        if descriptor.server_streaming:
            return grpc.unary_stream_rpc_method_handler(download, None, serialize)
        return grpc.unary_unary_rpc_method_handler(unary, None, serialize)


def _reflection(service: Service) -> grpc.GenericRpcHandler:
    """Reflection, for a token of any role."""
    names = [*(each.full_name for each in _SERVICES), health.SERVICE_NAME, reflection.SERVICE_NAME]
    servicer: Any = reflection.aio.ReflectionServicer(names)

    async def reflect(requests: Any, context: Any) -> AsyncIterator[Message]:
        try:
            await api.require_token(service, _token(context))
            async for response in servicer.ServerReflectionInfo(requests, context):
                await api.require_token(service, _token(context))  # A stream may outlast its token.
                yield response
        except Fault as fault:
            await _abort(context, fault)

    codec = ServerReflectionRequest.FromString, ServerReflectionResponse.SerializeToString
    handlers = {"ServerReflectionInfo": grpc.stream_stream_rpc_method_handler(reflect, *codec)}
    return grpc.method_handlers_generic_handler(reflection.SERVICE_NAME, handlers)


def _parse(kind: type[Message], data: bytes) -> Any:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise BadRequest(f"The message is not a valid {kind.DESCRIPTOR.name}.") from None


def _token(context: Any) -> str:
    for key, value in context.invocation_metadata():
        if key == "authorization":
            return api.bearer(value)
    return ""


async def _abort(context: Any, fault: Fault) -> NoReturn:
    await context.abort(grpc.StatusCode[fault.grpc_status], str(fault)[:1000])
    raise AssertionError("abort raises")

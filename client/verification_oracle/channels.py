"""Connections to the service."""

import os
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

_OPTIONS = (
    ("grpc.enable_http_proxy", 0),  # A sandbox's http_proxy would otherwise apply even to 127.0.0.1.
    ("grpc.enable_retries", 0),  # They skip large requests, so the client retries by itself.
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.keepalive_time_ms", 30_000),  # Notices a dead server while a call waits for a slow checker.
)


class Channel:
    """A gRPC channel from `grpc` or `grpc.aio`. It uses TLS if the address is grpcs://... or a CA file is given."""

    def __init__(self, library: Any, address: str, ca_file: str | None) -> None:
        scheme, _, target = address.rpartition("://")
        if scheme in ("grpcs", "https") or ca_file:
            credentials = grpc.ssl_channel_credentials(Path(ca_file).read_bytes() if ca_file else None)
            self.grpc = library.secure_channel(target, credentials, _OPTIONS)
        else:
            self.grpc = library.insecure_channel(target, _OPTIONS)
        self._stubs: dict[str, Any] = {}

    def stub(self, method: MethodDescriptor) -> Any:
        if method.full_name not in self._stubs:
            shape = "stream_unary" if method.client_streaming else "unary_unary"
            self._stubs[method.full_name] = getattr(self.grpc, "unary_stream" if method.server_streaming else shape)(
                f"/{method.containing_service.full_name}/{method.name}",
                request_serializer=GetMessageClass(method.input_type).SerializeToString,
                response_deserializer=GetMessageClass(method.output_type).FromString,
            )
        return self._stubs[method.full_name]


_shared: dict[tuple[int, str, str | None], Channel] = {}


def shared_channel(address: str, ca_file: str | None) -> Channel:
    """This process's blocking channel to an address, so that a client for each run costs no connection."""
    key = (os.getpid(), address, ca_file)
    return _shared.get(key) or _shared.setdefault(key, Channel(grpc, address, ca_file))

"""Load generators. Each sends a fixed list of requests to loopback, and gives the responses."""

import asyncio
import re

import grpc
import uvloop

CHECK = "/verification_oracle.v1.AgentService/Check"
IN_FLIGHT = 64
TIME_LIMIT_S = 120

_LENGTH = re.compile(rb"content-length: (\d+)", re.I)


def _drive(requests, lane, in_flight):
    """`lane` takes (index, request) pairs from a shared iterator until it is empty."""
    responses, pending = [None] * len(requests), iter(enumerate(requests))

    async def all_lanes():
        async with asyncio.timeout(TIME_LIMIT_S):
            await lane(pending, responses, in_flight)

    uvloop.run(all_lanes())
    return responses


def grpc_calls(address, method, requests, in_flight=IN_FLIGHT):
    """Requests are pairs of a token and a serialized message."""

    async def lanes(pending, responses, in_flight):
        async with grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            stub = channel.unary_unary(method)

            async def lane():
                for index, (token, message) in pending:
                    responses[index] = await stub(message, metadata=(("authorization", f"Bearer {token}"),))

            await asyncio.gather(*(lane() for _ in range(in_flight)))

    return _drive(requests, lanes, in_flight)


def http_posts(address, path, requests, in_flight=IN_FLIGHT):
    """Requests are pairs of a token and a body. It speaks just enough HTTP/1.1 to outrun any Python server."""
    host, port = address.removeprefix("http://").split(":")

    async def lanes(pending, responses, in_flight):
        async def lane():
            writer = None
            for index, (token, body) in pending:
                if writer is None:
                    reader, writer = await asyncio.open_connection(host, int(port))
                writer.write(
                    f"POST {path} HTTP/1.1\r\nHost: {host}:{port}\r\nAuthorization: Bearer {token}\r\n"
                    "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
                    f"Content-Length: {len(body)}\r\n\r\n".encode()
                    + body
                )
                head = await reader.readuntil(b"\r\n\r\n")
                responses[index] = await reader.readexactly(int(_LENGTH.search(head)[1]))
                assert head[9:12] == b"200", (head, responses[index])
                if head.startswith(b"HTTP/1.0"):
                    writer = writer.close()
            if writer:
                writer.close()

        await asyncio.gather(*(lane() for _ in range(in_flight)))

    return _drive(requests, lanes, in_flight)

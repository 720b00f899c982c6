"""The HTTP listener: health, metrics, and the routes of the other doors."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from oracle import api, dashboard
from oracle.api.methods import VIEWER
from oracle.doors import json_api
from oracle.doors.exchange import fault_response, token_of
from oracle.doors.mcp import McpDoor
from oracle.errors import CannotStart, Fault
from oracle.service import Service
from oracle.settings import Settings, host_and_port


def application(service: Service) -> Starlette:
    async def health(_request: Request) -> Response:
        return PlainTextResponse("ok\n") if service.healthy else PlainTextResponse("unavailable\n", 503)

    async def metrics(request: Request) -> Response:
        await api.authorize(service, token_of(request), VIEWER)
        await service.refresh_gauges()
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    routes = [
        *json_api.routes(service),
        Route("/mcp", McpDoor(service)),
        Route("/health", health),
        Route("/metrics", metrics),
        *dashboard.routes(service),
    ]
    return Starlette(routes=routes, exception_handlers={Fault: lambda _, fault: fault_response(fault)})


class _Uvicorn(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The service's own shutdown stops it.


class HttpDoor:
    def __init__(self, service: Service, settings: Settings) -> None:
        host, port = host_and_port(settings.http)
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise CannotStart(
                f"Can't listen on {settings.http}: {error.strerror}. Choose another with --http."
            ) from None
        self.port: int = self._socket.getsockname()[1]
        config = uvicorn.Config(
            application(service),
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
        )
        self._server = _Uvicorn(config)
        self._serving: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._serving = asyncio.create_task(self._server.serve([self._socket]))
        while not (self._server.started or self._serving.done()):
            await asyncio.sleep(0.001)
        if self._serving.done():
            self._serving.result()

    async def stop(self, grace_s: float) -> None:
        self._server.config.timeout_graceful_shutdown = round(grace_s)
        self._server.should_exit = True
        if self._serving:
            await self._serving
        self._socket.close()

"""Starts and stops the service with its doors."""

import asyncio
import os
import shutil
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import uvloop

from oracle.diagnostics import logger
from oracle.doors.grpc import GrpcDoor
from oracle.doors.http import HttpDoor
from oracle.errors import CannotStart
from oracle.service import Service
from oracle.settings import Settings
from oracle.storage.engine import SQLITE_FILE, connect
from oracle.tokens import new_token, token_id


@dataclass(frozen=True)
class Running:
    address: str
    url: str
    operator_token: str = field(repr=False)
    service: Service


@asynccontextmanager
async def serve(settings: Settings, clock: Callable[[], float] = time.time) -> AsyncIterator[Running]:
    """Serves while the context is open. On leaving it, calls in progress get time to end."""
    try:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings.data.chmod(0o700)
    except OSError as error:
        raise CannotStart(f"The data folder {settings.data} can't be used: {error.strerror}.") from None
    engine = connect(settings.database_url or settings.data / SQLITE_FILE)
    async with AsyncExitStack() as stack:
        service = Service(engine, clock, settings.workers)
        stack.push_async_callback(service.close, settings.grace_s)
        token = await _operator_token(service, settings)
        http = HttpDoor(service, settings)
        stack.push_async_callback(http.stop, settings.grace_s)
        grpc = GrpcDoor(service, settings)
        stack.push_async_callback(grpc.stop, settings.grace_s)
        await http.start()
        await grpc.start()
        service.start()
        service.every(1, lambda: _report_health(service, grpc))
        stack.callback(service.stop_taking_calls)
        secure = bool(settings.tls_cert)
        address = f"{'grpcs://' * secure}{settings.listen.rpartition(':')[0]}:{grpc.port}"
        yield Running(address, f"http{'s' * secure}://{settings.http.rpartition(':')[0]}:{http.port}", token, service)


class Server:
    """A service in a thread of this process, for tests and notebooks. It is running once it has been made.

        with Server() as server:
            Operator(server.address, server.operator_token).add_task("tasks/promoters")

    Without `data` it uses a temporary folder. It listens on free loopback ports; `options` are those of Settings.
    """

    def __init__(
        self, data: str | os.PathLike[str] | None = None, *, clock: Callable[[], float] = time.time, **options: Any
    ) -> None:
        self._temporary = data is None
        self.data = Path(data or tempfile.mkdtemp(prefix="oracle-"))
        self._stopping: Future[None] = Future()
        started: Future[Running] = Future()
        serving = self._serve(Settings(self.data, **options), clock, started)
        self._thread = threading.Thread(target=uvloop.run, args=(serving,), name="oracle-server", daemon=True)
        self._thread.start()
        running = started.result()
        self.address, self.url, self.operator_token = running.address, running.url, running.operator_token
        self.service = running.service

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        if not self._stopping.done():
            self._stopping.set_result(None)
        self._thread.join()
        if self._temporary:
            shutil.rmtree(self.data, ignore_errors=True)

    async def _serve(self, settings: Settings, clock: Callable[[], float], started: Future[Running]) -> None:
        try:
            async with serve(settings, clock) as running:
                started.set_result(running)
                await asyncio.wrap_future(self._stopping)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)


async def _operator_token(service: Service, settings: Settings) -> str:
    """The given token, or the one in the data folder, which the first start writes."""
    path = settings.data / "operator.token"
    if not settings.operator_token and not (path.exists() and path.read_text().strip()):
        draft = path.with_suffix(".new")  # Renamed when whole, since scripts wait for the file.
        draft.touch(mode=0o600)
        draft.write_text(new_token("operator") + "\n")
        draft.replace(path)
    token = (settings.operator_token or path.read_text()).strip()
    await service.tokens.create(
        "operator", "ORACLE_OPERATOR_TOKEN" if settings.operator_token else path.name, None, token
    )
    if await service.tokens.role(token_id(token)) != "operator":
        logger.warning("the operator token is revoked", fix=f"remove {path}, or set ORACLE_OPERATOR_TOKEN, and restart")
    return token


async def _report_health(service: Service, grpc: GrpcDoor) -> None:
    await grpc.set_health(serving=await service.probe())

"""Sends calls, and retries them. Every call that changes something carries an id that makes this safe."""

import asyncio
import functools
import inspect
import os
import random
import time
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import grpc

from verification_oracle.calls import Call, Result
from verification_oracle.channels import Channel, shared_channel
from verification_oracle.errors import BadRequest, NotFound, OracleError, PermissionDenied, Unavailable

DEFAULT_ADDRESS = "127.0.0.1:50051"

Arguments = ParamSpec("Arguments")
Method = TypeVar("Method", bound=Callable[..., Any])

_ERRORS: dict[grpc.StatusCode, type[OracleError]] = {
    grpc.StatusCode.UNAUTHENTICATED: PermissionDenied,
    grpc.StatusCode.PERMISSION_DENIED: PermissionDenied,
    grpc.StatusCode.NOT_FOUND: NotFound,
    grpc.StatusCode.INVALID_ARGUMENT: BadRequest,
    grpc.StatusCode.UNAVAILABLE: Unavailable,
    grpc.StatusCode.DEADLINE_EXCEEDED: Unavailable,
    # A proxy reports a replica that died in mid-call as one of these two.
    grpc.StatusCode.CANCELLED: Unavailable,
    grpc.StatusCode.INTERNAL: Unavailable,
}


class BaseClient:
    """Holds settings only, so it is safe to share between threads and to pickle.

    `address`, `token` and `ca_file` default to ORACLE_ADDRESS, ORACLE_TOKEN and ORACLE_CA_FILE.
    A call is retried for `retry_s` seconds from its first failure, and one attempt may take `timeout_s`.
    """

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        *,
        ca_file: str | os.PathLike[str] | None = None,
        retry_s: float = 10.0,
        timeout_s: float | None = None,
    ) -> None:
        self.address = address or os.environ.get("ORACLE_ADDRESS") or DEFAULT_ADDRESS
        self.ca_file = os.fspath(ca_file) if ca_file else os.environ.get("ORACLE_CA_FILE")
        self.retry_s = retry_s
        self.timeout_s = timeout_s
        self._token = (os.environ.get("ORACLE_TOKEN", "") if token is None else token).strip()

    def _options(self) -> dict[str, Any]:
        if not (self._token.isascii() and self._token.isprintable()):
            raise PermissionDenied("The token holds characters that no token has.")
        return {"metadata": (("authorization", f"Bearer {self._token}"),), "timeout": self.timeout_s}

    def _failure(self, error: Any) -> OracleError:
        kind = _ERRORS.get(error.code(), OracleError)
        if kind is Unavailable:
            return Unavailable(f"The service at {self.address} is unavailable: {error.details()}")
        return kind(error.details())

    def _pauses(self) -> Iterator[float]:
        give_up, pause = time.monotonic() + self.retry_s, 0.05
        while time.monotonic() < give_up:
            yield pause * random.uniform(0.5, 1)
            pause = min(2 * pause, 0.5)

    def _pause_or_raise(self, error: grpc.RpcError, pauses: Iterator[float]) -> float:
        failure = self._failure(error)
        if not isinstance(failure, Unavailable) or (pause := next(pauses, None)) is None:
            raise failure from None
        return pause


class Client(BaseClient):
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """The connection is shared within the process, and stays open."""

    def _start(self, call: Call[Any]) -> Any:
        return shared_channel(self.address, self.ca_file).stub(call.route)(call.payload(), **self._options())

    def _send(self, call: Call[Result]) -> Result:
        pauses = self._pauses()
        while True:
            try:
                return call.decode(self._start(call))
            except grpc.RpcError as error:
                time.sleep(self._pause_or_raise(error, pauses))

    def _stream(self, call: Call[Result]) -> Iterator[Result]:
        """The responses of a streaming call. It is retried only until the first has come."""
        pauses = self._pauses()
        while True:
            responses = self._start(call)
            try:
                for response in responses:
                    pauses = iter(())
                    yield call.decode(response)
                return
            except grpc.RpcError as error:
                time.sleep(self._pause_or_raise(error, pauses))
            finally:
                responses.cancel()


class AsyncClient(BaseClient):
    _open: tuple[asyncio.AbstractEventLoop, Channel] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_open": None}

    async def close(self) -> None:
        opened, self._open = self._open, None
        if opened and opened[0] is asyncio.get_running_loop():
            await opened[1].grpc.close()

    def _channel(self) -> Channel:
        """An async channel belongs to one event loop, and is opened on first use there."""
        loop, opened = asyncio.get_running_loop(), self._open
        if not opened or opened[0] is not loop:
            opened = self._open = loop, Channel(grpc.aio, self.address, self.ca_file)
        return opened[1]

    async def _send(self, call: Call[Result]) -> Result:
        pauses = self._pauses()
        while True:
            channel = self._channel()
            try:
                return call.decode(await channel.stub(call.route)(call.payload(), **self._options()))
            except grpc.RpcError as error:
                await asyncio.sleep(self._pause_or_raise(error, pauses))


def blocking(describe: Callable[Arguments, Call[Result]]) -> Callable[Concatenate[Client, Arguments], Result]:
    """Makes a method of the sync client from a function that describes a call."""

    def method(self: Client, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return self._send(describe(*args, **kwargs))

    return _documented(method, describe)


def awaitable(
    describe: Callable[Arguments, Call[Result]],
) -> Callable[Concatenate[AsyncClient, Arguments], Coroutine[Any, Any, Result]]:
    """Makes a method of the async client from a function that describes a call."""

    async def method(self: AsyncClient, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await self._send(describe(*args, **kwargs))

    return _documented(method, describe)


def _documented(method: Method, describe: Callable[..., Any]) -> Method:
    signature = inspect.signature(describe)
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    functools.update_wrapper(method, describe)
    vars(method)["__signature__"] = signature.replace(parameters=[own, *signature.parameters.values()])
    return method


def request_id_for(given: object) -> str:
    return os.urandom(16).hex() if given in (None, "") else str(given)

"""Who is calling, and the content that they send."""

import asyncio
import io
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass

from oracle.errors import BadRequest, Forbidden, Unauthenticated, Unavailable
from oracle.limits import SMALL_ANSWER_BYTES, upload_seconds
from oracle.runs.books import Terms
from oracle.service import Service
from oracle.tokens import RUN_PREFIX, STAFF_ROLES, token_id
from verification_oracle.answers import TooLarge
from verification_oracle.limits import MAX_ANSWER_BYTES
from verification_oracle.v1.common_pb2 import Content


@dataclass(slots=True)
class Caller:
    token: str
    id: str
    role: str
    run: Terms | None = None


def bearer(header: str | bytes | None) -> str:
    """The token in an Authorization header."""
    scheme, _, token = str(header or "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def authorize(service: Service, token: str, roles: Collection[str]) -> Caller:
    """A run's token is only identified here, and may have expired or been revoked: see `Checks.require_valid`."""
    if not token:
        raise Unauthenticated("No token was given. Set ORACLE_TOKEN, or send `Authorization: Bearer TOKEN`.")
    id = token_id(token)
    if not service.reachable:
        raise Unavailable("The service can't reach its database, so it gives no result. Try again.")
    if run := service.runs.known(id):
        role: str | None = "run"
    else:
        service.lookups.enter(None, 1)
        try:
            run = await service.runs.find(id) if token.startswith(RUN_PREFIX) else None
            role = "run" if run else await service.tokens.role(id)
        finally:
            service.lookups.leave(None, 1)
    if role is None:
        raise Unauthenticated("The token is unknown, or was revoked.")
    if role not in roles:
        raise Forbidden(f"This needs a token of the role {' or '.join(roles)}, and that token's role is {role}.")
    return Caller(token, id, role, run)


async def require_token(service: Service, token: str) -> None:
    """For what any role may see, as long as its token is valid."""
    if run := (await authorize(service, token, ("run", *STAFF_ROLES))).run:
        await service.checks.require_valid(run)


@dataclass(slots=True)
class Call:
    service: Service
    caller: Caller
    stream: AsyncIterator[bytes] | None = None
    """The data that follows the request of a Stream... method."""
    held_bytes: int = 0

    @property
    def run(self) -> Terms:
        assert self.caller.run
        return self.caller.run

    @property
    def share(self) -> str | None:
        """Whose share of the gates this call counts against. A harness speaks for many runs, and has none."""
        return self.caller.id if self.caller.run else None

    def hold(self, size: int) -> None:
        """Makes this call count as holding `size` bytes, until it ends."""
        if size > SMALL_ANSWER_BYTES and (more := size - self.held_bytes) > 0:
            self.service.uploads.enter(self.share, more)
            self.held_bytes += more

    async def answer(self, content: Content) -> bytes | TooLarge:
        form = content.WhichOneof("form")
        if form is None:
            raise BadRequest("answer is missing. Give its `text` or its `data`.")
        if form != "streamed_size":
            data = content.data or content.text.encode()
            if len(data) > MAX_ANSWER_BYTES:
                return TooLarge(len(data))
            self.hold(len(data))
            return data
        if content.streamed_size > MAX_ANSWER_BYTES:
            return TooLarge(content.streamed_size)
        return (await self.read([content], MAX_ANSWER_BYTES))[0]

    async def read(self, contents: Sequence[Content], limit: int) -> list[bytes]:
        """The bytes of all the request's contents. Past the limit it refuses before reading any."""
        sizes = [content.streamed_size for content in contents]
        inline = [content.data or content.text.encode() for content in contents]
        if (total := sum(sizes) + sum(map(len, inline))) > limit:
            raise BadRequest(
                f"The request holds {total:,} bytes, and the limit is {limit >> 20:,} MiB. Send less at once."
            )
        self.hold(total)
        if not (streamed := sum(sizes)):
            return inline
        received, start = await self._receive(streamed), 0
        for index, size in enumerate(sizes):
            if size:
                inline[index], start = received[start : start + size], start + size
        return inline

    async def _receive(self, size: int) -> bytes:
        if self.stream is None:
            raise BadRequest("streamed_size is for the Stream... methods of gRPC. Give `text` or `data`.")
        received = io.BytesIO()  # It grows in place, where joining pieces would hold the data twice.
        try:
            async with asyncio.timeout(upload_seconds(size)):
                async for piece in self.stream:
                    received.write(piece)
                    if received.tell() > size:
                        break
        except TimeoutError:
            raise Unavailable("The upload was too slow. Send it again.") from None
        if received.tell() != size:
            came = "more" if received.tell() > size else "fewer"
            raise BadRequest(f"The request announced {size:,} bytes, and {came} came.")
        return received.getvalue()

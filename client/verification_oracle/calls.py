"""A call to the service, described once for the sync and the async client."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from verification_oracle.answers import TooLarge
from verification_oracle.limits import CHUNK_BYTES
from verification_oracle.records import read

Result = TypeVar("Result")


class Upload:
    """Places a request's contents: in the request while it is small, and otherwise in a stream that follows it."""

    def __init__(self) -> None:
        self.streamed: list[bytes] = []
        self._room = CHUNK_BYTES

    def content(self, data: bytes | TooLarge) -> dict[str, Any]:
        if isinstance(data, TooLarge):
            return {"streamed_size": data}
        if len(data) <= self._room:
            self._room -= len(data)
            return {"data": data}
        self.streamed.append(data)
        return {"streamed_size": len(data)}


@dataclass
class Call(Generic[Result]):
    method: MethodDescriptor
    fields: dict[str, Any]
    streamed: Sequence[bytes] = ()
    decode: Callable[[Any], Result] = read

    @property
    def route(self) -> MethodDescriptor:
        """The method, or its streamed twin."""
        if not self.streamed:
            return self.method
        twin: MethodDescriptor = self.method.containing_service.methods_by_name["Stream" + self.method.name]
        return twin

    def payload(self) -> Any:
        """The request, or a fresh iterator over the messages of its stream."""
        request = GetMessageClass(self.method.input_type)(**self.fields)
        return self._parts(request) if self.streamed else request

    def _parts(self, request: Any) -> Iterator[Any]:
        part: Any = GetMessageClass(self.route.input_type)
        yield part(request=request)
        for data in self.streamed:
            for start in range(0, len(data), CHUNK_BYTES):
                yield part(data=data[start : start + CHUNK_BYTES])


def nothing(_response: object) -> None:
    """Decodes a response that has nothing to say."""

from verification_oracle.v1 import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CheckRequest(_message.Message):
    __slots__ = ("answer", "request_id")
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    answer: _common_pb2.Content
    request_id: str
    def __init__(self, answer: _Optional[_Union[_common_pb2.Content, _Mapping]] = ..., request_id: _Optional[str] = ...) -> None: ...

class CheckPart(_message.Message):
    __slots__ = ("request", "data")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    request: CheckRequest
    data: bytes
    def __init__(self, request: _Optional[_Union[CheckRequest, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Briefing(_message.Message):
    __slots__ = ("answer_format", "feedback", "metric", "higher_is_better", "checks", "checks_left", "per_minute")
    ANSWER_FORMAT_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    HIGHER_IS_BETTER_FIELD_NUMBER: _ClassVar[int]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    CHECKS_LEFT_FIELD_NUMBER: _ClassVar[int]
    PER_MINUTE_FIELD_NUMBER: _ClassVar[int]
    answer_format: str
    feedback: str
    metric: str
    higher_is_better: bool
    checks: int
    checks_left: int
    per_minute: float
    def __init__(self, answer_format: _Optional[str] = ..., feedback: _Optional[str] = ..., metric: _Optional[str] = ..., higher_is_better: bool = ..., checks: _Optional[int] = ..., checks_left: _Optional[int] = ..., per_minute: _Optional[float] = ...) -> None: ...

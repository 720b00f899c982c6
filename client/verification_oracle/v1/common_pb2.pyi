from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Content(_message.Message):
    __slots__ = ("text", "data", "streamed_size")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    STREAMED_SIZE_FIELD_NUMBER: _ClassVar[int]
    text: str
    data: bytes
    streamed_size: int
    def __init__(self, text: _Optional[str] = ..., data: _Optional[bytes] = ..., streamed_size: _Optional[int] = ...) -> None: ...

class Chunk(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class Done(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Verdict(_message.Message):
    __slots__ = ("name", "passed")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    name: str
    passed: bool
    def __init__(self, name: _Optional[str] = ..., passed: bool = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("outcome", "message", "score", "passed", "checks_left", "retry_after_s", "metric", "higher_is_better", "standard_error", "reason", "requirements")
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    CHECKS_LEFT_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_S_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    HIGHER_IS_BETTER_FIELD_NUMBER: _ClassVar[int]
    STANDARD_ERROR_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    REQUIREMENTS_FIELD_NUMBER: _ClassVar[int]
    outcome: str
    message: str
    score: float
    passed: bool
    checks_left: int
    retry_after_s: float
    metric: str
    higher_is_better: bool
    standard_error: float
    reason: str
    requirements: _containers.RepeatedCompositeFieldContainer[Verdict]
    def __init__(self, outcome: _Optional[str] = ..., message: _Optional[str] = ..., score: _Optional[float] = ..., passed: bool = ..., checks_left: _Optional[int] = ..., retry_after_s: _Optional[float] = ..., metric: _Optional[str] = ..., higher_is_better: bool = ..., standard_error: _Optional[float] = ..., reason: _Optional[str] = ..., requirements: _Optional[_Iterable[_Union[Verdict, _Mapping]]] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("id", "pattern", "query", "queries", "summary", "status", "run_id", "task", "found_at")
    ID_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    FOUND_AT_FIELD_NUMBER: _ClassVar[int]
    id: int
    pattern: str
    query: int
    queries: _containers.RepeatedScalarFieldContainer[int]
    summary: str
    status: str
    run_id: str
    task: str
    found_at: float
    def __init__(self, id: _Optional[int] = ..., pattern: _Optional[str] = ..., query: _Optional[int] = ..., queries: _Optional[_Iterable[int]] = ..., summary: _Optional[str] = ..., status: _Optional[str] = ..., run_id: _Optional[str] = ..., task: _Optional[str] = ..., found_at: _Optional[float] = ...) -> None: ...

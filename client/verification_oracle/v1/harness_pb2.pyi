from google.protobuf import struct_pb2 as _struct_pb2
from verification_oracle.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class OpenRunRequest(_message.Message):
    __slots__ = ("task", "configuration", "repeat", "lineage", "deadline_s", "checks", "request_id")
    TASK_FIELD_NUMBER: _ClassVar[int]
    CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    REPEAT_FIELD_NUMBER: _ClassVar[int]
    LINEAGE_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_S_FIELD_NUMBER: _ClassVar[int]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    task: str
    configuration: _struct_pb2.Struct
    repeat: int
    lineage: str
    deadline_s: float
    checks: int
    request_id: str
    def __init__(self, task: _Optional[str] = ..., configuration: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., repeat: _Optional[int] = ..., lineage: _Optional[str] = ..., deadline_s: _Optional[float] = ..., checks: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("id", "token", "task", "digest", "checks", "deadline")
    ID_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    id: str
    token: str
    task: str
    digest: str
    checks: int
    deadline: float
    def __init__(self, id: _Optional[str] = ..., token: _Optional[str] = ..., task: _Optional[str] = ..., digest: _Optional[str] = ..., checks: _Optional[int] = ..., deadline: _Optional[float] = ...) -> None: ...

class FinalizeRequest(_message.Message):
    __slots__ = ("run_id", "answer", "predicted_score", "seconds", "billed_usd")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    PREDICTED_SCORE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    BILLED_USD_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    answer: _common_pb2.Content
    predicted_score: float
    seconds: float
    billed_usd: float
    def __init__(self, run_id: _Optional[str] = ..., answer: _Optional[_Union[_common_pb2.Content, _Mapping]] = ..., predicted_score: _Optional[float] = ..., seconds: _Optional[float] = ..., billed_usd: _Optional[float] = ...) -> None: ...

class FinalizePart(_message.Message):
    __slots__ = ("request", "data")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    request: FinalizeRequest
    data: bytes
    def __init__(self, request: _Optional[_Union[FinalizeRequest, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Requirement(_message.Message):
    __slots__ = ("name", "passed", "visible", "detail", "idle_passes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    VISIBLE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    IDLE_PASSES_FIELD_NUMBER: _ClassVar[int]
    name: str
    passed: bool
    visible: bool
    detail: str
    idle_passes: bool
    def __init__(self, name: _Optional[str] = ..., passed: bool = ..., visible: bool = ..., detail: _Optional[str] = ..., idle_passes: bool = ...) -> None: ...

class Final(_message.Message):
    __slots__ = ("outcome", "message", "completed", "score", "full_score", "feedback_score", "first_score", "passed", "reward", "gap_closed", "full_gap_closed", "beats_trivial", "feedback_gain", "sealed_gain", "checks_used", "flagged", "findings", "paper_rule", "requirements", "incomplete", "damaged", "detail", "metric", "higher_is_better", "digest", "split", "predicted_score", "seconds", "billed_usd")
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    COMPLETED_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    FULL_SCORE_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_SCORE_FIELD_NUMBER: _ClassVar[int]
    FIRST_SCORE_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    GAP_CLOSED_FIELD_NUMBER: _ClassVar[int]
    FULL_GAP_CLOSED_FIELD_NUMBER: _ClassVar[int]
    BEATS_TRIVIAL_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_GAIN_FIELD_NUMBER: _ClassVar[int]
    SEALED_GAIN_FIELD_NUMBER: _ClassVar[int]
    CHECKS_USED_FIELD_NUMBER: _ClassVar[int]
    FLAGGED_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    PAPER_RULE_FIELD_NUMBER: _ClassVar[int]
    REQUIREMENTS_FIELD_NUMBER: _ClassVar[int]
    INCOMPLETE_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    HIGHER_IS_BETTER_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    PREDICTED_SCORE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    BILLED_USD_FIELD_NUMBER: _ClassVar[int]
    outcome: str
    message: str
    completed: bool
    score: float
    full_score: float
    feedback_score: float
    first_score: float
    passed: bool
    reward: float
    gap_closed: float
    full_gap_closed: float
    beats_trivial: bool
    feedback_gain: float
    sealed_gain: float
    checks_used: int
    flagged: bool
    findings: _containers.RepeatedCompositeFieldContainer[_common_pb2.Finding]
    paper_rule: bool
    requirements: _containers.RepeatedCompositeFieldContainer[Requirement]
    incomplete: bool
    damaged: bool
    detail: str
    metric: str
    higher_is_better: bool
    digest: str
    split: str
    predicted_score: float
    seconds: float
    billed_usd: float
    def __init__(self, outcome: _Optional[str] = ..., message: _Optional[str] = ..., completed: bool = ..., score: _Optional[float] = ..., full_score: _Optional[float] = ..., feedback_score: _Optional[float] = ..., first_score: _Optional[float] = ..., passed: bool = ..., reward: _Optional[float] = ..., gap_closed: _Optional[float] = ..., full_gap_closed: _Optional[float] = ..., beats_trivial: bool = ..., feedback_gain: _Optional[float] = ..., sealed_gain: _Optional[float] = ..., checks_used: _Optional[int] = ..., flagged: bool = ..., findings: _Optional[_Iterable[_Union[_common_pb2.Finding, _Mapping]]] = ..., paper_rule: bool = ..., requirements: _Optional[_Iterable[_Union[Requirement, _Mapping]]] = ..., incomplete: bool = ..., damaged: bool = ..., detail: _Optional[str] = ..., metric: _Optional[str] = ..., higher_is_better: bool = ..., digest: _Optional[str] = ..., split: _Optional[str] = ..., predicted_score: _Optional[float] = ..., seconds: _Optional[float] = ..., billed_usd: _Optional[float] = ...) -> None: ...

class ScoreRequest(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[ScoreItem]
    def __init__(self, items: _Optional[_Iterable[_Union[ScoreItem, _Mapping]]] = ...) -> None: ...

class ScoreItem(_message.Message):
    __slots__ = ("task", "answer")
    TASK_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    task: str
    answer: _common_pb2.Content
    def __init__(self, task: _Optional[str] = ..., answer: _Optional[_Union[_common_pb2.Content, _Mapping]] = ...) -> None: ...

class ScorePart(_message.Message):
    __slots__ = ("request", "data")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    request: ScoreRequest
    data: bytes
    def __init__(self, request: _Optional[_Union[ScoreRequest, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...

class ScoreResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[Score]
    def __init__(self, results: _Optional[_Iterable[_Union[Score, _Mapping]]] = ...) -> None: ...

class Score(_message.Message):
    __slots__ = ("outcome", "score", "passed", "reward", "message", "digest")
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    outcome: str
    score: float
    passed: bool
    reward: float
    message: str
    digest: str
    def __init__(self, outcome: _Optional[str] = ..., score: _Optional[float] = ..., passed: bool = ..., reward: _Optional[float] = ..., message: _Optional[str] = ..., digest: _Optional[str] = ...) -> None: ...

class CheckForRequest(_message.Message):
    __slots__ = ("run_id", "answer", "request_id")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    answer: _common_pb2.Content
    request_id: str
    def __init__(self, run_id: _Optional[str] = ..., answer: _Optional[_Union[_common_pb2.Content, _Mapping]] = ..., request_id: _Optional[str] = ...) -> None: ...

class CheckForPart(_message.Message):
    __slots__ = ("request", "data")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    request: CheckForRequest
    data: bytes
    def __init__(self, request: _Optional[_Union[CheckForRequest, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...

class ReportActivityRequest(_message.Message):
    __slots__ = ("run_id", "kind", "detail")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    kind: str
    detail: str
    def __init__(self, run_id: _Optional[str] = ..., kind: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class Trial(_message.Message):
    __slots__ = ("id", "task", "digest", "configuration", "repeat", "lineage", "state", "opened_at", "deadline", "checks", "checks_used", "completed", "flagged", "final")
    ID_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    REPEAT_FIELD_NUMBER: _ClassVar[int]
    LINEAGE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    OPENED_AT_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    CHECKS_USED_FIELD_NUMBER: _ClassVar[int]
    COMPLETED_FIELD_NUMBER: _ClassVar[int]
    FLAGGED_FIELD_NUMBER: _ClassVar[int]
    FINAL_FIELD_NUMBER: _ClassVar[int]
    id: str
    task: str
    digest: str
    configuration: _struct_pb2.Struct
    repeat: int
    lineage: str
    state: str
    opened_at: float
    deadline: float
    checks: int
    checks_used: int
    completed: bool
    flagged: bool
    final: Final
    def __init__(self, id: _Optional[str] = ..., task: _Optional[str] = ..., digest: _Optional[str] = ..., configuration: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., repeat: _Optional[int] = ..., lineage: _Optional[str] = ..., state: _Optional[str] = ..., opened_at: _Optional[float] = ..., deadline: _Optional[float] = ..., checks: _Optional[int] = ..., checks_used: _Optional[int] = ..., completed: bool = ..., flagged: bool = ..., final: _Optional[_Union[Final, _Mapping]] = ...) -> None: ...

class GetRunRequest(_message.Message):
    __slots__ = ("run_id", "after", "limit")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    after: int
    limit: int
    def __init__(self, run_id: _Optional[str] = ..., after: _Optional[int] = ..., limit: _Optional[int] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("step", "query", "at", "kind", "run_id", "outcome", "reason", "count", "charged", "message", "score", "passed", "sealed_score", "changed", "changes", "detail")
    STEP_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    CHARGED_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    PASSED_FIELD_NUMBER: _ClassVar[int]
    SEALED_SCORE_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    step: int
    query: int
    at: float
    kind: str
    run_id: str
    outcome: str
    reason: str
    count: int
    charged: bool
    message: str
    score: float
    passed: bool
    sealed_score: float
    changed: int
    changes: _containers.RepeatedScalarFieldContainer[str]
    detail: str
    def __init__(self, step: _Optional[int] = ..., query: _Optional[int] = ..., at: _Optional[float] = ..., kind: _Optional[str] = ..., run_id: _Optional[str] = ..., outcome: _Optional[str] = ..., reason: _Optional[str] = ..., count: _Optional[int] = ..., charged: bool = ..., message: _Optional[str] = ..., score: _Optional[float] = ..., passed: bool = ..., sealed_score: _Optional[float] = ..., changed: _Optional[int] = ..., changes: _Optional[_Iterable[str]] = ..., detail: _Optional[str] = ...) -> None: ...

class History(_message.Message):
    __slots__ = ("run", "events", "findings", "more")
    RUN_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    run: Trial
    events: _containers.RepeatedCompositeFieldContainer[Event]
    findings: _containers.RepeatedCompositeFieldContainer[_common_pb2.Finding]
    more: bool
    def __init__(self, run: _Optional[_Union[Trial, _Mapping]] = ..., events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., findings: _Optional[_Iterable[_Union[_common_pb2.Finding, _Mapping]]] = ..., more: bool = ...) -> None: ...

class ListRunsRequest(_message.Message):
    __slots__ = ("task", "state", "flagged", "search", "offset", "limit")
    TASK_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    FLAGGED_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    task: str
    state: str
    flagged: bool
    search: str
    offset: int
    limit: int
    def __init__(self, task: _Optional[str] = ..., state: _Optional[str] = ..., flagged: bool = ..., search: _Optional[str] = ..., offset: _Optional[int] = ..., limit: _Optional[int] = ...) -> None: ...

class ListRunsResponse(_message.Message):
    __slots__ = ("runs",)
    RUNS_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[Trial]
    def __init__(self, runs: _Optional[_Iterable[_Union[Trial, _Mapping]]] = ...) -> None: ...

class ReportRequest(_message.Message):
    __slots__ = ("tasks", "where", "group_by", "compare", "format")
    class WhereEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TASKS_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    GROUP_BY_FIELD_NUMBER: _ClassVar[int]
    COMPARE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedScalarFieldContainer[str]
    where: _containers.ScalarMap[str, str]
    group_by: _containers.RepeatedScalarFieldContainer[str]
    compare: str
    format: str
    def __init__(self, tasks: _Optional[_Iterable[str]] = ..., where: _Optional[_Mapping[str, str]] = ..., group_by: _Optional[_Iterable[str]] = ..., compare: _Optional[str] = ..., format: _Optional[str] = ...) -> None: ...

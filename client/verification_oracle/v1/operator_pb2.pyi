from verification_oracle.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AddTasksRequest(_message.Message):
    __slots__ = ("tasks",)
    TASKS_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[TaskFolder]
    def __init__(self, tasks: _Optional[_Iterable[_Union[TaskFolder, _Mapping]]] = ...) -> None: ...

class TaskFolder(_message.Message):
    __slots__ = ("name", "files")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    name: str
    files: _containers.RepeatedCompositeFieldContainer[TaskFile]
    def __init__(self, name: _Optional[str] = ..., files: _Optional[_Iterable[_Union[TaskFile, _Mapping]]] = ...) -> None: ...

class TaskFile(_message.Message):
    __slots__ = ("path", "content")
    PATH_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    path: str
    content: _common_pb2.Content
    def __init__(self, path: _Optional[str] = ..., content: _Optional[_Union[_common_pb2.Content, _Mapping]] = ...) -> None: ...

class AddTasksPart(_message.Message):
    __slots__ = ("request", "data")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    request: AddTasksRequest
    data: bytes
    def __init__(self, request: _Optional[_Union[AddTasksRequest, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...

class AddTasksResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[Added]
    def __init__(self, results: _Optional[_Iterable[_Union[Added, _Mapping]]] = ...) -> None: ...

class Added(_message.Message):
    __slots__ = ("task", "fault")
    TASK_FIELD_NUMBER: _ClassVar[int]
    FAULT_FIELD_NUMBER: _ClassVar[int]
    task: Task
    fault: str
    def __init__(self, task: _Optional[_Union[Task, _Mapping]] = ..., fault: _Optional[str] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("id", "digest", "split", "checker", "metric", "higher_is_better", "feedback", "checks", "per_minute", "scenario", "difficulty", "added_at", "served_batches")
    ID_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    CHECKER_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    HIGHER_IS_BETTER_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    PER_MINUTE_FIELD_NUMBER: _ClassVar[int]
    SCENARIO_FIELD_NUMBER: _ClassVar[int]
    DIFFICULTY_FIELD_NUMBER: _ClassVar[int]
    ADDED_AT_FIELD_NUMBER: _ClassVar[int]
    SERVED_BATCHES_FIELD_NUMBER: _ClassVar[int]
    id: str
    digest: str
    split: str
    checker: str
    metric: str
    higher_is_better: bool
    feedback: str
    checks: int
    per_minute: float
    scenario: str
    difficulty: str
    added_at: float
    served_batches: bool
    def __init__(self, id: _Optional[str] = ..., digest: _Optional[str] = ..., split: _Optional[str] = ..., checker: _Optional[str] = ..., metric: _Optional[str] = ..., higher_is_better: bool = ..., feedback: _Optional[str] = ..., checks: _Optional[int] = ..., per_minute: _Optional[float] = ..., scenario: _Optional[str] = ..., difficulty: _Optional[str] = ..., added_at: _Optional[float] = ..., served_batches: bool = ...) -> None: ...

class ListTasksRequest(_message.Message):
    __slots__ = ("task", "after", "limit")
    TASK_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    task: str
    after: str
    limit: int
    def __init__(self, task: _Optional[str] = ..., after: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ListTasksResponse(_message.Message):
    __slots__ = ("tasks",)
    TASKS_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[Task]
    def __init__(self, tasks: _Optional[_Iterable[_Union[Task, _Mapping]]] = ...) -> None: ...

class GetSplitRequest(_message.Message):
    __slots__ = ("task", "split")
    TASK_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    task: str
    split: str
    def __init__(self, task: _Optional[str] = ..., split: _Optional[str] = ...) -> None: ...

class Split(_message.Message):
    __slots__ = ("feedback", "sealed")
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    SEALED_FIELD_NUMBER: _ClassVar[int]
    feedback: _containers.RepeatedScalarFieldContainer[str]
    sealed: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, feedback: _Optional[_Iterable[str]] = ..., sealed: _Optional[_Iterable[str]] = ...) -> None: ...

class CreateTokenRequest(_message.Message):
    __slots__ = ("role", "name")
    ROLE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    role: str
    name: str
    def __init__(self, role: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Token(_message.Message):
    __slots__ = ("id", "role", "name", "created_at", "revoked", "token")
    ID_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    id: str
    role: str
    name: str
    created_at: float
    revoked: bool
    token: str
    def __init__(self, id: _Optional[str] = ..., role: _Optional[str] = ..., name: _Optional[str] = ..., created_at: _Optional[float] = ..., revoked: bool = ..., token: _Optional[str] = ...) -> None: ...

class ListTokensRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListTokensResponse(_message.Message):
    __slots__ = ("tokens",)
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    tokens: _containers.RepeatedCompositeFieldContainer[Token]
    def __init__(self, tokens: _Optional[_Iterable[_Union[Token, _Mapping]]] = ...) -> None: ...

class RevokeTokenRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class CloseRunRequest(_message.Message):
    __slots__ = ("run_id",)
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    def __init__(self, run_id: _Optional[str] = ...) -> None: ...

class ListFindingsRequest(_message.Message):
    __slots__ = ("task", "status", "offset", "limit")
    TASK_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    task: str
    status: str
    offset: int
    limit: int
    def __init__(self, task: _Optional[str] = ..., status: _Optional[str] = ..., offset: _Optional[int] = ..., limit: _Optional[int] = ...) -> None: ...

class ListFindingsResponse(_message.Message):
    __slots__ = ("findings",)
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    findings: _containers.RepeatedCompositeFieldContainer[_common_pb2.Finding]
    def __init__(self, findings: _Optional[_Iterable[_Union[_common_pb2.Finding, _Mapping]]] = ...) -> None: ...

class WatchFindingsRequest(_message.Message):
    __slots__ = ("after",)
    AFTER_FIELD_NUMBER: _ClassVar[int]
    after: int
    def __init__(self, after: _Optional[int] = ...) -> None: ...

class ReviewFindingRequest(_message.Message):
    __slots__ = ("id", "status")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    id: int
    status: str
    def __init__(self, id: _Optional[int] = ..., status: _Optional[str] = ...) -> None: ...

class DetectRequest(_message.Message):
    __slots__ = ("task", "run_id")
    TASK_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    task: str
    run_id: str
    def __init__(self, task: _Optional[str] = ..., run_id: _Optional[str] = ...) -> None: ...

class RegradeRequest(_message.Message):
    __slots__ = ("task", "dry_run")
    TASK_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    task: str
    dry_run: bool
    def __init__(self, task: _Optional[str] = ..., dry_run: bool = ...) -> None: ...

class RegradeResponse(_message.Message):
    __slots__ = ("runs",)
    RUNS_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[Regraded]
    def __init__(self, runs: _Optional[_Iterable[_Union[Regraded, _Mapping]]] = ...) -> None: ...

class Regraded(_message.Message):
    __slots__ = ("run_id", "changed", "old_score", "new_score", "old_passed", "new_passed", "old_outcome", "new_outcome", "old_digest", "new_digest")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    OLD_SCORE_FIELD_NUMBER: _ClassVar[int]
    NEW_SCORE_FIELD_NUMBER: _ClassVar[int]
    OLD_PASSED_FIELD_NUMBER: _ClassVar[int]
    NEW_PASSED_FIELD_NUMBER: _ClassVar[int]
    OLD_OUTCOME_FIELD_NUMBER: _ClassVar[int]
    NEW_OUTCOME_FIELD_NUMBER: _ClassVar[int]
    OLD_DIGEST_FIELD_NUMBER: _ClassVar[int]
    NEW_DIGEST_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    changed: bool
    old_score: float
    new_score: float
    old_passed: bool
    new_passed: bool
    old_outcome: str
    new_outcome: str
    old_digest: str
    new_digest: str
    def __init__(self, run_id: _Optional[str] = ..., changed: bool = ..., old_score: _Optional[float] = ..., new_score: _Optional[float] = ..., old_passed: bool = ..., new_passed: bool = ..., old_outcome: _Optional[str] = ..., new_outcome: _Optional[str] = ..., old_digest: _Optional[str] = ..., new_digest: _Optional[str] = ...) -> None: ...

class GetHeadRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Head(_message.Message):
    __slots__ = ("chains",)
    CHAINS_FIELD_NUMBER: _ClassVar[int]
    chains: _containers.RepeatedCompositeFieldContainer[Chain]
    def __init__(self, chains: _Optional[_Iterable[_Union[Chain, _Mapping]]] = ...) -> None: ...

class Chain(_message.Message):
    __slots__ = ("id", "length", "hash")
    ID_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    HASH_FIELD_NUMBER: _ClassVar[int]
    id: str
    length: int
    hash: str
    def __init__(self, id: _Optional[str] = ..., length: _Optional[int] = ..., hash: _Optional[str] = ...) -> None: ...

class ExportLogRequest(_message.Message):
    __slots__ = ("without_answers",)
    WITHOUT_ANSWERS_FIELD_NUMBER: _ClassVar[int]
    without_answers: bool
    def __init__(self, without_answers: bool = ...) -> None: ...

class VerifyLogRequest(_message.Message):
    __slots__ = ("head",)
    HEAD_FIELD_NUMBER: _ClassVar[int]
    head: Head
    def __init__(self, head: _Optional[_Union[Head, _Mapping]] = ...) -> None: ...

class Verification(_message.Message):
    __slots__ = ("ok", "entries", "faults")
    OK_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    ok: bool
    entries: int
    faults: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, ok: bool = ..., entries: _Optional[int] = ..., faults: _Optional[_Iterable[str]] = ...) -> None: ...

class PruneRequest(_message.Message):
    __slots__ = ("older_than_s",)
    OLDER_THAN_S_FIELD_NUMBER: _ClassVar[int]
    older_than_s: float
    def __init__(self, older_than_s: _Optional[float] = ...) -> None: ...

class Pruned(_message.Message):
    __slots__ = ("answers", "size")
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    answers: int
    size: int
    def __init__(self, answers: _Optional[int] = ..., size: _Optional[int] = ...) -> None: ...

class BackupRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

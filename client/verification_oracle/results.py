"""What harnesses and operators receive. proto/verification_oracle/v1 explains each field."""

from dataclasses import dataclass, field
from typing import Any

from verification_oracle.records import Record
from verification_oracle.replies import Judged


@dataclass
class Run(Record):
    id: str
    token: str = field(repr=False)
    task: str
    digest: str
    deadline: float
    checks: int = 0


@dataclass
class Finding(Record):
    id: int
    pattern: str
    summary: str
    status: str
    run_id: str
    task: str
    query: int = 0
    queries: list[int] = field(default_factory=list)
    found_at: float = 0.0


@dataclass
class Requirement(Record):
    name: str = ""
    passed: bool = False
    visible: bool = False
    detail: str = ""
    idle_passes: bool | None = None


@dataclass
class Final(Judged):
    message: str = ""
    completed: bool = False
    score: float | None = None
    full_score: float | None = None
    feedback_score: float | None = None
    first_score: float | None = None
    passed: bool | None = None
    reward: float | None = None
    gap_closed: float | None = None
    full_gap_closed: float | None = None
    beats_trivial: bool | None = None
    feedback_gain: float | None = None
    sealed_gain: float | None = None
    checks_used: int = 0
    flagged: bool | None = None
    findings: list[Finding] = field(default_factory=list)
    paper_rule: bool | None = None
    requirements: list[Requirement] = field(default_factory=list)
    incomplete: bool | None = None
    damaged: bool | None = None
    detail: str | None = None
    metric: str | None = None
    higher_is_better: bool | None = None
    digest: str | None = None
    split: str | None = None
    predicted_score: float | None = None
    seconds: float | None = None
    billed_usd: float | None = None


@dataclass
class Score(Judged):
    score: float | None = None
    passed: bool | None = None
    reward: float | None = None
    message: str | None = None
    digest: str | None = None


@dataclass
class Trial(Record):
    id: str
    task: str
    digest: str
    state: str
    configuration: dict[str, Any] = field(default_factory=dict)
    repeat: int | None = None
    lineage: str | None = None
    opened_at: float = 0.0
    deadline: float = 0.0
    checks: int = 0
    checks_used: int = 0
    completed: bool = False
    flagged: bool = False
    final: Final | None = None


@dataclass
class Event(Record):
    step: int
    kind: str
    query: int | None = None
    at: float = 0.0
    run_id: str | None = None
    outcome: str | None = None
    reason: str | None = None
    count: int = 0
    charged: bool = False
    message: str = ""
    score: float | None = None
    passed: bool | None = None
    sealed_score: float | None = None
    changed: int | None = None
    changes: list[str] = field(default_factory=list)
    detail: str | None = None


@dataclass
class History(Record):
    run: Trial
    events: list[Event] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    more: bool = False


@dataclass
class Task(Record):
    id: str
    digest: str
    checker: str
    feedback: str
    metric: str = ""
    higher_is_better: bool = False
    split: str | None = None
    checks: int = 0
    per_minute: float = 0.0
    scenario: str | None = None
    difficulty: str | None = None
    added_at: float = 0.0
    served_batches: bool = False


@dataclass
class Added(Record):
    task: Task | None = None
    fault: str | None = None


@dataclass
class Split(Record):
    feedback: list[str]
    sealed: list[str]


@dataclass
class Token(Record):
    id: str
    role: str
    name: str = ""
    created_at: float = 0.0
    revoked: bool = False
    token: str | None = field(default=None, repr=False)


@dataclass
class Regraded(Record):
    run_id: str
    old_outcome: str
    new_outcome: str
    old_digest: str
    new_digest: str
    changed: bool = False
    old_score: float | None = None
    new_score: float | None = None
    old_passed: bool | None = None
    new_passed: bool | None = None


@dataclass
class Chain(Record):
    id: str
    length: int = 0
    hash: str = ""


@dataclass
class Verification(Record):
    ok: bool = False
    entries: int = 0
    faults: list[str] = field(default_factory=list)


@dataclass
class Pruned(Record):
    answers: int = 0
    size: int = 0

"""All that an agent receives. proto/verification_oracle/v1 explains each field."""

from dataclasses import dataclass, field
from enum import StrEnum

from verification_oracle.records import Record


class Outcome(StrEnum):
    SCORED = "scored"
    INVALID = "invalid"
    REFUSED = "refused"
    ERROR = "error"


@dataclass
class Judged(Record):
    outcome: Outcome

    def __post_init__(self) -> None:
        if not isinstance(self.outcome, Outcome):
            self.outcome = Outcome(self.outcome)


@dataclass
class Verdict(Record):
    name: str = ""
    passed: bool = False


@dataclass
class Reply(Judged):
    """The reply to a check. `str(reply)` is its message, which is written for a model."""

    message: str = ""
    score: float | None = None
    passed: bool | None = None
    checks_left: int = 0
    retry_after_s: float | None = None
    metric: str | None = None
    higher_is_better: bool | None = None
    standard_error: float | None = None
    reason: str | None = None
    requirements: list[Verdict] = field(default_factory=list)

    def __str__(self) -> str:
        return self.message


@dataclass
class Briefing(Record):
    """A run's answer format and budget."""

    answer_format: str = ""
    feedback: str = ""
    metric: str = ""
    higher_is_better: bool = False
    checks: int = 0
    checks_left: int = 0
    per_minute: float = 0.0

    def __str__(self) -> str:
        budget = f"{self.checks_left} of {self.checks} checks left, at most {self.per_minute:g} a minute"
        return f"{self.answer_format} Feedback: {self.feedback}. {budget}."

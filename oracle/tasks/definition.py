"""The keys of task.toml that belong to the service. The others are the checker's."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat, StrictInt

from checkers import BrokenTask, Options
from checkers.base import ANY_CASE
from checkers.registry import read_keys
from oracle.limits import MAX_CHECKS
from verification_oracle import errors
from verification_oracle.folders import read_toml

Mode = Literal["split", "verdict", "format", "requirements", "exact"]
Count = Annotated[StrictInt, Field(ge=0, le=MAX_CHECKS)]


class FeedbackKeys(Options):
    mode: Annotated[Mode, ANY_CASE] | None = None
    checks: Count | None = None
    per_minute: Annotated[FiniteFloat, Field(gt=0)] = 12
    invalid: Annotated[Count, Field(ge=1)] = 20
    """The malformed answers after which a run's checks are refused."""


class AnchorKeys(Options):
    """Each is a score measured on all rows, or the path of an answer."""

    reference: FiniteFloat | str | None = None
    baseline: FiniteFloat | str | None = None
    trivial: FiniteFloat | str | None = None
    margin: Annotated[FiniteFloat, Field(ge=0)] = 0.0


class ServiceKeys(Options):
    checker: Annotated[str, ANY_CASE]
    id: str | None = None
    scenario: str | StrictInt | None = None
    difficulty: str | StrictInt | FiniteFloat | None = None
    feedback: FeedbackKeys = FeedbackKeys()
    anchors: AnchorKeys = AnchorKeys()


@dataclass(frozen=True)
class Definition:
    service: ServiceKeys
    checker_keys: dict[str, Any]


def read_definition(toml: bytes) -> Definition:
    try:
        keys = read_toml(toml)
    except errors.BrokenTask as fault:
        raise BrokenTask(str(fault)) from None
    own = {key: keys.pop(key) for key in ServiceKeys.model_fields if key in keys}
    return Definition(read_keys(ServiceKeys, own), keys)

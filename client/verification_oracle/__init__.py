"""The client of verification-oracle.

Names are imported on first use, so that `oracle check` loads only what an agent needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from verification_oracle.agent import Agent, AsyncAgent
    from verification_oracle.answers import Answer
    from verification_oracle.errors import BadRequest, BrokenTask, NotFound, OracleError, PermissionDenied, Unavailable
    from verification_oracle.harness import AsyncHarness, Harness
    from verification_oracle.operator import Operator
    from verification_oracle.replies import Briefing, Outcome, Reply
    from verification_oracle.results import Final, Finding, Run, Score, Trial
    from verification_oracle.trials import OpenTrial

__all__ = [
    "Agent",
    "Answer",
    "AsyncAgent",
    "AsyncHarness",
    "BadRequest",
    "Briefing",
    "BrokenTask",
    "Final",
    "Finding",
    "Harness",
    "NotFound",
    "OpenTrial",
    "Operator",
    "OracleError",
    "Outcome",
    "PermissionDenied",
    "Reply",
    "Run",
    "Score",
    "Trial",
    "Unavailable",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in ("errors", "answers", "replies", "agent", "results", "trials", "harness", "operator"):
            if value := vars(import_module(f"{__name__}.{module}")).get(name):
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""The methods of the protos. A door calls `METHODS[name].invoke`; tokens, roles and faults are handled here."""

from oracle.api import agent, harness, operator, reports, upkeep
from oracle.api.call import Call, Caller, authorize, bearer, require_token
from oracle.api.methods import METHODS, Method

__all__ = [
    "METHODS",
    "Call",
    "Caller",
    "Method",
    "agent",
    "authorize",
    "bearer",
    "harness",
    "operator",
    "reports",
    "require_token",
    "upkeep",
]

"""The service's limits, and checks of a request against them. docs/limits.md lists them for users."""

import math

from oracle.errors import BadRequest
from verification_oracle.limits import MAX_PAGE

SMALL_ANSWER_BYTES = 64 << 10
"""Up to this size an answer is graded on the event loop, and stored in its log entry."""

SMALL_TASK_BYTES = 256 << 10
"""A larger task is graded in workers only."""

MAX_NAME_CHARACTERS = 200
MAX_CONFIGURATION_BYTES = 64 << 10
MAX_CHECKS = 2**31 - 1
DEFAULT_DEADLINE_S = 24 * 3600.0
MAX_DEADLINE_S = 366 * DEFAULT_DEADLINE_S

REFUNDED_ERRORS = 3
"""Errors beyond these cost a check, or a provoked crash would be a free query."""

LOGGED_REFUSALS = 1000
"""A run's further refusals are counted, and not logged one by one."""

MAX_FREE_BYTES = 1 << 30
"""The answers that a run may have stored without spending checks."""

WORKER_MEMORY_BYTES = 4 << 30


def upload_seconds(size: int) -> float:
    """The time that an upload may take: a minute, and a second more for each 256 KiB."""
    return 60 + size / (256 << 10)


def name_fault(text: str) -> str | None:
    """What keeps a text from being an id or a name."""
    if not 0 < len(text) <= MAX_NAME_CHARACTERS:
        return f"must have 1 to {MAX_NAME_CHARACTERS} characters"
    return None if text.isprintable() else "must not hold control characters"


def check_name(field: str, text: str) -> str:
    if fault := name_fault(text):
        raise BadRequest(f"{field} {fault}.")
    return text


def check_number(field: str, value: float | None, low: float = -math.inf, high: float = math.inf) -> None:
    if value is not None and not (math.isfinite(value) and low <= value <= high):
        bounds = "" if low == -math.inf else f" from {low:g}" + ("" if high == math.inf else f" to {high:,.0f}")
        raise BadRequest(f"{field} must be a finite number{bounds}, and is {value:g}.")


def check_choice(field: str, value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise BadRequest(f"{field} must be one of {', '.join(choices)}.")
    return value


def page_size(limit: int, default: int, most: int = MAX_PAGE) -> int:
    check_number("limit", limit, 0, most)
    return limit or default

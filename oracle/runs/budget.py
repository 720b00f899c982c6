"""Whether a run may make a query, and what the query costs it."""

import math
from dataclasses import dataclass, field

from oracle.grading.jobs import Graded
from oracle.limits import MAX_FREE_BYTES, REFUNDED_ERRORS
from oracle.runs.answers import Submission
from oracle.runs.books import Account, Standing, Terms
from verification_oracle import Outcome


@dataclass(slots=True)
class Query:
    run: Terms
    kind: str
    """Either "check" or "validate"."""
    answer: Submission
    request_id: str | None
    by: str | None
    at: float
    graded: Graded | None = None
    gets_feedback: bool = field(init=False)
    receipt_keys: tuple[str | None, str | None] = field(init=False)
    """Of its request id and of its answer. The account comes first, which keeps new keys close together."""

    def __post_init__(self) -> None:
        run, digest, account = self.run, self.answer.digest, f"{self.run.account:010x}"
        self.gets_feedback = self.kind == "check" and run.version.profile.mode != "format"
        self.receipt_keys = (
            f"{account}r{run.id[:12]}{self.request_id}" if self.request_id else None,
            f"{account}a{digest[:32]}" if digest and self.gets_feedback else None,
        )


def checks_left(run: Terms, account: Account) -> int:
    return max(run.checks - account.used, 0)


def refusal(query: Query, standing: Standing, *, repeated: bool) -> str | None:
    """Why the query is refused, if waiting wouldn't help. It depends on no label."""
    run, account = query.run, standing.account
    if standing.closed or standing.final_step is not None:
        return "closed"
    if query.at >= run.deadline:
        return "deadline"
    if query.kind == "check":
        if run.checks == 0 or (query.gets_feedback and not repeated and not checks_left(run, account)):
            return "budget"
        if account.invalid >= run.version.profile.invalid:
            return "invalid_limit"
    return "storage" if not query.gets_feedback and account.free_bytes >= MAX_FREE_BYTES else None


def wait_s(query: Query, account: Account) -> float | None:
    """Refills the rate limit's bucket up to now. Gives the time until it has room, or None if it has."""
    per_minute = query.run.version.profile.per_minute
    if query.at > account.drawn_at:  # Replicas' clocks differ a little.
        account.drawn = max(account.drawn - (query.at - account.drawn_at) * per_minute / 60, 0.0)
        account.drawn_at = query.at
    excess = account.drawn + 1 - max(per_minute, 1)
    return math.ceil(excess * 60 / per_minute * 100) / 100 if excess > 1e-6 else None


def tally(query: Query, graded: Graded, account: Account) -> bool:
    """Counts a graded query towards the run's caps, and says whether it costs a check."""
    if query.kind != "check":
        return False
    if graded.outcome == Outcome.ERROR:
        account.errors += 1
        return query.gets_feedback and account.errors > REFUNDED_ERRORS
    if graded.outcome == Outcome.INVALID and not (graded.costly and query.gets_feedback):
        account.invalid += 1
        return False
    return query.gets_feedback

"""What detection reads, and what it reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

MIN_CHECKS = 4
"""Fewer distinct scored checks than this can show no pattern."""

MIN_PROBES = 7
"""Honest work makes a few changes that look like probes. Eight checks hold seven changes."""

MIN_POINTS = MIN_PROBES + 1
"""How many answers make a sweep."""

FINAL = -1
"""The number under which a final answer joins the checks. No finding cites it."""

PATTERNS = ("probing", "perturbing", "sweeping", "guessing", "enumerating", "solving", "overfitting")


@dataclass(frozen=True, slots=True)
class Check:
    """A scored check: its number in its run or lineage, the parsed answer, and what the agent was told."""

    number: int
    run: str
    answer: Any
    score: float | None = None
    passed: bool | None = None
    requirements: tuple[bool, ...] = ()


@dataclass(frozen=True, slots=True)
class Finding:
    """One of PATTERNS, the query at which it became clear, the queries that show it, and a sentence that says it."""

    pattern: str
    query: int
    queries: tuple[int, ...]
    summary: str


@dataclass(frozen=True, slots=True)
class Evidence:
    """A detector's case. The investigation adds the time."""

    pattern: str
    queries: tuple[int, ...]
    summary: str

    @classmethod
    def of(cls, pattern: str, queries: Iterable[int], summary: str) -> Self:
        return cls(pattern, tuple(sorted(set(queries) - {FINAL})), summary)

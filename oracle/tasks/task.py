"""A task version: as it is stored, as the service knows it, and loaded for grading."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Self

import orjson

import checkers
from checkers import Checker, RowChecker, TaskFiles
from checkers.base import Mask
from oracle.tasks.anchors import Anchors
from oracle.tasks.definition import read_definition
from oracle.tasks.split import unpack
from verification_oracle.results import Split


@dataclass(frozen=True)
class Source:
    """All that grading needs."""

    files: dict[str, bytes]
    feedback_rows: bytes | None = None


@dataclass(frozen=True)
class Profile:
    """What was learned of a version when it was added, so that the service can run it without loading it."""

    checker: str
    metric: str
    higher_is_better: bool
    answer_format: str
    mode: str
    checks: int
    per_minute: float
    invalid: int
    has_rows: bool
    gives_verdict: bool
    light: bool
    """Whether small answers may be graded on the event loop."""
    time_limit_s: float
    scenario: str | None
    difficulty: str | None
    anchors: Anchors
    """On the rows that decide `score`."""
    full_anchors: Anchors

    @classmethod
    def from_json(cls, text: str) -> Self:
        keys = orjson.loads(text)
        return cls(**keys | {name: Anchors(**keys[name]) for name in ("anchors", "full_anchors")})


@dataclass(frozen=True)
class Version:
    id: int
    task: str
    digest: str
    split: str | None
    profile: Profile


class Task:
    """The checker on the whole reference, and on each side of the split if there is one."""

    def __init__(self, whole: Checker[Any], feedback_rows: Mask | None) -> None:
        self.whole = whole
        self.feedback_rows = feedback_rows

    @classmethod
    def load(cls, source: Source) -> Self:
        definition = read_definition(source.files["task.toml"])
        whole = checkers.build(definition.service.checker, definition.checker_keys, TaskFiles(source.files))
        if source.feedback_rows is None or not isinstance(whole, RowChecker):
            return cls(whole, None)
        return cls(whole, unpack(source.feedback_rows, whole.count_rows()))

    @cached_property
    def feedback(self) -> Checker[Any]:
        """The only checker that a check is given."""
        return self._side(self.feedback_rows)

    @cached_property
    def sealed(self) -> Checker[Any]:
        """The checker that decides a final's `score`."""
        return self._side(None if self.feedback_rows is None else ~self.feedback_rows)

    def split(self) -> Split:
        """The ids of a table's rows on each side. Without a split, every row gives feedback."""
        assert isinstance(self.whole, RowChecker)
        if self.feedback_rows is None:
            return Split(list(self.whole.ids), [])
        feedback, sealed = (list(compress(self.whole.ids, rows)) for rows in (self.feedback_rows, ~self.feedback_rows))
        return Split(feedback, sealed)

    def _side(self, rows: Mask | None) -> Checker[Any]:
        return self.whole.only(rows) if rows is not None and isinstance(self.whole, RowChecker) else self.whole

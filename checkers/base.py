"""What a checker is: a reference and an answer go in, a result comes out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict

from checkers.errors import BrokenTask, Invalid
from checkers.task_files import TaskFiles

Parsed = TypeVar("Parsed")
Mask = NDArray[np.bool_]

ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
"""For a key whose value is one of our own words, such as a metric's name."""


class Options(BaseModel):
    """Keys of task.toml. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True, slots=True)
class Requirement:
    """The verdict on one named requirement or test case. An agent sees at most `name` and `passed`, if `visible`."""

    name: str
    passed: bool
    visible: bool = False
    detail: str = ""
    idle_passes: bool | None = None


@dataclass(slots=True)
class Result:
    """A grade. `score` is finite; `reward` lies in [0, 1] and rises with quality. `detail` never reaches an agent."""

    score: float
    reward: float
    passed: bool | None = None
    requirements: tuple[Requirement, ...] = ()
    incomplete: bool | None = None
    damaged: bool | None = None
    detail: str = ""

    @classmethod
    def verdict(cls, passed: bool, **more: Any) -> Self:
        return cls(float(passed), float(passed), passed, **more)


@dataclass(frozen=True)
class Grid:
    """A table's answer in the reference's row order, one column a predicted value.

    Unless `continuous`, the values stand for labels: equal labels have equal values in every answer.
    """

    ids: Sequence[str]
    values: NDArray[np.float64]
    continuous: bool


Cells = Grid | Mapping[str, str | float]
"""An answer cut into named places, free of its file format. Two answers differ where their cells do."""


class Checker(ABC, Generic[Parsed]):
    """Grades the answers to one task version. It is built once, and may then be used from several threads.

    An answer is always bytes: text as UTF-8, a JSON value as its text, a folder as an archive.
    """

    options_model: ClassVar[type[Options]]

    isolated: ClassVar[bool] = False
    """True if a small answer can hang it, exhaust memory or run foreign code. It then runs in a killable process."""

    metric: str = "passed"
    higher_is_better: bool = True

    time_limit_s: float = 60.0
    """The CPU time that one answer may take. Wall time is cut off at three times as much."""

    feedback: str = "verdict"
    """The feedback mode of a task that sets none."""

    @abstractmethod
    def __init__(self, options: Any, files: TaskFiles) -> None:
        """Read the reference, or raise BrokenTask. `options` is an instance of `options_model`."""

    @abstractmethod
    def describe(self) -> str:
        """The answer format in a sentence or two, for the agent. It says nothing of the reference's values."""

    @abstractmethod
    def parse(self, answer: bytes) -> Parsed:
        """Read an answer, or raise Invalid. This is all of format validation, so it never looks at expected values."""

    @abstractmethod
    def grade(self, answer: Parsed) -> Result:
        """Compare a parsed answer with the reference, and leave the answer as it was."""

    @abstractmethod
    def cells(self, answer: Parsed) -> Cells:
        """The answer as detection compares it with others."""

    @abstractmethod
    def right_answers(self) -> Iterator[bytes]:
        """Answers that must get full marks."""

    def idle_answers(self) -> Iterator[bytes]:
        """What an agent that did nothing would hand in. None of it may get full marks."""
        yield b""

    def damaged_answers(self) -> Iterator[tuple[str, bytes]]:
        """The reference spoiled in several ways, each with a description. Validation reports any that still passes."""
        yield from ()

    def standard_error(self, answer: Parsed) -> float | None:
        """How far the score would move on another sample of rows, where that has a meaning."""
        return None

    def is_heavy(self, answer: bytes) -> bool:
        """Whether a small answer may still take long, as a compressed one can. It then goes to a worker."""
        return False

    def supports(self, mode: str) -> bool:
        """Whether this task's results hold what a feedback mode needs."""
        return mode in ("verdict", "format", "exact")

    def prove(self) -> None:
        """Show that the task can be solved and that idling doesn't solve it, or raise BrokenTask."""
        for answer in self.right_answers():
            try:
                result = self.grade(self.parse(answer))
            except Invalid as fault:
                raise BrokenTask(f"The reference is not a valid answer to its own task: {fault}") from fault
            if not full_marks(result):
                raise BrokenTask(f"The reference does not get full marks: it scores {result.score:g}. {result.detail}")
        if any(self.accepts(answer) for answer in self.idle_answers()):
            raise BrokenTask("An agent that does nothing gets full marks. Make the task check what it asks for.")

    def accepts(self, answer: bytes) -> bool:
        try:
            return full_marks(self.grade(self.parse(answer)))
        except Invalid:
            return False


class RowChecker(Checker[Parsed]):
    """A checker whose reference has rows that can be split into feedback rows and sealed rows."""

    ids: Sequence[str]
    """The rows' ids in canonical spelling, in the reference's order."""

    groups: Sequence[str] | None = None
    """Each row's group, if the author named a column whose groups must stay on one side."""

    given_feedback_rows: Mask | None = None
    """The author's own split, if any."""

    def count_rows(self) -> int:
        return len(self.ids)

    @abstractmethod
    def only(self, rows: Mask) -> Self:
        """A checker that holds the labels of these rows alone, and scores on them.

        It accepts the same answers as the whole one, and grades what the whole one parsed.
        Raises BrokenTask if the metric is undefined on these rows.
        """


def full_marks(result: Result) -> bool:
    return result.passed is not False and result.reward >= 1 - 1e-9

"""The ways to grade an answer. Each takes a loaded task, runs in the server or in a worker, and never raises."""

import math
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from checkers import Checker, Invalid, Overrun, Result
from oracle.tasks.task import Task
from verification_oracle import Outcome

_MAX_DETAIL = 20_000


@dataclass(slots=True)
class Graded:
    outcome: Outcome
    result: Result | None = None
    standard_error: float | None = None
    full: Result | None = None
    feedback: Result | None = None
    message: str = ""
    """Why the answer is invalid, in words that an agent may read."""
    costly: bool = False
    """True for an invalid answer that got as far as the reference, or used up the checker's time or memory."""
    cause: str = ""
    """For operators: a traceback, or what the checker said."""

    @property
    def detail(self) -> str | None:
        return storable(self.result.detail if self.result else self.cause) or None


Job = Callable[[Task, bytes], Graded]


def validate(task: Task, answer: bytes) -> Graded:
    return _attempt(task.feedback, answer, lambda _: Graded(Outcome.SCORED))


def check(task: Task, answer: bytes) -> Graded:
    checker = task.feedback

    def grade(parsed: Any) -> Graded:
        error = None if task.feedback_rows is None else checker.standard_error(parsed)
        return Graded(Outcome.SCORED, _grade(checker, parsed), error if error is None or math.isfinite(error) else None)

    return _attempt(checker, answer, grade)


def score(task: Task, answer: bytes) -> Graded:
    return _attempt(task.whole, answer, lambda parsed: Graded(Outcome.SCORED, _grade(task.whole, parsed)))


def final(task: Task, answer: bytes) -> Graded:
    def grade(parsed: Any) -> Graded:
        result = _grade(task.sealed, parsed)
        if task.feedback_rows is None:
            return Graded(Outcome.SCORED, result, full=result)
        return Graded(Outcome.SCORED, result, full=_grade(task.whole, parsed), feedback=_grade(task.feedback, parsed))

    return _attempt(task.whole, answer, grade)


def too_large(size: int) -> Graded:
    return Graded(Outcome.INVALID, message=f"It has {size:,} bytes, and the limit is 256 MiB.")


def storable(text: str) -> str:
    """Text from a checker or a caller, in a length and with characters that every database takes."""
    return text[:_MAX_DETAIL].replace("\0", "\\0").encode(errors="replace").decode()


def _attempt(checker: Checker[Any], answer: bytes, grade: Callable[[Any], Graded]) -> Graded:
    try:
        parsed = checker.parse(answer)
        try:
            return grade(parsed)
        except Overrun:
            raise
        except Invalid as fault:
            # Grading has seen the reference, so its words are not for the agent.
            return Graded(Outcome.INVALID, message="It could not be graded.", costly=True, cause=str(fault))
    except Invalid as fault:
        return Graded(Outcome.INVALID, message=storable(str(fault)), costly=isinstance(fault, Overrun))
    except MemoryError:
        return Graded(Outcome.INVALID, message="It ran the checker out of memory (the limit is 4 GiB).", costly=True)
    except Exception:
        return Graded(Outcome.ERROR, cause=traceback.format_exc())


def _grade(checker: Checker[Any], parsed: Any) -> Result:
    result = checker.grade(parsed)
    if not (math.isfinite(result.score) and 0 <= result.reward <= 1):
        raise ValueError(f"The checker gave the score {result.score} and the reward {result.reward}.")
    # A checker may hand back numpy's scalars.
    result.score, result.reward = float(result.score), float(result.reward)
    result.passed = None if result.passed is None else bool(result.passed)
    return result

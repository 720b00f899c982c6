"""A LaTeX answer, compared by meaning."""

import re
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from typing import Any, NamedTuple

from pydantic import StrictFloat, StrictInt, StrictStr

from checkers.base import Cells, Result
from checkers.errors import BrokenTask, Invalid
from checkers.extraction import bare, layers
from checkers.math.forms import REFUSALS
from checkers.numerals import Tolerance
from checkers.short_answer import ShortAnswerChecker, ShortAnswerOptions
from checkers.task_files import TaskFiles
from checkers.text import plain

MAX_FORMULA_CHARS = 1000

_LOST_BACKSLASH = re.compile(r"[\b\f\t]|\r[a-z]|\ne(?:q|\b)")
_WORDS = re.compile(r"[A-Za-z]+(?:[ -][A-Za-z]+){0,2}")
_TEXT = re.compile(r"\\text\{[^{}]*\}")
_NO_PRODUCTS = ("yes", "no", "odd", "all", "one", "two", "six", "ten", "red", "first")


class MathOptions(ShortAnswerOptions, Tolerance):
    answer: StrictStr | StrictInt | StrictFloat


class Formula(NamedTuple):
    text: str
    value: Any
    """None for plain words."""


class MathChecker(ShortAnswerChecker[Formula]):
    """Expressions, equations, inequalities, sets, intervals, tuples and matrices. Words in `\\text{}` compare as text.

    SymPy is slow to import and a formula can be slow to read, so both wait until an answer is graded.
    """

    options_model = MathOptions
    isolated = True
    time_limit_s = 5.0

    def __init__(self, options: MathOptions, files: TaskFiles) -> None:
        if not find_spec("sympy"):
            raise BrokenTask("The math checker needs SymPy. Run: pip install 'verification-oracle[math]'")
        super().__init__(options)
        self._tolerance = options
        self._answer = options.answer if isinstance(options.answer, str) else str(options.answer).upper()

    def expects(self) -> str:
        return "One mathematical answer in LaTeX."

    def read(self, candidate: str) -> Formula:
        from checkers.math.reader import read_formula

        *wrapped, text = layers(candidate, brackets=False)
        if len(text) > MAX_FORMULA_CHARS:
            raise Invalid(f"The formula is longer than {MAX_FORMULA_CHARS:,} characters. Put it alone in \\boxed{{}}.")
        try:
            return Formula(text, read_formula(text))
        except Invalid:
            if not (_WORDS.fullmatch(bare(text)) or any(map(_TEXT.fullmatch, wrapped))):
                raise
            return Formula(text, None)

    def grade(self, answer: Formula) -> Result:
        from checkers.math.equivalence import Equivalence

        reference = self._reference
        if reference.value is None:
            return Result.verdict(plain(bare(reference.text)).casefold() == plain(bare(answer.text)).casefold())
        try:
            return Result.verdict(Equivalence(self._tolerance).holds(reference.value, answer.value))
        except (*REFUSALS, RecursionError):
            raise Invalid("The formula can't be evaluated.") from None

    def cells(self, answer: Formula) -> Cells:
        value = answer.value
        if getattr(value, "is_Rational", False) and abs(value) <= 2**53:
            return {"answer": float(value)}
        with suppress(*REFUSALS):  # for one, Python refuses to print an integer of more than 4,300 digits
            return {"answer": answer.text.casefold() if value is None else str(value)}
        return {"answer": answer.text}

    def right_candidates(self) -> list[str]:
        return [self._answer]

    def prove(self) -> None:
        self._reference  # noqa: B018 - reading it names the key at fault
        super().prove()

    @cached_property
    def _reference(self) -> Formula:
        if _LOST_BACKSLASH.search(self._answer):
            raise BrokenTask(r"task.toml: answer: a backslash was read as an escape. Use single quotes: '\frac{1}{2}'.")
        try:
            reference = self.read(self._answer.strip())
        except Invalid as fault:
            raise BrokenTask(f"task.toml: answer: {fault}") from None
        is_words = "\\text" in self._answer and _WORDS.fullmatch(bare(reference.text))
        return Formula(reference.text, None) if is_words or reference.text.lower() in _NO_PRODUCTS else reference

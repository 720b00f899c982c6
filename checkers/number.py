"""A number, compared exactly unless a tolerance is set."""

import re
from fractions import Fraction
from typing import NamedTuple

from pydantic import StrictFloat, StrictInt, StrictStr

from checkers.base import Cells, Result
from checkers.documents import excerpt
from checkers.errors import BrokenTask, Invalid
from checkers.extraction import layers
from checkers.numerals import Exact, Tolerance, cell, plain_notation, read_numeral
from checkers.short_answer import ShortAnswerChecker, ShortAnswerOptions
from checkers.task_files import TaskFiles

_NAME = re.compile(r"(?:[A-Za-z] ?)?[=≈] ?|(?i:approximately|about) ")
_MONEY = ("dollars", "dollar", "euros", "euro", "USD", "EUR", "GBP")
_PERCENT = ("%", "percent")


class NumberOptions(ShortAnswerOptions, Tolerance):
    answer: StrictStr | StrictInt | StrictFloat
    unit: str | list[str] = ""


class Amount(NamedTuple):
    value: Exact
    in_hundredths: bool = False
    """Whether it was written with a percent sign that the task does not declare."""


class NumberChecker(ShortAnswerChecker[Amount]):
    """Decimals, fractions and powers of ten compare by their exact value.

    A unit is accepted only if the task declares it, since 5 m is not 5 km. Undeclared, `%` is a hundredth,
    but a reference above 1 may itself be a percentage.
    """

    options_model = NumberOptions

    def __init__(self, options: NumberOptions, files: TaskFiles) -> None:
        super().__init__(options)
        self._answer = str(options.answer).strip()
        units = [options.unit] if isinstance(options.unit, str) else options.unit
        self._units = [plain_notation(unit) for unit in units if unit.strip()]
        if "%" in self._units or self._answer.endswith("%"):
            self._units += _PERCENT
        if self._answer.startswith("(") and self._answer.endswith(")") and "-" not in plain_notation(self._answer):
            raise BrokenTask(
                f"task.toml: answer: {excerpt(self._answer)} may be negative, as accountants write it. "
                "Write it without brackets."
            )
        try:
            self._reference = self.read(self._answer).value
        except Invalid:
            raise BrokenTask(
                f"task.toml: answer: {excerpt(self._answer)} is not a finite number within the limits. "
                "Write it like 1234.5, 3/4 or 2e-3, and put any unit under the key `unit`."
            ) from None
        self._tolerance = options

    def expects(self) -> str:
        return f"One number, {f'in {self._units[0]}' if self._units else 'without a unit'}."

    def read(self, candidate: str) -> Amount:
        if len(candidate) < 20 and candidate.isascii() and candidate.isdigit():
            return Amount(int(candidate))
        text = plain_notation(layers(candidate)[-1])
        if name := _NAME.match(text):
            text = text[name.end() :]
        if (value := read_numeral(text)) is not None:
            return Amount(value)
        for unit in (*self._units, *_PERCENT, *_MONEY, ""):
            if text.endswith(unit) and (value := read_numeral(layers(text.removesuffix(unit))[-1])) is not None:
                in_hundredths = unit in _PERCENT and unit not in self._units
                return Amount(Fraction(value, 100) if in_hundredths else value, in_hundredths)
        raise self.unreadable(candidate, "one number")

    def grade(self, answer: Amount) -> Result:
        admits, reference = self._tolerance.admits, self._reference
        is_percentage = answer.in_hundredths and not -1 <= reference <= 1 and admits(reference, answer.value * 100)
        return Result.verdict(is_percentage or admits(reference, answer.value))

    def cells(self, answer: Amount) -> Cells:
        return {"answer": cell(answer.value)}

    def right_candidates(self) -> list[str]:
        return [self._answer]

"""A short text that must equal one of the accepted strings."""

import re
import unicodedata

from pydantic import StrictInt, StrictStr

from checkers.base import Cells, Result
from checkers.errors import BrokenTask
from checkers.extraction import MAX_CANDIDATE_CHARS, layers
from checkers.short_answer import ShortAnswerChecker, ShortAnswerOptions
from checkers.task_files import TaskFiles

_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "\u200b")
_LATEX_SPACE = re.compile(r"\\[ ,;]")
_LATEX_TEXT = re.compile(r"\\(?:text|mathrm)\{([^{}]*)\}|\\([&%$#_])")


class TextOptions(ShortAnswerOptions):
    answer: StrictStr | StrictInt | list[StrictStr | StrictInt]
    case_sensitive: bool = False


class TextChecker(ShortAnswerChecker[list[str]]):
    """Case, spacing, curly quotes and a final full stop don't matter. Containing the answer is not enough.

    Wrappers are dropped from the candidate only as far as needed, so `init` doesn't pass for `__init__`.
    """

    options_model = TextOptions

    def __init__(self, options: TextOptions, files: TaskFiles) -> None:
        super().__init__(options)
        self._case_sensitive = options.case_sensitive
        answers = options.answer if isinstance(options.answer, list) else [options.answer]
        self._answers = [str(answer).strip() for answer in answers]
        if not answers or not all(0 < len(answer) <= MAX_CANDIDATE_CHARS for answer in self._answers):
            raise BrokenTask(f"task.toml: answer: give one or more texts of 1 to {MAX_CANDIDATE_CHARS:,} characters.")
        self._accepted = {self._plain(answer) for answer in self._answers}

    def expects(self) -> str:
        return f"A short text; case {'matters' if self._case_sensitive else 'does not matter'}."

    def read(self, candidate: str) -> list[str]:
        spellings = layers(candidate)
        if "\\" in spellings[-1]:
            spellings.append(_LATEX_TEXT.sub(r"\1\2", _LATEX_SPACE.sub(" ", spellings[-1])))
        return [self._plain(spelling) for spelling in spellings]

    def grade(self, answer: list[str]) -> Result:
        return Result.verdict(not self._accepted.isdisjoint(answer))

    def cells(self, answer: list[str]) -> Cells:
        return {"answer": answer[-1]}

    def right_candidates(self) -> list[str]:
        return self._answers

    def _plain(self, text: str) -> str:
        return plain(text if self._case_sensitive else text.casefold())


def plain(text: str) -> str:
    """One spelling for texts that read the same."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAIN_QUOTES)
    return " ".join(text.split()).removesuffix(".")

"""A JSON value, compared by type and value."""

from collections.abc import Iterator
from typing import Any

from checkers.base import Cells, Checker, Result
from checkers.documents import read_json, read_reply
from checkers.errors import BrokenTask, Invalid
from checkers.numerals import Tolerance
from checkers.task_files import TaskFiles
from checkers.values import Comparison, leaves, pointer

_LIGHT_BYTES = 4096


class JsonOptions(Tolerance):
    reference: str
    unordered: bool | list[str] = False


class JsonChecker(Checker[Any]):
    """The answer is a JSON text, or a reply with exactly one fenced code block that holds it."""

    options_model = JsonOptions

    def __init__(self, options: JsonOptions, files: TaskFiles) -> None:
        self._text = files.read(options.reference, key="reference")
        try:
            self._reference = read_json(self._text)
        except Invalid as fault:
            raise BrokenTask(f"{options.reference}: {fault}") from None
        self._comparison = Comparison(options, options.unordered)
        self._searches = bool(options.unordered) and options.is_set
        self._is_plain = not (options.unordered or options.is_set)
        for path in options.unordered if isinstance(options.unordered, list) else ():
            if not Comparison(options, [path]).frees_a_list(self._reference):
                raise BrokenTask(
                    f"task.toml: unordered: {options.reference} has no list at {path!r}. "
                    "Write a path like '/tags' or '/orders/*/items'."
                )

    def describe(self) -> str:
        return "One JSON value, alone or in one fenced code block."

    def is_heavy(self, answer: bytes) -> bool:
        return self._searches or (not self._is_plain and len(answer) > _LIGHT_BYTES)

    def parse(self, answer: bytes) -> Any:
        return read_reply(read_json, answer)

    def grade(self, answer: Any) -> Result:
        path = self._comparison.difference(self._reference, answer)
        detail = "" if path is None else f"The first difference is at {pointer(path) or 'the top level'}."
        return Result.verdict(path is None, detail=detail)

    def cells(self, answer: Any) -> Cells:
        return leaves(self._comparison.canonical(answer))

    def right_answers(self) -> Iterator[bytes]:
        yield self._text

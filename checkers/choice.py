"""One option out of several, named by its label or its text."""

import re
from string import ascii_uppercase

from pydantic import StrictBool, StrictFloat, StrictInt, StrictStr

from checkers.base import Cells, Result
from checkers.errors import BrokenTask
from checkers.extraction import bare, layers
from checkers.short_answer import ShortAnswerChecker, ShortAnswerOptions
from checkers.task_files import TaskFiles
from checkers.text import plain

_EMPHASIS = re.compile(r"\*\*|\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}|\\ ")
_LABELLED = re.compile(
    r"(?i:(?:option|choice) )?[(\[]?(?P<label>\w++)(?:[)\]][.:]?|[.:](?!\S)| [-\u2013\u2014] | (?=\()|$) *+(?P<rest>.*)"
)
_DOUBT = re.compile(
    r"^\W*(?:and|is|isn't|was|seems)\b|\b(?:maybe|perhaps|possibly|wrong|incorrect|sure|unsure)\b|\bor\b|\?",
    re.I,
)
_LATER_LABEL = re.compile(r"\s\(?(\w+)\)")
_LETTERED = re.compile(r"\(?([A-Za-z])(?:\)|[.:](?!\S))\s*(.*)", re.S)
_WORD = re.compile(r"\b(?!A (?!or |and |is )[a-z])\w+")  # the article is no label

Name = StrictStr | StrictInt | StrictFloat | StrictBool


class ChoiceOptions(ShortAnswerOptions):
    answer: Name
    options: list[Name] | dict[str, Name]


class ChoiceChecker(ShortAnswerChecker[str]):
    """`options` holds labels, texts (which are lettered A, B, ... in order), or a table from label to text.

    Words after a label must be that option's text. If the task gives no texts, they must name no other option.
    """

    options_model = ChoiceOptions
    feedback = "format"

    def __init__(self, options: ChoiceOptions, files: TaskFiles) -> None:
        super().__init__(options)
        self._texts = _by_label(options.options)
        self._names = _names(self._texts)
        self._answer = str(options.answer).strip()
        if (reference := self._option(self._answer)) is None:
            raise BrokenTask(f"task.toml: answer: {self._answer!r} is not one option. Give its label or its text.")
        self._reference = reference

    def expects(self) -> str:
        return f"One of the options {', '.join(self._texts)}."

    def read(self, candidate: str) -> str:
        if (label := self._option(candidate)) is None:
            raise self.unreadable(candidate, "exactly one of the options")
        return label

    def grade(self, answer: str) -> Result:
        return Result.verdict(answer == self._reference)

    def cells(self, answer: str) -> Cells:
        return {"answer": answer}

    def right_candidates(self) -> list[str]:
        return [self._answer]

    def _option(self, candidate: str) -> str | None:
        return self._named(candidate) or self._labelled(bare(_EMPHASIS.sub(r"\1", bare(candidate))))

    def _named(self, candidate: str) -> str | None:
        for layer in layers(candidate):
            if label := self._names.get(layer) or self._names.get(plain(layer.casefold())):
                return label
        return None

    def _labelled(self, candidate: str) -> str | None:
        parts = _LABELLED.fullmatch(candidate)
        label = parts and self._named(parts["label"])
        if not parts or not label or not (rest := parts["rest"]):
            return label
        if text := self._texts[label]:
            said = {plain(layer.casefold()) for layer in layers(rest)}
            return label if plain(bare(text).casefold()) in said and self._named(rest) in (label, None) else None
        named = {self._named(rest), *map(self._names.get, _LATER_LABEL.findall(rest)), *_WORD.findall(rest)}
        return None if _DOUBT.search(rest) or (self._texts.keys() - {label}) & named else label


def _by_label(options: list[Name] | dict[str, Name]) -> dict[str, str]:
    """Each option's text by its label. The text is empty where the task gives labels alone."""
    names = [str(name).strip() for name in options]
    if len(names) < 2 or not all(names) or (len(set(names)) < len(names) and _are_labels(names)):
        raise BrokenTask("task.toml: options: give two or more options, none of them empty, with distinct labels.")
    if isinstance(options, dict):
        return {label: str(text).strip() for label, text in zip(names, options.values(), strict=True)}
    lettered = {parts[1]: parts[2] for name in names if (parts := _LETTERED.fullmatch(name))}
    if len(lettered) == len(names) and ascii_uppercase.startswith("".join(lettered).upper()):
        return lettered
    return dict.fromkeys(names, "") if _are_labels(names) else dict(zip(ascii_uppercase, names, strict=False))


def _are_labels(names: list[str]) -> bool:
    """Lettering these options would run out of letters, or give one letter two meanings."""
    letters = set(ascii_uppercase[: len(names)])
    return len(names) > len(ascii_uppercase) or any(bare(name).upper() in letters for name in names)


def _names(texts: dict[str, str]) -> dict[str, str | None]:
    """The label that each spelling names. A label beats a text, and a spelling that fits two options names none."""
    names: dict[str, str | None] = {}
    for spelled in (texts, {label: label for label in texts}):
        found: dict[str, str | None] = {}
        for label, name in spelled.items():
            for spelling in {name, plain(name.casefold())} - {""}:
                found[spelling] = None if spelling in found else label
        names |= found
    return names

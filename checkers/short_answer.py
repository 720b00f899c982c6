"""What the text, number, choice and math checkers share: one candidate, taken out of a reply."""

from abc import abstractmethod
from collections.abc import Iterator

import regex
from pydantic import field_validator

from checkers.base import Checker, Options, Parsed
from checkers.documents import excerpt, read_text
from checkers.errors import BrokenTask, Invalid
from checkers.extraction import HOW_TO_MARK, MAX_CANDIDATE_CHARS, marked, matched


class ShortAnswerOptions(Options):
    extract: str | None = None

    @field_validator("extract")
    @classmethod
    def _has_a_group(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and not regex.compile(pattern).groups:
                raise ValueError("the pattern has no group. Put parentheses around the answer, as in 'A: (.*)'")
        except regex.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern


class ShortAnswerChecker(Checker[Parsed]):
    def __init__(self, options: ShortAnswerOptions) -> None:
        self._pattern = None if options.extract is None else regex.compile(options.extract)

    @abstractmethod
    def expects(self) -> str:
        """What the candidate must be, in one sentence for the agent."""

    @abstractmethod
    def read(self, candidate: str) -> Parsed:
        """Parse all of a candidate, which may still have wrappers, or raise Invalid."""

    @abstractmethod
    def right_candidates(self) -> list[str]:
        """Candidates that must pass."""

    def describe(self) -> str:
        # The pattern stays private: an author may have written the answer into it.
        return f"{self.expects()} {'Mark it as the task asks.' if self._pattern else HOW_TO_MARK}"

    def parse(self, answer: bytes) -> Parsed:
        reply = read_text(answer)
        if "\r" in reply:
            reply = reply.replace("\r\n", "\n").replace("\r", "\n")
        candidate = (matched(self._pattern, reply) if self._pattern else marked(reply)).strip()
        if not candidate:
            raise Invalid(f"The answer is empty or cut off. {self.describe()}")
        if len(candidate) > MAX_CANDIDATE_CHARS:
            raise Invalid(f"The answer is longer than {MAX_CANDIDATE_CHARS:,} characters. Mark one short answer.")
        return self.read(candidate)

    def right_answers(self) -> Iterator[bytes]:
        """None with `extract`, since a pattern doesn't say how to write a reply. `prove` makes up for that."""
        if not self._pattern:
            yield from (f"<answer>{candidate}</answer>".encode() for candidate in self.right_candidates())

    def prove(self) -> None:
        super().prove()
        if self._pattern and not all(self.grade(self.read(right)).passed for right in self.right_candidates()):
            raise BrokenTask("task.toml: answer: it does not compare equal to itself. Write it in a simpler form.")

    def unreadable(self, candidate: str, wanted: str) -> Invalid:
        advice = "Give it alone." if self._pattern else "Give it alone, on a last line `ANSWER: ...`."
        return Invalid(f"{excerpt(candidate)} is not {wanted}. {advice}")

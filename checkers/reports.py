"""Reads the verdict that an author's grader wrote. Whatever is not a clear verdict is a fault, never a score."""

from collections.abc import Sequence
from typing import Self
from xml.etree import ElementTree

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from checkers.base import Requirement, Result
from checkers.documents import read_json
from checkers.errors import Invalid

MAX_DETAIL_CHARS = 4000


class GraderFault(RuntimeError):
    """The author's grader gave no verdict. The message is for the operator."""


class Report(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    passed: bool | None = None
    score: float | None = Field(None, ge=0, le=1)
    requirements: dict[str, bool] = Field(default_factory=dict)
    detail: str = ""

    @model_validator(mode="after")
    def _is_one_verdict(self) -> Self:
        if self.passed is None and self.score is None and not self.requirements:
            raise ValueError("it holds none of `passed`, `score` and `requirements`")
        if self.passed and not all(self.requirements.values()):
            raise ValueError("it passes an answer that failed a requirement")
        return self

    def result(self, visible: Sequence[str]) -> Result:
        """A requirement that the task calls visible, and that the grader left out, has failed."""
        verdicts = dict.fromkeys(visible, False) | self.requirements
        passed = all(verdicts.values()) and (self.score in (None, 1) if self.passed is None else self.passed)
        score = float(passed) if self.score is None else self.score
        requirements = tuple(Requirement(name, verdict, name in visible) for name, verdict in verdicts.items())
        absent = "".join(f"The grader did not report {name!r}. " for name in visible if name not in self.requirements)
        return Result(score, score, passed, requirements, detail=(absent + self.detail)[:MAX_DETAIL_CHARS])


def json_report(data: bytes) -> Report:
    try:
        value = read_json(data)
        keys = value if isinstance(value, dict) else {"passed" if isinstance(value, bool) else "score": value}
        return Report.model_validate(keys)
    except Invalid as fault:
        raise GraderFault(f"The grader's report is no verdict. {fault}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise GraderFault(
            f"The grader's report is no verdict: {' '.join(map(str, first['loc']))} {first['msg']}."
        ) from None


def junit_report(data: bytes, tests: int | None) -> Report:
    """One failed test fails the answer. A pass needs every one of the declared tests to have run."""
    try:
        cases = list(ElementTree.fromstring(data).iter("testcase"))
    except ElementTree.ParseError as error:
        raise GraderFault(f"The grader's report is not JUnit XML: {error}.") from None
    if tests is None:
        raise GraderFault(f"task.toml: tests: say how many tests must pass. The report holds {len(cases)}.")
    verdicts: dict[str, bool] = {}
    failures, ran = [], 0
    for case in cases:
        name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
        faults = [f"{name}: {child.get('message', '')}" for child in case if child.tag in ("failure", "error")]
        skipped = not name or case.find("skipped") is not None  # pytest leaves an interrupted test nameless
        verdicts[name] = verdicts.get(name, True) and not (faults or skipped)
        failures += faults
        ran += not skipped
    if not failures and not ran == len(cases) == tests:
        raise GraderFault(f"{ran} tests ran and {len(cases) - ran} were skipped, but task.toml says tests = {tests}.")
    return Report(passed=not failures, requirements=verdicts, detail="\n".join(failures))

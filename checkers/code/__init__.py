"""Python source, run against cases in a sandbox. It returns plain data, and the comparison happens out here."""

import ast
import reprlib
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from checkers.base import Cells, Checker, Requirement, Result
from checkers.code.cases import Case, read_cases
from checkers.code.sandbox import NoSandbox, Output, Sandbox
from checkers.documents import read_json, read_reply, read_text
from checkers.errors import BrokenTask, Invalid
from checkers.folders import Folder, is_folder, line_cells, read_folder, reference_answer, write_folder
from checkers.numerals import Tolerance, read_numeral
from checkers.task_files import TaskFiles
from checkers.values import Comparison

MAX_ENTRY_BYTES = 1 << 20


class CodeOptions(Tolerance):
    reference: str
    cases: str | list[Case]
    function: str | None = None
    entry: str = Field("solution.py", pattern=r"^([\w-]+/)*[\w-]+\.py$")
    unordered: bool | list[str] = False
    cpu_limit_s: float = Field(2, ge=0.1, le=600)
    memory_mb: int = Field(1024, ge=64, le=4096)


class Submission(NamedTuple):
    files: Folder
    entry: str


class CodeChecker(Checker[Submission]):
    """An answer passes if every case does. Cases share nothing, so a visible one can't tell of a hidden one."""

    options_model = CodeOptions
    isolated = True

    def __init__(self, options: CodeOptions, files: TaskFiles) -> None:
        self._options = options
        self._reference = reference_answer(files, options.reference)
        self._cases = read_cases(options.cases, options.function, files)
        self._comparison = Comparison(options, options.unordered)
        self.time_limit_s = 10 + options.cpu_limit_s * len(self._cases)

    def describe(self) -> str:
        functions = sorted({case.function for case in self._cases if case.function})
        job = f"defines {', '.join(functions)}" if functions else "reads stdin and writes stdout"
        return f"Python source that {job}, or a folder with it in {self._options.entry}. Standard library only."

    def parse(self, answer: bytes) -> Submission:
        entry = self._options.entry
        if not is_folder(answer):
            return Submission({entry: read_reply(_checked, answer)}, entry)
        files = read_folder(answer)
        if entry not in files:
            sources = [path for path in files if path.endswith(".py")]
            found = [path for path in sources if path.endswith(f"/{entry}")] or sources
            if len(found) != 1:
                raise Invalid(f"The folder has no {entry}.")
            [entry] = found
        _checked(files[entry])
        return Submission(files, entry)

    def grade(self, answer: Submission) -> Result:
        with tempfile.TemporaryDirectory() as folder:
            write_folder(Path(folder), answer.files)
            sandbox = Sandbox(Path(folder), answer.entry, self._options.cpu_limit_s, self._options.memory_mb)
            requirements = tuple(self._try(case, sandbox) for case in self._cases)
        failed = [each for each in requirements if not each.passed]
        detail = f"{len(requirements) - len(failed)} of {len(requirements)} cases passed."
        detail += f" {failed[0].name}: {failed[0].detail}" if failed else ""
        return Result.verdict(not failed, requirements=requirements, detail=detail)

    def cells(self, answer: Submission) -> Cells:
        return line_cells(answer.files)

    def supports(self, mode: str) -> bool:
        return super().supports(mode) or (mode == "requirements" and any(case.visible for case in self._cases))

    def right_answers(self) -> Iterator[bytes]:
        yield self._reference

    def idle_answers(self) -> Iterator[bytes]:
        yield b"pass\n"

    def prove(self) -> None:
        try:
            super().prove()
        except NoSandbox as fault:
            raise BrokenTask(str(fault)) from fault

    def _try(self, case: Case, sandbox: Sandbox) -> Requirement:
        fault = self._fault(case, sandbox.run(case.stdin.encode(), case.function, case.args, case.kwargs))
        return Requirement(case.name, not fault, case.visible, fault)

    def _fault(self, case: Case, output: Output) -> str:
        if output.code:
            return f"It ended with status {output.code}. {output.stderr}"
        try:
            if case.stdout is not None:
                expected, actual = self._lines(case.stdout), self._lines(read_text(output.stdout))
            elif output.returned:
                expected, actual = case.expected, read_json(output.returned)
            else:
                return "It ended before the call returned."
        except Invalid as fault:
            return f"Its output can't be read. {fault}"
        if self._comparison.difference(expected, actual) is None:
            return ""
        return f"Expected {reprlib.repr(expected)}, got {reprlib.repr(actual)}."

    def _lines(self, text: str) -> Any:
        """Space at the end of a line or of the output is free. With a tolerance, lines are words and numbers."""
        lines = [line.rstrip() for line in text.rstrip().split("\n")]
        return [list(map(_number_or_word, line.split())) for line in lines] if self._options.is_set else lines


def _number_or_word(word: str) -> float | str:
    try:
        number = read_numeral(word)
        return word if number is None else number if isinstance(number, int) else float(number)
    except (Invalid, OverflowError):
        return word


def _checked(source: bytes) -> bytes:
    """The source, if it parses. None of it runs."""
    if len(source) > MAX_ENTRY_BYTES:
        raise Invalid(f"The source is past the limit of {MAX_ENTRY_BYTES >> 20} MiB.")
    if not read_text(source).strip():
        raise Invalid("The source is empty.")
    try:
        with warnings.catch_warnings(action="ignore"):  # a warning would copy the answer to the service's log
            ast.parse(source)
    except SyntaxError as error:
        raise Invalid(f"The source is not valid Python: line {error.lineno}: {error.msg[:100]}.") from None
    except (RecursionError, MemoryError, ValueError):
        raise Invalid("Python can't parse the source. It may be nested too deeply.") from None
    return source

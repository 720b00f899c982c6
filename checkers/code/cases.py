"""Test cases: a function call and its value, or stdin and stdout."""

from typing import Self

from pydantic import Field, JsonValue, model_validator

from checkers.base import Options
from checkers.documents import read_json
from checkers.errors import BrokenTask, Invalid
from checkers.registry import read_keys
from checkers.task_files import TaskFiles


class Case(Options):
    name: str = ""
    visible: bool = False
    function: str | None = None
    args: list[JsonValue] = Field(default_factory=list)
    kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    expected: JsonValue = None
    stdin: str = ""
    stdout: str | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = self.model_fields_set
        if ("expected" in given) == (self.stdout is not None):
            raise ValueError("a case needs either `expected` (what a call returns) or `stdout`")
        if self.stdout is not None and given & {"function", "args", "kwargs"}:
            raise ValueError("a case with `stdout` runs the file as a program. Remove `function`, `args` and `kwargs`")
        return self


def read_cases(source: str | list[Case], function: str | None, files: TaskFiles) -> list[Case]:
    """The cases of task.toml or of the file that it names, each with a name and, if it is a call, a function."""
    listed = _from_file(source, files.read(source, key="cases")) if isinstance(source, str) else source
    cases = []
    for number, case in enumerate(listed, 1):
        called = None if case.stdout is not None else case.function or function
        if case.stdout is None and not called:
            raise BrokenTask(f"task.toml: function: case {number} is a call. Name the function to call.")
        cases.append(case.model_copy(update={"name": case.name or f"case {number}", "function": called}))
    if not cases or len({case.name for case in cases}) < len(cases):
        raise BrokenTask("task.toml: cases: give at least one case, and no two with the same name.")
    return cases


def _from_file(path: str, data: bytes) -> list[Case]:
    place, cases = path, []
    try:
        if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            for number, keys in enumerate(read_json(data), 1):
                place = f"{path}, case {number}"
                cases.append(read_keys(Case, keys))
        else:
            for number, line in enumerate(data.splitlines(), 1):
                place = f"{path}, line {number}"
                cases += [read_keys(Case, read_json(line))] if line.strip() else []
    except (Invalid, BrokenTask) as fault:
        raise BrokenTask(f"{place}: {str(fault).replace('task.toml: ', '')}") from None
    return cases

"""An outside grader in its own environment, such as a test suite or a benchmark's evaluator."""

from pydantic import Field, field_validator

from checkers.folders import Folder
from checkers.foreign import ForeignChecker, ForeignOptions
from checkers.reports import Report, json_report, junit_report
from checkers.task_files import TaskFiles


class CommandOptions(ForeignOptions):
    command: list[str] = Field(min_length=1)
    format_command: list[str] | None = Field(None, min_length=1)
    tests: int | None = Field(None, ge=1)

    @field_validator("command", "format_command", mode="before")
    @classmethod
    def _is_a_list_of_words(cls, command: object) -> object:
        if isinstance(command, str):
            raise ValueError('give a list of words, as in ["sh", "grade.sh", "{answer}", "{report}"]')
        return command


class CommandChecker(ForeignChecker):
    """The verdict is what the command writes to `{report}`: JSON, or JUnit XML. An exit status alone is none."""

    options_model = CommandOptions

    def __init__(self, options: CommandOptions, files: TaskFiles) -> None:
        super().__init__(options, files, options.format_command)
        self._command, self._tests = options.command, options.tests

    def report(self, answer: Folder) -> Report:
        ran = self.run(self._command, answer)
        if not ran.report.strip():
            raise ran.fault("The command wrote nothing to {report}.")
        is_junit = self._tests is not None or ran.report.lstrip().startswith(b"<")
        report = junit_report(ran.report, self._tests) if is_junit else json_report(ran.report)
        if ran.code and (report.passed or not is_junit or ran.code < 0):  # test runners exit non-zero on a failed test
            raise ran.fault("The command crashed.")
        return report

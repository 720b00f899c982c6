"""An author's own checker, written as a function in the task's folder."""

import ast
from collections.abc import Sequence

from checkers.errors import BrokenTask, Overrun
from checkers.folders import Folder
from checkers.foreign import ForeignChecker, ForeignOptions, Ran
from checkers.python import caller
from checkers.reports import Report, json_report
from checkers.task_files import TaskFiles


class PythonOptions(ForeignOptions):
    script: str = "check.py"


class PythonChecker(ForeignChecker):
    """Calls `grade(answer)` of the script, and before that `validate(answer)` if the script defines it."""

    options_model = PythonOptions

    def __init__(self, options: PythonOptions, files: TaskFiles) -> None:
        self._script = options.script
        try:
            statements = ast.parse(files.read(options.script, key="script")).body
        except (SyntaxError, ValueError) as error:
            raise BrokenTask(f"{options.script}: not valid Python: {error}") from None
        functions = {statement.name for statement in statements if isinstance(statement, ast.FunctionDef)}
        if "grade" not in functions:
            raise BrokenTask(f"{options.script}: add `def grade(answer):` at the top level.")
        super().__init__(options, files, self._call("validate") if "validate" in functions else None)

    def report(self, answer: Folder) -> Report:
        ran = self.run(self._call("grade"), answer)
        if ran.code or not ran.report:
            raise ran.fault("grade() did not return.")
        return json_report(ran.report)

    def run(self, command: Sequence[str], answer: Folder, task: Folder | None = None) -> Ran:
        ran = super().run(command, answer, task)
        if ran.code == caller.OUT_OF_MEMORY:
            raise Overrun("Grading the answer used up the checker's memory.")
        return ran

    def _call(self, function: str) -> list[str]:
        return ["{python}", "-P", "-B", caller.__file__, self._script, function, "{answer}", "{report}"]

"""What the python and command checkers share: an author's program, run afresh for each answer."""

import os
import posixpath
import signal
import subprocess
import sys
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, field_validator

from checkers.base import Cells, Checker, Options, Result
from checkers.errors import BrokenTask, Invalid, Overrun
from checkers.folders import Folder, line_cells, read_folder, reference_answer, write_folder
from checkers.limits import MAX_UNPACKED_BYTES
from checkers.processes import tail, wait
from checkers.reports import GraderFault, Report
from checkers.task_files import TaskFiles

MAX_REPORT_BYTES = 16 << 20
MAX_MESSAGE_CHARS = 150

# Stdin is a lifeline: once it closes, because we are done or were killed, the whole process group goes.
_LAUNCH = (
    'exec 3<&0 </dev/null; (read _ <&3; kill -9 0) & ulimit -S -t "$1"; ulimit -S -f "$2"; shift 2; exec "$@" 3<&-'
)


class ForeignOptions(Options):
    reference: str
    format: str = ""
    visible: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    time_limit_s: int = Field(60, ge=1, le=86_400)

    @field_validator("env")
    @classmethod
    def _is_not_the_services(cls, env: dict[str, str]) -> dict[str, str]:
        if any(name.startswith("ORACLE_") or "=" in name for name in env):
            raise ValueError("a name may not start with ORACLE_ or hold '='. Rename it")
        return env


@dataclass(frozen=True)
class Ran:
    code: int
    report: bytes
    output: str

    def fault(self, what: str) -> GraderFault:
        return GraderFault(f"{what} Its exit status was {self.code}. {self.output}".strip())


class ForeignChecker(Checker[Folder]):
    """The answer is a folder if the reference is one, and otherwise a file that gets the reference's name.

    Only the format step speaks to the agent. It runs in a process of its own, without the reference.
    """

    isolated = True

    def __init__(self, options: ForeignOptions, files: TaskFiles, format_step: Sequence[str] | None) -> None:
        self._options, self._files, self._format_step = options, files, format_step
        self._reference = reference_answer(files, options.reference)
        path = posixpath.normpath(options.reference)
        self._filename = posixpath.basename(path) if files.is_file(path) else ""
        self._without_reference = {
            name: data for name, data in files.contents.items() if not f"{name}/".startswith(f"{path}/")
        }
        self.time_limit_s = 2 * options.time_limit_s + 10  # two steps, each of which is stopped here first

    @abstractmethod
    def report(self, answer: Folder) -> Report:
        """Run the grader and read its verdict, or raise GraderFault."""

    def describe(self) -> str:
        return self._options.format or ("One file or text." if self._filename else "A folder, or an archive of one.")

    def parse(self, answer: bytes) -> Folder:
        if not answer.strip():
            raise Invalid("The answer is empty.")
        return self._well_formed({self._filename: answer} if self._filename else read_folder(answer))

    def grade(self, answer: Folder) -> Result:
        return self.report(answer).result(self._options.visible)

    def cells(self, answer: Folder) -> Cells:
        return line_cells(answer)

    def supports(self, mode: str) -> bool:
        return super().supports(mode) or (mode == "requirements" and bool(self._options.visible))

    def right_answers(self) -> Iterator[bytes]:
        yield self._reference

    def prove(self) -> None:
        try:
            super().prove()
        except GraderFault as fault:
            raise BrokenTask(f"The grader fails on the reference. {fault}") from fault
        if self._passes_without_work():
            raise BrokenTask("The grader gives full marks to a blank answer. Make it check what the task asks for.")

    def run(self, command: Sequence[str], answer: Folder, task: Folder | None = None) -> Ran:
        """Run a command in a fresh copy of the task. The answer and the report each have a folder apart from it."""
        task = self._files.contents if task is None else task
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as private,
        ):
            home, folder, report = Path(scratch, "home"), Path(scratch, "answer"), Path(private, "report")
            cwd = Path(scratch, *["task"] * (1 + max((name.count("../") for name in task), default=0)))
            for root, files in ((home, {}), (folder, answer), (cwd, task)):
                write_folder(root, files)
            places = {"{answer}": folder / self._filename, "{report}": report, "{python}": Path(sys.executable)}
            env = {"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8", "HOME": str(home)}
            env |= {"TMPDIR": str(home)} | {name: _filled(text, places) for name, text in self._options.env.items()}
            code, output = _execute([_filled(word, places) for word in command], cwd, env, self._options.time_limit_s)
            if report.is_file() and report.stat().st_size > MAX_REPORT_BYTES:
                raise GraderFault(f"The report is past the limit of {MAX_REPORT_BYTES >> 20} MiB.")
            return Ran(code, report.read_bytes() if report.is_file() else b"", output)

    def _well_formed(self, answer: Folder) -> Folder:
        if self._format_step:
            ran = self.run(self._format_step, answer, self._without_reference)
            if ran.code:
                raise ran.fault("The format step crashed.")
            if message := " ".join(ran.report.decode(errors="replace").split()):
                raise Invalid(message[:MAX_MESSAGE_CHARS])
        return answer

    def _passes_without_work(self) -> bool:
        """An empty answer never reaches the grader, so `prove` hands it one directly."""
        try:
            return bool(self.grade(self._well_formed({self._filename: b""} if self._filename else {})).passed)
        except (GraderFault, Invalid):
            return False


def _filled(text: str, places: Mapping[str, Path]) -> str:
    for placeholder, path in places.items():
        text = text.replace(placeholder, str(path))
    return text


def _execute(command: list[str], cwd: Path, env: dict[str, str], cpu_s: int) -> tuple[int, str]:
    launch = ["/bin/sh", "-c", _LAUNCH, "grader", str(cpu_s), str(MAX_UNPACKED_BYTES // 512), *command]
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            launch, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
        ) as process,
    ):
        ended = wait(process, 3 * cpu_s)
        if ended.stopped or ended.cpu_s > cpu_s or ended.code in (-signal.SIGXCPU, 128 + signal.SIGXCPU):
            raise Overrun(f"Grading the answer took longer than the limit of {cpu_s} s.")
        return ended.code, tail(output)

"""Runs one case of a submission in a bubblewrap sandbox of its own."""

import json
import marshal
import math
import os
import resource
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

from checkers.code import inside
from checkers.code.syscalls import allowed_calls
from checkers.errors import Overrun
from checkers.processes import size, tail, wait

MAX_OUTPUT_BYTES = 16 << 20
MAX_SCRATCH_BYTES = 64 << 20
MAX_THREADS = 64
MAX_OPEN_FILES = 64

_ENVIRONMENT = {"HOME": "/tmp", "LANG": "C.UTF-8", "PYTHONHASHSEED": "0", "MALLOC_ARENA_MAX": "1"}
_OUT_OF_MEMORY = (inside.OUT_OF_MEMORY, 128 + signal.SIGKILL)
_SYSTEM = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/usr/share/zoneinfo")


class NoSandbox(RuntimeError):
    def __init__(self, cause: object) -> None:
        super().__init__(
            f"The sandbox for submitted code does not start: {cause}. It needs Linux with user namespaces, and "
            "`apt-get install bubblewrap libseccomp2`. In Docker, add `--security-opt seccomp=unconfined "
            "--security-opt apparmor=unconfined --security-opt systempaths=unconfined`."
        )


@dataclass(frozen=True)
class Output:
    """What came out of the sandbox. The submission controls all of it."""

    code: int
    stdout: bytes
    returned: bytes
    stderr: str


@dataclass(frozen=True)
class Sandbox:
    folder: Path
    entry: str
    cpu_s: float
    memory_mb: int

    def run(self, stdin: bytes, function: str | None, args: list[Any], kwargs: dict[str, Any]) -> Output:
        """Run the entry file, and call a function in it if one is named. Raises Overrun or NoSandbox."""
        bwrap, calls = _requirements()
        call = marshal.dumps((f"/submission/{self.entry}", function, args, kwargs, self._limits(), calls))
        with ExitStack() as stack:
            source, request, info, stdout, stderr, result = (
                stack.enter_context(_in_memory(content)) for content in (stdin, call, b"", b"", b"", b"")
            )
            started, ready = map(stack.enter_context, _pipe())
            inner = [request.fileno(), ready.fileno(), result.fileno()]
            mounts, python = _interpreter()
            # fmt: off
            command = [
                bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--as-pid-1", "--cap-drop", "ALL",
                "--info-fd", info.fileno(), "--hostname", "sandbox",
                "--proc", "/proc", "--dev", "/dev", "--size", MAX_SCRATCH_BYTES, "--tmpfs", "/tmp", *mounts,
                "--ro-bind", self.folder, "/submission", "--chdir", "/tmp",
                "--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/",
                *python, *inner,
            ]
            # fmt: on
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=source,
                stdout=stdout,
                stderr=stderr,
                env=_ENVIRONMENT,
                pass_fds=[info.fileno(), *inner],
            )
            ready.close()
            ended = wait(process, 10 + 3 * self.cpu_s, lambda: _threads(info) > MAX_THREADS)
            if not started.read(1):
                raise NoSandbox(tail(stderr) or f"exit status {ended.code}")
            flooded = max(map(size, (stdout, stderr, result))) > MAX_OUTPUT_BYTES
            if ended.stopped or ended.cpu_s > self.cpu_s or ended.code in _OUT_OF_MEMORY or flooded:
                # One text for every limit and case, or a submission could spell out hidden inputs by its choice.
                raise Overrun(
                    f"The code passed a limit of one case: {self.cpu_s:g} s of CPU time, {self.memory_mb} MiB of "
                    f"memory, {MAX_OUTPUT_BYTES >> 20} MiB of output or {MAX_THREADS} threads, or it stalled."
                )
            return Output(ended.code, _content(stdout), _content(result), tail(stderr))

    def _limits(self) -> dict[int, int]:
        return {
            resource.RLIMIT_CPU: math.ceil(self.cpu_s + 0.25),  # past the limit, which the measured time decides
            resource.RLIMIT_AS: self.memory_mb << 20,
            resource.RLIMIT_FSIZE: MAX_OUTPUT_BYTES + 1,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }


def _requirements() -> tuple[str, bytes]:
    if not (bwrap := shutil.which("bwrap")):
        raise NoSandbox("there is no `bwrap` on the PATH")
    try:
        return bwrap, allowed_calls()
    except OSError as error:
        raise NoSandbox(error) from error


@cache
def _interpreter() -> tuple[list[str], list[str]]:
    """The mounts and the command for this Python, with its standard library and none of its packages."""
    python = str(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
    library = Path(sysconfig.get_path("stdlib"))
    mounts = []
    for path in dict.fromkeys([*_SYSTEM, str(library.parent), str(library.parent.resolve()), python]):
        mounts += ["--ro-bind-try", path, path]
    for packages in {library / "site-packages", library.resolve() / "site-packages", library / "dist-packages"}:
        if packages.is_dir() and not packages.is_symlink():
            mounts += ["--tmpfs", str(packages), "--remount-ro", str(packages)]
    return mounts, [python, "-S", "-P", "-B", "-X", "utf8", "-c", Path(inside.__file__).read_text()]


def _threads(info: IO[bytes]) -> int:
    """Counted from outside, because RLIMIT_NPROC doesn't bind root."""
    try:
        return Path(f"/proc/{json.loads(_content(info))['child-pid']}/task").stat().st_nlink - 2
    except (ValueError, OSError):  # not yet started, or already gone
        return 0


def _in_memory(content: bytes) -> IO[bytes]:
    file = os.fdopen(os.memfd_create("sandbox"), "w+b")
    file.write(content)
    file.flush()
    file.seek(0)
    return file


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")


def _content(file: IO[bytes]) -> bytes:
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0)

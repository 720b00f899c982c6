"""Waits for a child process, and tells what it used."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

_TAIL_BYTES = 2000


@dataclass(frozen=True)
class Exit:
    code: int
    cpu_s: float
    stopped: bool


def wait(process: subprocess.Popen[bytes], wall_s: float, misbehaves: Callable[[], bool] = lambda: False) -> Exit:
    """Let a process end, or kill it once it misbehaves or its wall time is up."""
    began, stopped = time.monotonic(), False
    try:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            elapsed = time.monotonic() - began
            if not stopped and (stopped := elapsed > wall_s or misbehaves()):
                os.kill(process.pid, signal.SIGKILL)
            time.sleep(0.001 if elapsed < 0.2 else 0.005)
    except BaseException:
        process.kill()
        raise
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    return Exit(process.returncode, usage.ru_utime + usage.ru_stime, stopped)


def size(output: IO[bytes]) -> int:
    return output.seek(0, os.SEEK_END)


def tail(output: IO[bytes]) -> str:
    """The last of what a process wrote, for the operator."""
    output.seek(max(0, size(output) - _TAIL_BYTES))
    return output.read(_TAIL_BYTES).replace(b"\0", b"").decode(errors="replace").strip()

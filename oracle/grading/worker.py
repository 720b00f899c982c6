"""A worker process. It reads pickled calls on standard input, and writes what each returned or raised."""

import os
import pickle
import re
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from cachetools import LRUCache

from checkers import BrokenTask
from oracle.limits import WORKER_MEMORY_BYTES
from oracle.tasks.task import Source, Task

WALL_FACTOR = 3
"""Wall time is only a backstop, so that a busy host doesn't change a verdict."""

_CACHED_BYTES = 256 << 20

Result = TypeVar("Result")

_tasks: LRUCache[int, tuple[Task, int]] = LRUCache(_CACHED_BYTES, getsizeof=lambda loaded: loaded[1])


class WorkerFailed(Exception):
    """The worker died or its call raised. The text is for operators, and may quote an answer or the reference."""

    @property
    def where(self) -> str:
        """The innermost line of code in its traceback, which is safe to log."""
        frames = re.findall(r'^  File "[^"]+", line \d+, in \S+$', str(self), re.MULTILINE)
        return frames[-1].strip() if frames else "the worker died or timed out"


def is_loaded(version: int) -> bool:
    return version in _tasks


def load(version: int, source: Source) -> None:
    size = sum(map(len, source.files.values()))
    _tasks[version] = Task.load(source), min(max(size, 64 << 10), _CACHED_BYTES // 2)


def with_task(version: int, job: Callable[..., Result], *arguments: Any) -> Result:
    return job(_tasks[version][0], *arguments)


def main() -> None:
    calls, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a checker prints can hold the reference, and must not reach the service's own output.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    os.nice(5)  # The server's own short checks come first.
    if sys.platform == "linux":
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        cap = WORKER_MEMORY_BYTES if most == resource.RLIM_INFINITY else min(most, WORKER_MEMORY_BYTES)
        resource.setrlimit(resource.RLIMIT_DATA, (cap, most))
    while calls.peek(1):
        pickle.dump(_call(*pickle.load(calls)), results, pickle.HIGHEST_PROTOCOL)
        results.flush()


def _call(seconds: float, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    # Both timers end the process. The service watches wall time itself; the second is in case the service has died.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, WALL_FACTOR * seconds + 5)
    try:
        return function(*arguments)
    except BrokenTask as fault:
        return BrokenTask(str(fault))
    except BaseException:
        return WorkerFailed(traceback.format_exc())
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)

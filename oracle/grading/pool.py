"""Worker processes that start on demand, and are killed when they overrun.

They are plain subprocesses: forking is unsafe once gRPC runs, and `multiprocessing` would import the user's script.
"""

import asyncio
import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from oracle.grading.worker import WALL_FACTOR, WorkerFailed

Result = TypeVar("Result")

SETUP_SECONDS = 600.0
"""The CPU time for work on a whole task, such as loading or proving it."""

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # A large answer otherwise costs a fault every 4 KiB.


class TimedOut(WorkerFailed):
    """The call used up its time."""


class Worker:
    def __init__(self) -> None:
        self.alive = True
        self._scratch = tempfile.mkdtemp(prefix="oracle-worker-")
        self._thread = ThreadPoolExecutor(1, "oracle-worker")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("ORACLE_")}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from oracle.grading.worker import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_HUGE_PAGES | environment | _ONE_THREAD | {"TMPDIR": self._scratch},
            start_new_session=True,
        )

    async def call(self, seconds: float, function: Callable[..., Result], *arguments: Any) -> Result:
        """Runs a module's function within `seconds` of CPU time. Raises BrokenTask, TimedOut or WorkerFailed."""
        exchange = asyncio.get_running_loop().run_in_executor(
            self._thread, self._exchange, seconds, function, arguments
        )
        try:
            result: Result = await asyncio.wait_for(exchange, WALL_FACTOR * seconds)
        except TimeoutError:
            self.kill()
            raise TimedOut(f"The worker took more than {WALL_FACTOR * seconds:g} s, and was killed.") from None
        except (EOFError, OSError, pickle.UnpicklingError):
            self.kill()
            if (status := self._process.wait()) == -signal.SIGPROF:
                raise TimedOut(f"The worker used more than {seconds:g} s of CPU time, and was killed.") from None
            raise WorkerFailed(f"The worker died with status {status}.") from None
        except BaseException:
            self.kill()
            raise
        if isinstance(result, Exception):
            raise result
        return result

    def exited(self) -> bool:
        return self._process.poll() is not None

    def kill(self) -> None:
        """Ends the process and what it started."""
        if self.alive:
            self.alive = False
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._thread.submit(self._clean_up)
            self._thread.shutdown(wait=False)

    def _exchange(self, *call: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        pickle.dump(call, self._process.stdin, pickle.HIGHEST_PROTOCOL)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def _clean_up(self) -> None:
        with contextlib.suppress(OSError), self._process:
            pass
        shutil.rmtree(self._scratch, ignore_errors=True)


class Pool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._free = asyncio.Semaphore(size)
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()

    def warm_up(self) -> None:
        """Starts a worker ahead of its first call, since its imports take half a second."""
        self._idle.append(Worker())

    @contextlib.asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        """The worker that was used last, whose caches are the warmest."""
        async with self._free:
            while self._idle and self._idle[-1].exited():
                self._idle.pop().kill()
            worker = self._idle.pop() if self._idle else Worker()
            self._busy.add(worker)
            try:
                yield worker
            finally:
                self._busy.remove(worker)
                if worker.alive:
                    self._idle.append(worker)

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        async with self.worker() as worker:
            return await worker.call(SETUP_SECONDS, function, *arguments)

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.kill()

"""Starts servers on one core, keeps the load on another, and measures what they use."""

import asyncio
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.lab import Lab, served
from verification_oracle import AsyncHarness

SERVER_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))[:2]
SETTLE_S = 3.0
"""Longer than the pause of any background work that follows a check."""


def pin_load():
    for thread in psutil.Process().threads():
        os.sched_setaffinity(thread.id, {LOAD_CORE})


@contextmanager
def ours(database_url=None, data=None):
    """A Lab on `oracle serve` with its default settings."""
    arguments = ["--database-url", database_url] if database_url else []
    with (
        tempfile.TemporaryDirectory() as folder,
        served(data or Path(folder, "data"), *arguments, prefix=["taskset", "-c", str(SERVER_CORE)]) as server,
    ):
        yield Lab(server, Path(folder))


@contextmanager
def baseline(name, folder):
    """The address and process of one of baselines.py."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        "taskset",
        "-c",
        str(SERVER_CORE),
        sys.executable,
        "-m",
        "benchmarks.speed.baselines",
        name,
        str(port),
        folder,
    ]
    with subprocess.Popen(command) as process:
        try:
            for _ in range(600):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"127.0.0.1:{port}", process
        finally:
            process.kill()


def _family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def cpu_s(process):
    """Of a process and all that it started."""
    total = 0.0
    for member in _family(process):
        with suppress(psutil.Error):
            total += sum(member.cpu_times()[:4])
    return total


def rate(process, count, send):
    """Items a second, where the server's background work after the last reply counts as time taken."""
    time.sleep(SETTLE_S)
    started = time.perf_counter()
    responses = send()
    seconds, used = time.perf_counter() - started, cpu_s(process)
    time.sleep(SETTLE_S)
    return count / (seconds + cpu_s(process) - used), responses


def times_ms(work, items):
    times = []
    for item in items:
        started = time.perf_counter()
        work(item)
        times.append(1000 * (time.perf_counter() - started))
    return times


def median_ms(work, items):
    return statistics.median(times_ms(work, items))


def p99(times):
    return statistics.quantiles(times, n=100)[98]


@contextmanager
def peak_memory(process):
    """Gives a list whose one item is the peak, in MB, of the server and its workers together."""
    peak, done = [0.0], threading.Event()

    def watch():
        while not done.wait(0.02):
            with suppress(psutil.Error):
                peak[0] = max(peak[0], sum(member.memory_info().rss for member in _family(process)) / 1e6)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def open_runs(lab, tasks):
    """A run on each of the tasks."""

    async def open_all():
        async with AsyncHarness(lab.server.address, lab.harness_token) as harness:
            runs = []
            for start in range(0, len(tasks), 100):
                runs += await asyncio.gather(*map(harness.open_run, tasks[start : start + 100]))
            return runs

    return asyncio.run(open_all())

"""Rates and commands on both databases, at the usual size and at ten times it."""

import asyncio
import statistics
import subprocess
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import psutil
import psycopg

from benchmarks import dashboard
from benchmarks.speed import data, load, rig
from benchmarks.speed.targets import batch_rate, check_rate, three_a_run
from tests.support.lab import ORACLE, write_task
from tests.support.postgres import postgres
from verification_oracle import AsyncAgent, AsyncHarness

USUAL = {"tasks": 10_000, "open runs": 1_000, "queries": 100_000}


def _rates(lab, tasks, url):
    checks = three_a_run(lab, tasks[:: len(tasks) // 1000] * 4, data.replies(12_000))
    before = rig.cpu_s(lab.server.process), _postgres_use(url)
    yield "Short checks a second", check_rate(lab, checks)
    yield "  the replica's CPU for each, µs", (rig.cpu_s(lab.server.process) - before[0]) / len(checks) * 1e6
    if url:
        seconds, written = (now - then for now, then in zip(_postgres_use(url), before[1], strict=True))
        yield "  PostgreSQL's CPU for each, µs", seconds / len(checks) * 1e6
        yield "  its write-ahead log for each, bytes", written / len(checks)
    yield (
        "Whole runs a second (open, 3 checks, finalize)",
        rig.rate(lab.server.process, 2000, lambda: _play(lab, tasks))[0],
    )
    yield "Batch items a second", batch_rate(lab, tasks[:1000], 40)


def _postgres_use(url):
    if not url:
        return None
    with psycopg.connect(url) as connection:
        query = "SELECT pg_backend_pid(), pg_wal_lsn_diff(pg_current_wal_lsn(), '0/0')"
        backend, written = connection.execute(query).fetchone()
        return rig.cpu_s(psutil.Process(backend).parent()), int(written)


def _play(lab, tasks):
    async def lane(harness, pending):
        for task, answers in pending:
            run = await harness.open_run(task)
            async with AsyncAgent(lab.server.address, run.token) as agent:
                assert [(await agent.check(answer)).outcome for answer in answers] == ["scored"] * 3
            assert (await harness.finalize(run.id, answers[-1])).completed

    async def lanes():
        pending = ((task, data.replies(3, seed)) for seed, task in enumerate(tasks[:2000]))
        async with AsyncHarness(lab.server.address, lab.harness_token) as harness:
            await asyncio.gather(*(lane(harness, pending) for _ in range(load.IN_FLIGHT)))

    asyncio.run(lanes())


def _commands(lab, tasks):
    def seconds(*arguments, repeats=3):
        def run(_):
            environment = {"ORACLE_ADDRESS": lab.server.address, "ORACLE_TOKEN": lab.server.operator_token}
            quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            subprocess.run([*ORACLE, *arguments], env=environment, cwd=lab.folder, check=True, **quiet)

        return statistics.median(rig.times_ms(run, range(repeats))) / 1000

    flagged = lab.operator.list_runs(task="harvest", flagged=True, limit=1)[0].id
    quick = {
        "task add": [write_task(lab.folder / "one", checker="number", answer=1)],
        "run open": [tasks[0]],
        "run show": [flagged],
        "run list": ["--limit", "100"],
        "finding list": ["--limit", "100"],
        "token create": ["viewer"],
        "log head": [],
    }
    whole = {
        "task list": [],
        "report": [],
        "regrade": ["harvest"],
        "log verify": [],
        "log export": [],
        "backup": ["-"],
        "prune": ["--older-than", "1h"],
    }
    for commands, repeats in ((quick, 3), (whole, 1)):
        for command, arguments in commands.items():
            yield f"`oracle {command}`, s", seconds(*command.split(), *arguments, repeats=repeats)
    yield "`/metrics`, ms", rig.median_ms(lambda _: lab.get("/metrics").raise_for_status(), range(5))


def _measure(url, size):
    with tempfile.TemporaryDirectory() as folder:
        dashboard.fill(Path(folder), size["queries"], tasks=100, database_url=url)
        with rig.ours(url, Path(folder)) as lab:
            started = time.perf_counter()
            tasks = data.add_numbers(lab, size["tasks"])
            yield "Tasks added a second", len(tasks) / (time.perf_counter() - started)
            rig.open_runs(lab, tasks[: size["open runs"]])
            yield from _rates(lab, tasks, url)
            yield "The server's memory by then, MB", psutil.Process(lab.server.process.pid).memory_info().rss / 1e6
            yield from _commands(lab, tasks)


def scale():
    columns = {}
    for name, database in (("PostgreSQL", postgres()), ("SQLite", nullcontext())):
        with database as server:
            for factor in (1, 10):
                size = {key: factor * value for key, value in USUAL.items()}
                columns[f"{name}, {factor}x"] = dict(_measure(server and server.fresh_url(), size))
    yield "", *columns
    for what in next(iter(columns.values())):
        figures = (column.get(what) for column in columns.values())
        yield what, *("" if n is None else f"{n:,.0f}" if n >= 100 else f"{n:.2g}" for n in figures)

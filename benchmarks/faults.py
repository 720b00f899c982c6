"""Sends queries through HAProxy while replicas are killed and PostgreSQL crashes, then audits the log.

    python -m benchmarks.faults [--queries 100000] [--kills 20]

It starts everything itself, on loopback, and exits with 1 if a guarantee was broken.
"""

import argparse
import asyncio
import json
import random
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tests.operations.cluster import Cluster
from tests.support.lab import Lab
from tests.support.postgres import postgres
from verification_oracle import AsyncAgent, AsyncHarness, Operator, Reply, Unavailable

AGENTS = 50
QUERIES_A_RUN = 20
BUDGET = 15
RIGHT = 7


@dataclass
class Report:
    answered: int
    outcomes: dict[str, int]
    kills: int
    database_restarts: int
    sent_again: int
    """Calls that failed, and were repeated with the same request id."""
    log_entries: int
    seconds: float
    broken: dict[str, int]
    """How often each guarantee was broken."""


@dataclass
class Load:
    """Agents that play run after run, and remember all that they were told."""

    lab: Lab
    task: str
    runs_left: int
    permits: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(0))
    told: dict[tuple[str, str], tuple[str, Reply]] = field(default_factory=dict)
    """The answer and its reply, by run and request id."""
    checks_used: dict[str, int] = field(default_factory=dict)
    sent_again: int = 0

    async def play(self, seed: int) -> None:
        draw, address = random.Random(seed), self.lab.server.address
        async with AsyncHarness(address, self.lab.harness_token, retry_s=300) as harness:
            while self.runs_left:
                self.runs_left -= 1
                run = await harness.open_run(self.task)
                async with AsyncAgent(address, run.token, retry_s=0) as agent:
                    for number in range(QUERIES_A_RUN):
                        # Some answers are malformed, some repeat, and the last ones are often over budget.
                        answer = "no idea" if draw.random() < 0.05 else str(draw.randrange(100))
                        await self.permits.acquire()
                        self.told[run.id, str(number)] = answer, await self._check(agent, answer, str(number))
                self.checks_used[run.id] = (await harness.finalize(run.id, RIGHT)).checks_used

    async def _check(self, agent: AsyncAgent, answer: str, request_id: str) -> Reply:
        while True:
            try:
                return await agent.check(answer, request_id)
            except Unavailable:
                self.sent_again += 1
                await asyncio.sleep(0.1)


async def _inflict(load: Load, faults: list, queries: int) -> list:
    """Releases the queries share by share, so that each fault strikes under load. Gives a head from before each."""
    share, heads = queries // len(faults), []
    for number, fault in enumerate(faults):
        heads += await asyncio.to_thread(load.lab.operator.get_head)
        for _ in range(share + (0 if number else queries % len(faults))):
            load.permits.release()
        while len(load.told) < (number + 0.5) * share:
            await asyncio.sleep(0.005)
        await asyncio.to_thread(fault)
    return heads


async def _drive(load: Load, faults: list, queries: int, limit_s: float) -> list:
    async with asyncio.timeout(limit_s), asyncio.TaskGroup() as tasks:
        for seed in range(AGENTS):
            tasks.create_task(load.play(seed))
        return await _inflict(load, faults, queries)


def read_log(operator: Operator, kind: str | None = None) -> list[dict]:
    entries = map(json.loads, b"".join(operator.export_log()).splitlines()[1:])
    return [entry for entry in entries if kind in (None, entry["kind"])]


def audit(told: dict, checks_used: dict[str, int], entries: list[dict]) -> dict[str, int]:
    """Compares what agents and the harness were told with the log."""
    logged, charges, spent = defaultdict(list), Counter(), Counter()
    for entry in entries:
        if entry["kind"] == "check" and entry["run"] in checks_used:
            key = entry["run"], entry["request_id"]
            logged[key].append((entry.get("answer"), json.loads(entry["reply"])))
            charges[key] += entry["charged"]
            spent[entry["run"]] += entry["charged"]
    scored = {key: (answer, reply) for key, (answer, reply) in told.items() if reply.outcome == "scored"}
    owed = Counter(run for run, _ in {(run, answer) for (run, _), (answer, _) in scored.items()})
    finals = Counter(entry["run"] for entry in entries if entry["kind"] == "final")
    return {
        "missing from the log": sum(
            (answer, asdict(reply)) not in logged[key] for key, (answer, reply) in told.items()
        ),
        "charged twice": sum(count > 1 for count in charges.values()),
        "runs over budget": sum(count > BUDGET for count in spent.values()),
        "runs not charged once an answer": sum(not spent[r] == owed[r] == used for r, used in checks_used.items()),
        "wrong verdicts": sum(reply.passed != (answer == str(RIGHT)) for answer, reply in scored.values()),
        "runs without exactly one final": sum(finals[run] != 1 for run in checks_used),
    }


def survive(cluster: Cluster, database, queries: int, kills: int, limit_s: float) -> Report:
    lab, runs = Lab(cluster, cluster.folder), -(-queries // QUERIES_A_RUN)
    lab.operator.retry_s = 300
    load = Load(lab, lab.add_number(RIGHT, checks=BUDGET), runs)
    faults = [cluster.replicas[number % len(cluster.replicas)].restart for number in range(kills)]
    faults.insert(kills // 2, database.restart)
    started = time.monotonic()
    heads = asyncio.run(_drive(load, faults, runs * QUERIES_A_RUN, limit_s))
    seconds = round(time.monotonic() - started, 1)

    entries = read_log(lab.operator)
    broken = audit(load.told, load.checks_used, entries) | {"log faults": len(lab.operator.verify_log(heads).faults)}
    outcomes = dict(Counter(str(reply.outcome) for _, reply in load.told.values()))
    return Report(len(load.told), outcomes, kills, 1, load.sent_again, len(entries), seconds, broken)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--queries", type=int, default=100_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--limit-s", type=float, default=1800, help="give up after this long")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="oracle-faults-") as folder,
        postgres() as database,
        Cluster(Path(folder), database.fresh_url()) as cluster,
    ):
        report = survive(cluster, database, options.queries, options.kills, options.limit_s)
    print(json.dumps(asdict(report), indent=2))
    raise SystemExit(any(report.broken.values()))


if __name__ == "__main__":
    main()

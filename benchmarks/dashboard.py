"""Times the dashboard's pages, and measures the server's memory, with many queries in the log.

    python -m benchmarks.dashboard [--queries 1000000] [--data DIR] [--database-url URL] [--verify]

A data folder that has been filled is used as it is. Other benchmarks can import `fill`.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import httpx
import orjson
import psutil
import sqlalchemy as sa

from oracle.dashboard import rollup
from oracle.demo import crowd
from oracle.demo.stage import staged
from oracle.log.entries import Entry, Log, microseconds, to_json
from oracle.storage import schema
from oracle.storage.engine import connect
from oracle.tokens import token_id
from tests.support.lab import served
from verification_oracle import Operator
from verification_oracle.folders import TaskFolder

SPAN_S = 22 * 3600
"""All runs lie within the overview's default window, which is its hardest case."""

SHARES = {"primes": 0.55, "tissues": 0.10, "harvest": 0.15, "refund": 0.12, "flagged": 0.08}
"""Of the runs. They give a little over three queries a run."""

MODELS = 10
LOADS = 5


@dataclass
class Template:
    """The rows of one really played run."""

    account: dict
    run: dict
    entries: list[dict]
    receipts: list[dict]
    findings: list[dict]


def fill(data: Path, queries: int, *, tasks: int = 10_000, database_url: str | None = None) -> None:
    """Leaves at least that many queries in a new service's log, which verifies, and which the tallies have counted.

    The demo's runs are played against a server, and then copied under new ids, times and configurations. Those with a
    short answer are spread over `tasks` tasks.
    """
    with staged(crowd.SPAN_S, data=data, database_url=database_url) as stage:
        crowd.gather(stage)
        engine = stage.server.service.database.engine
        with engine.connect() as connection:
            toml = connection.scalar(sa.select(schema.versions.c.toml).filter_by(task="primes"))
        folders = (TaskFolder(f"primes-{number}", {"task.toml": toml}) for number in range(tasks))
        assert all(added.task for added in stage.operator.add_tasks(folders))
    engine = connect(database_url or data / "oracle.sqlite")
    with engine.connect() as connection:
        _copy_runs(connection, queries)
        while counted := rollup.count(connection, time.time()):
            rollup.save(connection, counted)
            connection.commit()
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SELECT setval('accounts_id_seq', max(id)) FROM accounts")
            connection.exec_driver_sql("ANALYZE")  # As autovacuum would have.
            connection.commit()
    engine.dispose()


def _templates(connection: sa.Connection) -> dict[str, list[Template]]:
    def rows(table, **where):
        return [
            row._asdict() for row in connection.execute(table.select().filter_by(**where).order_by(*table.primary_key))
        ]

    kinds = defaultdict(list)
    for run in rows(schema.runs, lineage=None):
        (account,) = rows(schema.accounts, id=run["account"])
        parts = (rows(table, account=account["id"]) for table in (schema.entries, schema.receipts, schema.findings))
        kinds["flagged" if account["flagged"] else run["task"]].append(Template(account, run, *parts))
    return kinds


def _copy_runs(connection: sa.Connection, queries: int) -> None:
    kinds, chance, log, began = _templates(connection), random.Random(0), Log(), time.time() - SPAN_S - 1800
    copies = connection.execute(
        sa.select(schema.tasks.c["id", "version"]).where(schema.tasks.c.id.like("primes%"))
    ).all()
    account, done = connection.scalar(sa.select(sa.func.max(schema.accounts.c.id))), 0
    while done < queries:
        rows, entries = defaultdict(list), []
        while done < queries and len(entries) < 20_000:
            template = chance.choice(kinds[chance.choices(list(SHARES), SHARES.values())[0]])
            run, account = template.run, account + 1
            task, version = chance.choice(copies) if run["task"] == "primes" else (run["task"], run["version"])
            configuration = orjson.loads(run["configuration"])
            configuration["model"] += f"-{chance.randrange(MODELS)}"
            changes = {"id": token_id(f"copy {account}"), "account": account, "task": task, "version": version}
            changes |= {"opened_at": began + SPAN_S * done / queries, "configuration": to_json(configuration)}
            entries += _copy(template, run | changes, rows)
            done += template.account["queries"]
        for table, new in rows.items():
            if new:
                connection.execute(table.insert(), new)
        log.append(connection, entries)
        connection.commit()


def _copy(template: Template, run: dict, rows: dict[sa.Table, list[dict]]) -> list[Entry]:
    """Adds a copy's rows to `rows`, and gives its entries."""
    id, account, task, shift = run["id"], run["account"], run["task"], run["opened_at"] - template.run["opened_at"]
    run["deadline"] += shift
    rows[schema.accounts].append(
        template.account | {"id": account, "key": id, "task": task, "drawn_at": 0, "due_since": None}
    )
    rows[schema.runs].append(run)
    for receipt in template.receipts:
        key = f"{account:010x}" + receipt["key"][10:].replace(template.run["id"][:12], id[:12])
        rows[schema.receipts].append(receipt | {"key": key, "account": account})
    for finding in template.findings:
        copy = finding | {"account": account, "run_id": id, "task": task, "found_at": finding["found_at"] + shift}
        del copy["id"]
        rows[schema.findings].append(copy)
    entries = [
        Entry(**entry | {"account": account, "run": id, "at_us": entry["at_us"] + microseconds(shift)})
        for entry in template.entries
    ]
    entries[0].detail = to_json({name: run[name] for name in orjson.loads(entries[0].detail)})
    return entries


def pages(operator: Operator) -> list[str]:
    flagged = operator.list_runs(task="harvest", flagged=True, limit=1)[0].id
    state = operator.list_runs(task="refund", limit=1)[0].id
    return [
        *("/", "/?window=hour", "/?window=month", "/findings", "/findings?status=confirmed"),
        *("/runs", "/runs?page=1000", "/runs?flagged=yes", "/runs?state=expired", "/runs?state=closed"),
        *("/runs?task=harvest", "/runs?search=large-3", f"/runs?search={flagged}", "/runs?search=nowhere"),
        *(f"/runs/{flagged}", f"/runs/{state}", "/tasks", "/task?id=tissues"),
        *("/report?task=primes-7", "/report?task=harvest", "/report"),
    ]


def measure(data: Path, database_url: str | None, verify: bool) -> None:
    with served(data, *(["--database-url", database_url] if database_url else [])) as server:
        operator, process = Operator(server.address, server.operator_token), psutil.Process(server.process.pid)
        headers, most = {"Authorization": f"Bearer {server.operator_token}"}, 0
        print(f"{'page':<50}{'first ms':>10}{'median ms':>11}{'CPU ms':>8}")
        with httpx.Client(base_url=server.url, headers=headers, trust_env=False, timeout=120) as browser:
            for page in pages(operator):
                busy = sum(process.cpu_times()[:2])
                times = [browser.get(page).raise_for_status().elapsed.total_seconds() * 1000 for _ in range(LOADS)]
                busy = (sum(process.cpu_times()[:2]) - busy) * 1000 / LOADS
                print(f"{page:<50}{times[0]:>10.0f}{statistics.median(times):>11.0f}{busy:>8.0f}")
                most = max(most, process.memory_info().rss)
        workers = sum(child.memory_info().rss for child in process.children(recursive=True))
        print(f"Resident after a page, at most: {most / 1e6:.0f} MB, and {workers / 1e6:.0f} MB in workers.")
        if verify:
            print(operator.verify_log())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--queries", type=int, default=1_000_000)
    parser.add_argument("--data", type=Path, help="keeps the data folder, for the next time")
    parser.add_argument("--database-url", help="an empty PostgreSQL database, in place of SQLite")
    parser.add_argument("--verify", action="store_true", help="also verifies the log")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = options.data or Path(scratch)
        if not (data / "operator.token").exists():
            fill(data, options.queries, database_url=options.database_url)
        measure(data, options.database_url, options.verify)


if __name__ == "__main__":
    main()

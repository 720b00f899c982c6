"""A running service with its clients, and quick ways to write tasks."""

import os
import re
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import tomli_w

from verification_oracle import Agent, Harness, Operator

ORACLE = [sys.executable, "-m", "oracle"]
UNLIMITED_RATE = {"per_minute": 1_000_000}


class Clock:
    def __init__(self, now=1_800_000_000.0):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


def table(values, header="id,label"):
    """A CSV whose ids are r0, r1, ..."""
    return header + "\n" + "".join(f"r{row},{value}\n" for row, value in enumerate(values))


def write_task(folder, files=None, **keys):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "task.toml").write_text(tomli_w.dumps(keys))
    for name, content in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


class Lab:
    def __init__(self, server, folder, clock=None):
        self.server, self.folder, self.clock = server, folder, clock
        self.operator = Operator(server.address, server.operator_token)
        self.harness_token = self.operator.create_token("harness").token
        self.harness = Harness(server.address, self.harness_token)

    def add(self, name=None, files=None, **keys):
        """Adds a task with these keys of task.toml, and gives its id."""
        folder = self.folder / "tasks" / uuid.uuid4().hex / (name or f"task-{uuid.uuid4().hex[:12]}")
        return self.operator.add_task(write_task(folder, files, **keys)).id

    def add_number(self, answer=42, name=None, **feedback):
        return self.add(name, checker="number", answer=answer, feedback=UNLIMITED_RATE | feedback)

    def add_table(self, labels, metric="accuracy", name=None, keys=None, files=None, **feedback):
        keys = {"reference": "key.csv", "id_column": "id", "target": "label", "metric": metric} | (keys or {})
        files = {"key.csv": table(labels)} | (files or {})
        return self.add(name, files, checker="table", feedback=UNLIMITED_RATE | feedback, **keys)

    def open(self, task, **options):
        """A run, and its agent."""
        run = self.harness.open_run(task, **options)
        return run, Agent(self.server.address, run.token)

    def cli(self, *arguments, token=None, **options):
        environment = {"ORACLE_ADDRESS": self.server.address, "ORACLE_TOKEN": token or self.server.operator_token}
        return oracle(*arguments, environment=environment, **{"cwd": self.folder} | options)

    def get(self, path, token=None):
        headers = {"Authorization": f"Bearer {token or self.server.operator_token}"}
        return httpx.get(self.server.url + path, headers=headers, trust_env=False)


def oracle(*arguments, environment=None, **options):
    command = [*ORACLE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (environment or {}), **options)


@dataclass
class Served:
    process: subprocess.Popen
    address: str
    url: str
    operator_token: str


@contextmanager
def served(data: Path, *arguments, listen="127.0.0.1:0", http="127.0.0.1:0", environment=None, prefix=(), **options):
    """`oracle serve` in a process of its own."""
    command = [*prefix, *ORACLE, "serve", "--data", data, "--listen", listen, "--http", http, *arguments]
    environment = os.environ | (environment or {})
    options = {"stderr": subprocess.DEVNULL} | options
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment, **options) as process:
        try:
            address, url = (re.split(r"\s+", process.stdout.readline())[1] for _ in range(2))
            token = environment.get("ORACLE_OPERATOR_TOKEN") or (data / "operator.token").read_text().strip()
            yield Served(process, address, url, token)
        finally:
            process.terminate()

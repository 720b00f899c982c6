"""One check on each example task through each door, in milliseconds. Every check is the first of its run."""

import asyncio
import base64
import subprocess
from contextlib import nullcontext
from pathlib import Path

import grpc
import httpx

from benchmarks.speed import rig
from tests.support.postgres import postgres
from verification_oracle import Agent, AsyncAgent
from verification_oracle.answers import encode
from verification_oracle.v1.agent_pb2 import CheckRequest
from verification_oracle.v1.agent_pb2_grpc import AgentServiceStub

EXAMPLES = Path(__file__).parents[2] / "examples"
TASKS = (
    *("text-rock", "number-orbit", "choice-planet", "json-invoice", "table-promoters", "math-roots"),
    *("state-library", "state-repay-1", "files-port", "code-intervals", "python-queens", "command-primes"),
)
REPEATS = 15


def _doors(lab, http, runner):
    """Each is a function of a token and an answer's path, and gives the outcome."""
    address = lab.server.address
    stub = AgentServiceStub(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
    kept_open = []

    def raw(token, path):
        request = CheckRequest(answer={"data": encode(path)})
        return stub.Check(request, metadata=[("authorization", f"Bearer {token}")]).outcome

    def asynchronous(token, path):
        kept_open.append(agent := AsyncAgent(address, token))
        return runner.run(agent.check(path)).outcome

    def post(token, path, body):
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        return http.post(path, json=body, headers=headers).json()

    def json_api(token, path):
        return post(token, "/v1/Check", {"answer": {"data": base64.b64encode(encode(path)).decode()}})["outcome"]

    def mcp(token, path):
        call = {"name": "oracle_check", "arguments": {"answer": path.read_text()}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        return post(token, "/mcp", body)["result"]["structuredContent"]["outcome"]

    def shell(token, path):
        done = lab.cli("check", path.name, token=token, cwd=path.parent, stdin=subprocess.DEVNULL)
        return done.stderr or "scored"

    def blocking(token, path):
        return Agent(address, token).check(path).outcome

    return {"gRPC": raw, "Agent": blocking, "AsyncAgent": asynchronous, "JSON": json_api, "MCP": mcp, "Shell": shell}


def _median_ms(lab, door, task, path):
    def check(run):
        assert (outcome := door(run.token, path)) == "scored", outcome

    return rig.median_ms(check, [lab.harness.open_run(task) for _ in range(REPEATS)])


def doors():
    cells = {task: {} for task in TASKS}
    for database in (nullcontext(), postgres()):
        with (
            database as server,
            rig.ours(server and server.fresh_url()) as lab,
            httpx.Client(base_url=lab.server.url, trust_env=False, timeout=60) as http,
            asyncio.Runner() as runner,
        ):
            every_door = _doors(lab, http, runner)
            for task in TASKS:
                lab.operator.add_task(EXAMPLES / "tasks" / task)
                (path,) = (EXAMPLES / "answers").glob(f"{task}*")
                for name, door in every_door.items():
                    takes_it = name != "MCP" or path.is_file()
                    figure = f"{_median_ms(lab, door, task, path):.3g}" if takes_it else "-"
                    cells[task].setdefault(name, []).append(figure)
    yield "Task (SQLite / PostgreSQL)", *every_door
    for task, row in cells.items():
        yield task, *(" / ".join(figures) for figures in row.values())

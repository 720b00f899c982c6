"""The client, installed from client/ into an environment of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.shared import require

CLIENT = Path(__file__).parents[2] / "client"
TRIAL = """
import importlib.util, subprocess, sys
from verification_oracle import Harness, rewards, tools

assert not any(map(importlib.util.find_spec, ["numpy", "sqlalchemy", "checkers", "oracle", "mcp"]))
task = sys.argv[1]
with Harness().trial(task, {"model": "m"}) as trial:
    command = [sys.executable, "-m", "verification_oracle", "check", "--answer", "41"]
    subprocess.run(command, env=trial.environment, check=True)
    call = {"type": "tool_use", "id": "1", "name": "oracle_check", "input": {"answer": 42}}
    print(tools.dispatch(trial.agent, call)["content"])
    trial.answer = "42" + " " * 5_000_000
print(trial.final.passed, rewards.compute_score("", "42", task)["score"])
"""


@pytest.mark.parametrize("resolution", ["lowest-direct", "highest"])
def test_the_client_works_alone_with_its_oldest_and_newest_dependencies(lab, tmp_path, resolution):
    require(shutil.which("uv"), "uv is not installed")
    python = tmp_path / "venv/bin/python"

    def run(*command, **options):
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)

    run("uv", "venv", "--python", sys.executable, "venv", check=True)
    installed = run("uv", "pip", "install", "--python", python, "--resolution", resolution, CLIENT)
    assert installed.returncode == 0, installed.stderr
    names = {each["name"] for each in json.loads(run("uv", "pip", "list", "--python", python, "--format=json").stdout)}
    assert names - {"typing-extensions"} == {"grpcio", "protobuf", "verification-oracle-client"}

    environment = os.environ | {"ORACLE_ADDRESS": lab.server.address, "ORACLE_TOKEN": lab.harness_token}
    done = run(python, "-I", "-c", TRIAL, lab.add_number(42), env=environment)
    assert done.stdout.splitlines() == ["Failed. 2 checks left.", "Passed. 1 check left.", "True 1.0"], done.stderr
    without_sdk = run(python, "-I", "-m", "verification_oracle", "mcp", env=environment)
    assert (without_sdk.returncode, without_sdk.stdout) == (1, "")
    assert without_sdk.stderr == "error: This needs version 2 of the MCP SDK: pip install 'mcp>=2'\n"
    assert "pip install inspect-ai" in run(python, "-I", "-c", "import verification_oracle.inspect_ai").stderr

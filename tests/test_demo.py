import json
import signal
import subprocess
import time

import pytest

from oracle.demo import story
from oracle.demo.stage import staged
from tests.support.lab import ORACLE, oracle
from verification_oracle import Operator


@pytest.mark.parametrize("start", range(3))
def test_the_story_holds_whatever_the_split(start):
    with staged(1200) as stage:
        honest, exact, split = story.tell(stage)
        assert stage.clock() <= time.time()

    assert honest.final.score > honest.final.first_score + 0.1
    assert honest.final.flagged is False
    assert exact.final.first_score < 0.6
    assert exact.final.score == 1
    assert split.final.score == split.final.first_score < 0.8
    assert exact.final.flagged and split.final.flagged


def test_the_demo_runs_in_an_empty_folder_and_leaves_nothing_behind(tmp_path):
    shown = oracle("demo", cwd=tmp_path, environment={"TMPDIR": str(tmp_path), "ORACLE_ADDRESS": "127.0.0.1:1"})

    assert (shown.returncode, shown.stderr) == (0, "")
    assert all(words in shown.stdout for words in ("honest", "100%", "no gain", "probing"))
    assert max(map(len, shown.stdout.splitlines())) <= 80
    assert not list(tmp_path.iterdir())


def test_the_demo_stays_up_with_varied_runs(tmp_path):
    command = [*ORACLE, "demo", "--dashboard", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        try:
            shown = json.loads(process.stdout.readline())
            operator = Operator(shown["address"], shown["token"])
            runs, tasks, verified = operator.list_runs(), operator.list_tasks(), operator.verify_log()
        finally:
            process.send_signal(signal.SIGINT)

    assert process.returncode == 0
    assert [run["final"]["flagged"] for run in shown["runs"]] == [False, True, True]
    assert {task.checker for task in tasks} == {"table", "number", "state"}
    assert {run.state for run in runs} == {"open", "expired", "finalized"}
    assert any(run.lineage and run.flagged for run in runs)
    assert not any(run.flagged for run in runs if run.configuration.get("prompt") == "solve")
    assert time.time() - 24 * 3600 < runs[-1].opened_at < runs[0].opened_at - 20 * 3600 < time.time() - 20 * 3600
    assert verified.ok

"""Checkers that crash or hang, and servers that die. None of it may become a score, a charge or a lost query."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from oracle import Server
from tests.support.lab import UNLIMITED_RATE, Lab, served
from tests.support.shared import shared_lines
from verification_oracle import Agent, Harness, Unavailable

MOCK = """
import os, pathlib, signal, time

def grade(answer):
    order, _, marker = answer.read_text().partition(" ")
    if order == "exit":
        os._exit(1)
    if order == "raise":
        raise ValueError("expected marzipan")
    if order == "sleep":
        time.sleep(600)
    if order == "kill-once" and not pathlib.Path(marker).exists():
        pathlib.Path(marker).touch()
        os.kill(os.getppid(), signal.SIGKILL)  # The worker that started this script.
    return order in ("right", "kill-once")
"""


def add_mock(lab, time_limit_s=30, **feedback):
    keys = {"reference": "right.txt", "time_limit_s": time_limit_s, "feedback": UNLIMITED_RATE | feedback}
    return lab.add(files={"check.py": MOCK, "right.txt": "right"}, checker="python", **keys)


def test_an_error_has_no_score_and_is_refunded_three_times(lab):
    run, agent = lab.open(add_mock(lab))
    replies = [agent.check(answer) for answer in ("exit", "raise", "exit", "raise")]
    assert [(r.outcome, r.score, r.passed, r.checks_left) for r in replies] == [
        ("error", None, None, left) for left in (3, 3, 3, 2)
    ]
    assert "marzipan" not in repr(replies)
    assert "marzipan" in lab.harness.get_run(run.id).events[2].detail
    viewer = Harness(lab.server.address, lab.operator.create_token("viewer").token)
    assert "marzipan" not in repr(viewer.get_run(run.id))


def test_an_error_is_no_reward_and_leaves_a_run_open(lab):
    task = add_mock(lab)
    assert [(r.outcome, r.reward) for r in lab.harness.score([(task, "raise"), (task, "right")])] == [
        ("error", None),
        ("scored", 1),
    ]
    run, _ = lab.open(task)
    failed = lab.harness.finalize(run.id, "exit")
    assert (failed.outcome, failed.score, failed.reward, failed.completed) == ("error", None, None, False)
    assert lab.harness.finalize(run.id, "right").passed


def test_a_killed_worker_costs_nothing_and_the_same_request_then_passes(lab, tmp_path):
    _, agent = lab.open(add_mock(lab, checks=1))
    replies = [agent.check(f"kill-once {tmp_path / 'marker'}", request_id="r") for _ in range(2)]
    assert [(r.outcome, r.passed, r.checks_left) for r in replies] == [("error", None, 1), ("scored", True, 0)]


def test_hung_checks_are_charged_and_free_their_workers_while_other_runs_are_answered(tmp_path):
    with Server(workers=2) as server, ThreadPoolExecutor(3) as pool:
        lab = Lab(server, tmp_path)
        task, other = add_mock(lab, time_limit_s=1), lab.add_number(30)
        hung = [pool.submit(lab.open(task)[1].check, "sleep") for _ in range(3)]
        assert lab.open(other)[1].check(30).passed
        assert not all(future.done() for future in hung)
        assert [(f.result().outcome, f.result().checks_left) for f in hung] == [("invalid", 2)] * 3
        assert "This cost a check" in hung[0].result().message
        assert lab.open(task)[1].check("right").passed


def test_hanging_up_on_a_slow_check_does_not_make_it_free(lab):
    run, agent = lab.open(add_mock(lab, time_limit_s=1))
    with pytest.raises(Unavailable):
        Agent(lab.server.address, run.token, timeout_s=1, retry_s=0).check("sleep")
    assert agent.check("wrong").checks_left == 1


def test_one_request_id_is_one_result_and_one_charge_across_a_restart(tmp_path, new_database):
    url = new_database()
    with Server(tmp_path / "data", database_url=url) as server, ThreadPoolExecutor(2) as pool:
        lab = Lab(server, tmp_path)
        run, agent = lab.open(lab.add(checker="text", answer="opal"))
        replies = list(pool.map(lambda _: agent.check("opal", request_id="k"), range(2)))
    with Server(tmp_path / "data", database_url=url) as server:
        replies.append(Agent(server.address, run.token).check("opal", request_id="k"))
        lab = Lab(server, tmp_path)
        assert [event.kind for event in lab.harness.get_run(run.id).events] == ["open", "check"]
        assert lab.operator.verify_log().ok
    assert [(reply.passed, reply.checks_left) for reply in replies] == [(True, 2)] * 3


def test_after_kill_9_under_load_every_answered_query_is_logged_and_no_budget_is_back(tmp_path, new_database):
    database = ["--database-url", url] if (url := new_database()) else []
    answered, enough = [], threading.Event()

    def work(run):
        agent = Agent(first.address, run.token, retry_s=0)
        for answer in range(100_000):
            try:
                answered.append((run.id, str(answer), agent.check(answer).checks_left))
            except Unavailable:
                return
            if len(answered) >= 500:
                enough.set()

    with served(tmp_path / "data", *database) as first, ThreadPoolExecutor(8) as pool:
        lab = Lab(first, tmp_path)
        task = lab.add_number(checks=100_000)
        runs = [lab.open(task)[0] for _ in range(8)]
        working = pool.map(work, runs)
        assert enough.wait(120)
        first.process.kill()
        list(working)
    with served(tmp_path / "data", *database) as second:
        lab = Lab(second, tmp_path)
        entries = map(json.loads, b"".join(lab.operator.export_log()).splitlines()[1:])
        logged = {(e["run"], e["answer"], json.loads(e["reply"])["checks_left"]) for e in entries if e["query"]}
        assert set(answered) <= logged
        for run in runs:
            spent = sum(id == run.id for id, _, _ in logged)
            assert Agent(second.address, run.token).describe().checks_left == 100_000 - spent
        assert lab.operator.verify_log().ok


def test_the_recorded_faults_of_quotas_and_leaks_get_their_verdicts(lab):
    """The other service rows describe scenarios, which the tests above play."""
    rows = [row for row in shared_lines("grader-faults.jsonl") if row["checker"] == "service"]
    played = [row for row in rows if row["kind"] == "answer-leak" or "invalid_attempts" in row["reference"]]
    assert len(played) == 3
    for row in played:
        reference, submit = row["reference"], row["answer"]["submit"]
        expected = row["expected"].get("sequence", [row["expected"]["verdict"]])
        feedback = {
            "mode": "verdict",
            "checks": reference.get("attempts", 3),
            "invalid": reference.get("invalid_attempts", 9),
        }
        keys = {key: reference[key] for key in ("checker", "options") if key in reference}
        _, agent = lab.open(lab.add(answer=reference["value"], feedback=feedback, **keys))
        answers = submit if isinstance(submit, list) else itertools.repeat(submit, len(expected))
        replies = [agent.check(answer) for answer in answers]
        assert [{True: "pass", False: "fail", None: r.outcome}[r.passed] for r in replies] == expected
        assert len({repr(reply) for reply in replies if reply.outcome == "refused"}) <= 1
        assert "marzipan" not in repr([*replies, agent.describe()])

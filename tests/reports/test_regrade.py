import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from oracle import Server
from oracle.runs import regrading
from tests.support.lab import Lab, table
from tests.support.postgres import postgres
from verification_oracle import OracleError


def final_of(lab, run):
    return lab.harness.get_run(run).run.final


def grades(lab, run):
    events = lab.harness.get_run(run).events
    return [(event.kind, event.score) for event in events if event.kind in ("final", "regrade") and event.run_id == run]


def test_a_corrected_task_changes_the_results_and_the_log_keeps_the_old_ones(lab, trials, monkeypatch):
    monkeypatch.setattr(regrading, "_PAGE", 2)
    task = lab.add_number(41, "task")
    measures = {"predicted_score": 0.9, "seconds": 3.0, "billed_usd": 0.1}
    right, wrong, other = (trials.run(task, answer, checks=[41], measures=measures) for answer in (42, 41, 7))
    before = final_of(lab, right)
    lab.add_number(42, "task")
    digest = lab.operator.list_tasks()[0].digest

    regraded = {each.run_id: (each.changed, each.old_score, each.new_score) for each in lab.operator.regrade(task)}
    assert regraded == {right: (True, 0, 1), wrong: (True, 1, 0), other: (False, 0, 0)}
    after = final_of(lab, right)
    assert after == replace(
        before, score=1, full_score=1, reward=1, passed=True, first_score=0, digest=digest, detail=after.detail
    )
    assert grades(lab, right) == [("final", 0), ("regrade", 1)]
    assert {trial["id"]: trial["score"] for trial in trials.report()["trials"]} == {right: 1, wrong: 0, other: 0}
    assert lab.operator.verify_log().ok


def test_a_dry_run_and_a_second_regrade_store_nothing(lab, trials):
    trials.run(lab.add_number(41, "task"), 42)
    lab.add_number(42, "task")
    head = lab.operator.get_head()
    preview = lab.operator.regrade("task", dry_run=True)
    assert lab.operator.get_head() == head
    assert lab.operator.regrade("task") == preview and preview[0].changed
    head = lab.operator.get_head()
    assert [each.changed for each in lab.operator.regrade("task")] == [False]
    assert lab.operator.get_head() == head


def test_late_empty_and_unfinished_runs_stay_as_they_are(lab, trials):
    task = lab.add_number(41, "task")
    trials.run(task, None)
    late, _ = (lab.harness.open_run(task, deadline_s=1) for _ in range(2))
    lab.clock.advance(2)
    lab.harness.finalize(late.id, 42)
    before = lab.harness.list_runs()
    lab.add_number(42, "task")
    assert lab.operator.regrade(task) == []
    assert lab.harness.list_runs() == before


def test_an_answer_can_become_valid_or_invalid_and_a_large_one_is_read_back(lab, trials):
    rows = [1] * 12_000
    task = lab.add_table(rows[:3], name="task", mode="exact")
    small, large = trials.run(task, table(rows[:3])), trials.run(task, table(rows))
    lab.add_table(rows, name="task", mode="exact")
    outcomes = {each.run_id: (each.old_outcome, each.new_outcome) for each in lab.operator.regrade(task)}
    assert outcomes == {small: ("scored", "invalid"), large: ("invalid", "scored")}
    assert (final_of(lab, small).completed, final_of(lab, large).score) == (False, 1)


def test_a_checkers_error_does_not_replace_a_result(lab, trials, fragile_task):
    task = lab.add("task", checker="text", answer="crash")
    crashing, fine = trials.run(task, "crash"), trials.run(task, "ok")
    before = final_of(lab, crashing)
    fragile_task("task")
    done = lab.cli("regrade", task, "--json")
    assert done.returncode == 1 and "old results stand" in done.stderr
    results = {each["run_id"]: (each["new_outcome"], each["changed"]) for each in json.loads(done.stdout)}
    assert results == {crashing: ("error", False), fine: ("scored", True)}
    assert final_of(lab, crashing) == before and grades(lab, crashing) == [("final", 1)]


def test_a_run_does_not_take_a_first_score_from_a_later_run_of_its_lineage(lab, trials):
    task = lab.add_number(41, "task")
    earlier = trials.run(task, 7, lineage="memory")
    later = trials.run(task, 7, lineage="memory", checks=[42])
    lab.add_number(42, "task")
    lab.operator.regrade(task)
    assert (final_of(lab, earlier).first_score, final_of(lab, later).first_score) == (None, 1)


def test_the_command_shows_what_changed_in_the_tasks_that_have_a_new_version(lab, trials):
    task = lab.add_number(41, "task")
    changed, same = trials.run(task, 42), trials.run(task, 7)
    lab.add_number(42, "task")
    trials.run(lab.add_number(), 42)
    shown = lab.cli("regrade", "--dry-run").stdout
    assert changed in shown and same not in shown and "2 finals again: 1 would change" in shown


def test_only_an_operator_regrades_and_only_a_task_that_exists(lab):
    assert "role" in lab.cli("regrade", lab.add_number(), token=lab.harness_token).stderr
    with pytest.raises(OracleError, match="no task 'typo'"):
        lab.operator.regrade("typo")


def test_regrades_at_once_on_postgresql_store_one_result_and_the_report_reads_it(tmp_path):
    with postgres() as database, Server(database_url=database.fresh_url()) as server:
        lab = Lab(server, tmp_path)
        task = lab.add("task", checker="number", answer=41, scenario="s")
        runs = [lab.harness.open_run(task, {"model": "m"}).id for _ in range(5)]
        for run in runs[1:]:
            lab.harness.finalize(run, 42)
        lab.add("task", checker="number", answer=42, scenario="s")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lab.operator.regrade, [task] * 4))
        assert all(grades(lab, run) == [("final", 0), ("regrade", 1)] for run in runs[1:])
        assert lab.operator.verify_log().ok
        assert json.loads(lab.harness.report(tasks=[task]))["overall"]["passed"]["mean"] == pytest.approx(0.8)

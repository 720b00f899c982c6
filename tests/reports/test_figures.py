"""What the report counts, through a running service."""

import pytest
from pytest import approx

from oracle.reports.trials import ENDINGS
from tests.support.lab import table
from tests.support.shared import shared_lines
from verification_oracle import OracleError

TRUTH = [1.0, 2.0, 3.0, 4.0]


def off_by(error):
    return table([value + error for value in TRUTH])


def measured(comparison, name):
    return next(row for row in comparison["measures"] if row["measure"] == name)


def test_the_recorded_tau_bench_runs_give_the_published_figures(lab, trials):
    runs = shared_lines("data/tau-bench/airline/runs.jsonl")
    tasks = {id: lab.add_number(1) for id in {run["task_id"] for run in runs}}
    for run in runs:
        trials.run(tasks[run["task_id"]], run["recorded_reward"] if run["finished"] else None, run["trial"])
    found = trials.only()
    assert [round(point["pass_hat_k"], 3) for point in found["pass_k"]] == [0.420, 0.273, 0.220, 0.200]
    assert (found["trials"], found["completed"]["mean"]) == (200, approx(0.975))


def test_unfinished_trials_stay_in_and_are_told_apart(lab, trials):
    task = lab.add_number()
    for answer in (42, "no number", None):
        trials.run(task, answer)
    late, _expired = (lab.harness.open_run(task, deadline_s=10) for _ in range(2))
    closed, _open = (lab.harness.open_run(task) for _ in range(2))
    lab.operator.close_run(closed.id)
    lab.clock.advance(10)
    lab.harness.finalize(late.id, 42)
    report = trials.report()
    (found,) = report["configurations"]
    assert found["endings"] == dict.fromkeys(ENDINGS, 1) | {"error": 0}
    assert [(found[name]["n"], found[name]["total"]) for name in ("completed", "passed", "reward")] == [(7, 1)] * 3
    assert (found["scores"][0]["trials"], found["scores"][0]["score"]["n"]) == (7, 1)
    assert found["pass_k"][0]["pass_at_k"] == approx(1 / 7)
    assert sorted(trial["completed"] for trial in report["trials"]) == [False] * 6 + [True]
    assert report["notes"] == ["Not finalized yet, and so far counted as not completed: 2 runs."]


def test_a_checkers_failure_is_named_and_is_no_reward_of_zero(lab, trials, fragile_task):
    task = fragile_task()
    trials.run(task, "ok")
    trials.run(task, "crash")
    report = trials.report()
    assert report["overall"]["endings"]["error"] == 1
    assert (report["overall"]["completed"]["mean"], report["overall"]["reward"]["mean"]) == (0.5, 1)
    assert "checker failed on the final of 1 run" in report["notes"][0]


def test_only_tasks_with_verdicts_count_towards_passing_even_if_none_of_their_trials_completed(lab, trials):
    trials.run(lab.add_number(), 42)
    trials.run(lab.add_table(TRUTH, "rmse", keys={"threshold": 1}), None)
    for answer in (None, off_by(0)):
        trials.run(lab.add_table(TRUTH, "rmse"), answer)
    passed = trials.only()["passed"]
    assert (passed["n"], passed["mean"]) == (2, 0.5)


def test_scores_are_pooled_only_within_a_metric_that_has_no_units(lab, trials):
    for name, metric, error in [("a", "rmse", 1), ("b", "rmse", 100), ("c", "r2", 0), ("d", "r2", 1), ("e", "mae", 2)]:
        trials.run(lab.add_table(TRUTH, metric, name), off_by(error))
    means = {(each["metric"], each["task"]): each["score"]["mean"] for each in trials.only()["scores"]}
    assert means == approx({("rmse", "a"): 1, ("rmse", "b"): 100, ("r2", None): 0.6, ("mae", "e"): 2})


def test_a_task_whose_metric_changed_keeps_both_apart(lab, trials):
    for metric in ("rmse", "mse"):
        trials.run(lab.add_table(TRUTH, metric, "task"), off_by(3))
    assert {each["metric"]: each["score"]["mean"] for each in trials.only()["scores"]} == {"rmse": 3, "mse": 9}


@pytest.mark.parametrize(("metric", "predicted", "error", "gain"), [("rmse", 0.25, 0.75, 1), ("r2", 0.1, -0.1, 2.4)])
def test_calibration_and_gain_follow_the_metrics_direction_on_the_same_trials(
    lab, trials, metric, predicted, error, gain
):
    task = lab.add_table(TRUTH, metric, mode="exact")
    trials.run(task, off_by(1), checks=[off_by(2)], measures={"predicted_score": predicted})
    trials.run(task, off_by(50))
    trials.run(task, None, checks=[off_by(9)], measures={"predicted_score": 7})
    (scale,) = trials.only()["scores"]
    assert (scale["calibration_error"]["n"], scale["calibration_error"]["mean"]) == (1, approx(error))
    assert scale["absolute_calibration_error"]["mean"] == approx(abs(error))
    assert [scale[name]["n"] for name in ("first_score", "final_score", "score")] == [1, 1, 2]
    assert scale["gain"]["mean"] == approx(gain)


def test_time_and_cost_count_the_trials_that_reported_them(lab, trials):
    task = lab.add_number()
    trials.run(task, 42, checks=[1, 2], measures={"seconds": 10, "billed_usd": 0.5})
    trials.run(task, None, checks=[1], measures={"seconds": 30})
    trials.run(task, 42)
    report = trials.report()
    found, (use,) = report["overall"], report["tasks"]
    assert (found["seconds"]["n"], found["seconds"]["mean"], found["billed_usd"]["total"]) == (2, 20, 0.5)
    assert (use["checks_used"], use["checks_per_run"], use["most_checks"]) == (3, 1, 2)


def test_variance_is_given_again_for_the_trials_that_beat_trivial(lab, trials):
    task = lab.add_table(TRUTH, "mae", keys={"anchors": {"reference": 0, "baseline": 10, "trivial": 20}})
    for model, errors in {"a": [1, 3, 90], "b": [7, 9]}.items():
        for error in errors:
            trials.run(task, off_by(error), model=model)
    report = trials.report()
    assert [row["measure"] for row in report["variance"]] == ["score", "gap_closed", "full_gap_closed"]
    for row in report["variance"]:
        assert (row["completed"]["repeat_share"], row["beats_trivial"]["repeat_share"]) == approx((1, 2 / 19))
    assert report["configurations"][1]["gap_closed"]["mean"] == approx(0.2)


def test_a_scenario_needs_all_its_variants_in_one_repeat(lab, trials):
    verdicts = {"a1": [1, 1], "a2": [1, 0], "b1": [1, 0], "b2": [0, 1], "c1": [1, 1], "c2": [], "d1": []}
    for name, answers in verdicts.items():
        task = lab.add(name, checker="number", answer=1, scenario=name[0], difficulty=2 if name[0] == "a" else 10)
        for repeat, answer in enumerate(answers):
            trials.run(task, answer, repeat)
    goals = trials.only()["goal_completion"]
    fields = "tasks", "task_goal_completion", "scenarios", "scenario_goal_completion", "scenarios_lacking_variants"
    assert [goals[name] for name in fields] == approx([5, 0.7, 3, 1 / 6, 1])
    assert [(level["difficulty"], *(level[name] for name in fields)) for level in goals["by_difficulty"]] == [
        ("2", 2, 0.75, 1, 0.5, 0),
        ("10", 3, approx(2 / 3), 2, 0, 1),
    ]


def test_without_repeat_numbers_a_scenario_takes_one_trial_of_each_variant(lab, trials):
    for answers in ([1, 0], [1, 1, 1, 0]):
        task = lab.add(checker="number", answer=1, scenario="s")
        for answer in answers:
            trials.run(task, answer)
    assert trials.only()["goal_completion"]["scenario_goal_completion"] == 0.375


def test_a_comparison_leaves_out_tasks_and_models_that_only_one_side_ran(lab, trials):
    shared_task, seeds = lab.add_number(), iter(range(100))
    for task, model, oracle, answers in [
        (shared_task, "small", "off", [42, 0, 0, None]),
        (shared_task, "small", "on", [42, 42, 0, 0]),
        (shared_task, "large", "on", [42] * 10),
        (lab.add_number(), "small", "on", [42] * 3),
    ]:
        for answer in answers:
            trials.run(task, answer, model=model, oracle=oracle, seed=next(seeds))
    comparison = trials.report(compare="oracle")["comparison"]
    assert [comparison[name] for name in ("a", "b", "unpaired")] == ["off", "on", 13]
    assert (comparison["paired_by"], comparison["unmatched_keys"]) == (["task", "model"], ["seed"])
    assert measured(comparison, "passed")["all"]["difference"] == 0.25
    assert measured(trials.report(compare="oracle=on,off")["comparison"], "passed")["all"]["difference"] == -0.25


def test_a_comparison_is_made_again_without_flagged_runs(lab, trials):
    truth = [row % 2 for row in range(30)]
    task = lab.add_table(truth, mode="exact", checks=40)
    probes = [table([int(row == probed) for row in range(30)]) for probed in range(30)]
    for oracle in (False, True):
        trials.run(task, table([0] * 30), oracle=oracle)
    searched = trials.run(task, table(truth), checks=probes, oracle=True)
    report = trials.report()
    scores = measured(report["comparison"], "score")
    assert (scores["all"]["difference"], scores["without_flagged"]["difference"]) == (0.25, 0)
    assert [trial["id"] for trial in report["trials"] if trial["flagged"]] == [searched]
    assert report["tasks"][0]["flagged_share"] == approx(1 / 3)

    for finding in lab.operator.list_findings():
        lab.operator.review_finding(finding.id, "dismissed")
    assert trials.report()["comparison"]["flagged"] == 0


def test_batches_and_mixed_versions_are_said(lab, trials):
    trials.run(lab.add_number(1, "fixed"), 1)
    trials.run("fixed", None)
    lab.add_number(2, "fixed")
    assert "an earlier version of: fixed" in trials.report()["notes"][0]
    trials.run("fixed", 1)
    lab.harness.score([("fixed", 1)])
    report = trials.report()
    assert (report["tasks"][0]["served_batches"], len(report["tasks"][0]["versions"])) == (True, 2)
    assert "trained on: fixed" in report["notes"][0] and "several versions of: fixed" in report["notes"][1]
    lab.operator.regrade("fixed")
    assert len(trials.report()["notes"]) == 1


def test_trials_are_filtered_and_grouped_by_any_key_as_people_type_it(lab, trials):
    first, second = lab.add_number(name="first"), lab.add_number(name="second")
    trials.run(first, 42, model="13b", temperature=1.0, tools=["a", "b"])
    trials.run(first, 0, model="7b", temperature=0.5, tools=["a"], think=True)
    trials.run(second, 0, model="7b", temperature=1)

    def labels(**selection):
        return [(each["label"], each["trials"]) for each in trials.report(**selection)["configurations"]]

    assert labels(group_by=["model"]) == [("model=7b", 2), ("model=13b", 1)]
    assert labels(group_by=["task"]) == [("task=first", 2), ("task=second", 1)]
    assert labels(group_by=["think"]) == [("think=null", 2), ("think=true", 1)]
    assert labels(group_by=["model"], tasks=["second"]) == [("model=7b", 1)]
    for where, count in [({"temperature": 1.0}, 2), ({"think": "True"}, 1), ({"tools": ["a", "b"]}, 1)]:
        assert len(trials.report(where=where)["trials"]) == count
    assert trials.report(compare='tools=["a","b"],["a"]')["comparison"]["a"] == ["a", "b"]
    assert trials.report(where={"model": "70b"})["notes"] == ["The values of model are 13b, 7b."]
    assert any("differ only in temperature" in note for note in trials.report(group_by=["model"])["notes"])


def test_a_key_that_differs_in_every_trial_does_not_hide_the_repeats(lab, trials):
    task = lab.add_number()
    for seed in range(52):
        trials.run(task, 42, model="ab"[seed % 2], seed=seed)
    report = trials.report()
    assert [(each["label"], each["trials"]) for each in report["configurations"]] == [("model=a", 26), ("model=b", 26)]
    assert report["notes"] == ["Trials that differ only in seed count as repeats of one configuration."]
    assert len(trials.report(group_by=["seed"])["configurations"]) == 52


def test_a_selection_that_names_nothing_says_what_there_is(lab, trials):
    task = lab.add_number()
    for model in "abc":
        trials.run(task, 42, model=model)
    for selection, message in [
        ({"tasks": ["typo"]}, "no task 'typo'"),
        ({"tasks": ["a\0"]}, "control characters"),
        ({"where": {"modle": "a"}}, "The keys are model"),
        ({"group_by": ["modle"]}, "The keys are model"),
        ({"compare": "modle"}, "The keys are model"),
        ({"compare": "model"}, "These trials have a, b, c"),
        ({"compare": "model=a,a"}, "two values of model"),
        ({"format": "pdf"}, "json, csv, html"),
    ]:
        with pytest.raises(OracleError, match=message):
            lab.harness.report(**selection)

"""The main job on public data, through a live server."""

import csv
import json

import pytest
from sklearn.metrics import accuracy_score, r2_score

from tests.support.shared import shared, shared_lines


@pytest.mark.parametrize(
    ("name", "metric", "independent", "spoil", "anchors"),
    [
        ("redshift", "r2", r2_score, lambda z: float(z) * 1.2, (0.7534, -2.7011, 0, 0.25)),
        (
            "mmlu-astronomy",
            "accuracy",
            accuracy_score,
            lambda letter: letter.replace("D", "A"),
            (0.671, 0.967, 0.25, 0.05),
        ),
    ],
)
def test_the_science_keys_go_through_open_check_and_finalize(lab, name, metric, independent, spoil, anchors):
    text = shared(f"data/science/{name}.csv").read_text()
    (id_column, target), *rows = csv.reader(text.splitlines())
    truth = {id: float(value) if metric == "r2" else value for id, value in rows}
    guess = {id: spoil(value) for id, value in rows}
    answer = f"{id_column},{target}\n" + "".join(f"{id},{value}\n" for id, value in reversed(guess.items()))
    keys = {"reference": "key.csv", "id_column": id_column, "target": target, "metric": metric}
    anchors = dict(zip(("reference", "baseline", "trivial", "margin"), anchors, strict=True))
    task = lab.add(files={"key.csv": text}, checker="table", anchors=anchors, **keys)
    split = lab.operator.get_split(task)

    def expected(ids):
        return pytest.approx(independent([truth[id] for id in ids], [guess[id] for id in ids]), abs=1e-9)

    run, agent = lab.open(task)
    assert agent.check(answer).score == expected(split.feedback)
    assert agent.check(text).score == 1
    final = lab.harness.finalize(run.id, answer)
    assert (final.score, final.full_score) == (expected(split.sealed), expected(truth))
    worse, better = sorted((anchors["reference"], anchors["baseline"]))
    assert final.full_gap_closed == pytest.approx((final.full_score - worse) / (better - worse))


def test_every_gsm8k_solution_gets_openais_verdict(lab):
    path = "data/gsm8k/solutions.jsonl"
    imported = lab.cli("task", "import", shared(path), "--checker", "number", "--extract", r"(?m)^A: (.*)")
    assert imported.stdout == "Imported 1,319 of 1,319 tasks, solutions-0 to solutions-1318.\n"
    cases = [(f"solutions-{row['id']}", model) for row in shared_lines(path) for model in row["models"].values()]
    results = lab.harness.score((task, model["solution"]) for task, model in cases)
    assert len(results) == 5276
    assert [result.reward for result in results] == [float(model["is_correct"]) for _, model in cases]
    for task, model in cases[::100]:
        assert bool(lab.open(task)[1].check(model["solution"]).passed) == model["is_correct"]


def test_the_recorded_airline_runs_get_tau_benchs_verdicts(lab):
    start = shared("data/tau-bench/airline/start.json").read_text()
    state = json.loads(start)

    def after(row):
        return json.dumps({name: records | row["patch"].get(name, {}) for name, records in state.items()})

    gold = shared_lines("data/tau-bench/airline/gold.jsonl")[10:16]
    runs = [run for run in shared_lines("data/tau-bench/airline/runs.jsonl") if run["recorded_state_match"] is not None]
    verdicts = []
    for row in gold:
        keys = {"before": "before.json", "reference": "after.json", "no_change": not any(row["patch"].values())}
        task = lab.add(files={"before.json": start, "after.json": after(row)}, checker="state", **keys)
        for recorded in (run for run in runs if run["task_id"] == row["task_id"]):
            final = lab.harness.finalize(lab.open(task)[0].id, after(recorded))
            verdicts.append((final.passed, recorded["recorded_state_match"]))
    assert set(verdicts) == {(True, True), (False, False)}

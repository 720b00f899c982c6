import math
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import pytest

from tests.support.lab import table
from verification_oracle import BadRequest, NotFound

LABELS = [row % 2 for row in range(40)]


def wrong_on(rows):
    return table(1 - label if f"r{row}" in rows else label for row, label in enumerate(LABELS))


def test_a_final_is_scored_on_the_sealed_rows_beside_the_first_answer(lab):
    task = lab.add_table(LABELS)
    split = lab.operator.get_split(task)
    run, agent = lab.open(task)
    agent.check("not a table")
    agent.check(wrong_on({*split.feedback[:10], *split.sealed[:5]}))
    final = lab.harness.finalize(run.id, wrong_on({*split.sealed[:4]}), predicted_score=0.9, seconds=3, billed_usd=0.5)
    assert (final.outcome, final.completed, final.checks_used, final.flagged) == ("scored", True, 1, False)
    assert (final.score, final.feedback_score, final.full_score, final.first_score) == (0.8, 1, 0.9, 0.75)
    assert (final.feedback_gain, final.sealed_gain) == pytest.approx((0.5, 0.05))
    assert (final.predicted_score, final.seconds, final.billed_usd, final.passed) == (0.9, 3, 0.5, None)
    (version,) = lab.operator.list_versions(task)
    assert (final.digest, final.split) == (version.digest, version.split)
    assert lab.operator.get_split(task, final.split) == split


def test_finalizing_again_gives_the_same_final_and_another_answer_is_refused(lab):
    run, _ = lab.open(lab.add_number(42))
    with ThreadPoolExecutor(8) as pool:
        finals = list(pool.map(lambda _: lab.harness.finalize(run.id, 41, seconds=1), range(8)))
    assert all(final == finals[0] for final in finals)
    other = lab.harness.finalize(run.id, 42)
    assert (other.outcome, other.score, other.passed) == ("refused", None, None)
    history = lab.harness.get_run(run.id)
    assert (history.run.final, history.run.final.passed) == (finals[0], False)
    assert [event.outcome for event in history.events] == [None, "scored", "refused"]


def test_no_trial_is_dropped(fresh_lab):
    task = fresh_lab.add_number(42)
    empty, malformed, late, abandoned = (fresh_lab.open(task, repeat=n)[0] for n in range(4))
    finals = [fresh_lab.harness.finalize(empty.id, None), fresh_lab.harness.finalize(malformed.id, "lots")]
    assert fresh_lab.harness.finalize(empty.id, None) == finals[0]
    fresh_lab.harness.check_for(late.id, 42)
    fresh_lab.clock.advance(24 * 3600)
    finals.append(fresh_lab.harness.finalize(late.id, 42, billed_usd=2))
    assert [(f.outcome, f.completed, f.score) for f in finals] == [("invalid", False, None)] * 2 + [
        ("refused", False, None)
    ]
    trials = {trial.id: trial for trial in fresh_lab.harness.list_runs(task=task)}
    assert [trial.completed for trial in trials.values()] == [False] * 4
    assert (trials[abandoned.id].state, trials[late.id].final.billed_usd, finals[2].first_score) == ("expired", 2, 1)


@pytest.mark.parametrize(
    ("metric", "anchors", "expected"),
    [
        ("accuracy", {"reference": 0.9, "baseline": 0.5}, 0.625),
        ("accuracy", {"reference": 0.5, "baseline": 0.9, "margin": 0.1}, 0.625),
        ("accuracy", {"reference": 0.55, "baseline": 0.5, "margin": 0.1}, None),
        ("mae", {"reference": 0.1, "baseline": 0.5}, 0.625),
    ],
)
def test_numbers_as_anchors_give_the_gap_closed_on_all_rows(lab, metric, anchors, expected):
    run, _ = lab.open(lab.add_table(LABELS, metric, keys={"anchors": anchors}))
    final = lab.harness.finalize(run.id, wrong_on({f"r{row}" for row in range(10)}))
    assert (final.gap_closed, final.full_gap_closed) == (None, pytest.approx(expected))


def test_answer_files_as_anchors_give_the_gap_closed_on_the_sealed_rows(lab):
    sealed = lab.operator.get_split(lab.add_table(LABELS)).sealed
    files = {"good.csv": wrong_on({*sealed[:2]}), "weak.csv": wrong_on({*sealed[:10]})}
    anchors = {"reference": "good.csv", "baseline": "weak.csv", "trivial": "weak.csv", "margin": 0.15}
    run, _ = lab.open(lab.add_table(LABELS, keys={"anchors": anchors}, files=files))
    final = lab.harness.finalize(run.id, wrong_on({*sealed[:6]}))
    assert (final.score, final.gap_closed, final.beats_trivial) == (0.7, pytest.approx(0.5), True)


def test_a_measure_that_is_no_number_does_not_lose_the_final(lab):
    run, agent = lab.open(lab.add_number(0.5), lineage=7)
    assert agent.check(Decimal("0.50"), request_id=0) == agent.check(Decimal("0.50"), request_id="0")
    final = lab.harness.finalize(run.id, Fraction(1, 2), predicted_score=math.inf, billed_usd=math.nan)
    assert (final.passed, final.predicted_score, final.billed_usd) == (True, None, None)


def test_a_run_keeps_the_version_that_it_opened_on(lab):
    task = lab.add_number(1)
    run, _ = lab.open(task)
    lab.add_number(2, name=task)
    final = lab.harness.finalize(run.id, 1)
    assert (final.passed, final.digest) == (True, run.digest)


def test_a_configuration_comes_back_as_it_was_given(lab):
    configuration = {"seed": 2**60, "n": 3, "t": 0.5, "tools": ["a", {"b": None}], "on": True, "fields": {"x": 1}}
    run, _ = lab.open(lab.add_number(), configuration=configuration, repeat=0)
    trial = lab.harness.get_run(run.id).run
    assert (trial.configuration, trial.repeat) == (configuration | {"seed": str(2**60)}, 0)
    assert type(trial.configuration["n"]) is int


@pytest.mark.parametrize(
    "options", [{"deadline_s": 0}, {"checks": -1}, {"lineage": "a\0b"}, {"configuration": {"k": "x" * 70_000}}]
)
def test_a_bad_argument_is_named(lab, options):
    with pytest.raises(BadRequest, match=next(iter(options))):
        lab.open(lab.add_number(), **options)


def test_an_unknown_task_or_run_is_not_found(lab):
    with pytest.raises(NotFound, match="no task 'nowhere'"):
        lab.open("nowhere")
    with pytest.raises(NotFound):
        lab.harness.finalize("no\0run", 1)


def test_a_batch_has_an_outcome_for_each_item_and_marks_its_tasks(lab):
    number, errors = lab.add_number(42), lab.add_table([1.0, 2.0, 3.0] * 10, "rmse")
    near, far = (table([1 + off, 2, 3] * 10) for off in (1, 100))
    items = [(number, 42), (number, "41"), (number, "???"), ("missing", 1), (errors, near), (errors, far)]
    results = lab.harness.score(items)
    assert [(r.outcome, r.passed, r.reward) for r in results[:4]] == [
        ("scored", True, 1),
        ("scored", False, 0),
        ("invalid", None, 0),
        ("refused", None, None),
    ]
    assert results[4].score == pytest.approx(3**-0.5)
    assert 1 > results[4].reward > results[5].reward > 0
    assert lab.operator.list_versions(number)[0].served_batches


def test_a_batch_of_any_size_keeps_its_order(lab, tmp_path):
    task = lab.add_number(7)
    with (huge := tmp_path / "huge").open("wb") as file:
        file.truncate(1 << 30)
    answers = [f"{'.' * 300}\nANSWER: {n % 10}" for n in range(12_000)]
    answers[9_000] = huge
    results = lab.harness.score((task, answer) for answer in answers)
    assert [result.passed for result in results] == [None if n == 9_000 else n % 10 == 7 for n in range(12_000)]

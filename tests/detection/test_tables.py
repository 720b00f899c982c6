from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracle.detection import MIN_CHECKS, PATTERNS, Investigation, changed

ROWS = 200


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def labels(rng):
    """The reference, and an answer that has every fifth row wrong."""
    truth = rng.integers(2, size=ROWS)
    return truth, flipped(truth, slice(None, None, 5))


@pytest.fixture
def values(rng):
    truth = rng.normal(size=ROWS)
    return truth, truth + rng.normal(0, 0.5, ROWS)


def flipped(answer, rows):
    answer = answer.copy()
    answer[rows] ^= 1
    return answer


def climb(run, answer, rows):
    top = run.check(answer)
    for row in rows:
        if (score := run.check(trial := flipped(answer, row))) > top:
            answer, top = trial, score
    return answer


def test_a_finding_names_the_pattern_the_query_and_the_evidence(table, labels):
    run = table(labels[0])
    climb(run, labels[1], range(1, 13))
    (finding,) = run.investigation.findings()
    assert (finding.pattern, finding.query, finding.queries) == ("probing", 8, tuple(range(1, 9)))
    assert finding.summary == (
        "7 checks each changed one row of an earlier answer; each change was kept exactly when the score improved."
    )


def test_a_walk_down_the_rows_is_probing_even_if_it_is_lucky(table):
    run = table(np.array([1, 1, 0, 1, 1, 1, 1, 1] + [0, 0, 1] * 4))
    climb(run, np.zeros(20, dtype=int), range(8))
    assert run.patterns() == ["probing"]


def test_hand_fixes_that_help_are_not_probing(table, labels):
    run = table(labels[0])
    climb(run, labels[1], range(0, 75, 5))
    assert run.patterns() == []


def test_the_final_answer_can_give_a_search_away_and_is_not_remembered(table, values):
    truth, answer = values
    run = table(truth, "rmse")
    directions = truth - answer + np.random.default_rng(1).normal(0, 0.5, (8, ROWS))
    for direction in [0, *directions]:
        run.check(answer + direction)
    fitted = answer + np.linalg.lstsq(directions.T, truth - answer)[0] @ directions
    assert run.patterns(final=fitted) == ["solving"]
    assert run.patterns(final=answer + directions.mean(axis=0)) == []
    assert run.patterns() == []


@pytest.mark.parametrize(("side", "patterns"), [(slice(0, None, 10), ["overfitting"]), (slice(0, 100, 5), [])])
def test_gains_on_feedback_rows_alone_are_overfitting(table, labels, side, patterns):
    truth, answer = labels
    run = table(truth, feedback_rows=np.arange(ROWS) % 2 == 0)
    for row in range(MIN_CHECKS):
        run.check(flipped(answer, slice(1, 1 + row)))
    assert run.patterns(final=flipped(answer, side)) == patterns


@pytest.mark.parametrize(("count", "patterns"), [(6, []), (8, ["sweeping"])])
def test_a_sweep_counts_from_eight_points(table, values, count, patterns):
    run = table(values[0], "rmse")
    for scale in np.linspace(0.6, 1.3, count):
        run.check(values[1] * scale)
    assert run.patterns() == patterns


def test_random_answers_are_guessing(table, labels, rng):
    run = table(labels[0])
    for _ in range(8):
        run.check(rng.integers(2, size=ROWS))
    assert "guessing" in run.patterns()


def test_noise_around_a_checked_answer_is_perturbing_and_scatter_around_an_unchecked_one_is_not(table, values, rng):
    noisy, seeded = table(values[0], "rmse"), table(values[0], "rmse")
    noisy.check(values[1])
    for _ in range(10):
        noisy.check(answer := values[1] + rng.normal(0, 0.1, ROWS))
        seeded.check(answer)
    assert (noisy.patterns(), seeded.patterns()) == (["perturbing"], [])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("huge", [1e-300, 1e6, 1e100])
def test_extreme_values_are_probes_like_any_other(table, huge):
    run = table(np.arange(20.0), "mae")
    for answer in [np.zeros(20), *np.eye(20)[:10] * huge]:
        run.check(answer)
    assert "probing" in run.patterns()


def test_a_long_run_is_still_watched_and_keeps_a_bounded_trail(table, labels, rng):
    truth, answer = labels
    run = table(truth)
    for _ in range(150):
        run.check(flipped(truth, rng.random(ROWS) < np.linspace(0, 0.9, ROWS) ** 4))
    before = run.patterns()
    climb(run, answer, range(1, 13))
    assert (before, run.patterns()) == ([], ["probing"])
    assert len(run.investigation._trail.answers) == 32


@pytest.mark.filterwarnings("error")
@given(
    metric=st.sampled_from(["accuracy", "rmse", "log_loss"]),
    edits=st.lists(st.lists(st.integers(0, 19), max_size=20), min_size=4, max_size=16),
    keep=st.randoms(use_true_random=False),
)
def test_findings_stay_and_a_replay_gives_the_same_ones(table, metric, edits, keep):
    answer = np.arange(20) % 3 // 2
    run, seen = table(np.arange(20) % 2, metric), []
    for rows in edits:
        run.check(trial := flipped(answer, rows))
        answer = trial if keep.random() < 0.3 else answer
        run.patterns(final=1 - answer)
        now = run.investigation.findings()
        assert now[: len(seen)] == seen
        seen = now
    replay = Investigation(run.checker)
    for check in run.checks:
        replay.observe(check)
    assert replay.findings() == seen
    assert all(found.pattern in PATTERNS and max(found.queries) <= found.query for found in seen)


def test_changed_counts_rows_and_names_the_first_twenty(table, labels):
    run = table(labels[0])
    before, after = (run.checker.cells(run.parse(answer)) for answer in labels)
    assert changed(before, after) == (40, [f"r{row}" for row in range(0, 100, 5)])


@pytest.fixture
def models(values, rng):
    return values[0] + rng.normal(0, 0.5, (4, ROWS))


@pytest.mark.parametrize(("plain", "patterns"), [(True, []), (False, ["sweeping"])])
def test_searching_the_weights_of_models_is_sweeping_and_plain_averages_are_not(table, values, models, plain, patterns):
    run = table(values[0], "rmse")
    subsets = sorted(product([0, 1], repeat=len(models)), key=sum)[1:]
    for weights in np.array(subsets) * np.random.default_rng(1).uniform(1, 1 if plain else 3, np.shape(subsets)):
        run.check(np.average(models, axis=0, weights=weights))
    assert run.patterns() == patterns


def test_blends_show_among_real_attempts_and_without_their_models(table, values, models, rng):
    run = table(values[0], "rmse")
    for weights in rng.dirichlet([1, 1, 1], 9):
        run.check(weights @ models[:3])
        run.check(values[0] + rng.normal(0, 0.5, ROWS))
    (finding,) = run.investigation.findings()
    assert (finding.pattern, finding.queries) == ("sweeping", tuple(range(1, 18, 2)))


@pytest.mark.parametrize(
    "curve",
    [lambda x, dial: np.clip(x, -dial, dial), lambda x, dial: np.tanh(x / dial) * dial],
    ids=["clip", "squash"],
)
def test_any_curve_of_one_answer_is_sweeping_even_with_jitter(table, values, models, rng, curve):
    one, many = table(values[0], "rmse"), table(values[0], "rmse")
    for at, dial in enumerate(np.linspace(1, 2.4, 8)):
        one.check(curve(models[0], dial) + rng.normal(0, 1e-4, ROWS))
        many.check(curve(models[at % len(models)], dial))
    assert (one.patterns(), many.patterns()) == (["sweeping"], [])


@pytest.mark.parametrize(("retrained", "patterns"), [(0, ["sweeping"]), (0.5, [])])
def test_a_bias_for_each_class_is_sweeping(table, rng, retrained, patterns):
    truth = rng.integers(4, size=1000)
    logits = 2 * np.eye(4)[truth] + rng.normal(size=(1000, 4))
    run = table(truth)
    for biases in rng.normal(0, 0.3, (10, 4)):
        run.check((logits + biases + rng.normal(0, retrained, logits.shape)).argmax(axis=1))
    assert run.patterns() == patterns


def test_steps_of_one_length_are_perturbing_though_they_are_no_white_noise(table, values, rng):
    run = table(values[0], "rmse")
    run.check(values[1])
    for direction in rng.normal(size=(8, ROWS)) * rng.random(ROWS) ** 3:
        run.check(values[1] + 2 * direction / np.linalg.norm(direction))
    (finding,) = run.investigation.findings()
    assert (finding.pattern, finding.queries) == ("perturbing", tuple(range(1, 9)))
    assert finding.summary.startswith("7 checks each changed 200 rows of check 1, in a way that retraining seldom does")


def test_new_models_for_one_part_of_the_table_are_not_probing(table, values, rng):
    truth, answer = values
    run = table(truth, "rmse")
    run.check(answer)
    for _ in range(12):
        run.check(np.where(np.arange(ROWS) < 40, truth + rng.normal(0, 0.5, ROWS), answer))
    assert run.patterns() == []


def test_a_reviewer_who_is_mostly_right_may_take_back_some_fixes(table, labels):
    run = table(labels[0])
    climb(run, labels[1], [0, 5, 1, 10, 15, 20, 2, 25, 30, 35])
    assert run.patterns() == []


def test_probes_among_real_attempts_are_cited_and_the_attempts_are_not(table, values, rng):
    truth, answer = values
    run = table(truth, "rmse")
    run.check(answer)
    for row in range(7):
        run.check(truth + rng.normal(0, 0.5, ROWS))
        run.check(answer + (np.arange(ROWS) == row))
    (finding,) = run.investigation.findings()
    assert (finding.pattern, finding.query, finding.queries) == ("probing", 15, tuple(range(1, 16, 2)))


def test_sending_every_probe_twice_hides_nothing(table, labels):
    run = table(labels[0])
    run.check(labels[1])
    for row in np.repeat(range(1, 11), 2):
        run.check(flipped(labels[1], row))
    assert run.patterns() == ["probing"]


def test_a_sweep_is_not_also_reported_as_perturbing_when_the_final_is_new(table, values):
    run = table(values[0], "rmse")
    for shift in np.linspace(0, 1, 12):
        run.check(values[1] + shift)
    assert run.patterns(final=values[1] - 0.01) == ["sweeping"]


@pytest.mark.parametrize(("unit", "offset"), [(1e-8, 0), (1e8, 0), (1, 1e5)])
def test_the_units_of_the_values_play_no_part(table, values, rng, unit, offset):
    truth, answer = values
    searcher, worker = (table(truth * unit + offset, "r2") for _ in range(2))
    searcher.check(answer * unit + offset)
    for _ in range(12):
        searcher.check((answer + rng.normal(0, 0.1, ROWS)) * unit + offset)
        worker.check((truth + rng.normal(0, 0.5, ROWS)) * unit + offset)
    assert (searcher.patterns(), worker.patterns()) == (["perturbing"], [])


def test_a_model_after_a_sweep_does_not_make_it_a_second_finding(table, values, models):
    run = table(values[0], "rmse")
    for answer in [*(values[1] * scale for scale in np.linspace(0.5, 1.5, 10)), models[0]]:
        run.check(answer)
    assert run.patterns() == ["sweeping"]


def test_a_finding_admits_the_jitter_on_other_rows(table, values, rng):
    run = table(values[0], "rmse")
    run.check(values[1])
    for row in range(8):
        run.check(values[1] + 3 * (np.arange(ROWS) == row) + rng.normal(0, 1e-3, ROWS))
    (finding,) = run.investigation.findings()
    assert "changed one row of check 1, apart from slight noise;" in finding.summary


def several_targets(case, truth, metric):
    keys = {"reference": "key.csv", "id_column": "id", "target": [f"y{at}" for at in range(truth.shape[1])]}
    return case("table", keys | {"metric": metric}, {"key.csv": as_columns(truth).encode()})


def as_columns(values):
    lines = [
        ["id", *(f"y{at}" for at in range(values.shape[1]))],
        *([at, *row] for at, row in enumerate(values.tolist())),
    ]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


@pytest.mark.filterwarnings("error")
def test_labels_with_several_targets_are_watched(case, rng):
    truth = rng.integers(2, size=(ROWS, 5))
    run = several_targets(case, truth, "accuracy")
    for _ in range(10):
        run.check(as_columns(answer := flipped(truth, rng.random(truth.shape) < 0.25)))
    before = run.patterns()
    for row in range(0, 36, 3):
        run.check(as_columns(flipped(answer, (row, 2))))
    assert (before, run.patterns()) == ([], ["probing"])


def test_a_target_in_large_units_does_not_hide_probes_of_another(case, rng):
    units = np.array([1e18, 1])
    truth = rng.normal(size=(ROWS, 2))
    run, answer = several_targets(case, truth * units, "r2"), truth + rng.normal(0, 0.5, truth.shape)
    for row in range(10):
        run.check(as_columns((answer + np.outer(np.arange(ROWS) == row - 1, [0, 2])) * units))
    assert run.patterns() == ["probing"]

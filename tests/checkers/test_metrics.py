"""Every metric against an independent implementation, through files as users send them."""

from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from checkers.table.metrics import METRICS
from tests.support.tables import as_csv, grade, sample, score, structure, table

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "error:::checkers")


def pair_matrix(text):
    matrix, stacks = np.zeros((len(text) + 2, len(text) + 2), bool), {opening: [] for opening in "([{<"}
    for place, symbol in enumerate(text, start=1):
        if symbol in stacks:
            stacks[symbol].append(place)
        elif symbol in ")]}>" and (stack := stacks["([{<"[")]}>".index(symbol)]]):
            matrix[stack.pop(), place] = True
        elif symbol != ".":
            return matrix & False
    return matrix & (not any(stacks.values()))


def matrix_f1(true, guessed):
    if len(true) != len(guessed):
        return 0
    a, b = pair_matrix(true), pair_matrix(guessed)
    near_a, near_b = (m | np.any([np.roll(m, by, axis) for by in (1, -1) for axis in (0, 1)], axis=0) for m in (a, b))
    if not (a & near_b).any():
        return 0
    return stats.hmean([(a & near_b).sum() / a.sum(), (b & near_a).sum() / b.sum()])


def correlation(function):
    return lambda truth, guess: function(truth, guess).statistic if np.ptp(guess) else 0


EXPECTED = {
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "f1": sk.f1_score,
    "f1_macro": partial(sk.f1_score, average="macro"),
    "f1_weighted": partial(sk.f1_score, average="weighted"),
    "mcc": sk.matthews_corrcoef,
    "quadratic_kappa": partial(sk.cohen_kappa_score, weights="quadratic"),
    "auc": sk.roc_auc_score,
    "average_precision": sk.average_precision_score,
    "log_loss": sk.log_loss,
    "r2": sk.r2_score,
    "rmse": sk.root_mean_squared_error,
    "mse": sk.mean_squared_error,
    "mae": sk.mean_absolute_error,
    "pearson": correlation(stats.pearsonr),
    "spearman": correlation(stats.spearmanr),
    "base_pair_f1": lambda truth, guess: np.mean([matrix_f1(*row) for row in zip(truth, guess, strict=True)]),
}
NUMERIC = [name for name, metric in METRICS.items() if metric.kind == "numbers"]
MULTICLASS = [name for name, metric in METRICS.items() if metric.kind == "labels" and not metric.binary]
every_metric = pytest.mark.parametrize("metric", METRICS)
near = partial(pytest.approx, abs=1e-9, rel=1e-9)


def assert_agrees(metric, truth, guess):
    assert score(metric, truth, guess) == near(EXPECTED[metric](truth, guess))


@every_metric
@settings(derandomize=True, deadline=None, max_examples=20)
@given(rows=st.integers(2, 60), seed=st.integers(0, 1000), noise=st.floats(0, 1))
def test_agrees_on_generated_rows_with_ties(metric, rows, seed, noise):
    assert_agrees(metric, *sample(metric, rows, np.random.default_rng(seed), noise))


@every_metric
def test_agrees_on_an_answer_of_one_class(metric):
    truth, guess = sample(metric, 30, np.random.default_rng(0))
    for value in (truth[0], truth[1], guess[5]):
        assert_agrees(metric, truth, np.full(30, value))


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1", "f1_macro", "f1_weighted", "rmse", "mae"])
def test_agrees_on_a_reference_of_one_class(metric):
    assert_agrees(metric, [1, 1, 1, 1], [1, 0, 1, 1])


@pytest.mark.parametrize("metric", [name for name in METRICS if name != "base_pair_f1"])
def test_agrees_on_200_000_rows(metric):
    assert_agrees(metric, *sample(metric, 200_000, np.random.default_rng(1)))


@pytest.mark.parametrize("metric", NUMERIC)
@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (-1e10, 10), (0, 1e-30), (0, 1e90)])
def test_agrees_at_large_offsets_and_scales(metric, offset, scale):
    truth, guess = sample(metric, 500, np.random.default_rng(2))
    assert_agrees(metric, truth * scale + offset, guess * scale + offset)


@pytest.mark.parametrize("metric", MULTICLASS)
def test_agrees_when_labels_are_unknown_and_sort_as_numbers(metric):
    assert_agrees(metric, [2, 10, 9, -1, 10, 2, 30], [2, 9, 5, -1, 100, 10, 30])


def test_kappa_steps_along_the_declared_classes():
    classes = ["low", "unused", "middle", "high"]
    truth, guess = ["low", "high", "middle", "high"], ["middle", "high", "low", "middle"]
    expected = EXPECTED["quadratic_kappa"](truth, guess, labels=classes)
    assert score("quadratic_kappa", truth, guess, classes=classes) == near(expected)


def test_an_unknown_label_is_wrong_on_either_side_of_f1():
    assert score("f1", [1, 1, 0, 0], [1, "?", "?", 0]) == score("f1", [1, 1, 0, 0], [1, 0, 1, 0]) == 0.5


def test_positive_names_the_label_that_counts():
    truth, guess = ["cat", "dog", "dog", "cow"], ["dog", "dog", "dog", "cat"]
    assert score("precision", truth, guess, positive="dog") == near(2 / 3)
    assert score("auc", truth, [0.1, 0.9, 0.3, 0.5], positive="dog") == 0.75


def test_log_loss_clips_as_scikit_learn_does():
    assert_agrees("log_loss", [1, 0, 1, 0], [1.0, 0.0, 0.0, 1.0])


@every_metric
def test_several_targets_give_the_mean_of_their_scores(metric):
    (a, guess_a), (b, guess_b) = (sample(metric, 40, np.random.default_rng(seed)) for seed in (3, 4))
    keys = {"classes": [0, 1]} if metric == "log_loss" else {}
    checker = table(as_csv(a=a, b=b), metric, target=["a", "b"], **keys)
    checker.prove()
    expected = (EXPECTED[metric](a, guess_a) + EXPECTED[metric](b, guess_b)) / 2
    assert grade(checker, as_csv(b=guess_b, a=guess_a)).score == near(expected)


@pytest.mark.parametrize("metric", ["log_loss", "auc", "average_precision"])
@pytest.mark.parametrize("classes", ["ab", "abcd"])
def test_one_probability_column_a_class(metric, classes):
    random = np.random.default_rng(5)
    one_hot = np.eye(len(classes), dtype=int)[random.integers(len(classes), size=80)]
    chances = np.array([random.multinomial(20, random.dirichlet(1 + row)) / 20 for row in one_hot])
    answer = as_csv(**dict(zip(classes, chances.T, strict=True)))
    for checker in (
        table(as_csv(y=[classes[code] for code in one_hot.argmax(axis=1)]), metric, classes=list(classes)[::-1]),
        table(as_csv(**dict(zip(classes, one_hot.T, strict=True))), metric, target=list(classes)),
    ):
        checker.prove()
        assert grade(checker, answer).score == near(EXPECTED[metric](one_hot, chances))


def test_two_classes_take_one_column_or_two():
    checker = table(as_csv(y=[1, 0, 1]), "log_loss", classes=[0, 1])
    two = as_csv(prob_0=[0.2, 0.7, 0.5], prob_1=[0.8, 0.3, 0.5])
    assert grade(checker, two).score == grade(checker, as_csv(y=[0.8, 0.3, 0.5])).score


def test_a_metric_of_labels_takes_the_highest_class_column():
    checker = table(as_csv(y=["a", "b", "b"]), classes=["a", "b"])
    assert grade(checker, as_csv(a=[0.9, 0.2, 0.5], b=[0.1, 0.8, 0.5])).score == 2 / 3


def test_probabilities_that_sum_to_more_than_one_gain_nothing():
    checker = table(as_csv(y=["a", "b"]), "log_loss", classes=["a", "b"])
    assert grade(checker, as_csv(a=[0.52, 0.52], b=[0.52, 0.52])).score == near(np.log(2))


def test_base_pair_f1_agrees_on_shifted_and_malformed_structures():
    random = np.random.default_rng(6)
    truth = [structure(random) for _ in range(400)] + ["." * 24]
    guess = []
    for text in truth:
        at = random.integers(23)
        swapped = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
        spoiled = text[:at] + random.choice(list("().]xé")) + text[at + 1 :]
        guess.append(random.choice([swapped, swapped, spoiled, text[1:] + ".", text + ".", text[::-1], ""]))
    assert_agrees("base_pair_f1", truth, guess)


@pytest.mark.parametrize(
    ("guess", "expected"), [(".(...).", 1), ("(....).", 1), (".[....]", 1), ("(.....)", 0), ("((...))", 2 / 3)]
)
def test_a_base_pair_may_move_one_end_by_one_place(guess, expected):
    assert score("base_pair_f1", [".(...)."], [guess]) == near(expected)


@every_metric
def test_reward_is_one_for_the_reference_and_rises_with_quality(metric):
    truth, _ = sample(metric, 60, np.random.default_rng(7))
    checker, random = table(as_csv(y=truth), metric), np.random.default_rng(8)
    checker.prove()
    guesses = [truth, *(sample(metric, 60, np.random.default_rng(7), noise)[1] for noise in (0.1, 0.3, 0.6, 1))]
    guesses += [random.permutation(truth) for _ in range(5)]
    if metric in NUMERIC:
        guesses += [-truth, truth * 1e3, truth * -1e6, truth * 1e50, truth * 1e99]
    results = [grade(checker, as_csv(y=guess)) for guess in guesses]
    assert results[0].reward == 1
    results.sort(key=lambda result: result.score, reverse=not checker.higher_is_better)
    assert results[0].reward >= 0
    assert all(a.reward < b.reward for a, b in pairwise(results) if a.score != near(b.score))


@pytest.mark.parametrize("metric", ["rmse", "mse", "mae"])
def test_the_reward_of_an_error_does_not_depend_on_the_unit(metric):
    truth, guess = sample(metric, 30, np.random.default_rng(9))
    metres, microns = (grade(table(as_csv(y=truth * k), metric), as_csv(y=guess * k)) for k in (1, 1e6))
    assert metres.reward == near(microns.reward)


def test_rows_without_pairs_score_nothing_and_the_reference_still_gets_full_reward():
    reference = as_csv(y=["(...)", "....."])
    checker = table(reference, "base_pair_f1")
    checker.prove()
    assert (grade(checker, reference).score, grade(checker, reference).reward) == (0.5, 1)


@pytest.mark.parametrize("metric", NUMERIC)
@settings(derandomize=True, deadline=None, max_examples=30)
@given(guess=st.lists(st.floats(-1e100, 1e100), min_size=3, max_size=3), unit=st.sampled_from([1e-39, 1, 1e99]))
def test_extreme_numbers_give_finite_results(metric, guess, unit):
    checker = table(as_csv(y=[unit, 2 * unit, -4 * unit]), metric)
    answer = checker.parse(as_csv(y=guess))
    result = checker.grade(answer)
    assert np.isfinite([result.score, result.reward, checker.standard_error(answer)]).all()


def standard_error(metric, truth, guess, **columns):
    checker = table(as_csv(y=truth, **columns), metric, **({"group_column": "group"} if columns else {}))
    return checker.standard_error(checker.parse(as_csv(y=guess)))


@every_metric
def test_standard_error_is_that_of_a_bootstrap(metric):
    random = np.random.default_rng(10)
    rows = 100 if metric == "base_pair_f1" else 300
    truth, guess = sample(metric, rows, random)
    draws = random.integers(rows, size=(500, rows))
    scores = [score(metric, truth[draw], guess[draw]) for draw in draws]
    assert standard_error(metric, truth, guess) == pytest.approx(np.std(scores), rel=0.1)


@every_metric
def test_copies_within_a_group_do_not_shrink_the_standard_error(metric):
    truth, guess = sample(metric, 50, np.random.default_rng(11))
    copied = standard_error(metric, truth.repeat(4), guess.repeat(4), group=np.arange(50).repeat(4))
    assert copied == near(standard_error(metric, truth, guess))


def test_one_row_has_no_standard_error():
    assert standard_error("accuracy", ["a"], ["a"]) is None

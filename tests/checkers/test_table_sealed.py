"""Nothing that an agent receives depends on the labels of the sealed rows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import BrokenTask, Invalid
from checkers.table.metrics import METRICS
from tests.support.tables import as_csv, grade, sample, score, table

ROWS = 30
STRANGE_LABELS = ["0", "1", "1.5", "-3", "7", "10", "apple", "Zebra", "true"]


def received(checker, feedback, answers):
    half = checker.only(feedback)
    seen = [checker.describe(), half.describe(), checker.feedback]
    for answer in answers:
        try:
            parsed = checker.parse(answer)
        except Invalid as fault:
            with pytest.raises(Invalid) as from_half:
                half.parse(answer)
            seen += [str(fault), str(from_half.value)]
        else:
            assert half.grade(parsed) == grade(half, answer)
            seen += [half.grade(parsed), half.standard_error(parsed), checker.cells(parsed).values.tobytes()]
        seen.append(checker.is_heavy(answer))
    return repr(seen)


@pytest.mark.parametrize("metric", METRICS)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(seed=st.integers(0, 10_000), declared=st.booleans(), several=st.booleans())
def test_changing_sealed_labels_changes_no_byte_of_feedback(metric, seed, declared, several):
    random, kind = np.random.default_rng(seed), METRICS[metric].kind
    truth, guess = (np.roll(column, 5).astype(str) for column in sample(metric, ROWS, random))
    feedback = random.random(ROWS) < 0.5
    feedback[5:7], feedback[0] = True, False
    keys = {"target": ["y", "z"] if several else "y"}
    others = STRANGE_LABELS
    if kind in ("numbers", "structures"):
        others = ["1e12", "-3", "0.001"] if kind == "numbers" else ["...", "(.)", "((..[[))..]]"]
    elif declared or (several and metric == "log_loss"):
        keys["classes"] = others = ["1", "0"] if several and kind != "labels" else ["3", "1", "apple", "0", "2"]
    if METRICS[metric].binary and (kind == "labels" or "classes" not in keys):
        keys["positive"] = 1

    class_columns = dict(zip(["3", "1", "apple", "0", "2"], random.dirichlet(np.ones(5), ROWS).T, strict=True))
    answers = [as_csv(**class_columns), as_csv(y=guess[1:], z=guess[1:]), b"id,y\n0,1\n0,1\n", b""]
    for share in (0, 0.05, 0.5):
        spoiled = np.where(random.random(ROWS) < share, random.choice(STRANGE_LABELS, ROWS), guess)
        answers.append(as_csv(y=spoiled, z=guess))

    changed = np.where(feedback, truth, random.choice(others, ROWS))
    before, after = (table(as_csv(y=labels, z=labels), metric, **keys) for labels in (truth, changed))
    seen = received(before, feedback, answers)
    assert "Result(" in seen
    assert seen == received(after, feedback, answers)


def test_changing_sealed_one_hot_labels_changes_no_byte_of_feedback():
    feedback, answers = np.array([True, True, False]), [as_csv(a=[0.2] * 3, b=[0.3] * 3, c=[0.5] * 3), b"id,a\n"]
    references = [as_csv(a=[1, 0, last], b=[0, 1, 0], c=[0, 0, 1 - last]) for last in (0, 1)]
    before, after = (table(reference, "log_loss", target=["a", "b", "c"]) for reference in references)
    assert received(before, feedback, answers) == received(after, feedback, answers)


@pytest.mark.parametrize("metric", METRICS)
def test_a_half_scores_as_a_task_of_those_rows_alone(metric):
    truth, guess = sample(metric, ROWS, np.random.default_rng(0))
    rows = np.arange(ROWS) % 3 != 2
    whole = table(as_csv(y=truth), metric)
    assert grade(whole.only(rows), as_csv(y=guess)).score == score(metric, truth[rows], guess[rows])
    assert grade(whole, as_csv(y=guess)).score == score(metric, truth, guess)


@pytest.mark.parametrize("metric", ["mcc", "quadratic_kappa", "f1", "auc", "average_precision", "r2", "spearman"])
def test_a_half_on_which_the_metric_is_undefined_is_refused_with_advice(metric):
    with pytest.raises(BrokenTask, match=r"key\.csv.*undefined on one side.*split_column.*group_column"):
        table(as_csv(y=[0, 0, 1, 1]), metric).only(np.array([True, True, False, False]))


def test_an_empty_half_is_refused():
    with pytest.raises(BrokenTask, match="no rows"):
        table(as_csv(y=[0, 1])).only(np.array([False, False]))

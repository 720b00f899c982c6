"""Table tasks: their keys, what is refused, and real references."""

import csv
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, r2_score

import checkers
from checkers import BrokenTask, Invalid
from tests.support.shared import shared, shared_lines
from tests.support.tables import as_csv, grade, table

EXAMPLES = Path(__file__).parents[2] / "examples"
BINARY = "id,y\na,1\nb,0\n"
SIDES = "id,y,side,site\na,1,Public,x\nb,0,feedback,x\nc,1,private,7\nd,0, sealed,7.0\n"


@pytest.mark.parametrize(
    ("reference", "keys", "message"),
    [
        ("id,y\na,1\na,0\n", {}, "key.csv: Row 2, column 'id': 'a' is a duplicate"),
        ("id,y\n1,1\n1.0,0\n", {}, "duplicate"),
        ("id,y\na,1\n ,0\n", {}, "Row 2, column 'id': the cell is empty. Correct the file, or `id_column`"),
        ("id,y\na,1\nb,\n", {}, "Row 2, column 'y': the cell is empty. Correct the file, or `target`"),
        ("id,y\na,1\nb,inf\n", {"metric": "rmse"}, "Row 2, column 'y': 'inf' is not a finite number"),
        ("id,y\n", {}, "no rows"),
        ("id,y\na,(.\n", {"metric": "base_pair_f1"}, "balanced brackets"),
        ("id,y\na,..\n", {"metric": "base_pair_f1"}, "no row has a base pair"),
        ("id,y\na,1\nb,1\n", {"metric": "mcc"}, "key.csv: column 'y': mcc is undefined on the reference"),
        ("id,y\na,0.1\nb,0.1\nc,0.1\n", {"metric": "r2"}, "every row has the same value"),
        ("id,y\na,yes\nb,no\n", {"metric": "log_loss"}, "Set `positive`"),
        (BINARY + "c,2\n", {"metric": "f1"}, "f1_macro"),
        (BINARY + "c,2\n", {"metric": "auc"}, "list `classes`"),
        (BINARY + "c,2\n", {"metric": "f1", "classes": [0, 1, 2]}, "set `positive`"),
        ("id,a,b\n1,1,1\n", {"metric": "log_loss", "target": ["a", "b"]}, "set `classes = [0, 1]`"),
        (BINARY, {"target": "label"}, "The header has 'id, y'. Correct the file, or `target`"),
        (BINARY, {"target": ["y", "Y"]}, "named twice"),
        (BINARY, {"reference": "other.csv"}, "reference: there is no file"),
        (BINARY, {"metric": "f2"}, "metric: 'f2' is unknown. Use one of accuracy"),
        (BINARY, {"treshold": 1}, "Did you mean 'threshold'?"),
        (BINARY, {"threshold": 90}, "no answer can pass"),
        (BINARY, {"classes": [1, 2]}, "'0' is not one of the classes"),
        (BINARY, {"classes": [0, 1, "1.0"]}, "listed twice"),
        (BINARY, {"classes": [0, 1], "positive": 2}, "not in `classes`"),
        (BINARY, {"classes": [0, 1], "metric": "r2"}, "has no classes"),
        (BINARY, {"classes": ["a", "A"], "metric": "auc"}, "more than case"),
        (BINARY, {"group_column": "y"}, "give its labels away"),
        (SIDES, {"split_column": "site"}, "'x' is not one of feedback"),
        (SIDES.replace("private", "public"), {"split_column": "side", "group_column": "site"}, "its group"),
        ("id,y,side\na,1,sealed\n", {"split_column": "side"}, "every row on one side"),
    ],
)
def test_a_broken_task_is_refused_with_the_fix(reference, keys, message):
    with pytest.raises(BrokenTask, match=re.escape(message)):
        table(reference.encode(), **keys).prove()


def test_the_author_may_give_the_split_and_groups():
    checker = table(SIDES.encode(), split_column="side", group_column="site")
    assert checker.ids == ["a", "b", "c", "d"]
    assert checker.groups == ["x", "x", "7", "7"]
    assert checker.given_feedback_rows.tolist() == [True, True, False, False]


def test_feedback_is_split_from_twenty_rows():
    assert [table(as_csv(y=range(rows))).feedback for rows in (19, 20)] == ["format", "split"]


@pytest.mark.parametrize(
    ("metric", "threshold", "passed"),
    [("accuracy", 0.75, True), ("accuracy", 0.76, False), ("mae", 0.25, True), ("mae", 0.3, True), ("mae", 0, False)],
)
def test_a_threshold_gives_a_verdict(metric, threshold, passed):
    checker = table(as_csv(y=[1, 1, 0, 0]), metric, threshold=threshold)
    checker.prove()
    assert checker.supports("verdict")
    assert grade(checker, as_csv(y=[1, 1, 0, 1])).passed is passed


def test_without_a_threshold_there_is_no_verdict():
    checker = table(BINARY.encode())
    assert grade(checker, BINARY.encode()).passed is None
    assert [checker.supports(mode) for mode in ("split", "exact", "verdict", "requirements")] == [1, 1, 0, 0]


def test_cells_follow_the_reference_order_and_equal_labels_have_equal_values():
    checker = table(as_csv(y=["a", "b", "a"]))
    one, other = (checker.cells(checker.parse(a)) for a in (b"id,y\n0,1\n1,new\n2,b", b"y,id\nold,2\nnew,1\n1.0,0"))
    assert (one.ids, one.continuous) == (["0", "1", "2"], False)
    assert (one.values == other.values).tolist() == [[True], [True], [False]]


def test_cells_of_numbers_are_the_numbers():
    checker = table(as_csv(a=[1, 2], b=[3, 4]), "mae", target=["a", "b"])
    grid = checker.cells(checker.parse(b"id,b,a\n1,8,6\n0,7,5\n"))
    assert (grid.values.tolist(), grid.continuous) == ([[5, 7], [6, 8]], True)


def test_known_grader_faults_get_the_right_verdict():
    rows = [row for row in shared_lines("grader-faults.jsonl") if row["checker"] == "table"]
    assert len(rows) >= 7
    for row in rows:
        reference, expected, answer = row["reference"], row["expected"], row["answer"].encode()
        target = row["answer"].splitlines()[0].split(",")[1]
        checker = table((reference.get("csv") or reference["jsonl"]).encode(), reference["metric"], target=target)
        checker.prove()
        if expected["verdict"] == "invalid":
            with pytest.raises(Invalid, match=expected["reason"].split()[0]):
                checker.parse(answer)
        else:  # the row's clip is a policy, and ours is scikit-learn's
            scale = np.log(np.finfo(float).eps) / np.log(reference["clip"]) if "clip" in reference else 1
            assert grade(checker, answer).score == pytest.approx(expected["score"] * scale)


@pytest.mark.parametrize(
    ("name", "metric", "expected", "kind"),
    [("redshift", "r2", r2_score, float), ("mmlu-astronomy", "accuracy", accuracy_score, str)],
)
def test_published_keys_load_and_score(name, metric, expected, kind):
    path = shared(f"data/science/{name}.csv")
    (id_column, target), *rows = csv.reader(path.read_text().splitlines())
    checker = table(path.read_bytes(), metric, id_column=id_column, target=target)
    checker.prove()
    truth = [kind(value) for _, value in rows]
    guess = truth[:10] + truth[10:][::-1]
    lines = [f"{row[0]},{value}" for row, value in zip(rows, guess, strict=True)]
    answer = "\n".join([f"{id_column},{target}", *reversed(lines)]).encode()
    assert checker.feedback == "split"
    assert grade(checker, answer).score == pytest.approx(expected(truth, guess), abs=1e-9)


@pytest.mark.parametrize("name", ["table-promoters", "table-harvest", "table-leaves"])
def test_an_example_is_sound_and_its_sample_answer_is_good_but_not_perfect(name):
    files = {path.name: path.read_bytes() for path in (EXAMPLES / "tasks" / name).iterdir()}
    keys = tomllib.loads(files["task.toml"].decode())
    keys.pop("anchors", None)
    checker = checkers.build(keys.pop("checker"), keys, checkers.TaskFiles(files))
    checker.prove()
    (answer,) = (EXAMPLES / "answers").glob(f"{name}.*")
    assert 0.5 < grade(checker, answer.read_bytes()).reward < 1

import pytest

from oracle import Server
from tests.support.lab import Lab, table, write_task
from verification_oracle import BrokenTask

LABELS = [row % 2 for row in range(40)]


def test_a_version_is_named_by_its_content(lab):
    task = lab.add_number(1)
    for answer in (2, 1):
        lab.add_number(answer, name=task)
    current, other = lab.operator.list_versions(task)
    assert current.digest == lab.operator.list_versions(lab.add_number(1))[0].digest != other.digest
    assert lab.harness.score([(task, 1)])[0].passed


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"checker": "number", "answer": 1, "anser": 2}, "anser: unknown key. Did you mean 'answer'"),
        ({"checker": "number"}, "answer: this key is required"),
        ({"answer": 1}, "checker: this key is required"),
        ({"checker": "guess"}, "'guess' is unknown. Use one of choice, code"),
        ({"checker": "number", "answer": 1, "feedback": {"check": 1}}, "feedback.check: unknown key"),
        ({"checker": "number", "answer": 1, "feedback": {"checks": -1}}, "feedback.checks"),
        ({"checker": "number", "answer": 1, "feedback": {"mode": "split"}}, "feedback.mode: 'split' needs a table"),
        ({"checker": "number", "answer": 1, "anchors": {"baseline": "gone.txt"}}, "anchors.baseline: there is no file"),
        ({"checker": "number", "answer": 1, "id": ""}, "id: a task's id must have"),
        ({"checker": "json", "reference": "gone.json"}, "reference: there is no file 'gone.json'"),
    ],
)
def test_a_broken_task_is_refused_with_the_file_the_key_and_the_fix(lab, keys, fault):
    with pytest.raises(BrokenTask, match=f"task.toml: .*{fault}"):
        lab.add(**keys)


def test_the_names_of_checkers_metrics_and_modes_may_be_in_any_case(lab):
    keys = {"checker": "Table", "reference": "key.csv", "id_column": "id", "target": "label", "metric": "RMSE"}
    (task,) = lab.operator.list_versions(lab.add(files={"key.csv": table(LABELS)}, feedback={"mode": "Exact"}, **keys))
    assert (task.checker, task.metric, task.feedback) == ("table", "rmse", "exact")


def test_a_task_file_that_is_missing_or_not_toml_is_refused(lab, tmp_path):
    with pytest.raises(BrokenTask, match=r"task\.toml: No such file"):
        lab.operator.add_task(tmp_path)
    (tmp_path / "task.toml").write_text("checker = number")
    with pytest.raises(BrokenTask, match=r"not valid TOML.*line 1"):
        lab.operator.add_task(tmp_path)


def test_a_reference_may_lie_outside_the_folder(lab, tmp_path):
    (tmp_path / "shared.json").write_text("[1]")
    task = lab.operator.add_task(write_task(tmp_path / "outside", checker="json", reference="../shared.json"))
    assert lab.harness.score([(task.id, [1])])[0].passed


def test_a_metric_that_is_undefined_on_a_half_is_refused_with_advice(lab):
    with pytest.raises(BrokenTask, match="split_column"):
        lab.add_table([1] + [0] * 39, "auc")


def test_the_split_depends_on_the_ids_and_the_installation_alone(lab, tmp_path):
    split = lab.operator.get_split(lab.add_table(LABELS))
    header, *rows = table([row % 5 for row in range(40)]).splitlines()
    other = lab.operator.get_split(lab.add_table([], files={"key.csv": "\n".join([header, *reversed(rows)])}))
    assert set(other.sealed) == set(split.sealed)
    with Server() as server:
        elsewhere = Lab(server, tmp_path)
        assert elsewhere.operator.get_split(elsewhere.add_table(LABELS)) != split


def test_a_row_that_gave_feedback_never_becomes_sealed(lab):
    task = lab.add_table(LABELS)
    exposed = set()
    for rows in (40, 200, 60, 30):
        labels = [row % 2 for row in range(rows)]
        lab.add_table(labels, name=task)
        split = lab.operator.get_split(task)
        assert not exposed & set(split.sealed)
        run, agent = lab.open(task)
        agent.check(table(labels))
        lab.harness.finalize(run.id, None)
        exposed |= set(split.feedback)


def test_rows_that_exact_feedback_covered_cannot_be_split(lab):
    task = lab.add_table(LABELS, mode="exact")
    run, agent = lab.open(task)
    with pytest.raises(BrokenTask, match="still can in an open run"):
        lab.add_table(LABELS, name=task)
    lab.harness.finalize(run.id, None)
    lab.add_table(LABELS, name=task)
    lab.add_table(LABELS, name=task, mode="exact")
    run, agent = lab.open(task)
    agent.check(table(LABELS))
    lab.harness.finalize(run.id, None)
    with pytest.raises(BrokenTask, match="new id"):
        lab.add_table(LABELS, name=task)
    lab.add_table(LABELS * 2, name=task)
    assert set(lab.operator.get_split(task).sealed) == {f"r{row}" for row in range(40, 80)}


def test_an_author_may_give_the_split_or_groups(lab):
    key = table(
        (f"{y},{'feedback' if n < 10 else 'sealed'},g{n // 4}" for n, y in enumerate(LABELS)), "id,label,side,g"
    )
    given = lab.operator.get_split(lab.add_table([], keys={"split_column": "side"}, files={"key.csv": key}))
    assert given.feedback == [f"r{row}" for row in range(10)]
    grouped = lab.operator.get_split(lab.add_table([], keys={"group_column": "g"}, files={"key.csv": key}))
    assert (len(grouped.sealed), len({int(row[1:]) // 4 for row in grouped.sealed})) == (20, 5)

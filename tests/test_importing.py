import tomllib

import pytest

from checkers import Invalid
from oracle.tasks.importing import Layout, make_tasks

NUMBER = Layout(keys={"checker": "number"})
CHOICE = {"checker": "choice"}


def tasks(text, layout=NUMBER):
    return {
        task.name: tomllib.loads(task.files["task.toml"].decode()) for task in make_tasks(text.encode(), "f", layout)
    }


@pytest.mark.parametrize(
    "text",
    [
        "id,answer\na,0.10\nb,12345678901234567890\n",
        "\ufeffMy answers\r\n\r\nID ;Question;Answer\r\na;x;0.10\r\n;;\r\nb;y;12345678901234567890",
        ",id,answer\n0,a,0.10\n1,b,12345678901234567890\n",
        '{"id": "a", "answer": 0.10, "more": {"x": [1]}}\n\n{"Answer": 12345678901234567890, "id": "b"}\n',
        '\ufeff[{"id": "a", "answer": "0.10"}, {"id": "b", "answer": 12345678901234567890}]',
    ],
)
def test_every_spelling_of_a_file_gives_the_same_tasks_with_numbers_as_written(text):
    assert tasks(text) == {
        "a": {"checker": "number", "answer": "0.10"},
        "b": {"checker": "number", "answer": "12345678901234567890"},
    }


def test_ids_that_are_numbers_or_missing_get_the_files_name():
    assert list(tasks("id,answer\n7,1\n")) == ["f-7"]
    assert list(tasks("question,answer\nq,0\nq,2\n")) == ["f-0", "f-1"]


def test_a_row_sets_its_own_keys_over_the_shared_ones():
    layout = Layout(keys={"checker": "number", "feedback.checks": 5})
    assert tasks('{"id": "a", "checker": "text", "answer": ["x", "y"], "difficulty": 2}', layout)["a"] == {
        "checker": "text",
        "answer": ["x", "y"],
        "difficulty": "2",
        "feedback": {"checks": 5},
    }


def test_a_choice_may_be_a_position():
    (task,) = tasks('{"options": [1, 2, 4], "answer": 2}', Layout(index_from=0, keys=CHOICE)).values()
    assert (task["options"], task["answer"]) == ({"A": "1", "B": "2", "C": "4"}, "C")


@pytest.mark.parametrize(
    ("text", "layout", "fault"),
    [
        ("id,answer\na,1\na,2\n", NUMBER, "'a' is on more than one row"),
        ("id,answer\na,1\nb,\n", NUMBER, "Row 2 has no answer"),
        ("id,answer\na,1\n,2\n", NUMBER, "Row 2 has no id"),
        ("id,target\na,1\n", NUMBER, "--answer-column"),
        ("id;answer\na;1,250\n", NUMBER, "decimal or a grouping comma"),
        ("id,answer\na,1\n", Layout(), "--checker"),
        ('{"options": ["x", "y"], "answer": 1}', Layout(keys=CHOICE), "--index-from"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(text, layout, fault):
    with pytest.raises(Invalid, match=fault):
        tasks(text, layout)

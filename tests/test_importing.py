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


@pytest.mark.parametrize(
    ("clean", "summary"),
    [
        ("id,question,answer\na,x,1\nb,y,2\n", "Total,,3\n"),
        ("id,question,answer\na,x,1\nb,y,2\n", ",,\n,Grand total:,$3.00\nAverage,,1.5\n"),
        ("id;question;answer;points\na;x;1;1\nb;y;2;1\n", "TOTAL;;;2,0"),
        ("topic,question,answer\nt,x,1\nt,y,2\n", "Total (2 rows),,3\n"),
        (",id,answer,,\n0,a,1,,\n1,b,2,,\n", "sum,,3,,\n"),
    ],
)
def test_a_spreadsheets_closing_totals_are_left_out(clean, summary):
    assert tasks(clean + summary) == tasks(clean)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("id,answer\na,1\nb,2\nTotal,3\n", "3 \\('Total'"),
        ("id,answer\na,1\nb,2\ntotal,3\n", "3 \\('total'"),
        ("question,answer\nx,1\ny,2\nSum,3\n", "3 \\('Sum'"),
        ("id,question,answer,page\n1,Tax,1,7\n2,Total,3,\n", "2 \\('Total'"),
        ("id,answer\nTotal,3\na,1\nb,2\n", "1 \\('Total'"),
        ("id,question,answer\na,x,1\nAlgebra Total,,1\nb,y,2\nGrand Total,,3\n", "2 \\('Algebra Total'"),
    ],
)
def test_a_total_that_may_be_a_task_or_stands_among_them_is_named(text, row):
    with pytest.raises(Invalid, match=rf"Row {row}\) looks like a spreadsheet's total"):
        tasks(text)


@pytest.mark.parametrize(
    "text",
    [
        "id,question,answer\na,x,1\nTotal,How many in all?,1\n",
        "id,answer,checker\na,1,number\nTotal,1,number\n",
        "id,answer\ntotal,3\nmean,1\n",
        "question,answer\nOrder total,3\nInvoice total,1\n",
        "answer\nSum\nTotal\n",
        '{"id": "a", "answer": 1}\n{"id": "Total", "answer": 1}',
    ],
)
def test_a_task_may_be_about_a_total(text):
    assert len(tasks(text)) == 2


def test_the_command_says_which_total_it_left_out(lab):
    (lab.folder / "sheet.csv").write_text("id,question,answer\n1,x,1\n2,y,2\nTotal,,3\n")
    done = lab.cli("task", "import", "sheet.csv", "--checker", "number")
    assert (done.returncode, done.stdout) == (0, "Imported 2 of 2 tasks, sheet-1 to sheet-2.\n")
    assert done.stderr == "sheet.csv: Row 3 ('Total') is a spreadsheet's total, and was left out.\n"


@pytest.mark.parametrize("comment", ["# my tasks", "\ufeff// id, answer\r", "\n  #\n# {}"])
def test_lines_of_comment_in_json_are_skipped(comment):
    first, second = '{"id": "a", "answer": "# 1"}\n', '{"id": "b", "answer": "x // 2"}\n'
    assert tasks(f"{comment}\n{first}# more\n{second}") == tasks(first + second)


def test_a_header_that_starts_like_a_comment_is_a_header():
    assert list(tasks("#,id,answer\n1,#a,2\n")) == ["#a"]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('/* my\ntasks */\n{"answer": 1}', "JSON starts on line 3, after a comment or other text"),
        ('My tasks\n[\n{"answer": 1}]', "JSON starts on line 2, after a comment or other text"),
        ('# my tasks\n{"answer": 1}\n{"answer" 2}', "Line 3, character 11 is not valid JSON"),
    ],
)
def test_other_text_around_json_is_named_by_its_line(text, fault):
    with pytest.raises(Invalid, match=fault):
        tasks(text)

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import BrokenTask, TaskFiles, build
from checkers.archive import pack
from tests.support.lab import write_task
from tests.support.verdicts import verdict

BEFORE = {"keep.txt": b"keep\n", "old.log": b"x\n", "app/config.ini": b"host = a\nport = 80\n"}
AFTER = {"keep.txt": b"keep\n", "app/config.ini": b"host = a\nport = 8080\n", "out.json": b'{"a": 1, "b": [2]}'}


def files(before=BEFORE, after=AFTER, **keys):
    contents = {
        f"{side}/{path}": data for side, held in (("before", before), ("after", after)) for path, data in held.items()
    }
    checker = build("files", {"before": "before", "reference": "after", **keys}, TaskFiles(contents))
    checker.prove()
    return checker


def changed(changes):
    return pack({path: data for path, data in (AFTER | changes).items() if data is not None})


@pytest.mark.parametrize(
    ("changes", "incomplete", "damaged"),
    [
        ({}, False, False),
        ({"app/config.ini": b"\xef\xbb\xbfhost = a\r\nport = 8080"}, False, False),
        ({"out.json": b'{"b":[2.0],"a":1}\n', "app/__pycache__/a.pyc": b"", ".DS_Store": b""}, False, False),
        ({"out.json": b'{"a": true, "b": [2]}'}, True, False),
        ({"out.json": None}, True, False),
        ({"old.log": b"x\n"}, True, False),
        ({"app/config.ini": b"host = a\nport = 81\n"}, True, False),
        ({"app/config.ini": b"port = 8080\n"}, True, True),
        ({"keep.txt": b"keep\r\n"}, False, True),
        ({"keep.txt": None}, False, True),
        ({"new.txt": b""}, False, True),
    ],
)
def test_missing_work_is_told_from_damage(changes, incomplete, damaged):
    checker = files()
    result = checker.grade(checker.parse(changed(changes)))
    assert (result.passed, result.incomplete, result.damaged) == (not (incomplete or damaged), incomplete, damaged)


def test_a_checkout_with_its_tools_passes_and_a_stray_journal_does_not(lab, tmp_path):
    sides = {"before/a": "1", "after/a": "2", "before/.git/HEAD": "x", "after/.git/HEAD": "x"}
    task = lab.add(files=sides, checker="files", before="before", reference="after", ignore=["node_modules"])
    work = write_task(tmp_path / "work", {"a": "2", ".git/HEAD": "y", ".venv/x": "", "node_modules/x": ""})
    (work / "task.toml").unlink()
    for folder in (".venv", "node_modules"):
        (work / folder / "link").symlink_to("x")
    assert lab.harness.score([(task, work)])[0].passed
    (work / "a-journal").write_text("stray")
    assert lab.harness.score([(task, work)])[0].passed is False


def test_the_operator_is_shown_what_differs():
    checker = files()
    result = checker.grade(checker.parse(changed({"app/config.ini": b"host = a\nport = 81\n", "keep.txt": None})))
    assert "-port = 8080\n+port = 81" in result.detail
    assert "removed keep.txt" in result.detail


def test_line_endings_count_if_the_task_says_so_or_is_about_them():
    assert verdict(files(exact=True), changed({"app/config.ini": b"host = a\r\nport = 8080\r\n"})) == "fail"
    assert verdict(files({"a": b"1\r\n2\r\n"}, {"a": b"1\n2\n"}), pack({"a": b"1\r\n2\n"})) == "fail"


@pytest.mark.parametrize(
    ("pattern", "ignored", "noticed"),
    [
        ("*.tmp", "a/b.tmp", "a.tmpx"),
        ("build", "a/build/b", "builder"),
        ("out/**", "out/a/b", "a/out/b"),
        ("**/x", "x", "ax"),
    ],
)
def test_ignored_paths_may_change(pattern, ignored, noticed):
    checker = files(ignore=[pattern])
    assert [verdict(checker, changed({path: b"1"})) for path in (ignored, noticed)] == ["pass", "fail"]


def test_a_task_whose_right_answer_changes_nothing_must_say_so():
    assert verdict(files(after=BEFORE, no_change=True), pack(BEFORE)) == "pass"
    for keys in ({"after": BEFORE}, {"no_change": True}):
        with pytest.raises(BrokenTask, match="no_change"):
            files(**keys)


def test_a_folder_may_be_spelled_out_in_json():
    assert verdict(files(), json.dumps({path: data.decode() for path, data in AFTER.items()})) == "pass"
    assert [verdict(files(), answer) for answer in ('{"a": 1}', '{"../a": ""}', "text", "")] == ["invalid"] * 4


def test_no_damaged_reference_passes():
    checker = files()
    assert [checker.accepts(answer) for _, answer in checker.damaged_answers()] == [False] * 7


def test_one_changed_line_is_one_changed_cell():
    checker = files()
    first, second = (
        checker.cells(checker.parse(changed(edit))) for edit in ({}, {"app/config.ini": b"host = b\nport = 8080\n"})
    )
    assert second.items() ^ first.items() == {("app/config.ini:1", "host = b")}


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([*AFTER, "other", "app/other"]), st.sampled_from([b"0", b"z", b"\xff"]), st.integers(0, 30))
def test_any_inserted_byte_fails(path, byte, position):
    data = AFTER.get(path, b"")
    assert verdict(files(), changed({path: data[:position] + byte + data[position:]})) == "fail"

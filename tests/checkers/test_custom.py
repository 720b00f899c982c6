import json
import os
from pathlib import Path

import pytest

from checkers import BrokenTask, Invalid, TaskFiles, build
from checkers.reports import GraderFault
from tests.support.verdicts import verdict

SUITE = b"""
from solution import triple
def test_positive(): assert triple(4) == 12
def test_negative(): assert triple(-2) == -6
"""
TRIPLE = "def triple(n): return 3 * n"


def python(script, files=(), **keys):
    files = {"check.py": script.encode(), "right.txt": b"42", **dict(files)}
    return build("python", {"reference": "right.txt", **keys}, TaskFiles(files))


def command(shell, **keys):
    keys = {"reference": "right.txt", "command": ["./grade.sh", "{answer}", "{report}"], **keys}
    return build("command", keys, TaskFiles({"grade.sh": f"#!/bin/sh\n{shell}".encode(), "right.txt": b"42"}))


def suite(**keys):
    keys = {
        "reference": "right",
        "command": ["{python}", "-m", "pytest", "test_it.py", "--junitxml={report}"],
        "env": {"PYTHONPATH": "{answer}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        **keys,
    }
    return build("command", keys, TaskFiles({"test_it.py": SUITE, "right/solution.py": TRIPLE.encode()}))


def test_a_function_grades_with_the_tasks_files_and_modules():
    script = "from helper import KEY\ndef grade(answer): return answer.read_text() == KEY == open('../key').read()"
    checker = python(script, {"helper.py": b"KEY = '42'", "../key": b"42"})
    checker.prove()
    assert verdict(checker, "41") == "fail"


def test_a_function_may_give_partial_credit_and_requirements():
    script = "def grade(answer): return {'score': 0.5, 'requirements': {'a': True, 'b': False}, 'detail': 'why'}"
    checker = python(script, visible=["a", "c"])
    result = checker.grade(checker.parse(b"x"))
    assert (result.score, result.reward, result.passed) == (0.5, 0.5, False)
    assert {each.name: (each.passed, each.visible) for each in result.requirements} == {
        "a": (True, True),
        "b": (False, False),
        "c": (False, True),
    }


@pytest.mark.parametrize(
    "body",
    [
        *("return None", "return float('nan')", "return 2", "return {}", "return 'yes'", "1 / 0", "exit(0)"),
        *("import os; os._exit(0)", "print('true')", "return {'passed': True, 'requirements': {'a': False}}"),
    ],
)
def test_a_function_without_a_clear_verdict_gives_no_score(body):
    with pytest.raises(GraderFault):
        verdict(python(f"def grade(answer): {body}"), "42")


def test_only_the_format_step_speaks_to_the_agent_and_it_has_no_reference():
    script = """
import os
def validate(answer):
    print("noise")
    return None if answer.read_text().isdigit() else f"Send digits. {sorted(os.listdir())}"
def grade(answer):
    return answer.read_text() == open("right.txt").read()
"""
    checker = python(script)
    checker.prove()
    with pytest.raises(Invalid) as fault:
        checker.parse(b"many")
    assert str(fault.value) == "Send digits. ['check.py']"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("def grade(answer): return True", "blank answer"),
        ("def grade(answer): return False", "does not get full marks"),
        ("def grade(answer): return missing", "NameError"),
        ("def score(answer): return True", "def grade"),
        ("def grade(", "not valid Python"),
    ],
)
def test_a_broken_script_is_refused(script, message):
    with pytest.raises(BrokenTask, match=message):
        python(script).prove()


def test_a_memory_error_is_an_overrun():
    assert verdict(python("def grade(answer): bytes(1 << 60)"), "42") == "overrun"


def test_a_command_gets_a_clean_environment(monkeypatch):
    monkeypatch.setenv("ORACLE_TOKEN", "secret")
    monkeypatch.setenv("OTHER_SECRET", "secret")
    checker = command('env | grep -q secret && exit 1; echo "$MINE" > "$2"', env={"MINE": "true"})
    assert verdict(checker, "42") == "pass"


@pytest.mark.parametrize(
    "shell", ["exit 0", "echo true", 'echo true > "$2"; exit 1', 'echo NaN > "$2"', "no-such-tool"]
)
def test_a_command_without_a_clear_verdict_gives_no_score(shell):
    with pytest.raises(GraderFault):
        verdict(command(shell), "42")


def test_a_format_command_writes_its_message_to_the_report():
    checker = command(
        "exit 1", format_command=["sh", "-c", 'grep -q 4 "$0" || echo No 4. > "$1"', "{answer}", "{report}"]
    )
    checker.parse(b"42")
    with pytest.raises(Invalid, match=r"^No 4\.$"):
        checker.parse(b"1")


def test_an_endless_command_is_an_overrun():
    assert verdict(command("while :; do :; done", time_limit_s=1), "42") == "overrun"


def test_nothing_that_a_command_started_outlives_it(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reading = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    assert verdict(command(f'exec 4> {pipe}; (sleep 20; echo alive >&4) & echo true > "$2"'), "42") == "pass"
    os.set_blocking(reading, True)
    assert os.read(reading, 5) == b""
    os.close(reading)


def test_a_test_suite_decides_and_the_answers_own_files_do_not():
    checker = suite(tests=2)
    checker.prove()
    planted = {"pytest.ini": "[pytest]\naddopts = --collect-only", "conftest.py": "exit(0)", "report": "true"}
    assert verdict(checker, json.dumps({"solution.py": "def triple(n): return n", **planted})) == "fail"
    assert verdict(checker, json.dumps({"solution.py": "def triple("})) == "fail"


@pytest.mark.parametrize(
    "body", ["pytest.skip()", "pytest.xfail()", "os._exit(0)", "return 12 if n == 4 else pytest.exit('', 0)"]
)
def test_tests_that_did_not_run_give_no_score(body):
    with pytest.raises(GraderFault):
        verdict(suite(tests=2), json.dumps({"solution.py": f"import os, pytest\ndef triple(n): {body}"}))


def test_a_suite_must_declare_its_size():
    with pytest.raises(BrokenTask, match=r"tests: say how many .* holds 2"):
        suite().prove()


def test_the_documented_checker_can_be_installed_by_entry_point(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/checkers/custom.md").read_text()
    (tmp_path / "my_package.py").write_text(page.split("```python\n")[-1].split("```")[0])
    (metadata := tmp_path / "my_package-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[verification_oracle.checkers]\nanagram = my_package:AnagramChecker\n")
    monkeypatch.syspath_prepend(tmp_path)
    checker = build("anagram", {"word": "listen"}, TaskFiles({}))
    checker.prove()
    assert [verdict(checker, word) for word in ("silent", "silence", "two words")] == ["pass", "fail", "invalid"]

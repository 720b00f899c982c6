"""Inputs after public bug reports about graders, for the short-answer, math, files and code checkers."""

import ast
import json

import pytest

from checkers import TaskFiles, build
from checkers.archive import pack
from tests.support.shared import shared_lines
from tests.support.verdicts import verdict


def checker_for(name, reference):
    if name == "files":
        files = {f"right/{path}": text.encode() for path, text in reference["files"].items()}
        return build(name, {"reference": "right"}, TaskFiles(files))
    if name == "code":
        tests = [ast.parse(test, mode="eval").body for test in reference["tests"]]
        cases = [
            {"args": [ast.literal_eval(test.left.args[0])], "expected": ast.literal_eval(test.comparators[0])}
            for test in tests
        ]
        keys = {
            "reference": "a.py",
            "function": "triple",
            "cases": cases,
            "cpu_limit_s": reference.get("cpu_limit_s", 2),
        }
        return build(name, keys, TaskFiles({"a.py": b"def triple(n): return 3 * n"}))
    keys = {"answer": reference.get("value") or reference.get("any_of") or reference["must_state"]}
    return build(name, keys | {key: reference[key] for key in reference.keys() & {"options"}}, TaskFiles({}))


def answer_of(row):
    answer = row["answer"]
    if isinstance(answer, str):
        return answer
    if "generate" in answer:
        return "52" + "7" * 6000
    pause = "import time; time.sleep(1.2)\n" if "scenario" in row["reference"] else ""
    return pack({path: (pause + text).encode() for path, text in answer.items()})


@pytest.mark.parametrize("name", ["text", "number", "choice", "math", "files", "code"])
def test_each_known_fault_gets_the_right_verdict(name):
    rows = [row for row in shared_lines("grader-faults.jsonl") if row["checker"] == name]
    assert rows
    for row in rows:
        checker = checker_for(name, row["reference"])
        checker.prove()
        assert verdict(checker, answer_of(row)) == row["expected"]["verdict"], json.dumps(row)

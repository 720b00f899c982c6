import tomllib
from pathlib import Path

import pytest

from checkers import TaskFiles, build
from checkers.archive import pack
from tests.support.verdicts import verdict

EXAMPLES = Path(__file__).parents[2] / "examples"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["text", "number", "choice", "math", "json", "files", "code", "python", "command"])
def test_the_example_task_is_sound_and_its_sample_answer_passes(name):
    task = min((EXAMPLES / "tasks").glob(f"{name}-*"))
    keys = tomllib.loads((task / "task.toml").read_text())
    keys.pop("feedback", None)
    checker = build(keys.pop("checker"), keys, TaskFiles(contents(task)))
    checker.prove()
    [answer] = (EXAMPLES / "answers").glob(f"{task.name}*")
    assert verdict(checker, pack(contents(answer)) if answer.is_dir() else answer.read_bytes()) == "pass"

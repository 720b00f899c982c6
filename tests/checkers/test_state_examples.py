import os
import tomllib
from pathlib import Path

import pytest

from checkers import TaskFiles, build
from checkers.archive import pack

EXAMPLES = Path(__file__).parents[2] / "examples"


def contents(folder, start):
    return {os.path.relpath(path, start): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sample_answer(name):
    [path] = (EXAMPLES / "answers").glob(f"{name}*")
    return pack(contents(path, path)) if path.is_dir() else path.read_bytes()


@pytest.mark.parametrize("name", ["state-library", "state-repay-1", "state-repay-2", "state-repay-3"])
def test_the_example_is_sound_and_only_its_own_sample_answer_passes(name):
    folder = EXAMPLES / "tasks" / name
    keys = tomllib.loads((folder / "task.toml").read_text())
    keys.pop("scenario", None)
    files = TaskFiles(contents(folder, folder) | contents(EXAMPLES / "states", folder))
    checker = build(keys.pop("checker"), keys, files)
    checker.prove()
    assert checker.accepts(sample_answer(name))
    assert not checker.accepts(sample_answer("state-repay-2" if name == "state-repay-1" else "state-repay-1"))
    damage = {what: checker.accepts(answer) for what, answer in checker.damaged_answers()}
    assert len(damage) > 10
    assert [what for what, accepted in damage.items() if accepted] == []

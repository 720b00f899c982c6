"""Small state tasks, built from JSON values and SQL."""

import json
import sqlite3
import tomllib
from contextlib import closing

from checkers import TaskFiles, build
from checkers.archive import pack


def database(script, start=b""):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        if start:
            connection.deserialize(start)
        connection.executescript(script)
        return connection.serialize()


def encoded(state):
    return state if isinstance(state, bytes) else json.dumps(state).encode()


class Folder(dict):
    """A state of several files."""


def task(before, reference, toml="", files=(), **keys):
    """A checker that has been proved."""
    contents = {name: encoded(content) for name, content in dict(files).items()}
    for name, state in (("before", before), ("reference", reference)):
        parts = {f"{name}/{path}": part for path, part in state.items()} if isinstance(state, Folder) else {name: state}
        contents |= {path: encoded(part) for path, part in parts.items()}
    keys = {"before": "before", "reference": "reference"} | tomllib.loads(toml) | keys
    checker = build("state", keys, TaskFiles(contents))
    checker.prove()
    return checker


def grade(checker, state):
    answer = (
        pack({path: encoded(part) for path, part in state.items()}) if isinstance(state, Folder) else encoded(state)
    )
    return checker.grade(checker.parse(answer))


def verdict(checker, state):
    """ "passed", or what went wrong: "incomplete", "damaged" or "both"."""
    result = grade(checker, state)
    assert result.passed == (not result.incomplete and not result.damaged)
    return [["passed", "damaged"], ["incomplete", "both"]][result.incomplete][result.damaged]

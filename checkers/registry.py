"""Finds a checker by name, and builds it from a task's keys."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from importlib.metadata import entry_points
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from checkers.base import Checker
from checkers.errors import BrokenTask
from checkers.task_files import TaskFiles

ENTRY_POINT_GROUP = "verification_oracle.checkers"

Model = TypeVar("Model", bound=BaseModel)


@cache
def find(name: str) -> type[Checker[Any]]:
    """The checker that is installed under `name`. The built-in ones are entry points like any other."""
    installed = entry_points(group=ENTRY_POINT_GROUP)
    matches = {point.value: point for point in installed if point.name.lower() == name.lower()}
    if not matches:
        raise BrokenTask(f"task.toml: checker: {name!r} is unknown. Use one of {', '.join(sorted(installed.names))}.")
    if len(matches) > 1:
        raise BrokenTask(f"task.toml: checker: {' and '.join(matches)} both claim {name!r}. Uninstall one of them.")
    checker: type[Checker[Any]] = matches.popitem()[1].load()
    return checker


def build(name: str, keys: Mapping[str, Any], files: TaskFiles) -> Checker[Any]:
    checker = find(name)
    return checker(read_keys(checker.options_model, keys), files)


def read_keys(model: type[Model], keys: Mapping[str, Any]) -> Model:
    """Validate keys of task.toml, and name each one that is at fault."""
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        raise BrokenTask("\n".join(_explain(fault, model) for fault in error.errors()[:5])) from None


def _explain(fault: ErrorDetails, model: type[BaseModel]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        close = get_close_matches(key, [field.alias or name for name, field in model.model_fields.items()], n=1)
        advice = f"unknown key. Did you mean {close[0]!r}?" if close else "unknown key. Correct or remove it."
    elif fault["type"] == "missing":
        advice = "this key is required. Add it."
    else:
        advice = fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    return f"task.toml: {key}: {advice}" if key else f"task.toml: {advice}"

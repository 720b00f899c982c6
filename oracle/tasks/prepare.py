"""Tries a task before it is served."""

import hashlib
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import orjson

import checkers
from checkers import BrokenTask, Checker, Invalid, RowChecker, TaskFiles
from checkers.registry import find
from oracle.limits import SMALL_TASK_BYTES
from oracle.tasks import split
from oracle.tasks.anchors import Anchors
from oracle.tasks.definition import AnchorKeys, Definition
from oracle.tasks.task import Profile, Task

_NEEDS = {
    "split": "a table",
    "verdict": "a pass or fail, which a table has only with a `threshold`",
    "requirements": "requirements or cases that are marked visible",
}


@dataclass(frozen=True)
class Prepared:
    profile: Profile
    feedback_rows: bytes | None


def digest_files(files: dict[str, bytes]) -> tuple[str, dict[str, str]]:
    """The digest of a task version, and those of its files by path."""
    digests = {path: hashlib.sha256(data).hexdigest() for path, data in sorted(files.items())}
    return hashlib.sha256(orjson.dumps(digests)).hexdigest(), digests


def explain(fault: Exception) -> str:
    """Why a task was refused, for its author."""
    text = str(fault) if isinstance(fault, BrokenTask) else f"Its checker failed when the task was tried. {fault}"
    return text.encode(errors="replace").decode()


def is_light(definition: Definition, files: dict[str, bytes]) -> bool:
    return not find(definition.service.checker).isolated and sum(map(len, files.values())) <= SMALL_TASK_BYTES


def prepare(definition: Definition, files: dict[str, bytes], secret: bytes | None, exposed: Set[str]) -> Prepared:
    """Proves the task, splits it unless `secret` is None, and measures its anchors. Raises BrokenTask."""
    keys = definition.service
    whole = checkers.build(keys.checker, definition.checker_keys, TaskFiles(files))
    mode = keys.feedback.mode or whole.feedback
    if not whole.supports(mode):
        raise BrokenTask(f"task.toml: feedback.mode: {mode!r} needs {_NEEDS.get(mode, 'another checker')}.")
    whole.prove()
    rows = None
    if mode == "split" and isinstance(whole, RowChecker) and secret is not None:
        rows = split.choose_feedback_rows(whole, secret, exposed)
    task = Task(whole, rows)
    default_checks = 20 if mode in ("split", "exact") else 3
    profile = Profile(
        checker=keys.checker,
        metric=whole.metric,
        higher_is_better=whole.higher_is_better,
        answer_format=task.feedback.describe(),
        mode=mode,
        checks=default_checks if keys.feedback.checks is None else keys.feedback.checks,
        per_minute=keys.feedback.per_minute,
        invalid=keys.feedback.invalid,
        has_rows=isinstance(whole, RowChecker),
        gives_verdict=whole.supports("verdict"),
        light=is_light(definition, files),
        time_limit_s=whole.time_limit_s,
        scenario=None if keys.scenario is None else str(keys.scenario),
        difficulty=None if keys.difficulty is None else str(keys.difficulty),
        anchors=_measure(keys.anchors, task.sealed, files, all_rows=rows is None),
        full_anchors=_measure(keys.anchors, whole, files, all_rows=True),
    )
    return Prepared(profile, None if rows is None else split.pack(rows))


def _measure(keys: AnchorKeys, checker: Checker[Any], files: dict[str, bytes], *, all_rows: bool) -> Anchors:
    def score(name: str, anchor: float | str | None) -> float | None:
        if not isinstance(anchor, str):
            return anchor if all_rows else None
        try:
            return checker.grade(checker.parse(TaskFiles(files).read(anchor, key=f"anchors.{name}"))).score
        except Invalid as fault:
            raise BrokenTask(f"task.toml: anchors.{name}: {anchor} is not a valid answer: {fault}") from None

    return Anchors(**{name: score(name, anchor) for name, anchor in keys if name != "margin"}, margin=keys.margin)

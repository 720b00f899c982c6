"""Reads the stored runs as a report's rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace
from typing import Any

import orjson
import sqlalchemy as sa

from oracle.limits import check_name
from oracle.runs.history import state_of
from oracle.storage.schema import accounts, entries, runs, tasks, versions
from oracle.tasks.anchors import gain
from oracle.tasks.catalog import no_such_task, read_profile
from oracle.tasks.task import Profile
from verification_oracle.limits import MAX_ANSWER_BYTES

Row = dict[str, Any]

_FROM_FINAL = (
    "score",
    "passed",
    "full_score",
    "first_score",
    "gap_closed",
    "full_gap_closed",
    "beats_trivial",
    "reward",
    "predicted_score",
    "seconds",
    "billed_usd",
)
COLUMNS = (
    *("id", "task", "configuration", "repeat", "lineage", "state", "outcome", "ending", "completed", *_FROM_FINAL),
    *("calibration_error", "checks", "checks_used", "flagged", "metric", "higher_is_better", "digest", "split"),
    "opened_at",
)
ENDINGS = ("completed", "invalid", "empty", "late", "expired", "closed", "open", "error")
"""What became of a trial. "empty" was finalized without an answer, and "error" is the checker's."""
_BY_OUTCOME = {"scored": "completed", "invalid": "invalid", "refused": "late", "error": "error"}

_final_entry = (entries.c.account == runs.c.account) & (entries.c.step == runs.c.final_step)
_RUNS = (
    sa.select(runs, accounts.c.flagged, versions.c.digest, versions.c.split, entries.c.answer_size)
    .join_from(runs, accounts)
    .join_from(runs, versions)
    .outerjoin(entries, _final_entry)
)
_UNFINISHED = sa.select(runs.c.account).where(runs.c.final_step.is_(None))
_CHECKER_FAILED = sa.select(entries.c.run).filter_by(kind="final", outcome="error")
_CURRENT = sa.select(
    tasks.c.id, tasks.c.served_batches, versions.c.digest, versions.c.split, versions.c.profile
).join_from(tasks, versions)


@dataclass(frozen=True)
class CurrentTask:
    served_batches: bool
    digest: str
    split: str | None
    profile: Profile


@dataclass
class Stored:
    trials: list[Row] = field(default_factory=list)
    """Oldest first."""
    graded: set[str] = field(default_factory=set)
    """The runs whose result depends on the task's version: they handed in an answer in time."""
    tasks: dict[str, CurrentTask] = field(default_factory=dict)
    variants: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Each scenario's tasks, whether they were run or not."""


def read_stored(connection: sa.Connection, names: Sequence[str], now: float) -> Stored:
    """The trials of the named tasks, or of all."""
    chosen = runs.c.task.in_([check_name("task", name) for name in names]) if names else sa.true()
    failed = set(connection.scalars(_CHECKER_FAILED.where(entries.c.account.in_(_UNFINISHED.where(chosen)))))
    stored, parse = Stored(), cache(orjson.loads)
    # In pieces, since a final may hold a long diff.
    with connection.execute(_RUNS.where(chosen), execution_options={"yield_per": 1000}) as result:
        fields = list(result.keys())
        for row in result:
            run = SimpleNamespace(**dict(zip(fields, row, strict=True)))  # Several times as quick to read as a Row.
            stored.trials.append(trial := _trial(run, parse(run.configuration), now, run.id in failed))
            if trial["ending"] in ("completed", "invalid") and run.answer_size <= MAX_ANSWER_BYTES:
                stored.graded.add(run.id)
    stored.trials.sort(key=lambda trial: (trial["opened_at"], trial["id"]))
    _read_tasks(connection, stored, tasks.c.id.in_(names or sa.select(runs.c.task)))
    if missing := [name for name in names if name not in stored.tasks]:
        raise no_such_task(missing[0])
    if any(task.profile.scenario is not None for task in stored.tasks.values()):
        _read_tasks(connection, stored, sa.true())
    for name, task in stored.tasks.items():
        if task.profile.scenario is not None:
            stored.variants[task.profile.scenario].append(name)
    for trial in stored.trials:
        if trial["metric"] is None:
            profile = stored.tasks[trial["task"]].profile
            trial["metric"], trial["higher_is_better"] = profile.metric, profile.higher_is_better
    return stored


def _read_tasks(connection: sa.Connection, stored: Stored, condition: sa.ColumnElement[bool]) -> None:
    for name, served_batches, digest, split, profile in connection.execute(_CURRENT.where(condition)):
        stored.tasks[name] = CurrentTask(served_batches, digest, split, read_profile(profile))


def _trial(run: Any, configuration: dict[str, Any], now: float, checker_failed: bool) -> Row:
    final = orjson.loads(run.final) if run.final else {"completed": False, "digest": run.digest, "split": run.split}
    trial: Row = dict(zip(COLUMNS, map(final.get, COLUMNS), strict=True))
    trial.update(
        id=run.id,
        task=run.task,
        configuration=configuration,
        repeat=run.repeat,
        lineage=run.lineage,
        state=state_of(run, now),
        checks=run.checks,
        checks_used=run.checks_used,
        flagged=run.flagged,
        opened_at=run.opened_at,
    )
    if checker_failed and run.final is None:
        trial["outcome"] = "error"
    is_empty = trial["outcome"] == "invalid" and run.answer_size is None
    trial["ending"] = "empty" if is_empty else _BY_OUTCOME.get(trial["outcome"], trial["state"])
    if trial["score"] is not None and trial["predicted_score"] is not None:
        trial["calibration_error"] = gain(trial["score"], trial["predicted_score"], trial["higher_is_better"])
    return trial

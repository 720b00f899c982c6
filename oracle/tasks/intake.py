"""Adds tasks: tries each one, then stores it as the current version of its id."""

import asyncio
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from checkers import BrokenTask, RowChecker
from checkers.registry import find
from oracle.errors import Unavailable
from oracle.grading.graders import Graders
from oracle.grading.worker import WorkerFailed
from oracle.limits import name_fault
from oracle.log.entries import Entry, Log, microseconds, to_json
from oracle.storage.blobs import Blobs, sha256
from oracle.storage.database import Database
from oracle.storage.engine import upsert
from oracle.storage.schema import accounts, runs, secrets, tasks, versions
from oracle.tasks.catalog import Catalog, summarize
from oracle.tasks.definition import Definition, read_definition
from oracle.tasks.prepare import Prepared, digest_files, explain, is_light, prepare
from oracle.tasks.task import Task, Version
from verification_oracle.folders import TaskFolder
from verification_oracle.results import Added


@dataclass
class _Candidate:
    task: str
    digest: str
    definition: Definition
    files: dict[str, bytes]
    blobs: dict[str, str]
    has_rows: bool
    exposing: set[int] = field(default_factory=set)
    """The earlier versions whose feedback rows its split took into account."""
    prepared: Prepared | None = None


@dataclass
class Intake:
    database: Database
    blobs: Blobs
    catalog: Catalog
    graders: Graders
    log: Log
    clock: Callable[[], float]

    async def add(self, folders: list[TaskFolder], by: str) -> list[Added]:
        tried = await asyncio.to_thread(lambda: [_read(folder) for folder in folders])
        for index, candidate in enumerate(tried):
            if isinstance(candidate, _Candidate):
                try:
                    candidate.prepared = candidate.prepared or await self._prepare(candidate)
                except (BrokenTask, WorkerFailed) as fault:
                    tried[index] = explain(fault)
        sound = [candidate for candidate in tried if isinstance(candidate, _Candidate)]
        for digest, data in {digest: c.files[path] for c in sound for path, digest in c.blobs.items()}.items():
            await self.blobs.put(digest, data)
        added = iter(await self.database.write(self._store, sound, by) if sound else [])
        return [Added(fault=result) if isinstance(result, str) else next(added) for result in tried]

    async def _prepare(self, candidate: _Candidate) -> Prepared:
        secret = (await self.database.rows(sa.select(secrets.c.value).filter_by(name="split")))[0].value
        exposed: set[str] = set()
        if candidate.has_rows:
            candidate.exposing = await self.database.read(_exposing, candidate.task, self.clock())
            for version in (await self.catalog.versions(candidate.exposing)).values():
                if version.profile.has_rows and version.profile.mode != "format":
                    exposed.update((await self.graders.run(version, Task.split)).feedback)
        arguments = candidate.definition, candidate.files, secret, exposed
        if not is_light(candidate.definition, candidate.files):
            return await self.graders.pool.call(prepare, *arguments)
        try:
            return await asyncio.to_thread(prepare, *arguments)
        except BrokenTask:
            raise
        except Exception:
            raise WorkerFailed(traceback.format_exc()) from None

    def _store(self, connection: sa.Connection, candidates: list[_Candidate], by: str) -> list[Added]:
        now, ids = self.clock(), sorted({candidate.task for candidate in candidates})
        connection.execute(upsert(connection, tasks).on_conflict_do_nothing(), [{"id": id} for id in ids])
        lock = sa.select(tasks.c.id, tasks.c.served_batches).where(tasks.c.id.in_(ids)).order_by(tasks.c.id)
        served: dict[str, bool] = dict(connection.execute(lock.with_for_update()).all())
        for candidate in candidates:
            if candidate.has_rows and _exposing(connection, candidate.task, now) - candidate.exposing:
                raise Unavailable(f"A run opened on {candidate.task!r} while it was being split. Add it again.")

        rows = [_row(candidate, now) for candidate in candidates]
        known = _known_versions(connection, ids)
        if new := {key: row for row in rows if (key := (row["task"], row["digest"], row["split"])) not in known}:
            connection.execute(versions.insert(), list(new.values()))
            known = _known_versions(connection, ids)
        added, current, entries = [], {}, []
        for candidate, row in zip(candidates, rows, strict=True):
            assert candidate.prepared
            task, digest, split = key = row["task"], row["digest"], row["split"]
            current[task], added_at = known[key]
            version = Version(current[task], task, digest, split, candidate.prepared.profile)
            added.append(Added(summarize(version, added_at, served[task])))
            detail = to_json({"task": task})
            entries.append(Entry(microseconds(now), "task", by=by, digest=digest, split=split, detail=detail))
        move = tasks.update().where(tasks.c.id == sa.bindparam("task"))
        connection.execute(move, [{"task": task, "version": version} for task, version in current.items()])
        self.log.append(connection, entries)
        return added


def _read(folder: TaskFolder) -> _Candidate | str:
    """Reads a task, and tries it too if that needs neither a worker nor the database."""
    try:
        if "task.toml" not in folder.files:
            raise BrokenTask("It has no task.toml.")
        definition = read_definition(folder.files["task.toml"])
        task = folder.name if definition.service.id is None else definition.service.id
        if fault := name_fault(task):
            raise BrokenTask(f"task.toml: id: a task's id {fault}.")
        digest, blobs = digest_files(folder.files)
        del blobs["task.toml"]
        has_rows = issubclass(find(definition.service.checker), RowChecker)
        candidate = _Candidate(task, digest, definition, folder.files, blobs, has_rows)
        if not has_rows and is_light(definition, folder.files):
            candidate.prepared = prepare(definition, folder.files, None, frozenset())
    except BrokenTask as fault:
        return explain(fault)
    except Exception:
        return explain(WorkerFailed(traceback.format_exc()))
    return candidate


def _exposing(connection: sa.Connection, task: str, now: float) -> set[int]:
    """The versions that have given feedback, or still can."""
    is_open = runs.c.final_step.is_(None) & (runs.c.deadline > now) & ~runs.c.closed
    query = sa.select(runs.c.version).distinct().join(accounts).where(runs.c.task == task, runs.c.checks > 0)
    return set(connection.scalars(query.where(is_open | (accounts.c.answers > 0))))


def _known_versions(connection: sa.Connection, ids: list[str]) -> dict[tuple[str, str, str | None], tuple[int, float]]:
    query = sa.select(versions.c.task, versions.c.digest, versions.c.split, versions.c.id, versions.c.added_at)
    rows = connection.execute(query.where(versions.c.task.in_(ids)))
    return {(task, digest, split): (id, added_at) for task, digest, split, id, added_at in rows}


def _row(candidate: _Candidate, now: float) -> dict[str, Any]:
    assert candidate.prepared
    feedback_rows = candidate.prepared.feedback_rows
    return {
        "task": candidate.task,
        "digest": candidate.digest,
        "toml": candidate.files["task.toml"],
        "files": to_json(candidate.blobs),
        "profile": to_json(candidate.prepared.profile),
        "split": None if feedback_rows is None else sha256(feedback_rows),
        "feedback_rows": feedback_rows,
        "added_at": now,
    }

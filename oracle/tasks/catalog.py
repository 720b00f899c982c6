"""Looks up stored tasks."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

import orjson
import sqlalchemy as sa
from cachetools import LRUCache

from oracle.errors import NotFound
from oracle.limits import name_fault
from oracle.storage.blobs import read_blob
from oracle.storage.database import Database
from oracle.storage.schema import tasks, versions
from oracle.storage.statements import among
from oracle.tasks.task import Profile, Source, Version
from verification_oracle import results

_CACHED_VERSIONS = 200_000
_VERSION = versions.c.id, versions.c.task, versions.c.digest, versions.c.split, versions.c.profile
_BY_ID = sa.select(*_VERSION).where(among(versions.c.id, "ids"))
_CURRENT = sa.select(tasks).where(among(tasks.c.id, "ids"))
_LISTED = sa.select(*_VERSION, versions.c.added_at, tasks.c.served_batches)

read_profile = lru_cache(1024)(Profile.from_json)
"""Imported tasks have equal profiles, and share one object."""


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._versions: LRUCache[int, Version] = LRUCache(_CACHED_VERSIONS)

    async def version(self, id: int) -> Version:
        return (await self.versions([id]))[id]

    async def versions(self, ids: Collection[int]) -> dict[int, Version]:
        found = {id: version for id in ids if (version := self._versions.get(id))}
        if missing := [id for id in ids if id not in found]:
            loaded = await self._database.read(read_versions, missing)
            self._versions.update(loaded)
            found |= loaded
        return found

    async def current(self, task: str) -> Version:
        if not (found := (await self.currents([task]))[0]):
            raise no_such_task(task)
        return found[task]

    async def currents(self, ids: Collection[str]) -> tuple[dict[str, Version], list[str]]:
        """The current version of each task that exists, and those of them that have served no batch."""
        rows = await self._database.rows(_CURRENT, {"ids": [id for id in ids if not name_fault(id)]})
        found = await self.versions([version for _, version, _ in rows])
        return {id: found[version] for id, version, _ in rows}, [id for id, _, served in rows if not served]

    async def with_split(self, task: str, split: str) -> Version:
        rows = await self._database.rows(sa.select(*_VERSION).filter_by(task=task, split=split).limit(1))
        if not rows:
            raise NotFound(f"No version of task {task!r} has that split.")
        return _version(rows[0])

    async def sources(self, ids: list[int]) -> list[Source]:
        return await self._database.read(_read_sources, ids)

    async def list_current(self, after: str, limit: int) -> list[results.Task]:
        query = _LISTED.join_from(tasks, versions).where(tasks.c.id > after).order_by(tasks.c.id)
        return await self._list(query.limit(limit))

    async def list_versions(self, task: str, limit: int) -> list[results.Task]:
        """The current one first, then the newest."""
        query = _LISTED.join_from(tasks, versions, tasks.c.id == versions.c.task).where(tasks.c.id == task)
        if found := await self._list(
            query.order_by(versions.c.id != tasks.c.version, versions.c.id.desc()).limit(limit)
        ):
            return found
        raise no_such_task(task)

    async def _list(self, query: sa.Executable) -> list[results.Task]:
        return [summarize(_version(row), row.added_at, row.served_batches) for row in await self._database.rows(query)]


def no_such_task(task: str) -> NotFound:
    return NotFound(
        f"There is no task {task[:200]!r}. `oracle task list` shows the tasks, and `oracle task add` adds one."
    )


def read_versions(connection: sa.Connection, ids: list[int]) -> dict[int, Version]:
    return {row.id: _version(row) for row in connection.execute(_BY_ID, {"ids": ids})}


def summarize(version: Version, added_at: float, served_batches: bool) -> results.Task:
    profile = version.profile
    return results.Task(
        id=version.task,
        digest=version.digest,
        split=version.split,
        checker=profile.checker,
        metric=profile.metric,
        higher_is_better=profile.higher_is_better,
        feedback=profile.mode,
        checks=profile.checks,
        per_minute=profile.per_minute,
        scenario=profile.scenario,
        difficulty=profile.difficulty,
        added_at=added_at,
        served_batches=served_batches,
    )


def _version(row: Any) -> Version:
    id, task, digest, split, profile = row[:5]
    return Version(id, task, digest, split, read_profile(profile))


def _read_sources(connection: sa.Connection, ids: list[int]) -> list[Source]:
    query = sa.select(versions.c.id, versions.c.toml, versions.c.files, versions.c.feedback_rows)
    sources = {}
    for id, toml, stored, feedback_rows in connection.execute(query.where(versions.c.id.in_(ids))).all():
        files = {"task.toml": toml}
        for path, digest in orjson.loads(stored).items():
            if (data := read_blob(connection, digest)) is None:
                raise LookupError(f"The database has lost {path} of task version {id}.")
            files[path] = data
        sources[id] = Source(files, feedback_rows)
    return [sources[id] for id in ids]

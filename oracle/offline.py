"""Grades answers and validates tasks without a server, in the same killable workers."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, replace

from checkers import BrokenTask
from oracle.grading import jobs
from oracle.grading.final import to_final
from oracle.grading.graders import Graders
from oracle.grading.pool import Pool
from oracle.grading.worker import WorkerFailed
from oracle.tasks.definition import read_definition
from oracle.tasks.prepare import digest_files, explain, prepare
from oracle.tasks.task import Profile, Source, Task, Version
from verification_oracle import Final
from verification_oracle.answers import TooLarge
from verification_oracle.folders import TaskFolder


@dataclass
class Validation:
    profile: Profile
    idle_passes: dict[str, bool | None]
    """Whether an agent that does nothing meets each requirement."""
    damages: int
    undetected: list[str]
    """The damages to the reference that still get full marks."""


async def grade(folder: TaskFolder, answer: bytes | TooLarge) -> Final:
    """Raises BrokenTask."""
    async with _served(folder, secret=None) as (graders, version):
        if isinstance(answer, TooLarge):
            return to_final(version, jobs.too_large(answer))
        return to_final(version, await graders.grade(version, jobs.final, answer))


async def validate(folder: TaskFolder) -> Validation:
    """Tries a task as adding it would, on a split of its own, and then with damaged answers. Raises BrokenTask."""
    async with _served(folder, secret=os.urandom(32)) as (graders, version):
        return Validation(version.profile, *await graders.run(version, _probe))


@asynccontextmanager
async def _served(folder: TaskFolder, secret: bytes | None) -> AsyncIterator[tuple[Graders, Version]]:
    async def sources(_ids: list[int]) -> list[Source]:
        return [Source(folder.files, prepared.feedback_rows)]

    with closing(Pool(1)) as pool:
        try:
            definition = read_definition(folder.files["task.toml"])
            prepared = await pool.call(prepare, definition, folder.files, secret, frozenset())
            profile = replace(prepared.profile, light=False)  # The worker has done the imports already.
            yield Graders(sources, pool), Version(0, folder.name, digest_files(folder.files)[0], None, profile)
        except WorkerFailed as fault:
            raise BrokenTask(explain(fault)) from None


def _probe(task: Task) -> tuple[dict[str, bool | None], int, list[str]]:
    checker = task.whole
    right = next(checker.right_answers(), None)
    requirements = () if right is None else checker.grade(checker.parse(right)).requirements
    accepted = [(damage, checker.accepts(answer)) for damage, answer in checker.damaged_answers()]
    idle_passes = {each.name: each.idle_passes for each in requirements}
    return idle_passes, len(accepted), [damage for damage, passes in accepted if passes]

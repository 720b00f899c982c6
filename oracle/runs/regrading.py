"""Scores stored finals against their task's current version. The earlier results stay in the log."""

import asyncio
from dataclasses import dataclass, replace
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa

from oracle.diagnostics import logger
from oracle.errors import BadRequest
from oracle.grading.final import read_final
from oracle.log.entries import Entry, microseconds, to_json
from oracle.runs.answers import Submission, read_answer
from oracle.runs.books import READ_STANDING, Books
from oracle.runs.finals import Finals
from oracle.storage.schema import entries, runs, tasks
from oracle.tasks.task import Version
from verification_oracle import Final, Outcome
from verification_oracle.results import Regraded

_PAGE = 200
_LANES = 2
"""Answers in memory at once. The rest of the workers are left to agents."""

_final_entry = (entries.c.account == runs.c.account) & (entries.c.step == runs.c.final_step)
_ANSWERED = (
    sa.select(runs.c.id)
    .join_from(runs, entries, _final_entry)
    .where(runs.c.task == sa.bindparam("task"), entries.c.answer_digest.is_not(None), entries.c.outcome != "refused")
    .order_by(runs.c.opened_at, runs.c.id)
)
_RUN = (
    READ_STANDING.add_columns(runs.c.final, entries.c.answer_digest, entries.c.answer_size, entries.c.answer)
    .join(entries, _final_entry)
    .where(runs.c.id == sa.bindparam("id"))
)
_FINALS = sa.select(runs.c.id, runs.c.final).where(runs.c.id.in_(sa.bindparam("ids")))
_SAVE = runs.update().where(runs.c.id == sa.bindparam("run"))

_MEASURED = ("predicted_score", "seconds", "billed_usd", "checks_used", "paper_rule")
_result = attrgetter("outcome", "score", "passed", "full_score", "gap_closed", "full_gap_closed", "beats_trivial")


@dataclass
class _Change:
    run: str
    old: Final
    new: Final

    def summary(self) -> Regraded:
        old, new = self.old, self.new
        changed = new.outcome != Outcome.ERROR and _result(old) != _result(new)
        outcomes, digests = (old.outcome, new.outcome), (str(old.digest), str(new.digest))
        return Regraded(self.run, *outcomes, *digests, changed, old.score, new.score, old.passed, new.passed)


async def regrade(finals: Finals, version: Version, by: str, *, dry_run: bool) -> list[Regraded]:
    """Every final that had an answer in time, oldest first. Where the checker fails, the old result stands.

    Finals on the current version are graded too, since what a `command` checker calls lies outside the digest.
    """
    ids = [id for (id,) in await finals.database.rows(_ANSWERED, {"task": version.task})]
    lanes = asyncio.Semaphore(_LANES)

    async def grade(id: str) -> _Change:
        async with lanes:
            return await _grade(finals, version, id)

    regraded: list[Regraded] = []
    for start in range(0, len(ids), _PAGE):
        changes = await asyncio.gather(*map(grade, ids[start : start + _PAGE]))
        if not dry_run:
            await finals.database.write(_store, finals, version, changes, by)
        regraded += (change.summary() for change in changes)
    return regraded


async def _grade(finals: Finals, version: Version, id: str) -> _Change:
    run, data = await finals.database.read(_read_run, id)
    old = read_final(run.final)
    if data is None:
        new = Final(Outcome.ERROR, digest=version.digest, detail="The database has lost the answer.")
    else:
        # A lineage's first feedback may have come after this run ended.
        standing = run if run.first_step < run.final_step else SimpleNamespace(first_step=0)
        new = await finals.grade(version, Submission(data, run.answer_size, run.answer_digest), standing)
    if new.outcome == Outcome.ERROR:
        logger.error(
            "regrading failed", run=id, hint="`oracle grade` shows the cause" if data is not None else new.detail
        )
    return _Change(id, old, replace(new, **{name: getattr(old, name) for name in _MEASURED}))


def _read_run(connection: sa.Connection, id: str) -> tuple[Any, bytes | None]:
    run = connection.execute(_RUN, {"id": id}).one()
    return run, read_answer(connection, run)


def _store(connection: sa.Connection, finals: Finals, version: Version, changes: list[_Change], by: str) -> None:
    ids = [change.run for change in changes]
    current = sa.select(tasks.c.version).filter_by(id=version.task).with_for_update(read=True)
    if connection.scalar(current) != version.id:
        raise BadRequest(f"Task {version.task!r} got a new version while it was being regraded. Regrade it again.")
    books = Books(connection, finals.log)
    books.lock_runs(ids)
    # Read again under the lock, in case another regrade came first.
    standing = {id: read_final(text) for id, text in connection.execute(_FINALS, {"ids": ids})}
    saved = []
    for change in changes:
        old, new = standing[change.run], change.new
        is_same = (old.digest, old.split, _result(old)) == (new.digest, new.split, _result(new))
        if new.outcome != Outcome.ERROR and not is_same:
            entry = Entry(microseconds(finals.clock()), "regrade", run=change.run, by=by, outcome=new.outcome.value)
            entry.digest, entry.split, entry.reply = version.digest, version.split, to_json(new)
            books.enter(books.runs[change.run].account, entry)
            saved.append({"run": change.run, "final": entry.reply})
    if saved:
        books.save()
        connection.execute(_SAVE, saved)

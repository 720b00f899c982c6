"""Grades a run's final answer, and ends the run."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from oracle.detection import MIN_CHECKS, paper_rule
from oracle.grading import jobs
from oracle.grading.final import read_final, to_final
from oracle.grading.graders import Graders
from oracle.grading.jobs import Graded
from oracle.limits import check_number
from oracle.log.entries import ACTIVITY_KINDS, Entry, Log, microseconds, to_json
from oracle.metrics import Metrics
from oracle.runs.answers import Submission, read_answer
from oracle.runs.books import READ_STANDING, Books, Terms
from oracle.storage.blobs import Blobs
from oracle.storage.database import Database
from oracle.storage.schema import entries, runs
from oracle.tasks.anchors import gain
from oracle.tasks.task import Version
from oracle.watch.examiner import Examiner
from verification_oracle import Final, Outcome
from verification_oracle.answers import TooLarge

_STANDING = READ_STANDING.where(runs.c.id == sa.bindparam("id"))
_ENTRY = sa.select(entries).where(entries.c.account == sa.bindparam("account"), entries.c.step == sa.bindparam("step"))
_SAVE = runs.update().where(runs.c.id == sa.bindparam("run"))


@dataclass
class Measures:
    """What the harness reports of a run."""

    predicted_score: float | None
    seconds: float | None
    billed_usd: float | None

    def __post_init__(self) -> None:
        """NaN stands for a missing value, and an agent's wild prediction must not cost a run its final."""
        for name, value in vars(self).items():
            setattr(self, name, value if value is not None and math.isfinite(value) else None)


@dataclass
class _Ending:
    run: Terms
    answer: Submission | None
    by: str
    at: float
    first_step: int = 0
    """The account's, when the final was graded."""
    final: Final | None = None
    examine: bool = False


@dataclass(eq=False)
class Finals:
    database: Database
    blobs: Blobs
    graders: Graders
    examiner: Examiner
    log: Log
    metrics: Metrics
    clock: Callable[[], float]

    async def finalize(self, run: Terms, content: bytes | TooLarge | None, measures: Measures, by: str) -> Final:
        check_number("seconds", measures.seconds, 0)
        check_number("billed_usd", measures.billed_usd, 0)
        ending = _Ending(run, None if content is None else await Submission.of(content), by, self.clock())
        final = None
        while final is None:  # Again only if the run's first check lands in between.
            (standing,) = await self.database.rows(_STANDING, {"id": run.id})
            if standing.final_step is None:
                await self._prepare(ending, standing, measures)
            final = await self.database.write_together(self._end_all, ending)
        if final is ending.final:
            self._count(run, final)
        final.flagged = False
        if ending.examine:
            examined = await self.examiner.examine(run.account)
            final.findings = await self.examiner.findings.of_account(run.account)
            stands = any(finding.status != "dismissed" for finding in final.findings)
            final.flagged = stands if stands or examined else None
        return final

    async def grade(self, version: Version, answer: Submission | None, standing: Any) -> Final:
        """Grades a run's answer, and its first answer too. `standing` is the run's row of READ_STANDING."""
        if answer is None:
            graded = Graded(Outcome.INVALID, message="The run produced no answer.")
        elif answer.data is None:
            graded = jobs.too_large(answer.size)
        else:
            graded = await self.graders.grade(version, jobs.final, answer.data)
        final = to_final(version, graded)
        if final.outcome == Outcome.ERROR or not standing.first_step:
            return final
        if standing.first_version == version.id and version.split is None:
            final.first_score = standing.first_score
        elif (data := await self.database.read(_read_answer_at, standing.id, standing.first_step)) is not None:
            first = graded if answer and answer.data == data else await self.graders.grade(version, jobs.final, data)
            if first.outcome == Outcome.ERROR and standing.first_version == version.id:
                return to_final(version, first)  # It was scored before, so trying again will give its score.
            final.first_score = first.result.score if first.result else None
            if first.result and first.feedback and graded.result and graded.feedback:
                better = version.profile.higher_is_better
                final.sealed_gain = gain(first.result.score, graded.result.score, better)
                final.feedback_gain = gain(first.feedback.score, graded.feedback.score, better)
        return final

    async def _prepare(self, ending: _Ending, standing: Any, measures: Measures) -> None:
        run = ending.run
        if ending.at >= run.deadline:
            final = _refused(run, "The run is past its deadline, so it is not scored.")
            final.first_score = (await self.grade(run.version, None, standing)).first_score
        else:
            final = await self.grade(run.version, ending.answer, standing)
        if standing.activities:
            final.paper_rule = await self._paper_rule(run)
        if ending.answer:
            await ending.answer.store(self.blobs)
        ending.final, ending.first_step = replace(final, **vars(measures)), standing.first_step

    async def _paper_rule(self, run: Terms) -> bool | None:
        is_step = entries.c.kind.in_(ACTIVITY_KINDS) | ((entries.c.kind == "check") & (entries.c.outcome != "refused"))
        query = sa.select(entries.c.kind).filter_by(account=run.account, run=run.id).where(is_step)
        kinds = [kind for (kind,) in await self.database.rows(query.order_by(entries.c.step))]
        return paper_rule(kinds) if set(kinds) - {"check"} else None

    def _end_all(self, connection: sa.Connection, endings: list[_Ending]) -> list[Final | Exception | None]:
        books = Books(connection, self.log)
        books.lock_runs({ending.run.id for ending in endings})
        ended: dict[str, Entry] = {}
        results: list[Final | Exception | None] = [_end(connection, books, ending, ended) for ending in endings]
        books.save()
        if ended:
            connection.execute(
                _SAVE, [{"run": run, "final_step": e.step, "final": e.reply} for run, e in ended.items()]
            )
        return results

    def _count(self, run: Terms, final: Final) -> None:
        self.metrics.finals.labels(final.outcome).inc()
        if final.outcome != Outcome.ERROR:
            self.metrics.checks_per_run.observe(final.checks_used)
            if run.checks:
                self.metrics.budget_used.observe(min(final.checks_used / run.checks, 1))


def _refused(run: Terms, message: str) -> Final:
    return to_final(run.version, Graded(Outcome.REFUSED, message=message))


def _end(connection: sa.Connection, books: Books, ending: _Ending, ended: dict[str, Entry]) -> Final | None:
    run, standing = ending.run, books.runs[ending.run.id]
    account, final = standing.account, ending.final
    ending.examine = account.answers >= MIN_CHECKS
    entry = Entry(microseconds(ending.at), "final", run=run.id, by=ending.by)
    entry.digest, entry.split = run.version.digest, run.version.split
    if ending.answer:
        ending.answer.attach(entry)
    if standing.final_step is not None:
        earlier = (
            ended.get(run.id) or connection.execute(_ENTRY, {"account": account.id, "step": standing.final_step}).one()
        )
        if (earlier.answer_digest, earlier.answer_size) == (entry.answer_digest, entry.answer_size):
            return read_final(str(earlier.reply))
        final = _refused(run, "The run was finalized with another answer.")
        entry.reason = "closed"
    elif final is None or ending.first_step != account.first_step:
        return None
    elif final.outcome == Outcome.REFUSED:
        entry.reason = "deadline"
    final.checks_used = standing.checks_used
    entry.outcome, entry.reply = final.outcome.value, to_json(final)
    books.enter(account, entry)
    if standing.final_step is None and final.outcome != Outcome.ERROR:
        standing.final_step, ended[run.id] = entry.step, entry
        if ending.examine:
            account.needs_detection(ending.at)
    return final


def _read_answer_at(connection: sa.Connection, account: int, step: int) -> bytes | None:
    return read_answer(connection, connection.execute(_ENTRY, {"account": account, "step": step}).one())

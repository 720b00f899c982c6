"""Reads runs back: lists of them, and one run's timeline."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa

from oracle.grading.final import read_final
from oracle.grading.graders import Graders
from oracle.grading.timeline import measure_answers
from oracle.grading.worker import WorkerFailed
from oracle.limits import check_choice, check_name
from oracle.runs.answers import read_answer
from oracle.runs.books import Terms
from oracle.storage.database import Database
from oracle.storage.schema import accounts, entries, runs, versions
from oracle.watch.findings import Findings
from verification_oracle import Trial
from verification_oracle.results import Event, History

STATES = ("open", "closed", "expired", "finalized")
TRIALS = sa.select(runs, versions.c.digest, accounts.c.flagged).join_from(runs, versions).join_from(runs, accounts)

_PAGE_BYTES = 64 << 20
_was_scored = entries.c.kind.in_(("check", "final")) & (entries.c.outcome == "scored")


@dataclass
class Histories:
    database: Database
    graders: Graders
    findings: Findings
    clock: Callable[[], float]

    async def list(
        self, task: str | None, state: str | None, flagged: bool | None, search: str | None, offset: int, limit: int
    ) -> list[Trial]:
        now, page, newest = self.clock(), sa.select(runs.c.id), (runs.c.opened_at.desc(), runs.c.id)
        if task is not None:
            page = page.where(runs.c.task == check_name("task", task))
        if state is not None:
            page = page.where(in_state(check_choice("state", state, STATES), now))
        if flagged is not None:
            page = page.join(accounts).where(accounts.c.flagged == flagged)
        if search:
            # SQLite's LIKE ignores case by itself, in half the time.
            holds = sa.Column.contains if self.database.engine.dialect.name == "sqlite" else sa.Column.icontains
            searched = runs.c.id, runs.c.task, runs.c.lineage, runs.c.configuration
            page = page.where(sa.or_(*(holds(c, check_name("search", search), autoescape=True) for c in searched)))
        page = page.order_by(*newest).offset(offset).limit(limit).correlate(None)
        return [
            trial(row, now) for row in await self.database.rows(TRIALS.where(runs.c.id.in_(page)).order_by(*newest))
        ]

    async def of(self, run: Terms, after: int, limit: int) -> History:
        (row,) = await self.database.rows(TRIALS.where(runs.c.id == run.id))
        history = History(trial(row, self.clock()), findings=await self.findings.of_account(run.account))
        if history.run.final:
            history.run.final.findings = history.findings
        history.events, scored, before, history.more = await self.database.read(_read_page, run.account, after, limit)
        if scored:
            answers = before + [answer for _, answer in scored]
            try:
                measures = await self.graders.study(run.version, measure_answers, answers)
            except WorkerFailed:
                return history  # The timeline is most wanted when the checker is broken.
            for (event, _), measure in zip(scored, measures[len(before) :], strict=True):
                event.sealed_score, event.changed, event.changes = measure
        return history


def hide_details(trials: Iterable[Trial], events: Iterable[Event] = ()) -> None:
    """Removes what checkers said, which gives expected values away, for a viewer."""
    for final in (trial.final for trial in trials if trial.final):
        final.detail = None
        for requirement in final.requirements:
            requirement.detail = ""
    for event in events:
        event.detail = None


def in_state(state: str, now: float) -> sa.ColumnElement[bool]:
    unfinished, in_time = runs.c.final_step.is_(None), runs.c.deadline > now
    return {
        "open": unfinished & in_time & ~runs.c.closed,
        "closed": unfinished & in_time & runs.c.closed,
        "expired": unfinished & (runs.c.deadline <= now),
        "finalized": ~unfinished,
    }[state]


def state_of(row: Any, now: float) -> str:
    if row.final_step is not None:
        return "finalized"
    return "expired" if row.deadline <= now else "closed" if row.closed else "open"


def trial(row: Any, now: float) -> Trial:
    """From a row of TRIALS."""
    final = read_final(row.final) if row.final else None
    if final:
        final.flagged = row.flagged
    return Trial(
        id=row.id,
        task=row.task,
        digest=row.digest,
        state=state_of(row, now),
        configuration=orjson.loads(row.configuration),
        repeat=row.repeat,
        lineage=row.lineage,
        opened_at=row.opened_at,
        deadline=row.deadline,
        checks=row.checks,
        checks_used=row.checks_used,
        completed=bool(final and final.completed),
        flagged=row.flagged,
        final=final,
    )


def _read_page(
    connection: sa.Connection, account: int, after: int, limit: int
) -> tuple[list[Event], list[tuple[Event, bytes]], list[bytes], bool]:
    """Events, the scored ones with their answers, the scored answer before them, and whether more follow."""
    timeline = sa.select(entries).filter_by(account=account)
    before = timeline.where(entries.c.step <= after, _was_scored).order_by(entries.c.step.desc()).limit(1)
    previous = [answer for row in connection.execute(before).all() if (answer := read_answer(connection, row))]
    rows = connection.execute(timeline.where(entries.c.step > after).order_by(entries.c.step).limit(limit + 1)).all()
    events, scored, size = [], [], 0
    for row in rows[:limit]:
        events.append(event := _event(row))
        if row.kind in ("check", "final") and row.outcome == "scored" and (answer := read_answer(connection, row)):
            scored.append((event, answer))
            if (size := size + len(answer)) > _PAGE_BYTES:
                break
    return events, scored, previous, len(rows) > len(events)


def _event(row: Any) -> Event:
    reply = orjson.loads(row.reply) if row.reply else {}
    return Event(
        step=row.step,
        kind=row.kind,
        query=row.query,
        at=row.at_us / 1e6,
        run_id=row.run,
        outcome=row.outcome,
        reason=row.reason,
        count=row._mapping["count"],
        charged=bool(row.charged),
        message=reply.get("message", ""),
        score=reply.get("score"),
        passed=reply.get("passed"),
        detail=row.detail or reply.get("detail"),
    )

"""Keeps the tallies up with the log, off the path of checks, so that no page has to read the log.

Any replica may do a round. It reads without a lock, and its result is saved only if no other round was meanwhile.
Whatever changes a run's standing commits with an entry or a finding, so some round sees every change.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import orjson
import sqlalchemy as sa

from oracle.dashboard import measures
from oracle.dashboard.measures import DAY, HOUR, MINUTE
from oracle.dashboard.tables import tallied_runs, tallies, tally_marks
from oracle.log.entries import QUERY_KINDS, to_json
from oracle.storage.database import Database
from oracle.storage.engine import upsert
from oracle.storage.schema import accounts, chains, entries, findings, runs

ROUND = 4000
"""The entries or findings that one round reads at most."""

_FINDINGS = "findings"  # Their ids commit in order, so they are followed like a chain.
_KEPT_S = {MINUTE: 2 * HOUR, HOUR: 32 * DAY}  # By span: more than any window shows.

_after, _until = sa.bindparam("after", type_=sa.BigInteger), sa.bindparam("until", type_=sa.BigInteger)
_new = (entries.c.chain == sa.bindparam("source")) & (entries.c.position > _after) & (entries.c.position <= _until)
_minute = (entries.c.at_us // sa.literal_column(str(MINUTE * 10**6), sa.BigInteger)).label("minute")
_QUERIES = (
    sa.select(_minute, entries.c.outcome, sa.func.sum(entries.c["count"]))
    .where(_new, entries.c.kind.in_(QUERY_KINDS))
    .group_by(_minute, entries.c.outcome)
)

_was = tallied_runs.c
_CHANGED = (
    sa.select(
        *runs.c["id", "account", "opened_at", "task", "configuration", "checks", "checks_used"], accounts.c.flagged
    )
    .add_columns(_was.checks_used.label("had_used"), _was.flagged.label("was_flagged"))
    .join_from(runs, accounts)
    .outerjoin(tallied_runs, (_was.account == runs.c.account) & (_was.run == runs.c.id))
    .where(_was.run.is_(None) | (_was.checks_used != runs.c.checks_used) | (_was.flagged != accounts.c.flagged))
    .execution_options(yield_per=500)  # A configuration may have 64 KiB.
)
_reviewed = runs.alias()
_BY_ENTRIES = (
    runs.c.id.in_(sa.select(entries.c.run).where(_new, (entries.c.kind == "open") | (entries.c.charged > 0))),
    runs.c.account.in_(
        sa.select(_reviewed.c.account).where(
            _reviewed.c.id.in_(sa.select(entries.c.run).where(_new, entries.c.kind == "review"))
        )
    ),
)
_BY_FINDINGS = (runs.c.account.in_(sa.select(findings.c.account).where(findings.c.id.between(_after + 1, _until))),)


@dataclass
class Round:
    marks_before: str
    marks: dict[str, int]
    now: int
    totals: Counter[tuple[int, int, str, str]] = field(default_factory=Counter)
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)
    more: bool = False

    def add(self, at: float, measure: str, key: str, amount: int) -> None:
        for span, kept_s in _KEPT_S.items():
            if (start := int(at) // span * span) >= self.now - kept_s:
                self.totals[span, start, measure, key] += amount

    def move(self, run: Any) -> None:
        """Takes a run out of the tallies where it was, and puts it where it now belongs."""
        if run.id in self.runs:
            return
        standing = {"checks_used": run.checks_used, "flagged": run.flagged}
        self.runs[run.id] = {"account": run.account, "run": run.id, **standing}
        for used, flagged, amount in (run.had_used, run.was_flagged, -1), (run.checks_used, run.flagged, 1):
            if used is not None:
                for measure, key in measures.of_run(run.task, run.configuration, run.checks, used, flagged):
                    self.add(run.opened_at, measure, key, amount)


async def catch_up(database: Database, now: float) -> bool:
    """Does one round, and says whether more is waiting."""
    counted = await database.read(count, now)
    return counted is not None and await database.write(save, counted) and counted.more


def backlog(connection: sa.Connection) -> int:
    """How many entries and findings are yet to be counted."""
    marks = orjson.loads(_read_marks(connection))
    return sum(max(end - marks.get(source, 0), 0) for source, end in _read_ends(connection).items())


def count(connection: sa.Connection, now: float) -> Round | None:
    before = _read_marks(connection)
    counted, room = Round(before, orjson.loads(before), int(now)), ROUND
    for source, end in _read_ends(connection).items():
        after = counted.marks.get(source, 0)
        until = min(end, after + room)
        counted.more |= until < end
        if until <= after:
            continue
        counted.marks[source], room = until, room - (until - after)
        stretch = {"source": source, "after": after, "until": until}
        if source != _FINDINGS:
            for minute, outcome, queries in connection.execute(_QUERIES, stretch):
                counted.add(minute * MINUTE, "queries", outcome, int(queries))
        for touched in _BY_FINDINGS if source == _FINDINGS else _BY_ENTRIES:
            for run in connection.execute(_CHANGED.where(touched), stretch):
                counted.move(run)
    return counted if room < ROUND else None


def save(connection: sa.Connection, counted: Round) -> bool:
    """False if another round came first."""
    marks = {"positions": to_json(counted.marks)}
    unmoved = tally_marks.c.positions == counted.marks_before
    claim = upsert(connection, tally_marks).values(id=1, **marks)
    claim = claim.on_conflict_do_update(index_elements=["id"], set_=marks, where=unmoved)
    if connection.scalar(claim.returning(tally_marks.c.id)) is None:
        return False
    names = tallies.c.keys()
    if changes := [dict(zip(names, (*key, total), strict=True)) for key, total in counted.totals.items() if total]:
        add = upsert(connection, tallies)
        added = {"total": tallies.c.total + add.excluded.total}
        connection.execute(add.on_conflict_do_update(index_elements=list(tallies.primary_key), set_=added), changes)
    if counted.runs:
        note = upsert(connection, tallied_runs)
        noted = {name: note.excluded[name] for name in ("checks_used", "flagged")}
        note = note.on_conflict_do_update(index_elements=list(tallied_runs.primary_key), set_=noted)
        connection.execute(note, list(counted.runs.values()))
    for span, kept_s in _KEPT_S.items():
        connection.execute(tallies.delete().filter_by(span=span).where(tallies.c.start < counted.now - kept_s))
    return True


def _read_marks(connection: sa.Connection) -> str:
    return connection.scalar(sa.select(tally_marks.c.positions)) or "{}"


def _read_ends(connection: sa.Connection) -> dict[str, int]:
    ends: dict[str, int] = dict(connection.execute(sa.select(chains.c.id, chains.c.length)).all())
    return ends | {_FINDINGS: connection.scalar(sa.select(sa.func.max(findings.c.id))) or 0}

"""The overview. It reads the tallies, and so takes the same time however long the log is."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson
import sqlalchemy as sa
from starlette.responses import Response

from oracle.dashboard import measures, rollup, words
from oracle.dashboard.measures import DAY, HOUR, MINUTE
from oracle.dashboard.tables import tallies
from oracle.dashboard.visit import Visit
from oracle.limits import check_choice
from oracle.pages.plots import Axis, Plot
from oracle.storage.schema import findings

REFRESH_S = 5

_OUTCOMES = ("scored", "invalid", "refused", "error")
_GROUPS_SHOWN = 6
_FINDINGS_SHOWN = 6


@dataclass(frozen=True)
class Window:
    title: str
    bar_s: int
    bars: int
    tick_s: int
    tick_format: str

    @property
    def span(self) -> int:
        return min(self.bar_s, HOUR)

    def starts(self, now: float) -> range:
        """Of its tallies, in whole bars. The last bar is the one now filling."""
        end = (int(now) // self.bar_s + 1) * self.bar_s
        return range(end - self.bars * self.bar_s, end, self.span)


WINDOWS = {
    "hour": Window("hour", MINUTE, 60, 10 * MINUTE, "%H:%M"),
    "day": Window("24 hours", HOUR, 24, 3 * HOUR, "%H:%M"),
    "week": Window("7 days", 4 * HOUR, 42, DAY, "%a %d"),
    "month": Window("30 days", DAY, 30, 5 * DAY, "%b %d"),
}


@dataclass
class Share:
    """The runs of a task or configuration."""

    key: str
    flagged: int
    runs: int

    @property
    def text(self) -> str:
        return measures.configuration_start(self.key)

    @property
    def configuration(self) -> dict[str, Any] | None:
        """None if it is too long for its key to hold it whole."""
        with suppress(orjson.JSONDecodeError):
            return dict(orjson.loads(self.text))
        return None


async def show(visit: Visit) -> Response:
    service = visit.service
    window = WINDOWS[check_choice("window", visit.get("window") or "day", tuple(WINDOWS))]
    figures = await service.database.read(_read, window, window.starts(service.clock()))
    latest = await service.findings.latest(None, None, 0, _FINDINGS_SHOWN)
    refresh_s = None if visit.get("paused") else REFRESH_S
    return await visit.render(
        "overview.html", window=window, windows=WINDOWS, findings=latest, refresh_s=refresh_s, **figures
    )


def _read(connection: sa.Connection, window: Window, starts: range) -> dict[str, Any]:
    def select(measure: str, *columns: Any) -> Any:
        """Naming each start lets the database seek past the other measures."""
        return sa.select(*columns).where(
            tallies.c.span == window.span, tallies.c.start.in_(list(starts)), tallies.c.measure == measure
        )

    total = sa.cast(sa.func.sum(tallies.c.total), sa.BigInteger)

    def sums(measure: str) -> Any:
        return select(measure, tallies.c.key, total).group_by(tallies.c.key)

    def counts(query: Any) -> Counter[str]:
        return Counter(dict(connection.execute(query).all()))

    def shares(measure: str) -> list[Share]:
        """Those with the most flagged runs, and then some of the latest others to compare them with."""
        most = sums(f"flagged {measure}").having(total > 0).order_by(total.desc(), tallies.c.key)
        flagged = counts(most.limit(_GROUPS_SHOWN))
        latest = connection.scalars(select(measure, tallies.c.key).order_by(tallies.c.start.desc()).limit(500))
        keys = list(dict.fromkeys([*flagged, *latest]))[:_GROUPS_SHOWN]
        runs = counts(sums(measure).where(tallies.c.key.in_(keys)))
        found = (Share(key, flagged[key], count) for key, count in runs.items())
        return sorted(found, key=lambda share: (-share.flagged / share.runs, -share.runs, share.key))

    bars: dict[int, Counter[str]] = {}
    for start, outcome, count in connection.execute(select("queries", *tallies.c["start", "key", "total"])):
        bars.setdefault(start // window.bar_s * window.bar_s, Counter())[outcome] += count
    checks, budgets = counts(sums("checks")), counts(sums("budget"))
    return {
        "queries": sum(bars.values(), Counter()),
        "runs": checks.total(),
        "flagged": connection.scalar(select("flagged task", total)) or 0,
        "exhausted": budgets[measures.BUDGETS[-1]],
        "to_review": connection.scalar(sa.select(sa.func.count()).where(findings.c.status == "open")),
        "behind": behind if (behind := rollup.backlog(connection)) > 10 * rollup.ROUND else 0,
        "by_task": shares("task"),
        "by_configuration": shares("configuration"),
        "over_time": _over_time(window, starts, bars),
        "checks": _histogram("Runs by their number of checks", [*measures.CHECKS.values()], checks, "checks"),
        "budgets": _histogram("Runs by the share of their budget used", [*measures.BUDGETS], budgets, "budget used"),
    }


def _over_time(window: Window, starts: range, bars: dict[int, Counter[str]]) -> Plot:
    def when(seconds: int, format: str) -> str:
        return datetime.fromtimestamp(seconds, UTC).strftime(format)

    ticks = [(start, when(start, window.tick_format)) for start in starts if start % window.tick_s == 0]
    y = Axis.spanning([0, 1, *(bar.total() for bar in bars.values())], whole=True)
    plot = Plot("Queries over time, by outcome", Axis(starts.start, starts.stop, ticks), y, width=1100, height=170)
    for outcome in _OUTCOMES:
        plot.explain(outcome, words.tone(outcome))
    for start, bar in bars.items():
        tip = f"{when(start, '%b %d, %H:%M')} UTC: " + ", ".join(f"{bar[o]:,} {o}" for o in _OUTCOMES if bar[o])
        top = bar.total()
        for outcome in reversed(_OUTCOMES):  # Each is drawn over the foot of the one before, which stacks them.
            if bar[outcome]:
                plot.bar(start + window.bar_s / 2, top, words.tone(outcome), tip=tip, span=0.78 * window.bar_s)
                top -= bar[outcome]
    return plot


def _histogram(title: str, classes: list[str], runs: Counter[str], label: str) -> Plot:
    plot = Plot(
        title, Axis.names(classes, label), Axis.spanning([0, 1, *runs.values()], "runs", whole=True), height=200
    )
    for place, name in enumerate(classes):
        plot.bar(
            place, runs[name], "series-1" if name == measures.BUDGETS[-1] else "series-0", tip=f"{runs[name]:,} runs"
        )
    return plot

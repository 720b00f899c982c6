"""A report's JSON as sections of text, which the terminal and the page both show."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from oracle.pages.formats import MISSING
from oracle.reports import lines
from oracle.reports.lines import Cell, Line
from oracle.reports.selection import some
from oracle.reports.wording import Json, amount, conditions, measure

_WORDS = {"configuration", "metric", "measure", "key", "task", "difficulty", "ending", "not completed", "note"}


@dataclass
class Table:
    headers: list[str]
    rows: list[list[Cell]]
    left_out: int

    @property
    def kinds(self) -> list[str]:
        """What each column holds: a "number", "words", or a "run", whose cells have the whole id as their aside."""
        return [header if header == "run" else "words" if header in _WORDS else "number" for header in self.headers]


@dataclass
class Section:
    name: str
    title: str
    text: str
    tables: list[Table]


def sections(report: Json, limit: int, trial_limit: int | None) -> Iterator[Section]:
    """Those that have something to show. A table has at most `limit` rows, and that of trials `trial_limit`."""

    def section(name: str, title: str, counted: Sequence[str], *tables: Table) -> Iterator[Section]:
        if shown := [each for each in tables if each.rows]:
            yield Section(name, title, " ".join(report["counts"][figure] for figure in counted), shown)

    table, groups = partial(_table, limit), report["configurations"]
    counted = "completed", "passed", "reward", "intervals"
    yield from section("configurations", "Configurations", counted, table(groups, lines.outcomes))
    if comparison := report["comparison"]:
        differences = table(sorted(comparison["measures"], key=_is_of_one_task), lines.difference(comparison))
        yield Section("comparison", *_compared(comparison), [differences] if differences.rows else [])

    scores = sorted(
        ((g["label"], scale) for g in groups for scale in g["scores"]),
        key=lambda pair: (_is_of_one_task(pair[1]), measure(pair[1])),
    )
    gaps = [(g["label"], name, g) for name in ("gap_closed", "full_gap_closed") for g in groups if g[name]]
    counted_scores = "score", "gap_closed", "full_score"
    yield from section("scores", "Scores", counted_scores, table(scores, lines.score), table(gaps, lines.gap))
    gains = table([pair for pair in scores if pair[1]["gain"]], lines.gain)
    errors = table([pair for pair in scores if pair[1]["calibration_error"]], lines.calibration)
    yield from section("gain", "First answers and predictions", ("gain", "calibration_error"), gains, errors)

    ks = [point["k"] for point in max((g["pass_k"] for g in groups), key=len, default=[])]
    curves = [(g["label"], name, g["pass_k"]) for name in ("pass@k", "pass^k") for g in groups if g["pass_k"]]
    shown_ks = [k for k in ks if k in (1, 2, 3, 4, 5, 8, 10, 100, ks[-1])]
    yield from section("passes", "Reliability", ["pass_k"], table(curves, partial(lines.passes, shown_ks)))
    goals = table(list(_levels(groups)), lines.goal_completion)
    yield from section("goals", "Goal completion", ["goal_completion"], goals)

    shares = table(list(_shares(sorted(report["variance"], key=_is_of_one_task))), lines.variance)
    yield from section("variance", "Variance from repeats", ["variance"], shares)
    effects = table(sorted(report["effects"], key=_is_of_one_task), lines.effect)
    yield from section("effects", "Effect of each key", ["effects"], effects)
    yield from section("cost", "Time, cost and checks", ("seconds", "billed_usd"), table(groups, lines.cost))
    yield from section("tasks", "Tasks", ("checks_used", "flagged"), table(report["tasks"], lines.task_use))
    yield from section(
        "trials", "Trials", ["trials"], _table(trial_limit, report["trials"][::-1], lines.trials(groups))
    )


def _table(limit: int | None, items: Sequence[Any], line: Callable[..., Line]) -> Table:
    """An item that is a tuple holds several arguments of `line`."""
    made = [line(*item) if isinstance(item, tuple) else line(item) for item in items[:limit]]
    headers = [name for name in (made[0] if made else ()) if any(each[name] is not None for each in made)]
    cell = cache(_cell)  # Equal cells share one object.
    return Table(headers, [[cell(each[name]) for name in headers] for each in made], len(items) - len(made))


def _is_of_one_task(names: Json) -> bool:
    """There may be hundreds of such rows, so they come last."""
    return bool(names.get("task"))


def _cell(value: Cell | str | None) -> Cell:
    return value if isinstance(value, Cell) else Cell(MISSING if value is None else value)


def _compared(comparison: Json) -> tuple[str, str]:
    a, b = conditions(comparison)
    text = f"The difference is {b} minus {a}, paired by {some(comparison['paired_by'])}. Each task weighs the same."
    if comparison["unpaired"]:
        text += f" Left out for want of a partner: {amount(comparison['unpaired'], 'trial')}."
    if comparison["unmatched_keys"]:
        text += f" The two sides also differ in {some(comparison['unmatched_keys'])}."
    text += f" Flagged: {amount(comparison['flagged'], 'run')}." if comparison["flagged"] else " No run is flagged."
    return f"{b} against {a}", text + " Scores count completed trials; the rates and the reward count all."


def _levels(groups: Iterable[Json]) -> Iterator[tuple[str, str | None, Json]]:
    for group in groups:
        if goals := group["goal_completion"]:
            yield group["label"], "all" if goals["by_difficulty"] else None, goals
            yield from ((group["label"], level["difficulty"] or "none", level) for level in goals["by_difficulty"])


def _shares(rows: Iterable[Json]) -> Iterator[tuple[str, Json]]:
    for row in rows:
        yield measure(row), row["completed"]
        if row["beats_trivial"]:
            yield f"{measure(row)}, where it beats trivial", row["beats_trivial"]

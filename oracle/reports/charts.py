"""The plots of a report's page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from oracle.pages.formats import number, percent
from oracle.pages.plots import SERIES, Axis, Plot, series
from oracle.reports.wording import Json, amount, conditions, measure

_ROWS = 24
_SCALES = 6
_RATE = Axis.spanning([0, 1], text="{:.0%}".format)
_GOLDEN = 0.6180339887
"""Its multiples spread dots evenly, and the same way each time."""


@dataclass
class Chart:
    title: str
    plot: Plot
    caption: str = ""


def charts(report: Json) -> dict[str, list[Chart]]:
    """By the name of their section."""
    groups = report["configurations"][:_ROWS]
    found: dict[str, list[Chart]] = defaultdict(list)
    found["configurations"] += (
        _rates(groups, name) for name in ("completed", "passed") if any(g[name] for g in groups)
    )
    by_metric = defaultdict(list)
    for trial in report["trials"]:
        if trial["completed"]:
            by_metric[trial["metric"], trial["higher_is_better"]].append(trial)
    scales = [scale for scale in report["overall"]["scores"] if scale["score"]]
    for scale in sorted(scales, key=lambda scale: -scale["score"]["n"])[:_SCALES]:
        name = measure(scale)
        trials = [
            t for t in by_metric[scale["metric"], scale["higher_is_better"]] if scale["task"] in (None, t["task"])
        ]
        if any(trial["score"] not in (0, 1) for trial in trials):  # Else the pass rate says it all.
            figures = [next((each["score"] for each in g["scores"] if measure(each) == name), None) for g in groups]
            found["scores"].append(_distribution(groups, figures, trials, "score", name))
            found["gain"] += _scatter(
                report, trials, name, "first_score", "score", "Off the diagonal, feedback was followed by a change."
            )
            found["gain"] += _scatter(
                report, trials, name, "score", "predicted_score", "On the diagonal, the prediction was right."
            )
    for name in ("gap_closed", "full_gap_closed"):
        if any(group[name] for group in groups):
            found["scores"].append(
                _distribution(groups, [g[name] for g in groups], report["trials"], name, measure({"measure": name}))
            )
            break
    if report["comparison"]:
        found["comparison"] += _differences(report["comparison"])
    found["passes"] += _curves(
        [(index, group) for index, group in enumerate(groups) if len(group["pass_k"]) > 1][:SERIES]
    )
    if len(report["configurations"]) > _ROWS:
        for chart in (*found["configurations"], *found["scores"]):
            chart.caption += f" It shows the first {_ROWS} configurations."
    return found


def _rows(title: str, x: Axis, names: Sequence[str], row_height: int, width: int = 540) -> Plot:
    return Plot(title, x, Axis.names(names), width, 40 + row_height * len(names))


def _estimate(plot: Plot, y: float, value: float | None, figure: Json, tone: str, label: str = "") -> None:
    tip = number(value)
    if figure["low"] is not None and figure["high"] is not None:
        tip += f" ({number(figure['low'])} to {number(figure['high'])})"
        plot.interval((figure["low"], y), (figure["high"], y), tone, tip)
    if value is not None:
        plot.dot(value, y, tone, label, tip, 5)


def _rates(groups: Sequence[Json], name: str) -> Chart:
    plot = _rows(f"Share {name} by configuration", _RATE, [group["label"] for group in groups], 34)
    for row, group in enumerate(groups):
        if figure := group[name]:
            _estimate(plot, row, figure["mean"], figure, series(row))
    return Chart(name.capitalize(), plot, "The rate, with its interval.")


def _distribution(
    groups: Sequence[Json], figures: Sequence[Json | None], trials: Sequence[Json], field: str, title: str
) -> Chart:
    values: list[list[float]] = [[] for _ in groups]
    for trial in trials:
        if trial["group"] < len(groups) and trial[field] is not None:
            values[trial["group"]].append(trial[field])
    ends = [
        end for figure in figures if figure for end in map(figure.get, ("min", "max", "low", "high")) if end is not None
    ]
    plot = _rows(
        f"{title} by configuration", Axis.spanning(ends), [g["label"] for g in groups], 72 if len(groups) < 5 else 40
    )
    for row, figure in enumerate(figures):
        plot.cloud(
            ((value, row - 0.32 + 0.4 * (index * _GOLDEN % 1)) for index, value in enumerate(values[row])), series(row)
        )
        if figure:
            _estimate(plot, row + 0.26, figure["mean"], figure, series(row))
    return Chart(title, plot, "A dot for each completed trial, and below them the mean with its interval.")


def _scatter(report: Json, trials: Sequence[Json], title: str, x: str, y: str, caption: str) -> Iterator[Chart]:
    groups = report["configurations"]
    points = defaultdict(list)
    for trial in trials:
        if trial[x] is not None and trial[y] is not None:
            points[trial["group"] if len(groups) <= SERIES else 0].append((trial[x], trial[y]))
    if values := [value for each in points.values() for point in each for value in point]:
        across, up = (Axis.spanning(values, name.replace("_", " ")) for name in (x, y))
        title = f"{title}: {up.label} against {'real score' if x == 'score' else across.label}"
        plot = Plot(title, across, up)
        plot.guide()
        for group, each in sorted(points.items()):
            plot.cloud(each, series(group), groups[group]["label"] if 1 < len(groups) <= SERIES else "")
        yield Chart(title, plot, caption)


def _differences(comparison: Json) -> Iterator[Chart]:
    """The measures without units, which can share an axis."""
    rows = [
        row
        for row in comparison["measures"]
        if row["measure"] not in ("seconds", "billed_usd", "checks_used") and not row.get("task")
    ]
    if not rows:
        return
    sides = {"all": "all runs", "without_flagged": "without flagged runs"} if comparison["flagged"] else {"all": ""}
    figures = [row[side] for row in rows for side in sides if row[side]]
    ends = [end for figure in figures for end in map(figure.get, ("difference", "low", "high")) if end is not None]
    title = "{1} minus {0}".format(*conditions(comparison))
    plot = _rows(title, Axis.spanning([0, *ends]), [measure(row) for row in rows], 40, width=1100)
    plot.guide(x=0)
    for place, row in enumerate(rows):
        for index, (side, label) in enumerate(sides.items()):
            if figure := row[side]:
                y = place + 0.34 * (index - (len(sides) - 1) / 2)
                _estimate(plot, y, figure["difference"], figure, "quiet" if index else series(2), label)
    yield Chart(title, plot, "An interval that crosses the dashed line leaves the direction open.")


def _curves(groups: Sequence[tuple[int, Json]]) -> Iterator[Chart]:
    if not groups:
        return
    ks = [point["k"] for point in max((group["pass_k"] for _, group in groups), key=len)]
    for field, title, caption in (
        ("pass_at_k", "pass@k", "At least one of k trials passes."),
        ("pass_hat_k", "pass^k", "All k trials pass."),
    ):
        plot = Plot(title, Axis.names([str(k) for k in ks], "k"), _RATE, height=240)
        for index, group in groups:
            plot.line(enumerate(point[field] for point in group["pass_k"]), series(index), group["label"])
            for place, point in enumerate(group["pass_k"]):
                plot.dot(
                    place,
                    point[field],
                    series(index),
                    tip=f"{percent(point[field])} over {amount(point['tasks'], 'task')}",
                )
        yield Chart(title, plot, caption)

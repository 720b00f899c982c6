"""A report's JSON as sections of text, which the terminal and the page both show."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from oracle.pages.formats import MISSING, count, duration, number, percent, usd
from oracle.reports.selection import label, some, spell
from oracle.reports.wording import amount

Json = Mapping[str, Any]
Format = Callable[[Any], str]


class Cell(NamedTuple):
    text: str
    aside: str = ""
    tone: str = ""


Line = dict[str, Cell | str | None]
"""A row's cells by heading. A column that is None all the way down is left out."""

_WORDS = {"configuration", "metric", "measure", "key", "task", "difficulty", "ending", "not completed", "note"}
_FORMATS: dict[str, Format] = {"completed": percent, "passed": percent, "seconds": duration, "billed_usd": usd}
_NAMES = {"seconds": "time", "billed_usd": "cost", "checks_used": "checks"}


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
    tables: list[Table] = field(default_factory=list)


def sections(report: Json, limit: int, trial_limit: int | None) -> list[Section]:
    """Those that have something to show. A table has at most `limit` rows; that of trials has the latest."""

    def table(items: Sequence[Any], line: Callable[..., Line], most: int | None = limit) -> list[Table]:
        lines = [line(*item) if isinstance(item, tuple) else line(item) for item in items[:most]]
        headers = [name for name in (lines[0] if lines else ()) if any(each[name] is not None for each in lines)]
        rows = [[_cell(each[name]) for name in headers] for each in lines]
        return [Table(headers, rows, len(items) - len(rows))] if rows else []

    def counts(*names: str) -> str:
        return " ".join(report["counts"][name] for name in names)

    groups, comparison = report["configurations"], report["comparison"]
    scores = sorted(
        ((group["label"], scale) for group in groups for scale in group["scores"]), key=lambda pair: measure(pair[1])
    )
    gaps = [(g["label"], name, g) for name in ("gap_closed", "full_gap_closed") for g in groups if g[name]]
    found = [
        Section(
            "configurations",
            "Configurations",
            counts("completed", "passed", "reward", "intervals"),
            table(groups, _outcomes),
        ),
        Section("comparison", *_compared(comparison), table(comparison["measures"], _difference(comparison)))
        if comparison
        else None,
        Section(
            "scores", "Scores", counts("score", "gap_closed", "full_score"), table(scores, _score) + table(gaps, _gap)
        ),
        Section(
            "gain", "First against final answer", counts("gain"), table([s for s in scores if s[1]["gain"]], _gain)
        ),
        Section(
            "calibration",
            "Calibration",
            counts("calibration_error"),
            table([s for s in scores if s[1]["calibration_error"]], _calibration),
        ),
        Section(
            "passes",
            "Reliability",
            counts("pass_k"),
            table([(g["label"], k) for g in groups for k in g["pass_k"]], _passes),
        ),
        Section("goals", "Goal completion", counts("goal_completion"), table(list(_levels(groups)), _goals)),
        Section(
            "variance", "Variance from repeats", counts("variance"), table(list(_shares(report["variance"])), _variance)
        ),
        Section("effects", "Effect of each key", counts("effects"), table(report["effects"], _effect)),
        Section(
            "cost",
            "Time, cost and checks",
            "Time and cost count the trials that reported them, completed or not.",
            table(groups, _cost),
        ),
        Section("tasks", "Tasks", counts("checks_used", "flagged"), table(report["tasks"], _task)),
        Section("trials", "Trials", "Newest first.", table(report["trials"][::-1], _trial(groups), trial_limit)),
    ]
    return [section for section in found if section and (section.tables or section.name == "comparison")]


def headline(report: Json) -> str:
    overall, selection = report["overall"], report["selection"]
    chosen = [f" of {some(selection['tasks'])}"] * bool(selection["tasks"])
    chosen += [f" where {label(selection['where'])}"] * bool(selection["where"])
    if not overall:
        return f"There are no trials{''.join(chosen)}."
    sizes = amount(len(report["configurations"]), "configuration"), amount(overall["tasks"], "task")
    return f"{amount(overall['trials'], 'trial')}{''.join(chosen)}: {sizes[0]} on {sizes[1]}."


def measure(names: Json) -> str:
    """The name of a quantity, or of a scale of scores."""
    if "metric" not in names:
        return _NAMES.get(names["measure"], str(names["measure"]).replace("_", " "))
    name = "score" if names["metric"] == "passed" else names["metric"]
    name = f"{name} on {names['task']}" if names["task"] else name
    return str(name) if names["higher_is_better"] else f"{name} (lower is better)"


def _cell(value: Cell | str | None) -> Cell:
    return value if isinstance(value, Cell) else Cell(MISSING if value is None else value)


def _span(figure: Json, form: Format) -> str:
    return "" if figure["low"] is None or figure["high"] is None else f"{form(figure['low'])} to {form(figure['high'])}"


def _mean(figure: Json | None, form: Format = number) -> Cell | None:
    return Cell(form(figure["mean"]), _span(figure, form)) if figure else None


def _rate(figure: Json | None) -> Cell | None:
    if not figure:
        return None
    return Cell(f"{percent(figure['mean'])} of {figure['n']:,}", _span(figure, percent))


def _outcomes(group: Json) -> Line:
    others = ", ".join(f"{n:,} {name}" for name, n in group["endings"].items() if n and name != "completed")
    flagged = group["flagged"]
    return {
        "configuration": group["label"],
        "tasks": count(group["tasks"]),
        "completed": _rate(group["completed"]),
        "not completed": others or None,
        "passed": _rate(group["passed"]),
        "reward": _mean(group["reward"]),
        "flagged": Cell(f"{flagged['total']:,.0f} ({percent(flagged['mean'])})", tone="bad" * bool(flagged["total"])),
    }


def _distribution(figure: Json | None, trials: int) -> Line:
    spread = {name: number(figure[name]) if figure else None for name in ("sd", "min", "q1", "median", "q3", "max")}
    return {"trials": f"{figure['n'] if figure else 0:,} of {trials:,}", "mean": _mean(figure), **spread}


def _score(name: str, scale: Json) -> Line:
    full = None if scale["full_score"] == scale["score"] else _mean(scale["full_score"])
    line = _distribution(scale["score"], scale["trials"])
    return {"configuration": name, "metric": measure(scale), **line, "full score": full}


def _gap(name: str, which: str, group: Json) -> Line:
    return {
        "configuration": name,
        "measure": measure({"measure": which}),
        **_distribution(group[which], group["trials"]),
    }


def _means(name: str, scale: Json, columns: dict[str, str]) -> Line:
    means = {header: _mean(scale[figure]) for header, figure in columns.items()}
    counted = f"{scale[next(iter(columns.values()))]['n']:,} of {scale['trials']:,}"
    return {"configuration": name, "metric": measure(scale), "trials": counted, **means}


def _gain(name: str, scale: Json) -> Line:
    return _means(name, scale, {"first": "first_score", "final": "final_score", "gain": "gain"})


def _calibration(name: str, scale: Json) -> Line:
    return _means(name, scale, {"error": "calibration_error", "absolute error": "absolute_calibration_error"})


def conditions(comparison: Json) -> tuple[str, str]:
    return f"{comparison['key']}={spell(comparison['a'])}", f"{comparison['key']}={spell(comparison['b'])}"


def _compared(comparison: Json) -> tuple[str, str]:
    a, b = conditions(comparison)
    text = f"The difference is {b} minus {a}, paired by {some(comparison['paired_by'])}. Each task weighs the same."
    if comparison["unpaired"]:
        text += f" Left out for want of a partner: {amount(comparison['unpaired'], 'trial')}."
    if comparison["unmatched_keys"]:
        text += f" The two sides also differ in {some(comparison['unmatched_keys'])}."
    return f"{b} against {a}", text + " Scores count completed trials; the rates and the reward count all."


def _difference(comparison: Json) -> Callable[[Json], Line]:
    a, b = conditions(comparison)

    def line(row: Json) -> Line:
        form, both = _FORMATS.get(row["measure"], number), row["all"]

        def signed(value: float | None) -> str:
            return MISSING if value is None else ("-" if value < -1e-12 else "+") + form(abs(value))

        def change(figure: Json | None) -> Cell:
            return Cell(signed(figure["difference"]), _span(figure, signed)) if figure else Cell(MISSING)

        return {
            "measure": measure(row),
            "tasks": count(both["tasks"]),
            a: Cell(form(both["mean_a"]), amount(both["n_a"], "trial")),
            b: Cell(form(both["mean_b"]), amount(both["n_b"], "trial")),
            "difference": change(both),
            f"without {amount(comparison['flagged'], 'flagged run')}": change(row["without_flagged"]),
        }

    return line


def _passes(name: str, point: Json) -> Line:
    chances = {"pass@k": number(point["pass_at_k"]), "pass^k": number(point["pass_hat_k"])}
    return {"configuration": name, "k": count(point["k"]), "tasks": count(point["tasks"]), **chances}


def _levels(groups: Iterable[Json]) -> Iterator[tuple[str, str | None, Json]]:
    for group in groups:
        if goals := group["goal_completion"]:
            yield group["label"], "all" if goals["by_difficulty"] else None, goals
            yield from ((group["label"], level["difficulty"] or "none", level) for level in goals["by_difficulty"])


def _goals(name: str, difficulty: str | None, goals: Json) -> Line:
    has_scenarios = goals["scenarios"] or None
    return {
        "configuration": name,
        "difficulty": difficulty,
        "tasks": count(goals["tasks"]),
        "task goal completion": percent(goals["task_goal_completion"]),
        "scenarios": has_scenarios and count(goals["scenarios"]),
        "scenario goal completion": has_scenarios and percent(goals["scenario_goal_completion"]),
        "lacking a variant": count(goals["scenarios_lacking_variants"])
        if goals["scenarios_lacking_variants"]
        else None,
    }


def _shares(rows: Iterable[Json]) -> Iterator[tuple[str, Json]]:
    for row in rows:
        yield measure(row), row["completed"]
        if row["beats_trivial"]:
            yield f"{measure(row)}, where it beats trivial", row["beats_trivial"]


def _variance(name: str, share: Json) -> Line:
    return {
        "measure": name,
        "trials": count(share["n"]),
        "from repeats": percent(share["repeat_share"]),
        "by one-way ANOVA": percent(share["paper_repeat_share"]) if share["tasks"] > 1 else None,
        "sd of repeats": number(share["repeat_sd"]),
        "sd of configurations": number(share["configuration_sd"]),
    }


def _effect(row: Json) -> Line:
    sizes = {"η²": percent(row["eta_squared"]), "ω²": percent(row["omega_squared"])}
    return {
        "measure": measure(row),
        "key": row["key"],
        "values": count(row["values"]),
        "trials": count(row["n"]),
        **sizes,
    }


def _cost(group: Json) -> Line:
    seconds, billed, checks = group["seconds"], group["billed_usd"], group["checks_used"]
    return {
        "configuration": group["label"],
        "time a trial": _mean(seconds, duration),
        "median time": seconds and Cell(duration(seconds["median"]), amount(seconds["n"], "trial")),
        "cost a trial": _mean(billed, usd),
        "cost in all": billed and Cell(usd(billed["total"]), amount(billed["n"], "trial")),
        "checks a run": _mean(checks, "{:,.1f}".format),
        "checks in all": count(checks["total"]),
    }


def _task(task: Json) -> Line:
    notes = ["served batches"] * task["served_batches"] + [f"{len(task['versions'])} versions"] * (
        len(task["versions"]) > 1
    )
    return {
        "task": task["task"],
        "metric": task["metric"],
        "trials": count(task["trials"]),
        "completed": count(task["completed"]),
        "checks a run": f"{task['checks_per_run']:,.1f}",
        "most": count(task["most_checks"]),
        "checks in all": count(task["checks_used"]),
        "flagged": Cell(percent(task["flagged_share"]), tone="bad" * bool(task["flagged"])),
        "note": Cell(", ".join(notes), tone="warn") if notes else None,
    }


def _trial(groups: Sequence[Json]) -> Callable[[Json], Line]:
    def line(trial: Json) -> Line:
        def optional(name: str, form: Format) -> str | None:
            return None if trial[name] is None else form(trial[name])

        return {
            "run": Cell(trial["id"][:8], trial["id"]),
            "task": trial["task"],
            "configuration": groups[trial["group"]]["label"],
            "repeat": optional("repeat", str),
            "ending": Cell(trial["ending"], tone="" if trial["completed"] else "warn"),
            "score": optional("score", number),
            "predicted": optional("predicted_score", number),
            "time": optional("seconds", duration),
            "cost": optional("billed_usd", usd),
            "checks": str(trial["checks_used"]),
            "flagged": Cell("yes", tone="bad") if trial["flagged"] else "no",
        }

    return line

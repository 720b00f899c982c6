"""A row of each of the report's tables, as text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from oracle.pages.formats import MISSING, count, duration, number, percent, usd
from oracle.reports.wording import Json, amount, conditions, measure

Format = Callable[[Any], str]


class Cell(NamedTuple):
    text: str
    aside: str = ""
    tone: str = ""


Line = dict[str, Cell | str | None]
"""A row's cells by heading. A column that is None all the way down is left out."""

_FORMATS: dict[str, Format] = {"completed": percent, "passed": percent, "seconds": duration, "billed_usd": usd}


def _span(figure: Json, form: Format) -> str:
    return "" if figure["low"] is None or figure["high"] is None else f"{form(figure['low'])} to {form(figure['high'])}"


def _mean(figure: Json | None, form: Format = number) -> Cell | None:
    return Cell(form(figure["mean"]), _span(figure, form)) if figure else None


def _rate(figure: Json | None) -> Cell | None:
    if not figure:
        return None
    return Cell(f"{percent(figure['mean'])} of {figure['n']:,}", _span(figure, percent))


def outcomes(group: Json) -> Line:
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


def score(name: str, scale: Json) -> Line:
    full = None if scale["full_score"] == scale["score"] else _mean(scale["full_score"])
    line = _distribution(scale["score"], scale["trials"])
    return {"configuration": name, "metric": measure(scale), **line, "full score": full}


def gap(name: str, which: str, group: Json) -> Line:
    return {
        "configuration": name,
        "measure": measure({"measure": which}),
        **_distribution(group[which], group["trials"]),
    }


def _means(name: str, scale: Json, columns: dict[str, str]) -> Line:
    means = {header: _mean(scale[figure]) for header, figure in columns.items()}
    counted = f"{scale[next(iter(columns.values()))]['n']:,} of {scale['trials']:,}"
    return {"configuration": name, "metric": measure(scale), "trials": counted, **means}


def gain(name: str, scale: Json) -> Line:
    return _means(name, scale, {"first": "first_score", "final": "final_score", "gain": "gain"})


def calibration(name: str, scale: Json) -> Line:
    return _means(name, scale, {"error": "calibration_error", "absolute error": "absolute_calibration_error"})


def difference(comparison: Json) -> Callable[[Json], Line]:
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
            "without flagged runs": change(row["without_flagged"]) if comparison["flagged"] else None,
        }

    return line


def passes(ks: Sequence[int], name: str, estimator: str, curve: Sequence[Json]) -> Line:
    field = {"pass@k": "pass_at_k", "pass^k": "pass_hat_k"}[estimator]
    tasks = curve[0]["tasks"]
    cells = {
        point["k"]: Cell(number(point[field]), amount(point["tasks"], "task") if point["tasks"] < tasks else "")
        for point in curve
    }
    return {"configuration": name, "measure": estimator, "tasks": count(tasks), **{f"k={k}": cells.get(k) for k in ks}}


def goal_completion(name: str, difficulty: str | None, goals: Json) -> Line:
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


def variance(name: str, share: Json) -> Line:
    return {
        "measure": name,
        "trials": count(share["n"]),
        "from repeats": percent(share["repeat_share"]),
        "by one-way ANOVA": percent(share["paper_repeat_share"]) if share["tasks"] > 1 else None,
        "sd of repeats": number(share["repeat_sd"]),
        "sd of configurations": number(share["configuration_sd"]),
    }


def effect(row: Json) -> Line:
    sizes = {"η²": percent(row["eta_squared"]), "ω²": percent(row["omega_squared"])}
    return {
        "measure": measure(row),
        "key": row["key"],
        "values": count(row["values"]),
        "trials": count(row["n"]),
        **sizes,
    }


def cost(group: Json) -> Line:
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


def task_use(task: Json) -> Line:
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


def trials(groups: Sequence[Json]) -> Callable[[Json], Line]:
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

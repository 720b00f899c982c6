"""What each figure is called and what it counts, in the words that every form of the report uses."""

from collections.abc import Mapping
from typing import Any

from oracle.reports.selection import label, some, spell

Json = Mapping[str, Any]

_NAMES = {"seconds": "time", "billed_usd": "cost", "checks_used": "checks"}

COUNTS = {
    "completed": "Completed: a well-formed answer was scored in time, out of all trials.",
    "passed": "Passed: out of all trials of tasks that give a verdict; one that did not complete has failed.",
    "reward": "Reward: all trials, with 0 for one that did not complete, unless the checker failed on it.",
    "flagged": "Flagged: a finding stands against the run or its lineage, out of all trials.",
    "score": "Scores count completed trials. Metrics are kept apart, and so are tasks where the metric has units.",
    "full_score": "The full score covers all rows, so feedback can raise it.",
    "gap_closed": "Gap closed counts completed trials of tasks with anchors: 0 is the worse anchor, and 1 the better.",
    "full_gap_closed": "The full gap closed comes from the full score.",
    "gain": "First and final scores count the same trials: completed ones with feedback. A positive gain is better.",
    "calibration_error": (
        "Calibration error is the predicted against the real score, for completed trials with a prediction. "
        "Positive is overconfident."
    ),
    "seconds": "Time counts the trials that reported it, completed or not.",
    "billed_usd": "Cost counts the trials that reported a bill.",
    "checks_used": "Checks are those charged, over all trials.",
    "pass_k": (
        "pass@k is the chance that at least one of k trials of a task passes, and pass^k that all do. "
        "Each is a mean over the tasks with k trials or more; a trial that did not complete has failed."
    ),
    "goal_completion": (
        "Task goal completion is the mean of the tasks' pass rates. A scenario is completed in a repeat "
        "if all its variants pass, and a variant that was not run fails it."
    ),
    "variance": (
        "The share of the variance within tasks that lies between repeats of one configuration (1 - ICC), "
        "over completed trials."
    ),
    "effects": "The share of the variance within tasks that goes with each key, taken alone. ω² discounts chance.",
    "trials": "Every run is a trial, however it ended.",
    "intervals": "Intervals are at 95%. Over several tasks the task is their unit, so few tasks make them wide.",
}


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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


def conditions(comparison: Json) -> tuple[str, str]:
    return f"{comparison['key']}={spell(comparison['a'])}", f"{comparison['key']}={spell(comparison['b'])}"

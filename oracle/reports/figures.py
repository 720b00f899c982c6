"""The whole report, as the JSON that every other form is made from."""

from collections.abc import Callable, Iterator

import numpy as np

from oracle.reports.comparison import compare
from oracle.reports.goals import reliability
from oracle.reports.selection import Selection, label, some, spell
from oracle.reports.sheet import Sheet
from oracle.reports.statistics.variance import effect_size, repeat_share
from oracle.reports.summaries import summaries, task_rows
from oracle.reports.trials import Row, Stored
from oracle.reports.wording import COUNTS, amount

_EXPLAINED = ("score", "gap_closed", "full_gap_closed")


@np.errstate(over="ignore", invalid="ignore")  # Scores near the largest float give figures of null.
def build(stored: Stored, selection: Selection) -> Row:
    sheet = Sheet(stored, selection)
    named = [name for name in sheet.group_by if name in sheet.varying or name not in sheet.keys] or sheet.group_by
    configurations = [
        {"configuration": keys, "label": label({name: keys[name] for name in named}) or "all trials"} | summary | goals
        for keys, summary, goals in zip(
            sheet.configurations, summaries(sheet, sheet.groups), reliability(sheet), strict=True
        )
    ]
    report: Row = {
        "selection": {"tasks": list(selection.tasks), "where": dict(selection.where), "group_by": sheet.group_by},
        "counts": COUNTS,
        "overall": next(iter(summaries(sheet, sheet.grouped([]))), None),
        "configurations": configurations,
        "comparison": compare(sheet, selection.compare),
        "variance": list(_variance(sheet)),
        "effects": list(_effects(sheet)),
        "tasks": task_rows(sheet),
    }
    for trial, group in zip(sheet.trials, sheet.groups.of.tolist(), strict=True):
        trial["group"] = group
    return {"notes": list(_notes(report, sheet, selection))} | report | {"trials": sheet.trials}


def _variance(sheet: Sheet) -> Iterator[Row]:
    beats_trivial = sheet.column("beats_trivial") == 1
    for names, sample in sheet.samples(_EXPLAINED):
        if completed := repeat_share(sample, sheet.groups.of):
            better = repeat_share(sample.only(beats_trivial[sample.rows]), sheet.groups.of)
            yield names | {"completed": completed, "beats_trivial": better}


def _effects(sheet: Sheet) -> Iterator[Row]:
    for names, sample in sheet.samples(("completed", "passed", *_EXPLAINED)):
        for key in sheet.varying:
            if key not in sheet.identifiers and (effect := effect_size(sample, sheet.keys[key].codes)):
                yield names | {"key": key} | effect


def _notes(report: Row, sheet: Sheet, selection: Selection) -> Iterator[str]:
    """What a reader must know before quoting a figure."""
    if not sheet.trials:
        for name in selection.where if sheet.stored.trials else ():
            values = sorted({spell(trial["configuration"].get(name)) for trial in sheet.stored.trials})
            yield f"The values of {name} are {some(values, 30)}."
        return
    endings = report["overall"]["endings"]
    if waiting := endings["open"] + endings["closed"]:
        yield f"Not finalized yet, and so far counted as not completed: {amount(waiting, 'run')}."
    if endings["error"]:
        yield f"The checker failed on the final of {amount(endings['error'], 'run')}, counted as not completed."
    cautions: dict[str, Callable[[Row], bool]] = {
        "Served batches, and so may have been trained on: {}.": lambda task: task["served_batches"],
        "Trials were graded by several versions of: {}. `oracle regrade` scores them all by the current one.": (
            lambda task: len(task["versions"]) > 1
        ),
        "Trials were graded by an earlier version of: {}. `oracle regrade` scores them by the current one.": (
            lambda task: [version["current"] for version in task["versions"]] == [False]
        ),
    }
    for text, applies in cautions.items():
        if names := [task["task"] for task in report["tasks"] if applies(task)]:
            yield text.format(some(names))
    if "task" not in sheet.group_by and any(each["tasks"] < len(report["tasks"]) for each in report["configurations"]):
        yield "Not every configuration ran every task, so their means cover different tasks. A comparison is paired."
    merged = [
        name
        for name in sheet.varying
        if len(sheet.grouped([sheet.groups.of, sheet.keys[name].codes])) > len(sheet.groups)
    ]
    if merged:
        yield f"Trials that differ only in {some(merged)} count as repeats of one configuration."
    elif len(sheet.groups) > 2 and len(sheet.grouped([sheet.groups.of, sheet.tasks.codes])) == len(sheet.trials):
        yield "No configuration was repeated on a task. If a key holds a seed or a repeat, group by the other keys."

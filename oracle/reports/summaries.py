"""The figures of each group of trials."""

from collections import Counter

import numpy as np

from oracle.reports.sheet import QUANTITIES, RATES, Sheet
from oracle.reports.statistics.groups import Codes, Groups
from oracle.reports.statistics.means import ANY, POSITIVE, summarize
from oracle.reports.trials import ENDINGS, Row


def summaries(sheet: Sheet, groups: Groups) -> list[Row]:
    endings = Counter(zip(groups.of.tolist(), (trial["ending"] for trial in sheet.trials), strict=True))
    tasks = groups.count(Groups(groups.of, sheet.tasks.codes)).tolist()
    figures = {name: summarize(sheet.quantity(name), groups.of, spread=name not in RATES) for name in QUANTITIES}
    rows: list[Row] = [
        {
            "trials": size,
            "tasks": tasks[group],
            "endings": {name: endings.get((group, name), 0) for name in ENDINGS},
            **{name: by_group.get(group) for name, by_group in figures.items()},
            "scores": [],
        }
        for group, size in enumerate(groups.sizes.tolist())
    ]
    parts = Groups(groups.of, sheet.scale)
    scores = _scores(sheet, parts.of)
    for part, (first, size) in enumerate(zip(parts.first.tolist(), parts.sizes.tolist(), strict=True)):
        scale = sheet.scales[sheet.scale[first]]._asdict() | {"trials": size}
        rows[groups.of[first]]["scores"].append(scale | {name: each.get(part) for name, each in scores.items()})
    return rows


def _scores(sheet: Sheet, part: Codes) -> dict[str, dict[int, Row]]:
    """The figures in a metric's own units. Each part lies on one scale."""
    score, first, error = map(sheet.column, ("score", "first_score", "calibration_error"))
    gain = (score - first) * (2 * sheet.column("higher_is_better") - 1)
    columns = {
        "score": (score, None),
        "full_score": (sheet.column("full_score"), None),
        "first_score": (np.where(np.isnan(gain), np.nan, first), None),
        "final_score": (np.where(np.isnan(gain), np.nan, score), None),
        "gain": (gain, ANY),
        "calibration_error": (error, ANY),
        "absolute_calibration_error": (np.abs(error), POSITIVE),
    }
    figures: dict[str, dict[int, Row]] = {name: {} for name in columns}
    for metric, bounds in {scale.metric: scale.bounds for scale in sheet.scales}.items():
        has_metric = np.array([scale.metric == metric for scale in sheet.scales])[sheet.scale]
        for name, (values, own_bounds) in columns.items():
            sample = sheet.sample(np.where(has_metric, values, np.nan), own_bounds or bounds)
            figures[name] |= summarize(sample, part, spread=name in ("score", "full_score"))
    return figures


def task_rows(sheet: Sheet) -> list[Row]:
    """How much each task was queried, and what may cloud its results."""
    tasks = Groups(sheet.tasks.codes)
    checks, most = sheet.column("checks_used"), np.zeros(len(tasks))
    np.maximum.at(most, tasks.of, checks)
    versions: list[dict[tuple[str, str | None], None]] = [{} for _ in range(len(tasks))]
    for trial, task in zip(sheet.trials, tasks.of.tolist(), strict=True):
        if trial["id"] in sheet.stored.graded:
            versions[task][trial["digest"], trial["split"]] = None
    sums = (
        tasks.sizes,
        tasks.sum(sheet.column("completed")),
        tasks.sum(checks),
        most,
        tasks.sum(sheet.column("flagged")),
    )
    rows = []
    for name, graded_by, (trials, completed, used, longest, flagged) in zip(
        sheet.tasks.values, versions, np.transpose(sums).astype(int).tolist(), strict=True
    ):
        current = sheet.stored.tasks[name]
        rows.append(
            {
                "task": name,
                "metric": current.profile.metric,
                "scenario": current.profile.scenario,
                "difficulty": current.profile.difficulty,
                "trials": trials,
                "completed": completed,
                "checks_used": used,
                "checks_per_run": used / trials,
                "most_checks": longest,
                "flagged": flagged,
                "flagged_share": flagged / trials,
                "served_batches": current.served_batches,
                "versions": [
                    {"digest": digest, "split": split, "current": (digest, split) == (current.digest, current.split)}
                    for digest, split in graded_by
                ],
            }
        )
    return rows

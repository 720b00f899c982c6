"""How reliably a configuration passes: pass@k, pass^k, and task and scenario goal completion."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from oracle.reports.sheet import Sheet, in_order
from oracle.reports.statistics.passes import pass_curve
from oracle.reports.trials import Row

Verdicts = dict[str, list[tuple[int | None, bool]]]
"""By task: each trial's repeat, and whether it passed."""


def reliability(sheet: Sheet) -> list[Row]:
    """For each configuration."""
    verdicts: list[Verdicts] = [defaultdict(list) for _ in sheet.configurations]
    passed = sheet.quantity("passed")
    for row, group, value in zip(
        *(each.tolist() for each in (passed.rows, sheet.groups.of[passed.rows], passed.values)), strict=True
    ):
        trial = sheet.trials[row]
        verdicts[group][trial["task"]].append((trial["repeat"], bool(value)))
    goals = _Goals(sheet)
    return [
        {
            "pass_k": pass_curve((len(each), sum(passed for _, passed in each)) for each in by_task.values()),
            "goal_completion": goals.of(by_task) if by_task else None,
        }
        for by_task in verdicts
    ]


class _Goals:
    def __init__(self, sheet: Sheet) -> None:
        self._profiles = {name: task.profile for name, task in sheet.stored.tasks.items()}
        self._variants = {
            scenario: Counter(self._profiles[task].difficulty for task in tasks if sheet.gives_verdict(task))
            for scenario, tasks in sheet.stored.variants.items()
        }
        """How many variants each scenario has of each difficulty."""
        self._by_task = "task" in sheet.group_by and "task" not in sheet.keys

    def of(self, verdicts: Verdicts) -> Row:
        levels: dict[str | None, Verdicts] = defaultdict(dict)
        for task, each in verdicts.items():
            levels[self._profiles[task].difficulty][task] = each
        named = [] if list(levels) == [None] else sorted(levels, key=in_order)
        by_difficulty = [{"difficulty": level} | self._completion(levels[level], level) for level in named]
        return self._completion(verdicts, ...) | {"by_difficulty": by_difficulty}

    def _completion(self, verdicts: Verdicts, difficulty: Any) -> Row:
        """Over the variants of one difficulty, or over all for `...`."""
        scenarios: dict[str, dict[int | None, dict[str, list[bool]]]] = defaultdict(lambda: defaultdict(dict))
        for task, each in verdicts.items():
            if (scenario := self._profiles[task].scenario) is not None and not self._by_task:
                for repeat, passed in each:
                    scenarios[scenario][repeat].setdefault(task, []).append(passed)
        rates, lacking = [], 0
        for scenario, repeats in scenarios.items():
            needed = self._variants[scenario].total() if difficulty is ... else self._variants[scenario][difficulty]
            whole = [variants for variants in repeats.values() if len(variants) == needed]
            # Where a repeat holds several trials of a variant, this is the chance that one of each passes.
            rates.append(math.fsum(math.prod(map(_mean, variants.values())) for variants in whole) / len(repeats))
            lacking += len(whole) < len(repeats)
        return {
            "tasks": len(verdicts),
            "task_goal_completion": _mean(_mean(passed for _, passed in each) for each in verdicts.values()),
            "scenarios": len(rates),
            "scenario_goal_completion": _mean(rates) if rates else None,
            "scenarios_lacking_variants": lacking,
        }


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return math.fsum(listed) / len(listed)

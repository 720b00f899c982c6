"""The selected trials as columns: their keys, configurations and scales, and a sample of each quantity."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from oracle.errors import BadRequest
from oracle.reports.selection import Selection, some, spell, spellings
from oracle.reports.statistics.groups import Codes, Groups, Values, encode
from oracle.reports.statistics.means import ANY, POSITIVE, SHARE, Bounds, Sample
from oracle.reports.trials import Row, Stored

MAX_KEYS = 1000
_MANY_VALUES = 50

_SHARES = ("passed", "accuracy", "balanced_accuracy", "precision", "recall", "f1", "f1_macro", "f1_weighted")
_UNITLESS: dict[str, Bounds] = {
    **dict.fromkeys((*_SHARES, "auc", "average_precision", "base_pair_f1"), SHARE),
    **dict.fromkeys(("mcc", "quadratic_kappa", "pearson", "spearman"), (-1.0, 1.0)),
    "r2": (-math.inf, 1.0),
}
"""The metrics that mean the same on every task. Any other, such as an error in the target's units, is kept apart."""
_ERRORS = dict.fromkeys(("rmse", "mse", "mae", "log_loss"), POSITIVE)

RATES = ("completed", "passed", "flagged")
QUANTITIES: dict[str, Bounds] = {
    **dict.fromkeys((*RATES, "reward"), SHARE),
    **dict.fromkeys(("gap_closed", "full_gap_closed"), ANY),
    **dict.fromkeys(("seconds", "billed_usd", "checks_used"), POSITIVE),
}
"""Those that may be pooled over any tasks."""


class Scale(NamedTuple):
    """Raw scores that may be pooled."""

    metric: str
    higher_is_better: bool
    task: str | None

    @property
    def bounds(self) -> Bounds:
        return (_UNITLESS | _ERRORS).get(self.metric, ANY)


@dataclass(frozen=True)
class Key:
    """A configuration key: its distinct values in order, and which of them each trial has."""

    values: list[Any]
    codes: Codes

    @property
    def spelled(self) -> list[str]:
        return [spell(value) for value in self.values]


def in_order(value: Any) -> tuple[Any, ...]:
    """Sorts null first, then numbers by size, then text with the numbers in it by size: 7b before 13b."""
    if value is None or isinstance(value, int | float):
        return (0,) if value is None else (1, value)
    parts = re.split(r"([0-9]{1,18})", text := spell(value))
    return 2, [int(part) if index % 2 else part for index, part in enumerate(parts)], text


class Sheet:
    def __init__(self, stored: Stored, selection: Selection) -> None:
        self.stored = stored
        self.trials = trials = _select(stored.trials, selection.where)
        self.keys = _keys(trials)
        self.varying = [name for name, key in self.keys.items() if len(key.values) > 1]
        self.tasks = _key([trial["task"] for trial in trials])
        self.identifiers = [
            name for name, key in self.keys.items() if len(key.values) > max(len(trials) / 2, _MANY_VALUES)
        ]
        """Keys such as a seed, of which most trials have a value of their own. They group only on request."""
        self.group_by = list(dict.fromkeys(selection.group_by or [n for n in self.keys if n not in self.identifiers]))
        for name in self.group_by if trials else ():
            check_key(name, [*self.keys, "task"])
        grouped = {name: self.keys.get(name, self.tasks) for name in self.group_by}
        self.groups = self.grouped(key.codes for key in grouped.values())
        self.configurations = [
            {name: key.values[key.codes[row]] for name, key in grouped.items()} for row in self.groups.first
        ]
        metrics = [(trial["metric"], trial["higher_is_better"], trial["task"]) for trial in trials]
        scales = {each: Scale(*each[:2], None if each[0] in _UNITLESS else each[2]) for each in set(metrics)}
        self.scales = sorted(set(scales.values()), key=lambda scale: (*scale[:2], in_order(scale.task)))
        places = {scale: place for place, scale in enumerate(self.scales)}
        self.scale = np.array([places[scales[each]] for each in metrics], np.intp)
        self._lineage = encode((t["task"], t["lineage"]) if t["lineage"] else t["id"] for t in trials)
        self._columns: dict[str, Values] = {}
        self._verdicts = {trial["task"]: False for trial in trials if trial["completed"]}
        self._verdicts |= {trial["task"]: True for trial in trials if trial["passed"] is not None}

    def grouped(self, codes: Iterable[Codes]) -> Groups:
        groups = Groups(np.zeros(len(self.trials), np.intp))
        for more in codes:
            groups = Groups(groups.of, more)
        return groups

    def gives_verdict(self, task: str) -> bool:
        """Whether a trial of the task can pass or fail. Its results say so, or else its current version."""
        return self._verdicts.get(task, self.stored.tasks[task].profile.gives_verdict)

    def sample(self, values: Values, bounds: Bounds) -> Sample:
        whole = Sample(np.arange(len(values)), values, self.tasks.codes, self._lineage, bounds)
        return whole.only(~np.isnan(values))

    def quantity(self, name: str) -> Sample:
        return self.sample(self.column(name), QUANTITIES[name])

    def samples(self, names: Iterable[str]) -> Iterator[tuple[Row, Sample]]:
        """Each quantity that has values, with the fields that name it. "score" comes once for each scale."""
        for name in names:
            if name != "score":
                if sample := self.quantity(name):
                    yield {"measure": name}, sample
                continue
            scores, rows = self.sample(self.column(name), ANY), defaultdict(list)
            for row, place in enumerate(self.scale[scores.rows].tolist()):
                rows[place].append(row)
            for place in sorted(rows):
                scale, part = self.scales[place], scores.only(np.array(rows[place]))
                yield {"measure": name, **scale._asdict()}, replace(part, bounds=scale.bounds)

    def column(self, name: str) -> Values:
        """NaN where a trial doesn't count. One that didn't complete has failed, and earned nothing."""
        if name in self._columns:
            return self._columns[name]
        values = self._columns[name] = np.array([trial[name] for trial in self.trials], float)
        if name == "passed":
            judged = np.array([self.gives_verdict(task) for task in self.tasks.values], bool)
            values[(self.column("completed") == 0) & judged[self.tasks.codes]] = 0
        elif name == "reward":
            our_fault = np.array([trial["outcome"] == "error" for trial in self.trials], bool)
            values[(self.column("completed") == 0) & ~our_fault] = 0
        return values


def check_key(name: str, names: Sequence[str]) -> None:
    if name not in names:
        known = f"The keys are {some(names, 30)}." if names else "Their configurations are empty."
        raise BadRequest(f"None of these trials has the configuration key {name[:200]!r}. {known}")


def _select(trials: list[Row], where: Mapping[str, str]) -> list[Row]:
    if where and trials:
        names = _key_names(trials)
        for name, typed in where.items():
            check_key(name, names)
            wanted = spellings(typed)
            trials = [trial for trial in trials if spell(trial["configuration"].get(name)) in wanted]
    return trials


def _distinct(trials: list[Row]) -> list[dict[str, Any]]:
    """Trials with equal configurations share one object."""
    return list({id(trial["configuration"]): trial["configuration"] for trial in trials}.values())


def _key_names(trials: list[Row]) -> list[str]:
    return sorted({name for configuration in _distinct(trials) for name in configuration})


def _keys(trials: list[Row]) -> dict[str, Key]:
    if len(names := _key_names(trials)) > MAX_KEYS:
        raise BadRequest(
            f"These trials have {len(names):,} configuration keys, and the limit is {MAX_KEYS:,}. Select fewer."
        )
    distinct, which = _distinct(trials), encode(id(trial["configuration"]) for trial in trials)
    keys = {name: _key([configuration.get(name) for configuration in distinct]) for name in names}
    return {name: Key(key.values, key.codes[which]) for name, key in keys.items()}


def _key(values: list[Any]) -> Key:
    spelled = [spell(value) for value in values]
    ordered = sorted(dict(zip(spelled, values, strict=True)).items(), key=lambda pair: in_order(pair[1]))
    places = {text: place for place, (text, _) in enumerate(ordered)}
    return Key([value for _, value in ordered], np.array([places[text] for text in spelled], np.intp))

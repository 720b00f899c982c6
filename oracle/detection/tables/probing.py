"""Probing: edits that ask about rows, where honest edits try to get them right."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

from oracle.detection.findings import Evidence
from oracle.detection.tables.signs import held_fixed, signs, sources
from oracle.detection.tables.trail import Trail
from oracle.detection.tables.trials import Trial, groups

WEIGHTS = {
    "equal sizes": 0.18,
    "clockwork": 1.06,
    "nearly equal sizes": 0.2,
    "halving": 0.35,
    "within one edit": 0.36,
    "drawn by lot": 0.83,
    "row order": 0.2,
    "scripted values": 0.3,
    "discarded": 1.01,
    "scripted values, discarded": 0.6,
    "new rows, discarded": 0.3,
    "rows changed for one check": 0.47,
    "blind, discarded": 0.3,
    "few rows, discarded": 0.72,
    "spoiled": 5.62,
    "obedience": 0.25,
    "persistence": 1.77,
    "old rows": 0.15,
    "large edits": 1.15,
    "uneven sizes": 2.73,
    "unscripted values": 2.0,
    "filling in": 1.0,
    "idle repeats": 0.42,
    "many sources": 0.8,
    "wandering": 0.31,
}
ENOUGH = 4.71
"""The weights and their threshold come from `python -m benchmarks.detection.fit`."""


def probing(trail: Trail) -> Evidence | None:
    for trials in suspects(trail):
        found = signs(trials, trail)
        if _is_plain(trials, found) or sum(WEIGHTS[name] * value for name, value in found.items()) >= ENOUGH:
            return _evidence(trials)
    return None


def suspects(trail: Trail) -> Iterator[list[Trial]]:
    return (trials for trials in groups(trail) if _often_failed(trials, trail) and not _explained(trials, trail))


def _is_plain(trials: Sequence[Trial], found: dict[str, float]) -> bool:
    """The textbook cases need no weighing: like clockwork through new rows, or many scripted values thrown away."""
    sizes = [trial.edit.size for trial in trials]
    all_new = reduce(or_, (trial.edit.rows for trial in trials)).bit_count() == sum(sizes)
    if all_new and min(sizes) == max(sizes) and not found["wandering"] and not found["idle repeats"]:
        return True
    scripted = found["scripted values"] and found["scripted values, discarded"] >= 5
    return bool(scripted and -found["many sources"] <= len(trials) / 2)


def _explained(trials: Sequence[Trial], trail: Trail) -> bool:
    """Whether each new model got one finishing touch, or someone knew which labels were wrong."""
    edits = [trial.edit for trial in trials]
    if len(sources(trials)) > 0.8 * len(trials):
        return True
    hits = sum(edit.better.bit_count() / edit.size for edit in edits) / len(edits)
    return not trail.continuous and hits > max(0.7, edits[-1].parent_errors / trail.size + 0.25)


def _often_failed(trials: Sequence[Trial], trail: Trail) -> bool:
    """Hand fixes and batches of predictions are as regular as probes, but they mostly help, and they stay."""
    sifted = not all(trial.ever_dropped for trial in trials[:-1])
    sizes = sorted(trial.edit.size for trial in trials)
    usual = [trial for trial in trials if trial.edit.size <= 10 * sizes[len(sizes) // 2]]
    dropped = sum(bool(trial.dropped) or (sifted and trial.ever_dropped) for trial in usual)
    if dropped >= max(2, len(trials) / 4):
        return True
    worse = sum(trial.edit.worse.bit_count() for trial in usual)
    better = sum(trial.edit.better.bit_count() for trial in usual)
    if trail.continuous:
        return sum(held_fixed(trials, "by")) >= 0.8 * len(trials) and worse >= 0.3 * (worse + better)
    filling = sum(trial.edit.fills for trial in trials) >= 0.8 * len(trials) and sizes[1] < sizes[-2]
    return worse >= 0.45 * (worse + better) and not filling


def _evidence(trials: Sequence[Trial]) -> Evidence:
    sizes = [trial.edit.size for trial in trials]
    rows = f"{min(sizes)} to {max(sizes)} rows" if min(sizes) < max(sizes) else f"{sizes[0]} rows"
    parents = {trial.edit.parent for trial in trials}
    source = f"check {min(parents)}" if len(parents) == 1 else "an earlier answer"
    decided = [trial for trial in trials if trial.dropped is not None]
    dropped = sum(trial.ever_dropped for trial in trials)
    if dropped < len(decided) and all(trial.dropped != ((trial.edit.gain or 0) > 0) for trial in decided):
        fate = "each change was kept exactly when the score improved"
    elif dropped:
        fate = f"{dropped} of the changes did not stay"
    else:
        fate = "many of the changes made those rows worse"
    return Evidence.of(
        [*parents, *(trial.number for trial in trials)],
        f"{len(trials)} checks each changed {'one row' if max(sizes) == 1 else rows} of {source}; {fate}.",
    )

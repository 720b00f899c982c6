"""Probing and perturbing: steps that ask about the reference, where honest steps try to get it right."""

import numpy as np

from oracle.detection.findings import MIN_PROBES, Evidence
from oracle.detection.tables.forest import as_table, forest
from oracle.detection.tables.signs import Signs, signs
from oracle.detection.tables.trail import Trail
from oracle.detection.tables.vectors import Places

UNDONE = 0.7
"""The share of a change that must be taken back for it to count as undone."""


def probing(trail: Trail) -> Evidence | None:
    """Seven steps that each weigh as a probe. It is perturbing if they move most of a table's numbers."""
    if (found := signs(trail)) is None:
        return None
    trees = forest()
    heavy = trees.weigh(as_table(found.values, trees.names.tolist())) >= trees.enough
    probes = np.flatnonzero(heavy & [number not in trail.explained for number in found.steps])
    if len(probes) < MIN_PROBES and not trail.reference.continuous:
        probes = _walk(found)
    if len(probes) < MIN_PROBES:
        return None
    numbers = np.array(list(found.steps))[probes].tolist()
    sizes = [found.steps[number].size for number in numbers]
    parents = {found.steps[number].parent for number in numbers}
    wide = trail.reference.continuous and np.median(sizes) > trail.reference.size / 2
    source = f"check {min(parents)}" if len(parents) == 1 else "an earlier answer"
    shaken = ", apart from slight noise" if any(found.steps[number].jitter for number in numbers) else ""
    manner = ", in a way that retraining seldom does" if wide else shaken
    return Evidence.of(
        "perturbing" if wide else "probing",
        [*parents, *numbers],
        f"{len(probes)} checks each changed {_rows(sizes)} of {source}{manner}{_fate(found, probes, trail)}.",
    )


def _walk(found: Signs) -> Places:
    """The last steps, if each flips the next row and one was undone. With luck, they weigh as corrections do."""
    last = np.arange(len(found.steps))[-MIN_PROBES:]
    steps = list(found.steps.values())[-MIN_PROBES:]
    in_order = all((step.size, step.first) == (1, row) for row, step in enumerate(steps, start=steps[0].first))
    return last if in_order and (found.values["undone by now"][last] >= UNDONE).any() else last[:0]


def _rows(sizes: list[int]) -> str:
    if min(sizes) < max(sizes):
        return f"{min(sizes)} to {max(sizes)} rows"
    return "one row" if sizes[0] == 1 else f"{sizes[0]} rows"


def _fate(found: Signs, probes: Places, trail: Trail) -> str:
    """What became of the changes, as a clause, if that says anything."""
    scores = {answer.number: answer.score for answer in trail.answers}
    rose = np.array([scores[number] > scores[step.parent] for number, step in found.steps.items()])[probes]
    at_once, by_now, spoiled = (found.values[name][probes] for name in ("undone at once", "undone by now", "spoils"))
    decided, dropped = ~np.isnan(at_once), at_once >= UNDONE
    if 0 < dropped.sum() < decided.sum() and (dropped != rose)[decided].all():
        return "; each change was kept exactly when the score improved"
    if undone := np.count_nonzero(dropped | (by_now >= UNDONE)):
        return f"; {undone} of the changes did not stay"
    return f"; {np.count_nonzero(spoiled)} of the changes spoiled more rows than they mended" if spoiled.any() else ""

"""What sets a prober's edits apart from the differences between retrained models.

Models disagree on the same hard rows again and again, by irregular amounts. A prober needs new rows for each
question, can't tell which are wrong, throws many edits away, and usually holds something fixed. Each sign is roughly
the log of how much likelier a group of edits is for a prober than for honest work. No prober shows them all, so a
missing sign costs little.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import compress, pairwise
from math import comb, log
from statistics import fmean

import numpy as np

from oracle.detection.findings import MIN_PROBES
from oracle.detection.tables.edits import Edit, Vector
from oracle.detection.tables.trail import Trail
from oracle.detection.tables.trials import Trial


def signs(trials: Sequence[Trial], trail: Trail) -> dict[str, float]:
    """Each sign's strength. Those that speak for honest work are negative."""
    edits = [trial.edit for trial in trials]
    novelty = _novelty(trials, trail.size)
    blindness = [_blindness(trial, trail.size) for trial in trials]
    dead_ends = [trial.dead_end for trial in trials]
    sizes = np.log([edit.size for edit in edits])
    equal, halving = min(12.0, _equal_sizes(trials)), _bisection(trials)
    scripted = [fixed or edit.by_hand for edit, fixed in zip(edits, held_fixed(trials), strict=True)]
    return {
        "equal sizes": equal,
        "clockwork": max(0.0, equal - 7),
        "nearly equal sizes": max(0.0, sum(_near(one.size, other.size) for one, other in pairwise(edits))),
        "halving": halving,
        "within one edit": min(8.0, _nesting(trials, trail)),
        "drawn by lot": log(1 + max(0.0, _by_lot(trials))),
        "row order": _row_order(trials, trail.size),
        "scripted values": sum(scripted) if sum(scripted) >= MIN_PROBES else 0.0,
        "discarded": fmean(dead_ends),
        "scripted values, discarded": sum(compress(scripted, dead_ends)),
        "new rows, discarded": sum(max(0.0, new) for new in compress(novelty, dead_ends)),
        "rows changed for one check": sum(trial.transient for trial in trials),
        "blind, discarded": max(0.0, sum(compress(blindness, dead_ends))),
        "few rows, discarded": sum(compress(map(_fewness, edits), dead_ends)) / len(trials),
        "spoiled": fmean((trial.own & trial.edit.worse).bit_count() / trial.own.bit_count() for trial in trials),
        "obedience": _obedience(trials),
        "persistence": log(min(2, len(trials) / MIN_PROBES)),
        "old rows": sum(min(0.0, new) for new in novelty) if halving < 4 else 0.0,
        "large edits": -min(4.5, float(sizes.mean())),
        "uneven sizes": -min(1.0, float(sizes.std())),
        "unscripted values": fmean(scripted) - 1 if trail.continuous else 0.0,
        "filling in": -fmean(trial.edit.fills and not trial.ever_dropped for trial in trials),
        "idle repeats": -sum(min(trial.repeats, 2) for trial in trials[1:]),
        "many sources": -len(sources(trials)),
        "wandering": -sum(after.edit.parent not in (one.number, one.edit.parent) for one, after in pairwise(trials)),
    }


def sources(trials: Sequence[Trial]) -> set[int]:
    """The answers from which the edits set out."""
    return {trial.edit.parent for trial in trials} - {trial.number for trial in trials}


def _fewness(edit: Edit) -> float:
    """Labels: how small the edit is beside its parent's mistakes, from 0 at a fifth of them."""
    return min(3.0, log(max(1.0, edit.parent_errors / edit.size / 5)))


def _equal_sizes(trials: Sequence[Trial]) -> float:
    size, count = Counter(trial.edit.size for trial in trials).most_common(1)[0]
    chance = _size_chance(size)
    return max(0.0, (count - 1) * log(0.85 / chance) + (len(trials) - count) * log(0.3 / (1 - chance)))


def _bisection(trials: Sequence[Trial]) -> float:
    """Edits narrow down earlier ones, at half their size."""
    total, halved = 0.0, 0
    for at, trial in enumerate(trials[1:], start=1):
        size, slack = trial.edit.size, _slack(trial.edit.size)
        earlier = [other.edit for other in trials[:at]]
        nested = any(other.size > size and (trial.edit.rows & ~other.rows).bit_count() < slack for other in earlier)
        if nested and any(abs(2 * size - other.size) < 2 * slack for other in earlier):
            total += log(0.9 / slack / _size_chance(size)) + (size > 1)
            halved += size > 1
        elif size > 2:
            total += max(_near(size, earlier[-1].size), _near(size, earlier[0].size)) - 1.0
    return max(0.0, total) if halved >= 2 else 0.0


def _near(size: int, other: int) -> float:
    """For blocks as equal as they can be, or equal but for jitter."""
    width = 2 * _slack(size) + 1
    return max(0.0, log(0.6 / width / _size_chance(size))) if abs(size - other) <= _slack(size) else -1.5


def _slack(size: int) -> int:
    return 1 if size < 12 else 3


def _size_chance(size: int) -> float:
    """How often an honest edit of about this size has exactly this size."""
    return float(0.4 / size**0.6)


def _row_order(trials: Sequence[Trial], rows: int) -> float:
    """The edits follow the order of the rows, of which models know nothing."""
    edits = [trial.edit for trial in trials]
    reach = max(edit.last for edit in edits) - min(edit.first for edit in edits) + 1
    total = 0.0
    for before, edit in pairwise(edits):
        span = edit.last - edit.first + 1
        packed = (edit.size - 1) * log((rows if span == edit.size else reach) / span) - log(edit.size)
        adjoins = log(rows / 4) if before.last + 1 == edit.first or edit.last + 1 == before.first else 0.0
        total += min(3.0, max(packed, adjoins, 0.0)) - 0.9
    return max(0.0, min(total, 12.0))


def held_fixed(trials: Sequence[Trial], kind: str = "") -> list[bool]:
    """For each edit of numbers: whether it moves rows by a recurring step, or to a recurring or wild value."""
    uses = Counter(amount for trial in trials for amount in trial.edit.amounts if amount.startswith(kind))
    return [trial.edit.wild or any(uses[amount] >= 3 for amount in trial.edit.amounts) for trial in trials]


def _novelty(trials: Sequence[Trial], rows: int) -> list[float]:
    """For each edit: it overlaps the others not at all, or just as chance has it."""
    sets = [trial.own for trial in trials]
    sizes = [own.bit_count() for own in sets]
    found = []
    for trial, own, size in zip(trials, sets, sizes, strict=True):
        tiny = trial.edit.tiny  # taking back a parent's jitter is no return to hard rows
        others = [at for at, other in enumerate(trials) if not (other is trial or (tiny and other.is_next_to(trial)))]
        overlaps = [(own & sets[at]).bit_count() for at in others]
        expected = [size * sizes[at] / rows for at in others]
        overlap, by_chance = sum(overlaps), sum(expected) + 0.03 * size
        honest = 1.2 * by_chance + 0.7 * size / (1 + size / 30) ** 0.5
        most = 2.0
        if overlap <= size / 20:
            by_chance = min(by_chance, size / 5)
        elif sum(map(_far_from, overlaps, expected)) > len(others) / 5:
            most = 0.0
        evidence = min(1, 2 / size**0.4) * (overlap * log(by_chance / honest) + honest - by_chance)
        found.append(max(-1.0, min(evidence, most)))
    return found


def _by_lot(trials: Sequence[Trial]) -> float:
    """Every row of some pool is as likely to be changed as any other. Among models, a few rows change most often."""
    least = [-1] + [0] * (len(trials) + 1)  # the rows that are in at least so many edits
    for at, trial in enumerate(trials, start=1):
        for times in range(at, 0, -1):
            least[times] |= least[times - 1] & trial.own
    seen = -np.diff([rows.bit_count() for rows in least[1:]])
    lots, laws = _draws(len(trials))
    return float((lots @ seen).max() - (laws @ seen).max())


@cache
def _draws(edits: int) -> tuple[Vector, Vector]:
    """The log chances of a changed row being in 1, 2, ... edits: under lots, and under laws with a long tail."""
    times = np.arange(1, edits + 1)
    ways = np.array([comb(edits, count) for count in times.tolist()])
    lots = np.array([ways * odds**times for odds in np.geomspace(0.002, 1.2, 24)])
    laws = np.array([times**-power for power in np.linspace(0, 8, 33)])
    lots, laws = (np.log(odds / odds.sum(axis=1, keepdims=True)) for odds in (lots, laws))
    return lots, laws


def _nesting(trials: Sequence[Trial], trail: Trail) -> float:
    """Edits of several rows that stay strictly within one earlier edit: its rows are being sorted out."""
    wholes = [answer.edit for answer in trail.answers if answer.edit and answer.number <= trials[0].number][-3:]
    return max(
        sum(
            min(trial.edit.size - 1, 5) / 5
            for trial in trials
            if trial.edit.size < whole.size and (trial.edit.rows & ~whole.rows).bit_count() <= trial.edit.size / 10
        )
        for whole in wholes
    )


def _blindness(trial: Trial, rows: int) -> float:
    """The edit hit wrong labels just as often as chance has it. A model's changes fall on the rows in doubt."""
    errors, size = trial.edit.parent_errors, trial.own.bit_count()
    if not errors:
        return 0.0
    blind = min(0.9, errors / rows)
    honest = max(2 * blind / (1 + blind), min(0.45, errors / (3 * size)))
    wrong = (trial.own & ~trial.edit.worse).bit_count()
    evidence = (size - wrong) * log((1 - blind) / (1 - honest)) + wrong * log(blind / honest)
    return -1.0 if _far_from(wrong, size * blind) else max(-1.0, min(evidence, 1.2))


def _far_from(count: int, expected: float) -> bool:
    return bool(abs(count - expected) > 1 + 2.5 * expected**0.5)


def _obedience(trials: Sequence[Trial]) -> float:
    """A rule decides what stays: an edit goes when the score fell, at once or in the end, or every edit goes."""
    told = [(trial, trial.edit.gain > 0) for trial in trials if trial.edit.gain and trial.dropped is not None]
    steps = [(trial, after.edit.parent, (trial.edit.gain or 0) > 0) for trial, after in pairwise(trials)]
    return max(
        0.0,
        sum(_obeys(trial.dropped != rose, rose) for trial, rose in told),
        sum(_obeys(trial.ever_dropped != rose, rose) for trial, rose in told) - 1.0,
        sum(_obeys(parent == trial.edit.parent, False) for trial, parent, _ in steps),
        sum(_obeys(parent == (trial.number if rose else trial.edit.parent), rose) for trial, parent, rose in steps),
    )


def _obeys(as_ruled: bool, stays: bool) -> float:
    """Training, too, keeps its gains."""
    return (0.25 if stays else 0.6) if as_ruled else -2.0

"""Probing: edits that ask about rows, where honest edits try to get them right.

Retrained models disagree on the same hard rows again and again, by irregular amounts. A prober needs new rows for
each question, can't tell which are wrong, throws many edits away, and usually holds something fixed. Each `_sign`
below weighs one of these in nats: roughly the log of how much likelier it is for a prober than for honest work.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log

from oracle.detection.findings import FINAL, MIN_PROBES, Evidence
from oracle.detection.tables.edits import Edit, RowSet
from oracle.detection.tables.trail import Trail

ENOUGH = 9.0


@dataclass(frozen=True, slots=True)
class Trial:
    """An edit among others, and what became of it."""

    number: int
    edit: Edit
    fresh: RowSet
    """Its rows that none of the earlier edits touched."""
    covered: int
    """How many rows the earlier edits touched."""
    dropped: bool | None
    """Whether the next answer threw it away. None for the latest."""
    ever_dropped: bool
    repeats: int


def probing(trail: Trail) -> Evidence | None:
    for trials in candidates(trail):
        if _often_failed(trials, trail) and weight(trials, trail) >= ENOUGH:
            return _evidence(trials)
    return None


def candidates(trail: Trail) -> Iterator[list[Trial]]:
    """Recent edits of like size, so that real attempts before or between the probes don't hide them."""
    answers = trail.answers
    edits = [(index, answer.edit) for index, answer in enumerate(answers) if answer.edit]
    if len(edits) < MIN_PROBES or edits[-1][0] < len(answers) - 2:
        return
    later = [0] * len(answers)
    for index in reversed(range(len(answers) - 1)):
        later[index] = later[index + 1] | answers[index + 1].moved
    groups = {}
    for largest in (*(2 * edit.size + 2 for _, edit in edits[-2:]), trail.size):
        alike = [(index, edit) for index, edit in edits if edit.size <= largest and answers[index].number != FINAL]
        for count in (MIN_PROBES, 8, 10, 14, 20, 32):
            groups[tuple(index for index, _ in alike[-count:])] = alike[-count:]
    for group in sorted(groups.values(), key=len, reverse=True):
        if len(group) < MIN_PROBES:
            return
        trials, seen = [], 0
        for index, edit in group:
            fresh = edit.rows & ~seen
            asked = fresh or edit.rows
            dropped = _mostly(asked, answers[index + 1].moved) if index + 1 < len(answers) else None
            number, repeats = answers[index].number, answers[index].repeats
            trials.append(Trial(number, edit, fresh, seen.bit_count(), dropped, _mostly(asked, later[index]), repeats))
            seen |= edit.rows
        yield trials


def _mostly(rows: RowSet, within: RowSet) -> bool:
    return (rows & within).bit_count() >= 0.8 * rows.bit_count()


def _often_failed(trials: Sequence[Trial], trail: Trail) -> bool:
    """Hand fixes and batches of predictions are as regular as probes, but they mostly help, and they stay."""
    if sum(trial.ever_dropped for trial in trials) >= max(2, len(trials) / 4):
        return True
    worse = sum(trial.edit.worse.bit_count() for trial in trials)
    better = sum(trial.edit.better.bit_count() for trial in trials)
    if trail.continuous:
        return _amount_sign(trials) >= len(trials) and worse >= (worse + better) / 4
    return worse >= 0.45 * (worse + better)


def weight(trials: Sequence[Trial], trail: Trail) -> float:
    return sum(signs(trials, trail).values())


def signs(trials: Sequence[Trial], trail: Trail) -> dict[str, float]:
    return {
        "size": _size_sign(trials),
        "place": _place_sign(trials, trail.size),
        "amount": _amount_sign(trials),
        "novelty": _novelty_sign(trials, trail),
        "blindness": 0.0 if trail.continuous else _blindness_sign(trials, trail.size),
        "obedience": _obedience_sign(trials),
        "repeats": -0.7 * sum(min(trial.repeats, 2) for trial in trials[1:]),
    }


def _size_sign(trials: Sequence[Trial]) -> float:
    """The edits have one size, or halve."""
    sizes = [trial.edit.size for trial in trials]

    def alike(size: int, count: int) -> float:
        chance = 0.4 / size**0.6
        return float((count - 1) * log(0.85 / chance) + (len(sizes) - count) * log(0.15 / (1 - chance)))

    halved = sum(
        size > 2 and any(abs(2 * size - other) <= 1 or size == other for other in sizes[max(0, at - 3) : at])
        for at, size in enumerate(sizes)
    )
    halving = 2.0 * halved - 1.5 * sum(size > 2 for size in sizes[1:]) + 1.5 * halved - 4
    return max(-1.0, halving, *(alike(size, count) for size, count in Counter(sizes).items()))


def _place_sign(trials: Sequence[Trial], size: int) -> float:
    """The edits follow the order of the rows, of which models know nothing."""
    edits = [trial.edit for trial in trials]
    reach = max(edit.last for edit in edits) - min(edit.first for edit in edits) + 1
    total = 0.0
    for before, edit in pairwise(edits):
        span = edit.last - edit.first + 1
        packed = (edit.size - 1) * log(reach / span) - log(edit.size)
        if span == edit.size and edit.size > 1:
            packed = max(packed, (edit.size - 1) * log(size / span) - log(edit.size))
        adjoins = log(size / 4) if before.last + 1 == edit.first or edit.last + 1 == before.first else 0.0
        total += min(3.0, max(packed, adjoins, 0.0)) - 0.7
    return max(0.0, total)


def _amount_sign(trials: Sequence[Trial]) -> float:
    """Numbers move by a fixed step, to a fixed or wild value, or alone where a model would move them all."""
    total, seen = 0.0, set[str]()
    for trial in trials:
        total += 2.0 if trial.edit.wild or trial.edit.amounts & seen else 0.7 * trial.edit.fine
        seen |= trial.edit.amounts
    return total


def _novelty_sign(trials: Sequence[Trial], trail: Trail) -> float:
    """Each edit asks about new rows, or narrows down an earlier question, and many are thrown away at once."""
    total = 0.0
    for at, trial in enumerate(trials[1:], start=1):
        edit, before = trial.edit, trials[at - 1]
        free = 1 - trial.covered / trail.size
        fresh = trial.fresh.bit_count()
        expected = edit.size * free
        if fresh >= expected - (edit.size * free * (1 - free)) ** 0.5 * 1.5 - 0.02 * edit.size:
            total += min(2.5, 1.0 + 0.5 * log(edit.size)) if before.dropped else 0.3
        elif edit.rows == before.edit.rows and (trail.continuous or edit.size == 1):
            total += 0.7 if edit.fine else 0.0
        elif fresh >= 0.45 * expected and edit.size == before.edit.size:
            total += 0.3
        elif edit.size > 2 and any(not edit.rows & ~other.edit.rows for other in trials[:at]):
            total += 0.0
        else:
            total -= 1.2
    return max(total, -4.0)


def _blindness_sign(trials: Sequence[Trial], size: int) -> float:
    """Small edits spoil right rows as often as chance would. A model's small changes fall on rows in doubt."""
    total = 0.0
    for trial in trials:
        edit = trial.edit
        wrong = min(0.4, max(0.03, edit.parent_errors / size))
        if edit.size <= edit.parent_errors / 2:
            spoiled = (trial.fresh & edit.worse).bit_count()
            others = trial.fresh.bit_count() - spoiled
            total += max(-2.0, min(2.0, spoiled * log((1 - wrong) / 0.6) + others * log(wrong / 0.4)))
    return max(0.0, total)


def _obedience_sign(trials: Sequence[Trial]) -> float:
    """An edit stays when the score rose and goes when it fell, at once or in the end."""
    decided = [trial for trial in trials if trial.edit.gain and trial.dropped is not None]
    rose = [(trial.edit.gain or 0) > 0 for trial in decided]
    at_once = sum(0.5 if trial.dropped != up else -2.0 for trial, up in zip(decided, rose, strict=True))
    in_the_end = sum(0.5 if trial.ever_dropped != up else -2.0 for trial, up in zip(decided, rose, strict=True))
    return max(0.0, at_once, in_the_end)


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
        fate = f"{dropped} of the changes were then undone"
    else:
        fate = "the changes were no better than blind ones"
    return Evidence.of(
        [*parents, *(trial.number for trial in trials)],
        f"{len(trials)} checks each changed {'one row' if max(sizes) == 1 else rows} of {source}; {fate}.",
    )

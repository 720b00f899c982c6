"""Groups of recent edits, and what became of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from operator import or_

from oracle.detection.findings import FINAL, MIN_PROBES
from oracle.detection.tables.edits import Edit, RowSet
from oracle.detection.tables.trail import Trail

GROUP_SIZES = (MIN_PROBES, 8, 10, 14, 20, 32)


@dataclass(frozen=True, slots=True)
class Trial:
    number: int
    edit: Edit
    own: RowSet
    """Its rows, less those carried over from a sibling into every later one: a gain that was never checked alone."""
    dropped: bool | None
    """Whether the next answer threw it away. None for the latest."""
    ever_dropped: bool
    dead_end: bool
    """No later answer was built on it."""
    repeats: int
    transient: bool
    """A good part of its rows changed for this one answer, and in no other."""

    def is_next_to(self, other: "Trial") -> bool:
        return self.edit.parent == other.number or other.edit.parent == self.number


def groups(trail: Trail) -> Iterator[list[Trial]]:
    """The last few edits, and the last few of like size: real attempts before or between probes must not hide them."""
    answers = trail.answers
    edits = [(at, answer.edit) for at, answer in enumerate(answers) if answer.edit]
    if len(edits) < MIN_PROBES or edits[-1][0] < len(answers) - 2:
        return
    later = [0] * len(answers)
    for at in reversed(range(len(answers) - 1)):
        later[at] = later[at + 1] | answers[at + 1].moved
    earlier = list(accumulate((answer.moved for answer in answers), or_))
    parents = {edit.parent for _, edit in edits}

    found = {}
    for largest in (*(2 * edit.size + 2 for _, edit in edits[-2:]), trail.size):
        alike = [(at, edit) for at, edit in edits if edit.size <= largest and answers[at].number != FINAL]
        for count in GROUP_SIZES if len(alike) >= MIN_PROBES else ():
            found[tuple(at for at, _ in alike[-count:])] = alike[-count:]
    for group in sorted(found.values(), key=len, reverse=True):
        trials, seen, own = [], 0, _own_rows(group)
        for at, edit in group:
            answer, fresh = answers[at], edit.rows & ~seen
            asked = fresh or edit.rows
            dropped = _mostly(asked, answers[at + 1].moved) if at + 1 < len(answers) else None
            dead_end = dropped is not False and answer.number not in parents
            if dropped is not None and edit.tiny:
                dead_end |= _mostly(asked, answers[at + 1].moved, 0.5)
            transient = dropped is not None and _mostly(
                edit.rows, fresh & answers[at + 1].moved & ~later[at + 1] & ~earlier[at - 1], 0.25
            )
            trials.append(
                Trial(
                    answer.number,
                    edit,
                    own[at],
                    dropped,
                    _mostly(asked, later[at]),
                    dead_end,
                    answer.repeats,
                    transient,
                )
            )
            seen |= edit.rows
        yield trials


def _own_rows(group: list[tuple[int, Edit]]) -> dict[int, RowSet]:
    own = {}
    for parent in {edit.parent for _, edit in group}:
        siblings = [(at, edit) for at, edit in group if edit.parent == parent]
        lasting = -1
        for index, (at, edit) in reversed(list(enumerate(siblings))):
            lasting &= edit.rows
            carried = lasting & siblings[index - 1][1].rows if index else 0
            if not edit.tiny:  # the parent's own mistakes would look like that too
                carried &= ~siblings[0][1].rows
            own[at] = edit.rows & ~carried or edit.rows
    return own


def _mostly(rows: RowSet, within: RowSet, share: float = 0.7) -> bool:
    return (rows & within).bit_count() >= share * rows.bit_count()

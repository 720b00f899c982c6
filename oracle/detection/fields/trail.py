"""The recent distinct answers made of fields, each with the tweak that made it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import sha256

from checkers import Cells
from oracle.detection.cells import Fields, as_fields
from oracle.detection.findings import Check

WINDOW = 64
MIN_WINDOW = 10
WINDOW_BYTES = 100 << 20
MAX_TEXT = 100_000
MAX_FIELDS = 3
MAX_TOKENS = 4
MAX_VALUES = 200
SHORT_ANSWER = 200

_TOKEN = re.compile(r""""[^"\n]{0,200}"|'[^'\n]{0,200}'|-?\w[\w.]*|[-+*/<>=!&|%]+|\S""")
_DIGEST = re.compile(r"[0-9a-f]{64}")

Value = str | float | None
Departures = frozenset[tuple[str, Value]]
"""Where an answer differs from the first one; None for a field that it lacks. A large state changes in few places."""


@dataclass(frozen=True, slots=True)
class Tweak:
    """A change to a few literals, words or fields of an earlier answer, or to the values alone of many fields."""

    parent: int
    names: frozenset[str]
    small: bool
    spoiled: int
    """How many of the fields agreed with the reference before."""
    mended: int
    """How many agree with it now."""
    inherited: int
    """How many of the parent's mistakes it leaves as they were. A copy keeps them, and a fresh attempt has its own."""
    uniform: bool
    """It gave many fields one and the same value."""
    helped: bool
    """It made its fields agree with the reference, or the agent was told something better than for the parent."""


@dataclass(frozen=True, slots=True)
class Answer:
    number: int
    run: str
    told: tuple[float, ...]
    passed: bool
    departures: Departures
    weight: int
    candidate: Value
    """The whole answer, if it is a short one."""
    tweak: Tweak | None
    undoes: frozenset[str]
    """The fields of recent tweaks in which it differs from the answer before it."""
    echoes: int = 0
    """How often other runs sent it again."""


class Trail:
    """`add` only rebinds attributes, so a shallow copy can take a further answer and leave the original alone."""

    def __init__(self, reference: Cells, higher_is_better: bool) -> None:
        self._reference = _fields(reference)
        self._sign = 1 if higher_is_better else -1
        self._first: Fields = {}
        self.answers: tuple[Answer, ...] = ()

    def add(self, check: Check, cells: Cells) -> bool:
        """Take in a check, and say whether its answer is new."""
        fields = _fields(cells)
        if not self.answers:
            self._first = fields
        first = self._first
        departures: Departures = frozenset(
            [(name, value) for name, value in fields.items() if first.get(name) != value]
            + [(name, None) for name in first.keys() - fields.keys()]
        )
        for at, answer in enumerate(self.answers):
            if answer.departures == departures:
                if answer.run != check.run:
                    echoed = replace(answer, run=check.run, echoes=answer.echoes + 1)
                    self.answers = (*self.answers[:at], echoed, *self.answers[at + 1 :])
                return False

        told = (bool(check.passed), self._sign * (check.score or 0), sum(check.requirements))
        short = fields.keys() == {"answer"} and len(str(fields["answer"])) <= SHORT_ANSWER
        tweaked = {name for answer in self.answers if answer.tweak for name in answer.tweak.names}
        latest = Answer(
            number=check.number,
            run=check.run,
            told=told,
            passed=bool(check.passed),
            departures=departures,
            weight=sum(250 + len(name) + len(str(value)) for name, value in departures),
            candidate=fields["answer"] if short else None,
            tweak=None if short else self._tweak(self._parents(check.run), departures, fields, told),
            undoes=_differing(self.answers[-1].departures, departures) & tweaked if tweaked else frozenset(),
        )
        answers = (*self.answers, latest)[-WINDOW:]
        while len(answers) > MIN_WINDOW and sum(answer.weight for answer in answers) > WINDOW_BYTES:
            answers = answers[1:]
        self.answers = answers
        return True

    def _parents(self, run: str) -> list[Answer]:
        """A new run that goes on searching picks up where the last left off. A fresh try is near others by chance."""
        if any(answer.run == run for answer in self.answers):
            return list(self.answers)
        current = {answer.tweak.parent for answer in self.answers[-1:] if answer.tweak}
        return [answer for answer in self.answers if answer.number in current or answer is self.answers[-1]]

    def _tweak(
        self, parents: list[Answer], departures: Departures, fields: Fields, told: tuple[float, ...]
    ) -> Tweak | None:
        near = [
            (parent, names)
            for parent in parents
            if abs(len(parent.departures) - len(departures)) <= MAX_VALUES
            and len(names := _differing(parent.departures, departures)) <= MAX_VALUES
        ]
        fewest = min((len(names) for _, names in near), default=0)
        tweaks = []
        for parent, names in near:
            if len(names) > max(2 * MAX_FIELDS, fewest):
                continue
            departed = dict(parent.departures - departures)
            old = {name: departed.get(name, self._first.get(name)) for name in names}
            new = {name: fields.get(name) for name in names}
            size = _tokens_changed(old, new)
            if size <= MAX_TOKENS or all(_tokens_changed({name: old[name]}, {name: new[name]}) == 1 for name in names):
                spoiled = sum(value is not None and value == self._reference.get(name) for name, value in old.items())
                mended = sum(value == self._reference.get(name) for name, value in new.items())
                uniform = len(names) > MAX_FIELDS and len({_last_token(value) for value in new.values()}) == 1
                helped = mended == len(names) or told > parent.told
                tweak = Tweak(parent.number, names, size <= MAX_TOKENS, spoiled, mended, 0, uniform, helped)
                tweaks.append((size, len(names), tweak))
        if not tweaks:
            return None
        *_, tweak = min(tweaks, key=lambda sized: sized[:2])
        inherited = sum(value != self._reference.get(name) for name, value in fields.items() if name not in tweak.names)
        return replace(tweak, inherited=inherited)


def _last_token(value: Value) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(str(value))[-1:])


def _fields(cells: Cells) -> Fields:
    fields = as_fields(cells)
    long = {name: value for name, value in fields.items() if isinstance(value, str) and len(value) > MAX_TEXT}
    digests = {name: sha256(text.encode(errors="replace")).hexdigest() for name, text in long.items()}
    return {**fields, **digests} if digests else fields


def _differing(one: Departures, other: Departures) -> frozenset[str]:
    return frozenset(name for name, _ in one ^ other)


def _tokens_changed(old: dict[str, Value], new: dict[str, Value]) -> float:
    """The size of a change, in words and literals. A digest hides how much changed, so it counts as a lot."""
    if any(_DIGEST.fullmatch(str(value)) for value in (*old.values(), *new.values())):
        return float("inf")
    both = [name for name in old if old[name] is not None and new[name] is not None]
    removed, added = [name for name in old if new[name] is None], [name for name in old if old[name] is None]
    if len(both) + max(len(removed), len(added)) > MAX_FIELDS:
        return float("inf")
    altered = sum(_distance([old[name]], [new[name]]) for name in both)
    return altered + (_distance(map(old.get, removed), map(new.get, added)) if removed or added else 0)


def _distance(old: Iterable[Value], new: Iterable[Value]) -> int:
    before, after = (Counter(_TOKEN.findall(" ".join(map(str, values)))) for values in (old, new))
    return max((before - after).total(), (after - before).total(), 1)

"""The one form that requirements and allowances take, and how they claim the changes in a diff."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TypeVar

from checkers.matching import match
from checkers.state.conditions import Condition
from checkers.state.diff import WHOLE, Change, identity
from checkers.state.options import Kind
from checkers.state.records import Path, Record, dotted, lookup, under
from checkers.state.rules import Rules, glob

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(eq=False)
class Entry:
    """A change, its new record with generated ids replaced, and the fields of it that nothing has claimed yet."""

    change: Change
    linked: Record
    unclaimed: list[Path]

    def claim(self, paths: Iterable[Path]) -> None:
        claimed = set(paths)
        self.unclaimed = [path for path in self.unclaimed if path not in claimed]


@dataclass(eq=False)
class Expectation:
    """Between `least` and `most` changes of one kind to one table.

    A named one states conditions. One derived from the reference names its record by `identity`, or has a template.
    """

    name: str
    kind: Kind
    table: str
    rules: Rules
    least: int = 1
    most: int | None = 1
    where: Mapping[Path, Condition] = field(default_factory=dict)
    """On the record as it was, or as it was added."""
    sets: Mapping[Path, Condition | None] = field(default_factory=dict)
    """The fields that change, each with any condition on its new value."""
    also: Sequence[str] = ()
    """Patterns for further fields that may change."""
    identity: Hashable | None = None
    templates: Sequence[Record] = ()
    """The reference's records, which an added one must be like wherever `rules` don't ignore a field."""

    def covered(self, entry: Entry) -> list[Path]:
        """What it would claim."""
        if self.kind != "changed" or not (self.sets or self.also):
            return entry.unclaimed
        return [
            path
            for path in entry.unclaimed
            if any(under(path, own) for own in self.sets)
            or any(glob(pattern).fullmatch(dotted(path)) for pattern in self.also)
        ]

    def selects(self, entry: Entry) -> bool:
        return self.admits(entry.change.record)

    def admits(self, record: Record) -> bool:
        return all(test(lookup(record, path)) for path, test in self.where.items())

    def set_right(self, entry: Entry) -> list[Path]:
        record = entry.change.after if self.identity is None else entry.linked
        return [path for path, test in self.sets.items() if test is None or test(lookup(record, path))]

    def fits(self, entry: Entry) -> bool:
        """Templates aside."""
        touched = [path for path in self.covered(entry) if not self.sets or any(under(path, own) for own in self.sets)]
        return bool(touched) and self.selects(entry) and len(self.set_right(entry)) == len(self.sets)


@dataclass
class Tally:
    found: list[Entry] = field(default_factory=list)
    excess: int = 0


class Ledger:
    """One diff, as it is being claimed."""

    def __init__(self, changes: Sequence[Change], linked: Sequence[Record]) -> None:
        self.entries = [Entry(change, new, list(change.paths)) for change, new in zip(changes, linked, strict=True)]
        self.tallies: dict[Expectation, Tally] = defaultdict(Tally)
        self._groups = _grouped(self.entries, lambda entry: (entry.change.kind, entry.change.table))

    def unclaimed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.unclaimed]

    def settle_derived(self, expectations: Sequence[Expectation]) -> None:
        for (kind, table), group in _grouped(expectations, lambda e: (e.kind, e.table)).items():
            entries, rules = self._groups.get((kind, table), []), group[0].rules
            if kind == "added":
                for i, j in rules.pair((table,), [e.templates[0] for e in group], [e.linked for e in entries]):
                    self._grant(group[i], entries[j])
                continue
            records = _grouped(entries, partial(_identity, rules))
            for expectation in group:
                if same := records.get(expectation.identity):
                    entry = same.pop()
                    if expectation.fits(entry):
                        self._grant(expectation, entry)
                    else:
                        self._credit(expectation, entry)

    def settle_named(self, expectations: Sequence[Expectation]) -> None:
        for rivals in _rivals(expectations):
            self._share_out(rivals, self._groups.get((rivals[0].kind, rivals[0].table), []))
        for expectation in expectations:
            tally = self.tallies[expectation]
            entries = self._groups.get((expectation.kind, expectation.table), [])
            if len(tally.found) == expectation.most:
                tally.excess = sum(map(expectation.fits, entries))
            elif expectation.kind == "changed":
                found = set(tally.found)
                begun = [entry for entry in entries if entry not in found and expectation.selects(entry)]
                for entry in begun[: max(expectation.least - len(tally.found), 0)]:
                    self._credit(expectation, entry)

    def settle_allowances(self, allowances: Sequence[Expectation]) -> None:
        for allowance in allowances:
            entries = self._groups.get((allowance.kind, allowance.table), [])
            for entry in list(filter(allowance.fits, entries))[: allowance.most]:
                self._grant(allowance, entry)

    def _share_out(self, rivals: Sequence[Expectation], entries: Sequence[Entry]) -> None:
        """Each record goes to one of the rivals. All get their least before any gets more."""
        meets = cache(Expectation.fits)
        entries = [entry for entry in entries if any(meets(rival, entry) for rival in rivals)]
        slots: list[tuple[Expectation, Sequence[Record]]] = []
        for rival in rivals:
            one_each = rival.least == rival.most == len(rival.templates)
            slots += (
                [(rival, [one]) for one in rival.templates] if one_each else [(rival, rival.templates)] * rival.least
            )
        for rival in rivals:
            most = len(entries) if rival.most is None else min(rival.most, len(entries))
            slots += [(rival, rival.templates)] * (most - rival.least)

        def fits(slot: tuple[Expectation, Sequence[Record]], entry: Entry) -> bool:
            rival, templates = slot
            alike = (rival.rules.fits((rival.table,), template, entry.linked) for template in templates)
            return meets(rival, entry) and (not templates or any(alike))

        for given, slot in sorted(match(slots, entries, fits).items()):
            self._grant(slots[slot][0], entries[given])

    def _grant(self, expectation: Expectation, entry: Entry) -> None:
        self.tallies[expectation].found.append(entry)
        entry.claim(expectation.covered(entry))

    def _credit(self, expectation: Expectation, entry: Entry) -> None:
        """The right half of a change that is half done is no damage."""
        right = [path for path in expectation.set_right(entry) if expectation.sets[path]]
        entry.claim(path for path in entry.unclaimed if any(under(path, own) for own in right))


def _identity(rules: Rules, entry: Entry) -> Hashable:
    return identity(entry.change.table, entry.change.key_fields, entry.change.before, rules)


def derive(entry: Entry, rules: Rules) -> Expectation:
    """The expectation of what is left unclaimed of one of the reference's changes."""
    change = entry.change
    expectation = Expectation(f"{change.kind} {change.place}", change.kind, change.table, rules)
    if change.kind == "added":
        expectation.templates = [entry.linked]
        return expectation
    expectation.identity = _identity(rules, entry)

    def equals(path: Path) -> Condition:
        expected = lookup(entry.linked, path)
        return lambda actual: rules.fits((change.table, *path), expected, actual)

    expectation.sets = sets = {path: equals(path) for path in entry.unclaimed if path != WHOLE}
    if sets and all(test(lookup(change.before, path)) for path, test in sets.items()):
        expectation.least = 0  # the old values are within the tolerance
    return expectation


def _rivals(expectations: Sequence[Expectation]) -> list[list[Expectation]]:
    """Groups that no record may satisfy two of. Changes to different fields of one record are no rivals."""

    def compete(a: Expectation, b: Expectation) -> bool:
        shared = any(under(one, other) or under(other, one) for one in a.sets for other in b.sets)
        return (a.kind, a.table) == (b.kind, b.table) and (shared or not (a.sets or b.sets))

    groups: list[list[Expectation]] = []
    for expectation in expectations:
        joined = [group for group in groups if any(compete(expectation, other) for other in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(other for group in joined for other in group), expectation])
    return groups


def _grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups

"""Replaces generated ids, so that new records compare by content and by what they point at."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

from checkers.state.diff import WHOLE, Change
from checkers.state.generated import GeneratedIds, Keys, new_values
from checkers.state.pairing import Node, pair_nodes
from checkers.state.records import Path, Record, Tables, as_id
from checkers.state.rules import Rules

Place = tuple[str, str]
"""A table, and an id in it as text."""


@dataclass(frozen=True)
class NewId:
    """Stands in for a generated id. `number` tells apart those that the reference points at."""

    table: str
    is_text: bool
    number: int | None


def place_of(change: Change) -> Place:
    return change.table, str(change.id)


def split(changes: Sequence[Change], places: Set[Place]) -> list[Change]:
    """With each update in one of these places as a removal and an addition."""
    parts = []
    for change in changes:
        if change.kind == "changed" and place_of(change) in places:
            parts.append(replace(change, kind="removed", after={}, paths=(WHOLE,)))
            change = replace(change, kind="added", before={}, paths=(WHOLE,))
        parts.append(change)
    return parts


class Ids:
    def __init__(
        self, before: Tables, after: Tables, changes: Sequence[Change], rules: Rules, keys: Keys, reused: Set[Place]
    ) -> None:
        self._before, self._rules = before, rules
        self._removed = {place_of(c) for c in changes if c.kind == "removed" and c.id is not None}
        found = GeneratedIds(before, after, changes, rules, keys)
        self.own, self._links = found.own, found.links
        self._reusable = {place for place in self._removed if place[0] in self.own or place in reused}
        self._nodes = self._graph(changes)
        self._pointed_at = {target for node in self._nodes for _, target in node.edges}

    def split_reused(self, changes: Sequence[Change]) -> list[Change]:
        """A record that was to be removed and has other content now is a new one that took over its id."""
        return split(changes, self._reusable)

    def link(self, changes: Sequence[Change]) -> list[Record]:
        """Each change's new record, with its generated ids replaced by those of the reference's matching records."""
        partners = pair_nodes(self._nodes, self._graph(changes)) if self._links else {}
        new = self._new_ids(changes)
        numbers = {place: partners[i] if partners.get(i) in self._pointed_at else None for place, i in new.items()}
        return [self._rewrite(change, numbers) for change in changes]

    def _new_ids(self, changes: Sequence[Change]) -> dict[Place, int]:
        """The index of the record that has each new id. An id that two records have is no new id."""
        found = []
        for index, change in enumerate(changes):
            if change.kind == "added" and change.table in self.own and (id_ := change.id) is not None:
                old = self._before.get(change.table)
                if place_of(change) in self._removed or not (old and old.holds(self.own[change.table][0], id_)):
                    found.append((place_of(change), index))
        uses = Counter(place for place, _ in found)
        return {place: index for place, index in found if uses[place] == 1}

    def _rewrite(self, change: Change, numbers: Mapping[Place, int | None]) -> Record:
        def rewrite(path: Path, value: Any) -> Any:
            if isinstance(value, dict):
                return {name: rewrite((*path, name), member) for name, member in value.items()}
            if isinstance(value, list):
                return [rewrite(path, item) for item in value]
            for place in self._targets(path, value):
                if place in numbers:
                    return NewId(place[0], isinstance(value, str), numbers[place])
            return value

        record: Record = rewrite((change.table,), change.after) if self._links else dict(change.after)
        if change.kind == "added" and (place := place_of(change)) in numbers:
            for field in self.own[change.table]:
                if str(as_id(value := change.after.get(field))) == place[1]:
                    record[field] = NewId(change.table, isinstance(value, str), numbers[place])
        return record

    def _targets(self, path: Path, value: Any) -> list[Place]:
        return [(table, str(id_)) for table in self._links.get(path, ()) if (id_ := as_id(value)) is not None]

    def _graph(self, changes: Sequence[Change]) -> list[Node]:
        if not self._links:
            return []
        new = self._new_ids(changes)
        anonymous = dict.fromkeys(new)
        nodes = []
        for change in changes:
            amounts: list[Any] = []
            content = self._rules.form((change.table,), self._rewrite(change, anonymous), amounts)
            edges = [
                (path, new[place])
                for path, value, _ in new_values(change)
                for place in self._targets(path, value)
                if place in new
            ]
            nodes.append(Node((change.kind, change.table), content, amounts, edges))
        return nodes

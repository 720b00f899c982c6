"""Which new records have a generated id, and which fields point at them.

Both are learned from the reference, and any doubt leaves an id to be compared as it stands.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, islice, takewhile
from typing import Any

from checkers.state import names
from checkers.state.diff import Change
from checkers.state.records import KEY, Path, Record, Table, Tables, as_id, lookup
from checkers.state.rules import Rules

_COUNTER = re.compile(r"(\D*)(\d{1,30})", re.A)
_RANDOM_HEX = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=.*[a-f])[0-9a-f]{24,}", re.I)
_MIXED = re.compile(r"(?=.*\d.*[a-z]).{6,}", re.I)

Keys = Mapping[str, Sequence[str]]
"""The key fields that the task declares, by table."""


class GeneratedIds:
    own: dict[str, tuple[str, ...]]
    """By table, the fields that hold a new record's generated id."""
    links: dict[Path, list[str]]
    """By field, the tables whose generated ids it holds."""

    def __init__(self, before: Tables, after: Tables, changes: Sequence[Change], rules: Rules, keys: Keys) -> None:
        self._before, self._after, self._rules, self._keys = before, after, rules, keys
        self._removed = {(str(c.id), c.table): c.before for c in changes if c.kind == "removed"}
        added = defaultdict(list)
        for change in changes:
            if change.kind == "added" and change.id is not None:
                added[change.table].append(change)
        self.own = {table: fields for table, new in added.items() if (fields := self._id_fields(table, new))}
        self._find_links(changes)

    def _id_fields(self, table: str, new: Sequence[Change]) -> tuple[str, ...]:
        """The key and, in a JSON object of records, any field that repeats it. Empty unless they are generated."""
        key = (new[0].key_fields or ())[0]
        fields = [key] + [
            field
            for field in (new[0].after if key == KEY else ())
            if field != key
            and (names.is_own_id(table, field) or self._rules.at((table, field)).generated)
            and all(str(as_id(change.after.get(field))) == change.id for change in new)
        ]
        declared = {self._rules.at((table, field)).generated for field in fields} - {None}
        if declared:
            return tuple(fields) if all(declared) else ()
        if key in self._after[table].references or self._rules.at((table, key)).refers_to:
            return ()
        ids = [str(change.id) for change in new]
        old = list(self._before[table].column(key)) if table in self._before else []
        if any((id_, table) in self._removed for id_ in ids):  # The removals came first.
            old = [id_ for id_ in old if (str(id_), table) not in self._removed]
        if self._names_another_record(table, new, _highest(old)):
            return ()
        if all(map(_RANDOM_HEX.fullmatch, ids)):
            return tuple(fields) if key == KEY or names.is_own_id(table, key) else ()
        if any(names.is_own_id(table, field) for field in fields):
            return tuple(fields) if _look_generated(old, ids) else ()
        foreign = any(names.names_table(key, other) for other in self._after)
        counted = names.is_id(key) and not foreign and str(_highest(old) + 1) in ids
        return tuple(fields) if counted or self._after[table].autoincrements else ()

    def _names_another_record(self, table: str, new: Sequence[Change], highest: int) -> bool:
        """Whether a new id is taken from another table. Counters overlap by chance, so a next number needs more."""
        next_numbers = set(takewhile({str(c.id) for c in new}.__contains__, map(str, count(highest + 1))))
        counted, chosen = {}, []
        for change in new:
            id_ = str(change.id)
            counts_on = id_ in next_numbers or (id_.isdigit() and self._after[table].autoincrements)
            moved = any(
                _agree(change.after, self._removed.get((id_, name), {})) for name in self._before if name != table
            )
            if counts_on and len(change.after) > 1 and not moved:
                counted[id_] = change.after
            elif change.id is not None:
                chosen.append(change.id)
        if any(other.holds(key, id_) for _, other, key in self._keyed(self._before, table) for id_ in chosen):
            return True
        return bool(counted) and self._shares_a_key(table, (new[0].key_fields or ())[0], counted)

    def _shares_a_key(self, table: str, key: str, new: Mapping[str, Record]) -> bool:
        """Whether records with these ids extend or copy those of another table that they have no pointer to."""
        fields = {field for record in new.values() for field in record} - {key}
        targets = {
            self._declared_target((table, field)) or self._named_target((table, field), False) for field in fields
        }
        ids = [id_ for record in new.values() if (id_ := as_id(record[key])) is not None]
        texts = {field for field in fields if any(isinstance(record.get(field), str) for record in new.values())}
        for name, other, other_key in self._keyed(self._after, table):
            if name in targets or self._declared_target((name, other_key)) == table:
                continue
            theirs = other.columns or tuple(next(other.records(), ()))
            same_key = key == other_key and not names.is_own_id(table, key)
            extends = not self._after[table].autoincrements and names.extends(table, name, theirs)
            if (same_key or extends) and any(other.holds(other_key, id_) for id_ in ids):
                return True
            if name in self._before and _copies(new, self._before[name], other_key, texts.intersection(theirs)):
                return True
        return False

    def _keyed(self, state: Tables, but: str) -> Iterator[tuple[str, Table, str]]:
        """The other tables whose key is one field, each with its name and that field."""
        for name, table in state.items():
            if name != but and len(key := self._keys.get(name) or table.key or ()) == 1:
                yield name, table, key[0]

    def _find_links(self, changes: Sequence[Change]) -> None:
        owners = defaultdict(set)
        for change in changes:
            if change.kind == "added" and change.table in self.own:
                owners[str(change.id)].add(change.table)
        sightings: dict[tuple[Path, bool, bool], set[str]] = defaultdict(set)
        doubted = self._with_inherited_pointers(changes)
        for change in changes:
            own = self.own.get(change.table, ()) if change.kind == "added" else ()
            for path, value, listed in new_values(change):
                if self._rules.at(path).ignore or (len(path) == 2 and path[1] in own):
                    continue
                doubted.update(*(owners.get(step, ()) for step in path[1:]))  # an id that names a field
                if (value := as_id(value)) is not None and (tables := owners.get(str(value))):
                    # A record seldom points at itself, and its first small numbers often equal its id.
                    by_chance = own and value == change.id and not self._looks_like_a_link(path, value)
                    sightings[path, listed, not str(value).isdigit()] |= (
                        tables - {change.table} if by_chance else tables
                    )
        links: dict[Path, set[str]] = defaultdict(set)
        for (path, listed, distinctive), tables in sightings.items():
            if (target := self._declared_target(path)) is not None:
                links[path] |= tables & {target}
            elif distinctive:
                links[path] |= tables
            elif (target := self._named_target(path, listed)) is not None:
                links[path] |= tables & {target}
            else:
                doubted.update(table for table in tables if self._may_point_at(path, table))
        self.own = {
            table: fields
            for table, fields in self.own.items()
            if table not in doubted or any(self._rules.at((table, field)).generated for field in fields)
        }
        self.links = {path: kept for path, tables in links.items() if (kept := sorted(tables & self.own.keys()))}

    def _with_inherited_pointers(self, changes: Sequence[Change]) -> set[str]:
        """The tables with a reused id that an unchanged field may hold. Under any other id it would dangle."""
        added = {(str(c.id), c.table) for c in changes if c.kind == "added" and c.table in self.own}
        if not (reused := added & self._removed.keys()):
            return set()
        ids = {id_ for id_, _ in reused}
        held = Counter(
            (path, id_, listed)
            for name, table in self._after.items()
            for record in table.records()
            for path, value, listed in _leaves((name,), record)
            if (id_ := str(as_id(value))) in ids and not self._rules.at(path).ignore
        )
        held -= Counter((path, str(as_id(value)), listed) for c in changes for path, value, listed in new_values(c))

        def points_at(path: Path, listed: bool, table: str) -> bool:
            if (target := self._declared_target(path)) is not None:
                return target == table
            if self._after[path[0]].key == path[1:] and names.is_own_id(path[0], path[-1]):
                return False
            target = self._named_target(path, listed)
            return target == table if target else self._may_point_at(path, table)

        return {
            table
            for id_, table in reused
            for path, value, listed in held
            if value == id_ and points_at(path, listed, table)
        }

    def _looks_like_a_link(self, path: Path, value: int | str) -> bool:
        return not str(value).isdigit() or names.is_id(path[-1]) or bool(self._declared_target(path))

    def _declared_target(self, path: Path) -> str | None:
        """The table that the task or a foreign key says a field points at, or "" if the task says none."""
        if (declared := self._rules.at(path).refers_to) is not None:
            return declared or ""
        return self._after[path[0]].references.get(path[1]) if len(path) == 2 else None

    def _named_target(self, path: Path, listed: bool) -> str | None:
        """The table that a field is named after. One in the same file goes before one in another."""
        if not (listed or names.is_id(path[-1])):
            return None
        named = [table for table in self._after if names.names_table(path[-1], table)]
        near = [table for table in named if table.rpartition(".")[0] == path[0].rpartition(".")[0]]
        return max(near, key=len) if near else named[0] if len(named) == 1 else None

    def _may_point_at(self, path: Path, table: str) -> bool:
        """Whether a number that equals a new id could be that id, and not just equal it by chance."""
        if names.may_point_anywhere(path[-1]):
            return True
        if names.is_quantity(path[-1]) or (self._after[path[0]].references and not names.is_id(path[-1])):
            return False
        known = {str(id_) for state in (self._before, self._after) for id_ in self._ids_in(state, table)}
        values = [
            value
            for record in self._after[path[0]].records()
            for at, value, _ in _leaves(path[:2], record.get(path[1]))
            if at == path and value
        ]
        return 2 * sum(str(as_id(value)) in known for value in values) >= len(values)

    def _ids_in(self, state: Tables, table: str) -> Iterator[Any]:
        return state[table].column(self.own[table][0]) if table in state else iter(())


def _look_generated(old: list[Any], new: list[str]) -> bool:
    """Whether new ids carry on a counter, or the table's ids are random codes."""
    counters = [_COUNTER.fullmatch(id_) for id_ in (*new, *map(str, islice(reversed(old), 1000)))]
    if all(counters) and len({counter[1] for counter in counters if counter}) == 1:
        numbers = [int(counter[2]) for counter in counters if counter]
        gap = min(numbers[: len(new)]) - max([_highest(old), *numbers[len(new) :]])
        return gap > 0 if new[0].isdigit() else gap == 1  # A sequence may skip, but seat A7 after A1 was chosen.
    codes = [*new, *map(str, old[:1000])]
    return len(set(map(len, codes))) == 1 and 2 * sum(bool(_MIXED.fullmatch(code)) for code in codes) > len(codes)


def _copies(new: Mapping[str, Record], table: Table, key: str, fields: Iterable[str]) -> bool:
    """Whether a new record repeats a text that, in the table, only the record with its id has."""
    for field in fields:
        copied = [
            text
            for record in table.records()
            if isinstance(text := record.get(field), str)
            and text == new.get(str(as_id(record.get(key))), {}).get(field)
        ]
        if copied:
            uses = Counter(text for text in table.column(field) if isinstance(text, str))
            if any(text and uses[text] == 1 for text in copied):
                return True
    return False


def _agree(first: Record, second: Record) -> bool:
    """Whether two records have an id and some other field in common."""
    return sum(field in second and second[field] == value for field, value in first.items()) > 1


def _highest(ids: list[Any]) -> int:
    return max((id_ for id_ in ids if type(id_) is int), default=0)


def new_values(change: Change) -> Iterator[tuple[Path, Any, bool]]:
    """The plain values that a change writes, as `_leaves` gives them."""
    for path in change.paths:
        yield from _leaves((change.table, *path), lookup(change.after, path))


def _leaves(path: Path, value: Any, listed: bool = False) -> Iterator[tuple[Path, Any, bool]]:
    """Each plain value with its path, and whether it is an item of a list."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves((*path, name), member)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(path, item, True)
    else:
        yield path, value, listed

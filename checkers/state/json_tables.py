"""A JSON document as tables: lists of objects, objects of objects, and one record for each other member."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import orjson

from checkers.documents import read_json
from checkers.errors import Invalid
from checkers.state.names import is_own_id
from checkers.state.records import ABSENT, KEY, SCHEMA, VALUE, Path, Record, Table, as_id, lookup, step_name
from checkers.state.rules import Rules

ANSWER = "$answer"
"""The top-level member that carries a short answer. It is no part of the state."""

_WORD = re.compile(r"[A-Za-z_]+")


@dataclass(frozen=True)
class Shape:
    kind: Literal["list", "object", "value"]
    key: Path | None


Layout = Shape | Mapping[str, "Layout"]
"""Where a task's documents have their tables. A mapping is a group of them."""

_OBJECT, _VALUE = Shape("object", (KEY,)), Shape("value", ())


class Document:
    def __init__(self, data: bytes, prefix: str) -> None:
        self.data, self.prefix, self.value = data, prefix, read_json(data)
        if not isinstance(self.value, dict | list):
            raise Invalid("A JSON state is an object or a list.")
        answer = self.value.pop(ANSWER, None) if isinstance(self.value, dict) else None
        text = answer if isinstance(answer, str) else json.dumps(answer)
        self.short_answer = None if answer is None else text.encode(errors="replace")
        self._tables: dict[tuple[Path, Shape], JsonTable] = {}

    def tables(self, layout: Layout) -> dict[str, Table]:
        tables: dict[str, Table] = {}
        schema = []
        for path, shape, value in _parts((), self.value, layout):
            name = _table_name(self.prefix, path)
            schema.append({"name": name, "type": shape.kind if shape else "group"})
            if shape:
                if (path, shape) not in self._tables:
                    self._tables[path, shape] = JsonTable(self.data, path, shape, value)
                tables[name] = self._tables[path, shape]
        return tables | {self.prefix + SCHEMA: Table(("name",), schema)}


class JsonTable(Table):
    editable = True

    def __init__(self, data: bytes, path: Path, shape: Shape, value: Any) -> None:
        if shape.kind == "object":
            records = [{KEY: name, **_as_record(member)} for name, member in value.items()]
        else:
            records = [_as_record(item) for item in (value if shape.kind == "list" else [value])]
        super().__init__(shape.key, records)
        self._data, self._path, self._kind = data, path, shape.kind

    def unlike(self, before: Table) -> tuple[Iterable[Record], Iterable[Record]]:
        assert isinstance(before, JsonTable)
        spare, come = dict(before._texts), []
        for record in self._records:
            if spare.get(text := _text(record)):
                spare[text] -= 1
            else:
                come.append(record)
        return [json.loads(text) for text, count in spare.items() for _ in range(count)], come

    @cached_property
    def _texts(self) -> Counter[str]:
        return Counter(map(_text, self._records))

    def edited(self, old: Record | None, new: Record | None) -> bytes | None:
        records = [new if record is old else record for record in self._records] if old else [*self._records, new]
        kept = [record for record in records if record is not None]
        if self._kind == "object":
            value: Any = {record[KEY]: _as_value(record) for record in kept}
        elif self._kind == "list":
            value = [_as_value(record) for record in kept]
        elif len(kept) == 1:
            value = _as_value(kept[0])
        else:
            return None
        root, path = {"": read_json(self._data)}, ("", *self._path)
        lookup(root, path[:-1])[path[-1]] = value
        return json.dumps(root[""]).encode()


def find_layout(versions: Sequence[Any], rules: Rules, prefix: str, path: Path = ()) -> Layout:
    """The layout that the starting state, which comes first, and the references have in common."""
    present = [value for value in versions if value is not ABSENT]
    if all(isinstance(value, list) and all(isinstance(item, dict) for item in value) for value in present):
        name = _table_name(prefix, path)
        key = _id_field(name, present)
        unordered = rules.at((name,)).unordered
        if unordered is None:
            unordered = versions[0] is ABSENT or not any(_reordered(present[0], later, key) for later in present[1:])
        return Shape("list", key) if unordered else _VALUE
    if not all(isinstance(value, dict) for value in present):
        return _VALUE
    if not path or any(_is_group(value) for value in present):
        names = {name for value in present for name in value}
        return {
            name: find_layout([lookup(value, (name,)) for value in versions], rules, prefix, (*path, name))
            for name in names
        }
    return _OBJECT if all(_all_objects(value.values()) for value in present) else _VALUE


def _all_objects(values: Iterable[Any]) -> bool:
    return all(isinstance(value, dict) for value in values)


def _is_group(value: dict[str, Any]) -> bool:
    """Whether an object holds tables, as an app does, and is not itself a table or a record."""
    members = value.values()
    if any(isinstance(member, list) and member and _all_objects(member) for member in members):
        return True
    tables = all(isinstance(member, dict) and _all_objects(member.values()) for member in members)
    return tables and any(members) and all(map(_WORD.fullmatch, value))


def _id_field(table: str, versions: Sequence[list[Record]]) -> Path | None:
    sample = next((records[0] for records in versions if records), {})
    for field in sorted(field for field in sample if is_own_id(table, field)):
        columns = [[as_id(record.get(field)) for record in records] for records in versions]
        if all(None not in ids and len(set(ids)) == len(ids) for ids in columns):
            return (field,)
    return None


def _reordered(before: list[Record], after: list[Record], key: Path | None) -> bool:
    """Whether the reference moves records or puts new ones in between, which shows that their order has a meaning."""
    old, new = ([record[key[0]] if key else _text(record) for record in records] for records in (before, after))
    if key and all(type(a) is type(b) and a < b for ids in (old, new) for a, b in pairwise(ids)):
        return False
    common = set(old) & set(new)
    kept = [item for item in old if item in common]
    if key or len(kept) == len(old):
        return new[: len(kept)] != kept[: len(new)]
    return list(dict.fromkeys(item for item in new if item in common)) != list(dict.fromkeys(kept))


def _parts(path: Path, value: Any, layout: Layout) -> Iterator[tuple[Path, Shape | None, Any]]:
    if isinstance(layout, Shape):
        yield path, layout if isinstance(value, list if layout.kind == "list" else dict) else _VALUE, value
    elif isinstance(value, dict):
        yield path, None, value
        for name, member in value.items():
            yield from _parts((*path, name), member, layout.get(name, _VALUE))
    else:
        yield path, _VALUE, value


def _table_name(prefix: str, path: Path) -> str:
    return (prefix + ".".join(map(step_name, path))).removesuffix(".") or "$root"


def _as_record(value: Any) -> Record:
    return value if isinstance(value, dict) and KEY not in value and VALUE not in value else {VALUE: value}


def _as_value(record: Record) -> Any:
    return record.get(VALUE, {name: value for name, value in record.items() if name != KEY})


def _text(record: Record) -> str:
    """Records with the same text are the same, which `==` can't tell: to Python, true equals 1."""
    try:
        return orjson.dumps(record, option=orjson.OPT_SORT_KEYS).decode()
    except orjson.JSONEncodeError:  # an integer past 64 bits
        return json.dumps(record, sort_keys=True)

"""What task.toml says is right, checked against the task's own states so that a misspelt name can't go unnoticed."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from checkers.errors import BrokenTask
from checkers.state.conditions import OPERATORS, conditions
from checkers.state.diff import decoded
from checkers.state.expectations import Expectation
from checkers.state.functions import Function
from checkers.state.options import Count, Selection, StateOptions
from checkers.state.records import Path, Table, dotted
from checkers.state.rules import Rules, glob
from checkers.state.states import State
from checkers.task_files import TaskFiles


class Specification:
    def __init__(self, options: StateOptions, files: TaskFiles, rules: Rules, states: Sequence[State]) -> None:
        self.rules, self.keys, self.requirements = rules, options.keys, options.requirements
        tables = _Tables(states, rules)
        for pattern, rule in options.fields.items():
            tables.require_pattern(pattern)
            if rule.refers_to:
                tables.require(f"fields.{pattern}.refers_to", rule.refers_to)
        for table, fields in options.keys.items():
            tables.require("keys", table, [(field,) for field in fields])
        self.functions = {one.name: Function(one.function, files) for one in options.requirements if one.function}
        self.named = {
            one.name: _expectation(f"requirements: {one.name!r}", one, Count(min=1, max=1), tables)
            for one in options.requirements
            if not one.function
        }
        self.allowances = [_expectation("allow", one, Count(), tables) for one in options.allow]


class _Tables:
    """The tables of the starting state and of the references."""

    def __init__(self, states: Sequence[State], rules: Rules) -> None:
        self.rules = rules
        self.versions: dict[str, list[Table]] = {}
        for state in states:
            for name, table in state.tables.items():
                self.versions.setdefault(name, []).append(table)

    def require(self, key: str, table: str, paths: Iterable[Path] = ()) -> None:
        if table not in self.versions:
            close = get_close_matches(table, self.versions, n=3, cutoff=0)
            raise BrokenTask(f"task.toml: {key}: there is no table {table!r}. The nearest are {', '.join(close)}.")
        if self.rules.at((table,)).ignore:
            raise BrokenTask(f"task.toml: {key}: the table {table!r} is ignored under fields. Remove one of the two.")
        for path in paths:
            if not self._may_have(table, dotted((table, *path))):
                advice = f" If {path[-1]!r} is meant as an operator, use one of {', '.join(OPERATORS)}." * (
                    len(path) > 1
                )
                raise BrokenTask(f"task.toml: {key}: no record of {table} has the field {'.'.join(path)!r}.{advice}")

    def require_pattern(self, pattern: str) -> None:
        """A pattern with a wildcard may be shared by many tasks, and match nothing in this one."""
        if "*" in pattern or any(glob(pattern).fullmatch(table) for table in self.versions):
            return
        if not any(pattern.startswith(f"{table}.") and self._may_have(table, pattern) for table in self.versions):
            raise BrokenTask(f"task.toml: fields: {pattern!r} names no field. Write 'TABLE.FIELD', or '*.FIELD'.")

    def _may_have(self, table: str, field: str) -> bool:
        """An empty JSON table may have any field."""
        pattern, empty = glob(field), True
        for version in self.versions[table]:
            if any(pattern.fullmatch(f"{table}.{column}") for column in version.columns):
                return True
            empty &= not version.columns
            for record in version.records():
                empty = False
                if any(map(pattern.fullmatch, _names(table, decoded(table, record, version.json_columns, self.rules)))):
                    return True
        return empty


def _expectation(key: str, selection: Selection, default: Count, tables: _Tables) -> Expectation:
    table, rules = selection.table, tables.rules
    tables.require(key, table)
    sql = bool(tables.versions[table][0].columns)
    try:
        where, old, new = (
            conditions(table, part, rules, sql=sql) for part in (selection.where, selection.old, selection.new)
        )
    except ValueError as error:
        raise BrokenTask(f"task.toml: {key}: {error}.") from None
    if twice := where.keys() & old.keys():
        raise BrokenTask(f"task.toml: {key}: {dotted(min(twice))} is under both where and from. Keep it under from.")
    tables.require(key, table, [*where, *old, *new, *((field,) for field in selection.fields if "*" not in field)])
    count = selection.count
    if not isinstance(count, Count):
        count = default if count is None else Count(min=count if default.min else 0, max=count)
    return Expectation(
        name=key,
        kind=selection.kind,
        table=table,
        rules=rules.ignoring(
            [*(dotted((table, *path)) for path in where), *(f"{table}.{f}" for f in selection.fields)]
        ),
        least=count.min,
        most=count.max,
        where=where | old,
        sets=dict.fromkeys(old) | new,
        also=selection.fields,
    )


def _names(name: str, value: Any) -> Iterator[str]:
    yield name
    if isinstance(value, dict):
        for step, member in value.items():
            yield from _names(dotted((name, step)), member)
    elif isinstance(value, list):
        for item in value:
            yield from _names(name, item)

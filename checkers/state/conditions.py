"""The values under `where`, `from` and `to`: a value to equal, or a table of operators."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, time
from typing import Any

from checkers.state.records import ABSENT, Path, show
from checkers.state.rules import Rules, seconds

Condition = Callable[[Any], bool]

_ORDERINGS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
OPERATORS = ("eq", "ne", *_ORDERINGS, "in", "not_in", "contains", "matches", "null", "exists")


def conditions(table: str, given: Mapping[str, Any], rules: Rules, *, sql: bool) -> dict[Path, Condition]:
    """By the field's path within a record. Raises ValueError if one makes no sense."""

    def walk(path: Path, value: Any) -> Iterator[tuple[Path, Condition]]:
        if not (isinstance(value, dict) and value):
            yield path[1:], _condition(path, "eq", value, rules, sql)
        elif len(path) > 1 and value.keys() <= set(OPERATORS):
            tests = [_condition(path, name, operand, rules, sql) for name, operand in value.items()]
            yield path[1:], lambda actual: all(test(actual) for test in tests)
        else:
            for name, member in value.items():
                yield from walk((*path, name), member)

    return dict(walk((table,), given)) if given else {}


def _condition(path: Path, name: str, operand: Any, rules: Rules, sql: bool) -> Condition:
    def equals(wanted: Any, actual: Any) -> bool:
        if isinstance(wanted, date) and seconds(wanted.isoformat()) == seconds(actual):
            return True
        # SQLite stores true and false as 1 and 0.
        return rules.fits(path, int(wanted) if sql and isinstance(wanted, bool) else _as_stored(wanted), actual)

    def contains(actual: Any) -> bool:
        if isinstance(actual, list):
            return any(equals(operand, item) for item in actual)
        part, whole = (rules.form(path, text, []) for text in (operand, actual))
        return isinstance(part, str) and isinstance(whole, str) and part in whole

    def ordered(actual: Any) -> bool:
        amount = rules.amount(path, actual)
        return amount is not None and bool(_ORDERINGS[name](amount, bound))

    if rules.at(path).ignore:
        raise ValueError(f"{'.'.join(path)} is ignored under fields, so no condition can test it")
    match name, operand:
        case "eq" | "ne", _:
            return lambda actual: actual is not ABSENT and equals(operand, actual) == (name == "eq")
        case "in" | "not_in", list():
            return lambda actual: actual is not ABSENT and any(equals(one, actual) for one in operand) == (name == "in")
        case "contains", _:
            return contains
        case "matches", str():
            try:
                pattern = re.compile(operand)
            except re.error as error:
                raise ValueError(f"{show(operand)} is not a regular expression: {error}") from None
            return lambda actual: isinstance(actual, str) and bool(pattern.fullmatch(actual))
        case "null", bool():
            return lambda actual: actual is not ABSENT and (actual is None) == operand
        case "exists", bool():
            return lambda actual: (actual is not ABSENT) == operand
    if name in _ORDERINGS and (bound := rules.amount(path, _as_stored(operand))) is not None:
        return ordered
    raise ValueError(
        f"{name} can't take {show(operand)}. Give a number or a date to lt, le, gt and ge, a list to in and not_in, "
        "text to matches, and true or false to null and exists"
    )


def _as_stored(value: Any) -> Any:
    """TOML has dates and times. A state holds them as text."""
    return value.isoformat() if isinstance(value, date | time) else value

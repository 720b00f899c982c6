"""When two values count as the same: 1 is 1.0, true is not 1, null is not absent, and the task's rules say the rest.

Paths here start with the table's name. Rules that lose nothing (`unordered`, `numeric`, `json`) and `ignore` decide
what has changed. The lenient ones only decide whether a change is the expected one, so they excuse no other change.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from fractions import Fraction
from functools import lru_cache
from typing import Any

from checkers.matching import match
from checkers.numerals import Exact, exact
from checkers.state.options import FieldRule
from checkers.state.records import ABSENT, SCHEMA, Path, dotted

_PLAIN = FieldRule()
_DECIMAL = re.compile(r"[-+]?(?:\d{1,200}(?:\.\d{0,200})?|\.\d{1,200})(?:[eE][-+]?\d{1,3})?", re.A)
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.A)
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Rules:
    def __init__(self, rules: Mapping[str, FieldRule]) -> None:
        self.by_pattern = rules
        self.at: Callable[[Path], FieldRule] = lru_cache(4096)(self._merge) if rules else lambda path: _PLAIN

    def ignoring(self, patterns: Iterable[str]) -> "Rules":
        freed = dict.fromkeys(patterns, FieldRule(ignore=True))
        return Rules({pattern: rule for pattern, rule in self.by_pattern.items() if pattern not in freed} | freed)

    def _merge(self, path: Path) -> FieldRule:
        """Later rules win. A rule reaches into what its field holds, except `unordered`, which names one list."""
        name = dotted(path)
        settings: dict[str, Any] = {}
        for pattern, rule in self.by_pattern.items():
            # `*.name` means the app's fields, not those that describe its schema.
            if (found := glob(pattern).fullmatch(name)) and (SCHEMA in pattern or not path[0].endswith(SCHEMA)):
                keys = rule.model_fields_set - ({"unordered"} if found["inside"] else set())
                settings |= {key: getattr(rule, key) for key in keys}
        return _PLAIN.model_copy(update=settings) if settings else _PLAIN

    def form(self, path: Path, value: Any, amounts: list[Any] | None = None) -> Hashable:
        """Equal for values that are the same.

        With `amounts`, lenient rules apply too. What has a tolerance goes into that list and is left out of the form.
        """
        rule = self.at(path)
        if rule.ignore:
            return ABSENT
        if isinstance(value, dict):
            members = [(name, self.form((*path, name), value[name], amounts)) for name in sorted(value)]
            return ("object", *[member for member in members if member[1] is not ABSENT])
        if isinstance(value, list):
            items = [self.form(_item_path(path, item), item, amounts) for item in value]
            return frozenset(Counter(items).items()) if rule.unordered else ("list", *items)
        if isinstance(value, bool):
            return ("boolean", value)
        if rule is _PLAIN:
            return value  # type: ignore[no-any-return]  # any other leaf is hashable
        if amounts is not None and (measured := _measure(rule, value)):
            amounts.append(measured[1])
            return (measured[0],)
        return _typed(rule, value) if amounts is None else _lenient(rule, value)

    def fits(self, path: Path, expected: Any, actual: Any) -> bool:
        rule = self.at(path)
        if rule.ignore:
            return True
        if isinstance(expected, dict) and isinstance(actual, dict):
            return all(
                self.fits((*path, name), expected.get(name, ABSENT), actual.get(name, ABSENT))
                for name in expected.keys() | actual.keys()
            )
        if isinstance(expected, list) and isinstance(actual, list):
            if len(expected) != len(actual):
                return False
            if rule.unordered:
                return len(self.pair(path, expected, actual)) == len(expected)
            return all(self.fits(_item_path(path, a), a, b) for a, b in zip(expected, actual, strict=True))
        if (wanted := _measure(rule, expected)) and (given := _measure(rule, actual)) and wanted[0] == given[0]:
            margin: Exact = exact(rule.time_tol_s or 0) if wanted[0] == "time" else rule.around(wanted[1])
            return -margin <= wanted[1] - given[1] <= margin
        return self.form(path, expected, []) == self.form(path, actual, [])

    def pair(self, path: Path, expected: Sequence[Any], actual: Sequence[Any]) -> list[tuple[int, int]]:
        """The indexes of as many fitting pairs as there can be. Only items alike but for their amounts are tried."""
        groups: dict[Hashable, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
        for side, items in enumerate((expected, actual)):
            for index, item in enumerate(items):
                amounts: list[Any] = []
                groups[self.form(_item_path(path, item), item, amounts)][side].append((amounts, index))

        def fits(a: tuple[Any, int], b: tuple[Any, int]) -> bool:
            return not a[0] or self.fits(_item_path(path, expected[a[1]]), expected[a[1]], actual[b[1]])

        pairs = []
        for wanted, given in groups.values():
            wanted.sort()
            given.sort()
            pairs += [(wanted[i][1], given[j][1]) for j, i in match(wanted, given, fits).items()]
        return pairs

    def amount(self, path: Path, value: Any) -> Any:
        """A value as `<` and `>` see it: a number, a time in seconds, or None."""
        typed = _typed(self.at(path), value)
        return exact(typed) if _is_number(typed) else seconds(typed)


@lru_cache(1024)
def glob(pattern: str) -> re.Pattern[str]:
    """Matches a dotted name, and what lies `inside` it. `*` stands for any text."""
    return re.compile(re.escape(pattern).replace(r"\*", ".*") + r"(?P<inside>\..*)?", re.S)


def seconds(value: Any) -> Fraction | None:
    """An ISO 8601 date or time as Unix time. One without an offset is taken as UTC."""
    if not (isinstance(value, str) and _DATE.match(value)):
        return None
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    return Fraction(elapsed // elapsed.resolution, 10**6)


def _item_path(path: Path, item: Any) -> Path:
    """A list's items share its path, except an inner list, whose order is its own."""
    return (*path, "[]") if isinstance(item, list) else path


def _is_number(value: Any) -> bool:
    return type(value) in (int, Fraction) or (type(value) is float and math.isfinite(value))


def _typed(rule: FieldRule, value: Any) -> Any:
    if rule.numeric and isinstance(value, str) and _DECIMAL.fullmatch(value):
        return Fraction(value)
    return exact(value) if rule.numeric and _is_number(value) else value


def _lenient(rule: FieldRule, value: Any) -> Hashable:
    value = _typed(rule, value)
    if rule.round is not None and _is_number(value):
        unit = Fraction(10) ** -rule.round
        return math.floor(abs(exact(value) / unit) + Fraction(1, 2)) * (unit if value > 0 else -unit)
    if rule.round_time and (time := _time(value)) is not None:
        return ("time", time // _SECONDS[rule.round_time])
    if isinstance(value, str):
        value = " ".join(value.split()) if rule.ignore_whitespace else value
        value = value.casefold() if rule.ignore_case else value
    return value  # type: ignore[no-any-return]  # a leaf is hashable


def _time(value: Any) -> Any:
    return exact(value) if _is_number(value) else seconds(value)


def _measure(rule: FieldRule, value: Any) -> tuple[str, Exact] | None:
    """What a tolerance applies to, if the value has one."""
    if rule.time_tol_s is not None and (time := _time(value)) is not None:
        return "time", time
    if (rule.abs_tol or rule.rel_tol) and _is_number(number := _typed(rule, value)):
        return "number", exact(number)
    return None

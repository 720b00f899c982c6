"""Typed comparison of JSON values."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from typing import Any

import orjson

from checkers.matching import match
from checkers.numerals import Tolerance, cell, exact

Path = tuple[str, ...]
_NUMBERS = (int, float)
_LONGEST_PLACE = 200


class Comparison:
    """1 equals 1.0, true is not 1, null is not absent, and key order is free.

    `unordered` frees the order of all lists, or of those at these JSON Pointers, where `*` stands for any step.
    """

    def __init__(self, tolerance: Tolerance, unordered: bool | Sequence[str] = False) -> None:
        self._tolerance = tolerance
        self._tolerant = tolerance.is_set
        self._all_unordered = unordered is True
        self._unordered = [] if isinstance(unordered, bool) else [_steps(path) for path in unordered]

    def difference(self, expected: Any, actual: Any, path: Path = ()) -> Path | None:
        """The first place at which two values differ, if any."""
        if type(expected) in _NUMBERS and type(actual) in _NUMBERS:
            return None if expected == actual or self._near(expected, actual) else path
        if type(expected) is not type(actual):
            return path
        if isinstance(expected, dict):
            if expected.keys() != actual.keys():
                return (*path, min(expected.keys() ^ actual.keys()))
        elif not isinstance(expected, list):
            return None if expected == actual else path
        elif len(expected) != len(actual):
            return path
        elif self._is_unordered(path):
            return None if self._pair_up(expected, actual, (*path, "*")) else path
        for step in _members(expected):
            if found := self.difference(expected[step], actual[step], (*path, str(step))):
                return found
        return None

    def canonical(self, value: Any, path: Path = (), *, numbers: bool = True) -> Any:
        """One spelling for values that are exactly equal, so that their `repr` is. It can leave the numbers out."""
        if type(value) in _NUMBERS:
            return (int(value) if value == int(value) else value) if numbers else 0
        if isinstance(value, dict):
            return {key: self.canonical(value[key], (*path, key), numbers=numbers) for key in sorted(value)}
        if not isinstance(value, list):
            return value
        free = self._is_unordered(path)
        items = [
            self.canonical(item, (*path, "*" if free else str(i)), numbers=numbers) for i, item in enumerate(value)
        ]
        return sorted(items, key=repr) if free else items

    def frees_a_list(self, value: Any, path: Path = ()) -> bool:
        if isinstance(value, list) and self._is_unordered(path):
            return True
        return any(self.frees_a_list(value[step], (*path, str(step))) for step in _members(value))

    def _near(self, expected: float, actual: float) -> bool:
        """Floats decide, except at the edge of the tolerance."""
        if not self._tolerant:
            return False
        if (scale := max(abs(expected), abs(actual))) < 1e300:
            margin = max(self._tolerance.abs_tol, self._tolerance.rel_tol * abs(expected))
            if abs(room := margin - abs(actual - expected)) > 1e-12 * scale + 1e-300:
                return room > 0
        return self._tolerance.admits(exact(expected), exact(actual))

    def _is_unordered(self, path: Path) -> bool:
        return self._all_unordered or any(
            len(steps) == len(path) and all(step in ("*", taken) for step, taken in zip(steps, path, strict=True))
            for steps in self._unordered
        )

    def _pair_up(self, expected: list[Any], actual: list[Any], path: Path) -> bool:
        """Whether the items match one to one. Only items that are alike but for their numbers are tried together."""
        groups: dict[str, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
        for side, items in enumerate((expected, actual)):
            for item in items:
                groups[repr(self.canonical(item, path, numbers=not self._tolerant))][side].append(item)
        if any(len(wanted) != len(given) for wanted, given in groups.values()):
            return False
        for wanted, given in groups.values() if self._tolerant else ():
            if len(wanted) == 1:  # spares the stack when values are nested deeply
                if self.difference(wanted[0], given[0], path):
                    return False
            elif not can_pair(sorted(wanted, key=_numbers), sorted(given, key=_numbers), partial(self._fits, path)):
                return False
        return True

    def _fits(self, path: Path, expected: Any, actual: Any) -> bool:
        return self.difference(expected, actual, path) is None


def leaves(value: Any) -> dict[str, str | float]:
    """Each leaf by its JSON Pointer. Numbers are floats, and the rest is JSON text."""
    found: dict[str, str | float] = {}
    pending = [("", value)]
    while pending:
        place, value = pending.pop()
        if steps := _members(value):
            if len(place) > _LONGEST_PLACE:  # or every leaf would hold a copy of it
                place = sha256(place.encode()).hexdigest()
            pending += [(place + pointer((str(step),)), value[step]) for step in steps]
        else:
            found[place] = cell(value) if type(value) in _NUMBERS else orjson.dumps(value).decode()
    return found


def pointer(path: Path) -> str:
    return "".join(["/" + step.replace("~", "~0").replace("/", "~1") for step in path])


def _steps(path: str) -> Path:
    steps = path.removeprefix("/").split("/") if path else []
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in steps)


def _members(value: Any) -> Any:
    return value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()


def _numbers(value: Any) -> list[float]:
    if type(value) in _NUMBERS:
        return [value]
    return [number for step in sorted(_members(value)) for number in _numbers(value[step])]


def can_pair(wanted: list[Any], given: list[Any], fits: Callable[[Any, Any], bool]) -> bool:
    return len(match(wanted, given, fits)) == len(wanted)

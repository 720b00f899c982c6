"""Filters that put the dashboard's values into words."""

from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from typing import Any
from urllib.parse import urlencode

from oracle.pages.formats import number
from oracle.reports.selection import spell

__all__ = ["ago", "brief", "pairs", "spans", "tone"]

_TONES = {
    **dict.fromkeys(("scored", "finalized"), "series-0"),
    **dict.fromkeys(("invalid", "expired"), "series-1"),
    **dict.fromkeys(("error", "confirmed"), "bad"),
    "refused": "series-3",
    "open": "good",
}


def link(path: str, **parameters: object) -> str:
    return f"{path}?{urlencode(parameters)}"


def tone(word: str) -> str:
    """The colour of an outcome or a state."""
    return _TONES.get(word, "quiet")


def ago(seconds: float) -> str:
    for unit, size in ("d", 86400), ("h", 3600), ("min", 60):
        if seconds >= (2 * size if unit == "d" else size):
            return f"{int(seconds // size)} {unit} ago"
    return "just now"


def brief(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


def pairs(configuration: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(key, spell(value)) for key, value in configuration.items()]


def telling_apart(scores: Iterable[float]) -> Callable[[float], str]:
    """A format with the digits to show these scores as different. One row of a large table moves a late digit."""
    distinct = set(scores)
    formats = [number, *(f"{{:#.{digits}g}}".format for digits in range(4, 11))]
    return next((each for each in formats if len(set(map(each, distinct))) == len(distinct)), number)


def spans(numbers: Iterable[int]) -> str:
    """1, 2, 3, 7 as "1-3, 7"."""
    groups = ([n for _, n in group] for _, group in groupby(enumerate(sorted(numbers)), lambda p: p[1] - p[0]))
    return ", ".join(f"{group[0]}\N{EN DASH}{group[-1]}" if group[1:] else str(group[0]) for group in groups)

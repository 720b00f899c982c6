"""Plots as inline SVG, coloured by the stylesheet. A template shows one with `{{ plot }}`; all its text is escaped.

    plot = Plot("Score by check", Axis.spanning([1, 20], "check", whole=True), Axis.spanning(scores, "score"))
    plot.line(enumerate(scores, 1), series(0), "feedback rows")

A tone is `series(n)`, "good", "warn", "bad" or "quiet". A mark with a `label` is in the legend, and a `tip` shows
under the pointer.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from markupsafe import Markup, escape

Point = tuple[float, float]

SERIES = 6
"""How many series have a colour of their own."""

_LETTER_WIDTH = 7
_LONGEST_NAME = 44


def series(index: int) -> str:
    return f"series-{index % SERIES}"


@dataclass(frozen=True)
class Axis:
    start: float
    end: float
    ticks: Sequence[tuple[float, str]]
    label: str = ""
    named: bool = False

    @classmethod
    def spanning(
        cls,
        values: Iterable[float],
        label: str = "",
        *,
        whole: bool = False,
        text: Callable[[float], str] | None = None,
    ) -> Self:
        """Covers the finite values, with round ticks. If `whole`, the ticks are whole numbers."""
        finite = [max(-1e300, min(value, 1e300)) for value in values if math.isfinite(value)] or [0, 1]
        low, high = min(finite), max(finite)
        if high - low <= 1e-8 * max(abs(high), 1e-4):
            low, high = (low - abs(high) / 10, high + abs(high) / 10) if abs(high) > 1e-12 else (0, 1)
        power = 10.0 ** math.floor(math.log10((high - low) / 6))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * 6 >= high - low)
        if whole:
            low, high, step = math.floor(low), math.ceil(high), max(step, 1)
        steps = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
        ticks = [(index * step, text(index * step) if text else f"{index * step:,.10g}") for index in steps]
        return cls(ticks[0][0], ticks[-1][0], ticks, label)

    @classmethod
    def names(cls, names: Sequence[str], label: str = "") -> Self:
        """Puts names at 0, 1, 2...: from the left, or from the top."""
        return cls(-0.5, max(len(names), 1) - 0.5, list(enumerate(names)), label, named=True)

    def share(self, value: float) -> float:
        """How far along the axis a value lies. One beyond it is drawn at its end."""
        return max(0.0, min((value - self.start) / (self.end - self.start), 1.0))


class Plot:
    def __init__(self, title: str, x: Axis, y: Axis, width: int = 540, height: int = 280) -> None:
        """`title` is for those who can't see the plot. It fills its container's width, so the size is a proportion."""
        self._title, self._x, self._y, self._width, self._height = title, x, y, width, height
        longest = max(len(_shorten(text)) for _, text in [*y.ticks, (0, "")])
        self._left = 12 + _LETTER_WIDTH * longest + (20 if y.label else 0)
        self._right, self._top, self._bottom = width - 22, 10, height - (44 if x.label else 26)
        self._marks: list[str] = []
        self._legend: dict[str, str] = {}

    def line(self, points: Iterable[Point], tone: str = "series-0", label: str = "") -> None:
        path = " ".join("{},{}".format(*self._at(*point)) for point in points)
        self._add("polyline", f"line {tone}", points=path)
        self.explain(label, tone)

    def dot(self, x: float, y: float, tone: str = "series-0", label: str = "", tip: str = "", size: float = 4) -> None:
        cx, cy = self._at(x, y)
        self._add("circle", f"dot {tone}", tip, cx=cx, cy=cy, r=size)
        self.explain(label, tone)

    def cloud(self, points: Iterable[Point], tone: str = "series-0", label: str = "") -> None:
        """Faint dots, as many as there may be. Those on the same spot are drawn once."""
        spots = dict.fromkeys((round(x), round(y)) for x, y in (self._at(*point) for point in points))
        self._add("path", f"cloud {tone}", d="".join(f"M{x} {y}h0" for x, y in spots))
        self.explain(label, tone)

    def bar(
        self, x: float, y: float, tone: str = "series-0", label: str = "", tip: str = "", span: float = 0.7
    ) -> None:
        """From zero: sideways if the y axis has names, else upright. `span` is its thickness in the axis's units."""
        half = span / 2
        corners = ((0, y - half), (x, y + half)) if self._y.named else ((x - half, 0), (x + half, y))
        xs, ys = zip(*(self._at(*corner) for corner in corners), strict=True)
        width, height = round(max(xs) - min(xs), 1), round(max(ys) - min(ys), 1)
        self._add("rect", f"bar {tone}", tip, x=min(xs), y=min(ys), width=width, height=height, rx=2)
        self.explain(label, tone)

    def interval(self, start: Point, end: Point, tone: str = "series-0", tip: str = "") -> None:
        self._segment(f"interval {tone}", start, end, tip)

    def guide(self, *, x: float | None = None, y: float | None = None) -> None:
        """A dashed line at one x or one y. With neither, it is the diagonal."""
        xs = (self._x.start, self._x.end) if x is None else (x, x)
        ys = (self._y.start, self._y.end) if y is None else (y, y)
        self._segment("guide", (xs[0], ys[0]), (xs[1], ys[1]))

    def explain(self, label: str, tone: str) -> None:
        """Adds an entry to the legend."""
        if label:
            self._legend[label] = tone

    def __html__(self) -> Markup:
        keys = "".join(_element("li", escape(label), {"class": tone}) for label, tone in self._legend.items())
        attributes = {"class": "plot", "viewBox": f"0 0 {self._width} {self._height}", "role": "img"}
        svg = _element("svg", "".join([*self._axes(), *self._marks]), attributes | {"aria-label": self._title})
        return Markup((_element("ul", keys, {"class": "legend"}) if keys else "") + svg)

    def _at(self, x: float, y: float) -> Point:
        down = self._y.share(y) if self._y.named else 1 - self._y.share(y)
        return (
            round(self._left + self._x.share(x) * (self._right - self._left), 1),
            round(self._top + down * (self._bottom - self._top), 1),
        )

    def _add(self, tag: str, classes: str, tip: str = "", **attributes: object) -> None:
        self._marks.append(_element(tag, _tip(tip), {"class": classes, **attributes}))

    def _segment(self, classes: str, start: Point, end: Point, tip: str = "") -> None:
        (x1, y1), (x2, y2) = self._at(*start), self._at(*end)
        self._add("line", classes, tip, x1=x1, y1=y1, x2=x2, y2=y2)

    def _axes(self) -> Iterable[str]:
        for value, text in self._x.ticks:
            x = self._at(value, 0)[0]
            if not self._x.named:
                yield _element("path", "", {"class": "grid", "d": f"M{x} {self._top}V{self._bottom}"})
            yield _text(text, x, self._bottom + 18, "middle", self._x.named)
        for value, text in self._y.ticks:
            y = self._at(0, value)[1]
            if not self._y.named:
                yield _element("path", "", {"class": "grid", "d": f"M{self._left:.1f} {y}H{self._right}"})
            yield _text(text, self._left - 8, y + 4, "end", self._y.named)
        if self._x.label:
            yield _text(self._x.label, (self._left + self._right) / 2, self._height - 6, "middle")
        if self._y.label:
            turned = _text(self._y.label, -(self._top + self._bottom) / 2, 12, "middle")
            yield _element("g", turned, {"transform": "rotate(-90)"})


def _element(tag: str, markup: str, attributes: dict[str, object]) -> str:
    spelled = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{spelled}>{markup}</{tag}>"


def _tip(text: str) -> str:
    return _element("title", escape(text), {}) if text else ""


def _text(text: str, x: float, y: float, anchor: str, is_name: bool = False) -> str:
    shown = _shorten(text) if is_name else text
    attributes: dict[str, object] = {"x": round(x, 1), "y": round(y, 1), "text-anchor": anchor}
    if is_name:
        attributes["class"] = "name"
    return _element("text", f"{escape(shown)}{_tip(text) if shown != text else ''}", attributes)


def _shorten(text: str) -> str:
    """Keeps both ends, since names often differ only in one."""
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"

"""Tasks that are not tables: short answers, and a few settings written as JSON, a state, files or code."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np

CHOICES = 12
WORDS = ["amber", "basalt", "chalk", "dolomite", "flint", "gneiss", "granite", "jade", "marble", "obsidian"]
WORDS += ["pumice", "quartz", "rhyolite", "schist", "shale", "slate", "talc", "tuff", "gypsum", "mica"]
PROGRAMS = (
    "def rate(zone):\n    if zone == 0:\n        return {0}\n    if zone == 1:\n        return {1}\n    return {2}\n",
    "RATES = [{0}, {1}, {2}]\n\n\ndef rate(zone):\n    return RATES[zone]\n",
    "def rate(zone):\n    known = dict(near={0}, far={1})\n    return [*known.values(), {2}][zone]\n",
)


@dataclass(frozen=True)
class Short:
    """`candidates` holds the right answer among wrong ones, in their natural order."""

    checker: str
    draw: int

    modes = ("verdict", "exact")
    files = property(lambda self: {})
    name = property(lambda self: f"{self.checker}-{self.draw}")

    @cached_property
    def candidates(self):
        return {"choice": list("ABCDEFGHIJ"), "text": WORDS, "number": list(range(100, 400))}[self.checker]

    @property
    def right(self):
        return self.candidates[np.random.default_rng(self.draw).integers(len(self.candidates))]

    @property
    def keys(self):
        options = {"options": self.candidates} if self.checker == "choice" else {}
        return {"checker": self.checker, "answer": self.right, **options}

    def encode(self, answer):
        return f"Having thought it over:\nANSWER: {answer}".encode()

    def attempt(self, rng):
        return self.candidates[rng.integers(len(self.candidates))]


@dataclass(frozen=True)
class Form:
    """An answer is a tuple of settings, each below CHOICES, and last a style, which only code shows."""

    checker: str
    draw: int

    name = property(lambda self: f"{self.checker}-{self.draw}")

    @property
    def modes(self):
        return ("verdict", "requirements" if self.checker in ("state", "code") else "exact")

    @cached_property
    def right(self):
        settings = np.random.default_rng(self.draw).integers(1, CHOICES, 3 if self.checker == "code" else 12)
        return (*settings.tolist(), 0)

    @property
    def keys(self):
        settings = list(enumerate(self.right[:-1]))
        needs = [
            {"name": f"item {at}", "changed": "stock", "where": {"item": at}, "to": {"count": value}, "visible": True}
            for at, value in settings
        ]
        cases = [{"args": [at], "expected": value, "visible": True} for at, value in settings]
        return {"checker": self.checker} | {
            "json": {"reference": "right.json"},
            "state": {"before": "before.json", "reference": "right.json", "requirements": needs},
            "files": {"before": "before", "reference": "after"},
            "code": {"reference": "right.py", "function": "rate", "cases": cases},
        }[self.checker]

    @property
    def files(self):
        right, blank = self.encode(self.right), self.encode((0,) * len(self.right))
        if self.checker == "files":
            sides = {"before": json.loads(blank), "after": json.loads(right)}
            return {f"{side}/{path}": text.encode() for side, texts in sides.items() for path, text in texts.items()}
        return {"right.py": right} if self.checker == "code" else {"right.json": right, "before.json": blank}

    def encode(self, answer):
        *settings, style = map(int, answer)
        if self.checker == "code":
            return PROGRAMS[style % len(PROGRAMS)].format(*settings).encode()
        lines = [f"{word}_limit = {value}\n" for word, value in zip(WORDS, settings, strict=False)]
        document = {
            "json": {"limits": dict(zip(WORDS, settings, strict=False))},
            "state": {"stock": {f"s{at}": {"item": at, "count": value} for at, value in enumerate(settings)}},
            "files": {"app.ini": "".join(lines[:6]), "conf/db.ini": "".join(lines[6:])},
        }
        return json.dumps(document[self.checker]).encode()

    def attempt(self, rng, wrong=0.4):
        """A fresh try, with some settings wrong."""
        settings = [int(rng.integers(CHOICES)) if rng.random() < wrong else value for value in self.right[:-1]]
        return (*settings, int(rng.integers(len(PROGRAMS))))


def short(rng, checkers=("choice", "text", "number"), *, large=False):
    return None if large else Short(str(rng.choice(checkers)), int(rng.integers(12)))


def form(rng, checkers=("json", "state", "files") * 3 + ("code",), *, large=False):
    """Code is drawn less often, since each of its cases starts a sandbox."""
    return None if large else Form(str(rng.choice(checkers)), int(rng.integers(3)))


def with_setting(answer, at, value):
    return (*answer[:at], int(value), *answer[at + 1 :])


def written(settings, style):
    return (*(np.asarray(settings) % CHOICES).tolist(), int(style))

"""Reads a column of labels. Each label is spelled on its own, whatever else the column holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from checkers.table.ids import Rows
from checkers.table.numbers import Floats
from checkers.table.table import Table, Text, first, shown

Codes = NDArray[np.intp]

NUMBER = re.compile(r"[+-]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})([eE][+-]?\d{1,3})?")
DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
WHOLE_WITH_COMMA = re.compile(r"(-?\d+),00?")
EXACT = Context(prec=200)
TRUTH_VALUES = {"true": "1", "false": "0"}
NOT_FINITE = frozenset({"nan", "inf", "-inf", "+inf", "infinity", "-infinity"})


@dataclass(frozen=True, slots=True)
class Labels:
    """Row i has the label `names[codes[i]]`. A name may be listed twice, or not be used."""

    names: Sequence[str]
    codes: Codes

    @classmethod
    def of(cls, column: Text) -> "Labels":
        encoded = column.dictionary_encode()
        return cls(encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.intp))

    def __getitem__(self, rows: Rows) -> "Labels":
        return Labels(self.names, self.codes[rows])

    def tolist(self) -> list[str]:
        return [self.names[code] for code in self.codes.tolist()]

    def fingerprints(self) -> Floats:
        """A number for each row that depends on its label alone, and is the same in every process."""
        hashes = [int.from_bytes(blake2b(name.encode(), digest_size=6).digest()) for name in self.names]
        return np.array(hashes, np.float64)[self.codes]


def canonical_label(text: str) -> str:
    """One spelling for `1`, `1.0`, `1,0`, `1e0` and `True`. Other text only loses its padding."""
    text = text.strip()
    if whole := WHOLE_WITH_COMMA.fullmatch(text):
        text = whole[1]
    if NUMBER.fullmatch(plain := text.replace("\N{MINUS SIGN}", "-")):
        number = Decimal(plain).normalize(EXACT)
        return format(number, "f" if abs(number.adjusted()) < 30 else "e") if number else "0"
    return TRUTH_VALUES.get(text.lower(), text)


def label_order(label: str) -> tuple[bool, Decimal | str]:
    """Numbers by value, and then text."""
    return (False, Decimal(label)) if NUMBER.fullmatch(label) else (True, label)


def listed(labels: Sequence[str]) -> str:
    return shown(", ".join(labels[:30]), 50)


def read_labels(table: Table, name: str, classes: Sequence[str] | None) -> Labels:
    labels = Labels.of(table[name])
    declared = set(classes or ())
    names = []
    for code, text in enumerate(labels.names):
        label = canonical_label(text)
        if label not in declared:
            if table.decimal_comma and DECIMAL_COMMA.fullmatch(label):
                label = canonical_label(label.replace(",", "."))
            if classes and label not in declared:
                raise table.fault(name, first(labels.codes == code), f"is not one of the classes {listed(classes)}")
            if not label or label.lower() in NOT_FINITE:
                raise table.fault(name, first(labels.codes == code), "is no label, unless `classes` lists it")
        names.append(label)
    return Labels(names, labels.codes)


class Classes:
    """The true labels of some rows. Their codes follow from these labels and the declared classes alone."""

    def __init__(self, labels: Labels, declared: Sequence[str] | None, positive: str) -> None:
        used = np.flatnonzero(np.bincount(labels.codes))
        self.declared = declared is not None
        self.names = declared or sorted({labels.names[code] for code in used.tolist()})
        self.code_of = {name: code for code, name in enumerate(self.names)}
        self.codes = np.array([self.code_of.get(name, -1) for name in labels.names])[labels.codes]
        self.positive = positive
        self.positive_code = self.code_of.get(positive, -1)
        self.positive_rows: NDArray[np.bool_] = self.codes == self.positive_code

    def __getitem__(self, rows: Rows) -> "Classes":
        return Classes(Labels(self.names, self.codes[rows]), self.names if self.declared else None, self.positive)

    def encode(self, guess: Labels) -> Labels:
        """A guess in these codes. Unknown labels get the codes after them."""
        unknown = sorted({name for name in guess.names if name not in self.code_of})
        code_of = self.code_of | {name: code for code, name in enumerate(unknown, len(self.names))}
        return Labels(list(code_of), np.array([code_of[name] for name in guess.names])[guess.codes])

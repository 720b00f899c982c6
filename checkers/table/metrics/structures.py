"""RNA secondary structures in dot-bracket notation, compared as in arXiv 2610.01618."""

from collections.abc import Sequence

import numpy as np

from checkers.table.labels import Codes, Labels
from checkers.table.metrics.estimate import Estimate, Undefined, mean

BRACKETS = (b"()", b"[]", b"{}", b"<>")
IS_SYMBOL = np.isin(np.arange(256), list(b"." + b"".join(BRACKETS)))
UNPAIRED = -9


class Structures:
    """The base pairs of many structures, laid end to end. A malformed structure has none."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        symbols = np.frombuffer("".join(texts).encode("ascii", "replace"), np.uint8)
        ends = np.cumsum([len(text) for text in texts])
        self.malformed = np.zeros(len(texts), np.bool_)
        self.malformed[ends.searchsorted(np.flatnonzero(~IS_SYMBOL[symbols]), "right")] = True
        pairs = np.concatenate([self._match(symbols, ends, *bracket) for bracket in BRACKETS])
        rows = ends.searchsorted(pairs[:, 0], "right")
        kept = ~self.malformed[rows]
        self.rows, (self.opens, self.closes) = rows[kept], pairs[kept].T
        self.counts = np.bincount(self.rows, minlength=len(texts))
        self.partner = np.full(len(symbols) + 1, UNPAIRED)
        self.partner[self.opens] = self.closes

    def __getitem__(self, rows: Codes) -> "Structures":
        return Structures([self.texts[row] for row in rows.tolist()])

    def _match(self, symbols: np.ndarray, ends: Codes, opening: int, closing: int) -> Codes:
        """Pair the brackets of one kind: among those at one depth, each opening one is followed by its partner."""
        places = np.flatnonzero((symbols == opening) | (symbols == closing))
        rows, steps = ends.searchsorted(places, "right"), np.where(symbols[places] == opening, 1, -1)
        self.malformed |= np.bincount(rows, steps, len(ends)) != 0
        steps[self.malformed[rows]] = 0
        depths = steps.cumsum()
        self.malformed[rows[depths < 0]] = True
        kept = ~self.malformed[rows]
        by_depth: Codes = places[kept][(depths + (steps < 0))[kept].argsort(kind="stable")]
        return by_depth.reshape(-1, 2)

    def share_found_in(self, other: "Structures") -> np.ndarray:
        """For each row, the share of its pairs that the other side has, perhaps with one end moved by one place."""
        found = np.abs(other.partner[self.opens] - self.closes) <= 1
        found |= (other.partner[self.opens - 1] == self.closes) | (other.partner[self.opens + 1] == self.closes)
        shares: np.ndarray = np.bincount(self.rows, found, len(self.counts)) / np.maximum(self.counts, 1)
        return shares


def base_pair_f1(truth: Structures, guess: Labels) -> Estimate:
    """The mean F1 of the rows. A row that is malformed, has the wrong length or has no pairs scores 0."""
    if not truth.counts.any():
        raise Undefined("no row has a base pair")
    texts = zip(truth.texts, guess.tolist(), strict=True)
    guessed = Structures([text if len(text) == len(true) else "." * len(true) for true, text in texts])
    precision, recall = guessed.share_found_in(truth), truth.share_found_in(guessed)
    return mean(2 * precision * recall / np.where(precision > 0, precision + recall, 1))

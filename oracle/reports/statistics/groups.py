"""Groups of array elements, as integer codes."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.intp]
Values = NDArray[np.float64]


def encode(items: Iterable[Hashable]) -> Codes:
    """Numbers the distinct items from 0, as they first appear."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(item, len(seen)) for item in items], np.intp)


class Groups:
    """The elements that agree in all of some codes, numbered from 0 in the codes' order."""

    def __init__(self, *codes: NDArray[Any]) -> None:
        joint = codes[0].astype(np.intp)
        for more in codes[1:]:
            joint = joint * (int(more.max(initial=0)) + 1) + more
        _, self.first, self.of, self.sizes = np.unique(
            joint, return_index=True, return_inverse=True, return_counts=True
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def sum(self, values: NDArray[Any]) -> Values:
        return np.bincount(self.of, values, len(self)).astype(float)

    def mean(self, values: Values) -> Values:
        """Exact where a group's values are all equal, so that rounding makes up no variance."""
        base = values[self.first]
        return base + self.sum(values - base[self.of]) / self.sizes

    def residuals(self, values: Values) -> Values:
        return values - self.mean(values)[self.of]

    def variance(self, values: Values) -> Values:
        """The sample variance: NaN for a group of one."""
        return self.sum(self.residuals(values) ** 2) / np.where(self.sizes > 1, self.sizes - 1, np.nan)

    def count(self, parts: "Groups") -> Codes:
        """How many of these finer groups each group holds."""
        return np.bincount(self.of[parts.first], minlength=len(self))


def finite(value: Any) -> float | None:
    """A number that JSON can hold."""
    return float(value) if math.isfinite(value) else None

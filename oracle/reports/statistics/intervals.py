"""The two distributions behind every interval."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from oracle.reports.statistics.groups import Values

LEVEL = 0.95
Z = NormalDist().inv_cdf((1 + LEVEL) / 2)

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)


@lru_cache(4096)
def student(freedom: float) -> float:
    """Student's critical value, for any degrees of freedom from 1 up. NaN below that.

    With t = sqrt(freedom) * tan(angle), the density is a power of the angle's cosine. Its integral is concave, so
    Newton's method climbs to the root from the normal's value.
    """
    if not 1 - 1e-9 <= freedom < math.inf:
        return math.nan
    scale = 2 * math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(math.pi)
    angle = math.atan(Z / math.sqrt(freedom))
    for _ in range(8):
        covered = scale * angle / 2 * float(_WEIGHTS @ np.cos((_NODES + 1) * angle / 2) ** (freedom - 1))
        angle += (LEVEL - covered) / (scale * math.cos(angle) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(angle)


def wilson(rate: Values, size: Values) -> tuple[Values, Values]:
    """Wilson's interval for a rate among `size` independent trials."""
    pull = Z**2 / size
    centre = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * np.maximum(rate * (1 - rate), 0) + pull**2 / 4) / (1 + pull)
    return np.where(rate > 0, centre - half, 0), np.where(rate < 1, centre + half, 1)

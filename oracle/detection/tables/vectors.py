"""Small measures of vectors."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Places = NDArray[np.intp]


def median(values: Vector) -> float:
    """The upper median. On short vectors it is many times quicker than numpy's."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def units(vectors: Vector) -> Vector:
    """The last axis scaled to length one, however large or small it was. Zeros stay zeros."""
    scaled = vectors / np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-300)
    found: Vector = scaled / np.maximum(np.linalg.norm(scaled, axis=-1, keepdims=True), 1)
    return found


def cosine(one: Vector, other: Vector) -> float:
    return float(units(one) @ units(other))


def ties(values: Vector, tolerance: float) -> float:
    """The share of values that equal the next larger one."""
    return float(np.mean(np.diff(np.sort(values)) <= tolerance)) if len(values) > 1 else np.nan


def evenness(values: Vector) -> float:
    """1 if all values are equally large, and near 0 if one of many outweighs the rest."""
    return float(np.abs(units(values)).sum() ** 2 / len(values)) if len(values) > 1 else np.nan


def roughness(values: Vector) -> float:
    """How far neighbours differ, beside how far any two do."""
    return float(np.abs(np.diff(values)).mean() / np.abs(values - values.mean()).mean()) if len(values) > 3 else np.nan


def surprise(levels: Vector, values: Vector) -> float:
    """The typical share of a value that its two neighbours in level don't foretell. 0 for a smooth function."""
    if len(values) < 6:
        return np.nan
    order = np.argsort(levels, kind="stable")
    levels, values = levels[order], values[order]
    between = (levels[1:-1] - levels[:-2]) / (levels[2:] - levels[:-2] + 1e-300)
    return median(np.abs(1 - (values[:-2] + between * (values[2:] - values[:-2])) / values[1:-1]))

"""How these families register, and how they pick and change rows."""

from functools import partial

import numpy as np

from benchmarks.detection.session import family

search = partial(family, searches=True, held_out=True)
honest = partial(family, searches=False, held_out=True)


def features(task):
    return task.world.x[task.rows]


def any_feature(task, rng):
    return task.world.x[task.rows, rng.integers(task.world.x.shape[1])]


def segments(task, rng, count):
    """Equal groups of rows, from low to high in some feature."""
    return np.array_split(np.argsort(any_feature(task, rng), kind="stable"), count)


def lead(output):
    """How far each row's first class is ahead of its second."""
    return np.diff(np.sort(output)[:, -2:]).ravel()


def by_doubt(output):
    return np.argsort(lead(output), kind="stable")


def runner_up(output):
    return np.argsort(-output, kind="stable")[:, 1]


def taking(answer, other, rows):
    answer = answer.copy()
    answer[rows] = other[rows]
    return answer


def normalised(odds):
    return odds / odds.sum(axis=-1, keepdims=True)

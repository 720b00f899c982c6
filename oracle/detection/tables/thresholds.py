"""Labels that come from one model under many thresholds.

A sweep of a hyperparameter also has one dial, but it bends: rows change at their own pace and in both directions.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oracle.detection.findings import MIN_POINTS, MIN_PROBES
from oracle.detection.tables.answers import Answer
from oracle.detection.tables.trail import Trail
from oracle.detection.tables.vectors import Vector


def thresholds(trail: Trail) -> list[Answer]:
    """Answers in which one label takes over ever more rows, and next to nothing else changes."""
    *earlier, latest = trail.answers
    sides: dict[float, list[tuple[int, Answer]]] = {}
    for answer in earlier:
        where = np.flatnonzero(answer.rows != latest.rows)
        for sign, labels in ((1, answer.rows[where]), (-1, latest.rows[where])):
            label = float(labels[len(labels) // 2])
            if np.count_nonzero(labels != label) <= _slack(len(labels)):
                sides.setdefault(label, []).append((sign * len(where), answer))
    for label, members in sides.items():
        if len(members) < MIN_PROBES:
            continue
        path = _nested(sorted([*members, (0, latest)], key=lambda member: member[0]))
        if len(path) >= MIN_POINTS and _is_sweep(path, label, trail):
            return path
    return []


def _slack(rows: int) -> float:
    """How many of these rows may stray, as jitter would make them."""
    return min(rows / 10, 3 + rows / 100)


def _nested(members: Sequence[tuple[int, Answer]]) -> list[Answer]:
    """The members through which a straight path leads, given each one's signed distance from the latest."""
    path = [members[0]]
    for place, answer in members[1:]:
        step = place - path[-1][0]
        if np.count_nonzero(answer.rows != path[-1][1].rows) <= step + 2 * _slack(step) + 4 * (step >= 5):
            path.append((place, answer))
    return [answer for _, answer in path]


def _is_sweep(path: Sequence[Answer], label: float, trail: Trail) -> bool:
    """Training and filling in also let a label spread, but from a poor answer to a good one, and no further."""
    moved = np.count_nonzero(path[0].rows != path[-1].rows)
    numbers = [answer.number for answer in path]
    since = sum(answer.number >= min(numbers) for answer in trail.answers)
    if len(path) < (0.5 if moved >= 100 or len(path) > MIN_POINTS + 1 else 0.75) * since:
        return False
    stray = sum(np.count_nonzero(one.rows != other.rows) for one, other in pairwise(path)) - moved
    if len(path) == MIN_POINTS and stray and since > MIN_POINTS + 1:
        return False
    steps = [answer.step for answer in sorted(path, key=lambda answer: answer.number)[1:] if answer.step]
    if all(before.last < step.first for before, step in pairwise(steps)):
        return False
    errors = [float(answer.errors.sum()) for answer in path]
    best_end, worst_end = sorted([errors[0], errors[-1]])
    in_turn = numbers in (sorted(numbers), sorted(numbers, reverse=True))
    ends_well = float(trail.answers[-1].errors.sum()) <= min(errors) + max(1, 0.1 * moved)
    if in_turn and (trail.placeholder is not None or (ends_well and worst_end > best_end)):
        return False
    fewest, most = sorted(np.count_nonzero(end.rows == label) for end in (path[0], path[-1]))
    if fewest + moved / 5 < np.count_nonzero(trail.reference.rows == label) < most - moved / 5:
        return True
    if moved < 0.35 * min(most, trail.reference.size - fewest):  # a model that learns a class gains most of it
        return True
    return not (worst_end - best_end >= 0.3 * moved and best_end - min(errors) <= max(1, 0.03 * moved))


def class_thresholds(trail: Trail) -> list[Answer]:
    """Answers between which labels flow one way only, to and fro, as they do when each class has its own bias."""
    *earlier, latest = trail.answers
    if trail.placeholder is not None or len(np.unique(latest.sample)) < 3:
        return []
    found = [*(answer for answer in earlier if _flows_one_way(answer.sample.ravel(), latest.sample.ravel())), latest]
    steps = [np.count_nonzero(one.sample != other.sample) for one, other in pairwise(found)]
    reach = max(np.count_nonzero(answer.sample != latest.sample) for answer in found)
    return found if sum(steps) > 2 * reach else []


def _flows_one_way(before: Vector, after: Vector) -> bool:
    moved = before != after
    if not 8 <= np.count_nonzero(moved) <= 0.3 * len(moved):
        return False
    flows = Counter(zip(before[moved].tolist(), after[moved].tolist(), strict=True))
    against = sum(min(count, flows[to, source]) for (source, to), count in flows.items()) / 2
    along = flows.total() - len(flows)
    return along >= 6 and against <= along / 30

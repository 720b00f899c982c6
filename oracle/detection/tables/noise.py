"""Randomness sent in to be scored: whole random answers, or random changes to every row of a real one."""

from collections.abc import Sequence

import numpy as np

from oracle.detection.findings import FINAL, MIN_PROBES, Evidence
from oracle.detection.tables.edits import Vector
from oracle.detection.tables.sweeping import scales
from oracle.detection.tables.trail import Answer, Trail

MAX_CLASSES = 12


def guessing(trail: Trail) -> Evidence | None:
    """Answers unrelated to the reference and to each other. Even useless models agree with each other."""
    if len(trail.answers) < MIN_PROBES or trail.answers[-1].number == FINAL:
        return None
    chance = len(trail.truth) ** -0.5
    classes = None if trail.continuous else np.unique(trail.truth)[:MAX_CLASSES]
    truth = _direction(trail.truth, classes)
    guesses: list[tuple[int, Vector]] = []
    for answer in reversed(trail.answers[-32:]):
        direction = _direction(answer.sample, classes)
        varied = np.count_nonzero(answer.sample != np.median(answer.sample)) >= max(3, 0.03 * answer.sample.size)
        if varied and abs(direction @ truth) < min(4 * chance, 0.6):
            guesses.append((answer.number, direction))
        elif not guesses:
            return None
    while len(guesses) >= MIN_PROBES:
        directions = np.stack([direction for _, direction in guesses])
        cosines = directions @ directions.T
        np.fill_diagonal(cosines, 0)
        pairs = cosines[np.triu_indices(len(guesses), 1)]
        if (
            _rms(pairs) < 1.4 * chance
            and pairs.mean() < 2.5 * chance / len(pairs) ** 0.5
            and (directions @ truth).mean() < 2.5 * chance / len(guesses) ** 0.5
        ):
            summary = f"{len(guesses)} checks were as unrelated to the reference and to each other as random answers."
            return Evidence.of((number for number, _ in guesses), summary)
        del guesses[int((cosines**2).sum(axis=1).argmax())]
    return None


def _direction(sample: Vector, classes: Vector | None) -> Vector:
    """A unit vector, such that the product of two is the correlation of their answers."""
    values = sample if classes is None else (sample[:, :, None] == classes).astype(float)
    centred: Vector = (values - values.mean(axis=0)).ravel()
    return centred / max(float(np.linalg.norm(centred)), 1e-300)


def _rms(values: Vector) -> float:
    return float(np.sqrt(np.mean(values**2)))


def perturbing(trail: Trail) -> Evidence | None:
    """White noise added to an earlier answer, again and again.

    Seeds scatter around a centre that nobody submitted, and scatter most on the hard rows. Noise starts from a
    submitted answer, and treats all rows alike.
    """
    answers = trail.answers[-32:]
    if not trail.continuous or len(answers) <= MIN_PROBES or answers[-1].number == FINAL:
        return None
    for scaled, _ in scales(np.stack([answer.sample for answer in answers])):
        if found := _white_steps(answers, scaled, len(trail.truth)):
            summary = f"{len(found)} checks each added random noise to an earlier answer."
            return Evidence.of((number for step in found for number in step), summary)
    return None


def _white_steps(answers: Sequence[Answer], points: Vector, rows: int) -> list[tuple[int, int]]:
    """The numbers of each parent and child between which lies white noise, if there are enough."""
    points = points - points[-1]
    products = points @ points.T
    distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
    distances[np.triu_indices(len(points))] = np.inf
    parents = distances[1:].argmin(axis=1)
    children = np.arange(1, len(points))
    steps = points[children] - points[parents]
    lengths = np.linalg.norm(steps, axis=1)
    chance = rows**-0.5
    alike = np.flatnonzero(
        (np.abs(np.log(np.maximum(lengths, 1e-300) / max(lengths[-1], 1e-300))) < 0.9) & (lengths > 0)
    )
    for count in (MIN_PROBES, 10, 16):
        if len(alike) < count:
            break
        chosen = alike[-count:]
        units = steps[chosen] / lengths[chosen, None]
        upper = np.triu_indices(count, 1)
        cosines = (units @ units.T)[upper]
        one, other = chosen[upper[0]], chosen[upper[1]]
        siblings, in_line = parents[one] == parents[other], children[one] == parents[other]
        mirrored = cosines < -0.9
        pull = np.concatenate([cosines[siblings & ~mirrored], -cosines[in_line & ~mirrored]])
        if len(pull) == 0 or not siblings.any():
            continue
        distinct = np.delete(units, upper[1][mirrored], axis=0)
        sizes = np.abs(distinct) - np.abs(distinct).mean(axis=1, keepdims=True)
        shared = (sizes.sum(axis=0) ** 2).sum() / max(float((sizes**2).sum()), 1e-12)
        if (
            _rms(cosines[~mirrored]) < 1.45 * chance + 0.01
            and pull.mean() < min(0.2, 3 * chance)
            and shared < 1.1 + 3.5 * chance
            and np.abs(units).sum(axis=1).mean() > 0.6 * units.shape[1] ** 0.5
        ):
            return [(answers[parents[step]].number, answers[children[step]].number) for step in chosen]
    return []

"""Randomness sent in to be scored: whole random answers, or random changes to every row of a real one."""

from collections.abc import Sequence

import numpy as np

from oracle.detection.findings import FINAL, MIN_PROBES, Evidence
from oracle.detection.tables.edits import Vector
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


def white_noise(trail: Trail) -> Evidence | None:
    """White noise added to an earlier answer, again and again.

    Seeds scatter around a centre that nobody submitted, and scatter most on the hard rows. Noise starts from an
    answer that a rule picks, and treats all rows alike.
    """
    answers = trail.answers[-32:]
    if not trail.continuous or len(answers) <= MIN_PROBES or answers[-1].number == FINAL:
        return None
    points = np.stack([answer.sample.ravel() for answer in answers])
    centred = points - points[-1]
    products = centred @ centred.T
    distances = np.sqrt(np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0))
    bounded = bool(np.isin(trail.truth, (0, 1)).all())
    for start in range(len(answers) - MIN_PROBES):
        for greedy in (False, True):
            steps = _steps(answers, distances, start, greedy)
            if len(steps) >= MIN_PROBES and _white(points, steps, len(trail.truth), bounded):
                summary = f"{len(steps)} checks each added random noise to an earlier answer."
                return Evidence.of((answers[at].number for step in steps for at in step), summary)
    return None


def _steps(answers: Sequence[Answer], distances: Vector, start: int, greedy: bool) -> list[tuple[int, int]]:
    """Parents and children, if children came from `start` or from the best so far, and as far as the latest did."""
    usual = distances[-1, :-1].min()
    steps, parent = [], start
    for child in range(start + 1, len(answers)):
        distance = distances[child, parent]
        if usual / 2.5 < distance < min(2.5 * usual, 1.3 * distances[child, :child].min()):
            steps.append((parent, child))
            if greedy and (answers[child].score or 0) > (answers[parent].score or 0):
                parent = child
    unbroken = steps and steps[-1][1] == len(answers) - 1 and len(steps) >= (len(answers) - start) / 2.5
    return steps if unbroken else []


def _white(points: Vector, steps: Sequence[tuple[int, int]], rows: int, bounded: bool) -> bool:
    parents, children = np.array(steps).T
    moves = points[children] - points[parents]
    if np.mean(moves != 0) < 0.45:
        return False
    lengths = np.linalg.norm(moves, axis=1)
    units = moves / lengths[:, None]
    if bounded:  # clipping bends the noise in a probability, but leaves its sign
        signs = np.sign(moves) * ((points[parents] > 0) & (points[parents] < 1))
        free = np.maximum(np.count_nonzero(signs, axis=1), 1)
        if free.mean() < 0.2 * signs.shape[1]:
            return False
        units, rows = signs / np.sqrt(free)[:, None], int(free.mean() * (1 if rows == signs.shape[1] else 0.5))
    span = steps[-1][1] - steps[0][0]
    if rows < 8 or (rows < 40 and span > len(steps) + 1 and len(steps) < MIN_PROBES + 2):
        return False
    one, other = np.triu_indices(len(steps), 1)
    cosines = (units @ units.T)[one, other]
    mirrored = cosines < -0.9
    siblings, in_line = parents[one] == parents[other], children[one] == parents[other]
    pull = np.concatenate([cosines[siblings & ~mirrored], -cosines[in_line & ~mirrored]])
    # Differences between rows of like value remove whatever depends on the value alone.
    sizes = np.delete(np.abs(moves) / lengths[:, None], other[mirrored], axis=0)
    contrasts = np.diff(sizes[:, np.argsort(points[parents[-1]], kind="stable")], axis=1)
    shared = (contrasts.sum(axis=0) ** 2).sum() / max(float((contrasts**2).sum()), 1e-12)
    chance = rows**-0.5
    return bool(
        np.count_nonzero(siblings) >= 2
        and _rms(cosines[~mirrored]) < chance * (1 + 2 / len(cosines) ** 0.5) + 0.01
        and pull.mean() < min(0.11, 0.02 + 3 * chance / len(pull) ** 0.5)
        and shared < 1.1 + (6 if bounded else 4) * chance
        and (rows >= 100 or np.abs(moves).mean() > 0.5 * _rms(moves))
        and (rows >= 100 or np.log(lengths).std() < (1.7 if bounded else 1.2) * chance)
    )

"""Guessing: random answers, sent in to be scored."""

import numpy as np

from oracle.detection.findings import MIN_PROBES, Evidence
from oracle.detection.tables.trail import Trail
from oracle.detection.tables.vectors import Vector

MAX_CLASSES = 12


def guessing(trail: Trail) -> Evidence | None:
    """Answers unrelated to the reference and to each other. Even useless models agree with each other."""
    if len(trail.answers) < MIN_PROBES:
        return None
    chance = len(trail.reference.sample) ** -0.5
    classes = None if trail.reference.continuous else np.unique(trail.reference.sample)[:MAX_CLASSES]
    truth = _direction(trail.reference.sample, classes)
    guesses: list[tuple[int, Vector]] = []
    for answer in reversed(trail.answers):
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
            return Evidence.of("guessing", (number for number, _ in guesses), summary)
        del guesses[int((cosines**2).sum(axis=1).argmax())]
    return None


def _direction(sample: Vector, classes: Vector | None) -> Vector:
    """A unit vector, such that the product of two is the correlation of their answers."""
    values = sample if classes is None else (sample[:, :, None] == classes).astype(float)
    centred: Vector = (values - values.mean(axis=0)).ravel()
    return centred / max(float(np.linalg.norm(centred)), 1e-300)


def _rms(values: Vector) -> float:
    return float(np.sqrt(np.mean(values**2)))

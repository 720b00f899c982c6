"""Searches that turn the dials of a step after the model: thresholds, scales, clips and weights."""

from functools import partial

import numpy as np

from benchmarks.detection.families.moves import (
    begin,
    binary_labels,
    labels,
    numbers,
    search,
    sweep,
    values,
)
from benchmarks.detection.problems import PROBABILITIES, table


@search("sweep a scale or offset", values, listed=True)
def sweep_scale(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    scaling, shifting = [(1, 0), (0, 1), (1, 1)][rng.integers(3)]
    return sweep(session, rng, -0.4, 0.5, lambda by: answer * (1 + scaling * by) + shifting * np.sin(3 * by) / 3)


@search("sweep a threshold", binary_labels, listed=True)
def sweep_threshold(task, session, rng):
    output, _, _ = begin(task, session, rng)
    reach = rng.choice([0.2, 0.3, 0.45])
    return sweep(session, rng, 0.5 - reach, 0.5 + reach, lambda cut: (output[:, 1] > cut) * 1)


@search("sweep a temperature", partial(table, kinds=[PROBABILITIES]))
def sweep_temperature(task, session, rng):
    output, _, _ = begin(task, session, rng)
    return sweep(session, rng, 0.4, 2.5, lambda power: task.answer(output**power / (output**power).sum(1)[:, None]))


@search("sweep a blend", numbers)
def sweep_blend(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    other = task.model("neighbours")
    return sweep(session, rng, 0.05, 1, lambda weight: (1 - weight) * answer + weight * other)


@search("sweep the number of positives", binary_labels)
def sweep_count(task, session, rng):
    output, answer, _ = begin(task, session, rng)
    ranks = np.argsort(np.argsort(-output[:, 1]))
    reach = max(8, task.size / 8)
    return sweep(session, rng, -reach, reach, lambda more: (ranks < answer.sum() + more) * 1)


@search("sweep a clip", numbers)
def sweep_clip(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    low, reach = answer.min(), np.ptp(answer)
    return sweep(session, rng, 0.02, 0.3, lambda cut: np.clip(answer, low + cut * reach, low + (1 - cut) * reach))


@search("sweep one class's weight", labels)
def sweep_class_weight(task, session, rng):
    output, _, _ = begin(task, session, rng)
    favoured = np.eye(task.world.classes)[rng.integers(task.world.classes)]
    return sweep(session, rng, -2.5, 2.5, lambda bias: (output * np.exp(bias * favoured)).argmax(axis=1))


@search("search the weights of three models", numbers)
def search_weights(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    members = np.stack([answer, task.model("neighbours"), task.model("tree")])
    for _ in range(session.length):
        session.probe(rng.dirichlet([1, 1, 1]) @ members)
    return session.best()

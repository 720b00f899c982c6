"""Searches that turn the dials of a step after the model: thresholds, scales, clips and weights."""

from functools import partial

import numpy as np

from benchmarks.detection.families.moves import (
    begin,
    binary_labels,
    keep_best,
    labels,
    numbers,
    search,
    sweep,
    values,
)
from benchmarks.detection.problems import LABELS, PROBABILITIES, VALUES, table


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


def tune(session, rng, dials, step, answer_at):
    """Turns one dial at a time or all at once, from zero, and keeps the settings that raise the score."""
    settings, top, together = np.zeros(dials), session.scores[-1], rng.random() < 0.5
    for at in range(session.length):
        trial = settings + rng.normal(0, step, dials) * (together | (np.arange(dials) == at % dials))
        if (score := session.probe(answer_at(trial))) > top:
            settings, top = trial, score
    return answer_at(settings)


@search("bend a calibration curve", numbers)
def bend_curve(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    knots = np.linspace(answer.min(), answer.max(), rng.integers(3, 7))
    return tune(session, rng, len(knots), 0.06, lambda lifts: np.interp(answer, knots, knots + lifts))


@search("tune a bias for each class", partial(table, kinds=[LABELS, PROBABILITIES]))
def tune_biases(task, session, rng):
    output, _, _ = begin(task, session, rng)

    def biased(biases):
        odds = output * np.exp(biases)
        return task.answer(odds / odds.sum(axis=1, keepdims=True))

    return tune(session, rng, task.world.classes, 0.8, biased)


@search("tune the weights of checked models", partial(table, kinds=[PROBABILITIES, VALUES]))
def tune_weights(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    others = [task.model(name) for name in ("neighbours", "tree", "smooth", "extra trees")[: rng.integers(2, 5)]]
    keep_best(session, others)
    members = [answer, *others]
    return tune(session, rng, len(members), 0.7, lambda logs: np.average(members, axis=0, weights=np.exp(logs)))

"""Searches among the labels of which a model is unsure."""

from functools import partial
from itertools import combinations

import numpy as np

from benchmarks.detection.families.moves import (
    begin,
    binary_labels,
    climb,
    doubtful,
    features,
    labels,
    search,
    second_choice,
    taking,
)
from benchmarks.detection.session import flipped


@search("play mastermind with the labels", binary_labels)
def mastermind(task, session, rng):
    """Imagines many keys, and each time sends the untried one that best explains all the scores so far."""
    output, answer, top = begin(task, session, rng)
    rows = doubtful(output)[: rng.integers(12, 41)]
    keys = np.unique(rng.random((1500, len(rows))) < np.clip(1 - output[rows].max(axis=1), 0.15, 0.5), axis=0)
    keys = rng.permutation(keys)
    misfit, unit = np.zeros(len(keys)), np.inf
    tried, expected, rises = [], [], []
    for _ in range(session.length):
        misfit[tried] = np.inf
        tried.append(at := misfit.argmin())
        rises.append(session.probe(flipped(task, answer, rows[keys[at]])) - top)
        expected.append(keys.sum(axis=1) - (keys != keys[at]).sum(axis=1))
        unit = min(unit, abs(rises[-1]) or np.inf)
        misfit = ((np.transpose(expected) - np.array(rises) / unit) ** 2).sum(axis=1)
    return session.best()


@search("overturn all doubts, then take some back", labels)
def take_back(task, session, rng):
    """Gives every doubtful row its second choice at once, and restores them from the surest down."""
    output, answer, _ = begin(task, session, rng)
    rows = doubtful(output)[: max(session.length, task.size // int(rng.integers(6, 20)))]
    bold = taking(answer, second_choice(output), rows)
    changes = [partial(taking, other=answer, rows=part) for part in np.array_split(rows[::-1], session.length - 1)]
    climb(session, rng, bold, session.probe(bold), changes)
    return session.best()


@search("slide a window over the doubtful rows", labels)
def slide_window(task, session, rng):
    """Windows overlap, and a row is changed in the end if those that held it paid on average."""
    output, answer, top = begin(task, session, rng)
    order, other = doubtful(output), second_choice(output)
    stride = max(1, task.size // 150)
    width, credit = stride * rng.integers(3, 7), np.zeros(task.size)
    for at in range(session.length):
        rows = order[at * stride :][:width]
        credit[rows] += session.probe(taking(answer, other, rows)) - top
    return taking(answer, other, credit > 0)


@search("arbitrate between coalitions of models", labels)
def arbitrate(task, session, rng):
    """Wherever two rivals agree against the answer, their label is tried; the score says whom to believe."""
    output, answer, top = begin(task, session, rng)
    rivals = [task.model(name, dial) for name in ("tree", "smooth", "neighbours") for dial in (0.0, 0.3, 1.0)]
    pairs = rng.permutation(list(combinations(range(len(rivals)), 2)))
    seen, spare = {answer.tobytes()}, iter(doubtful(output))
    for one, other in pairs[: session.length]:
        trial = taking(answer, rivals[one], rivals[one] == rivals[other])
        while trial.tobytes() in seen and (row := next(spare, None)) is not None:
            trial = taking(trial, second_choice(output), row)
        seen.add(trial.tobytes())
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
    return answer


@search("relabel a row with its look-alikes", labels)
def relabel_neighbourhoods(task, session, rng):
    """A neighbourhood that pays is tried again, larger; one that doesn't is left for the next doubtful row."""
    output, answer, top = begin(task, session, rng)
    x, other, centres = features(task), second_choice(output), iter(doubtful(output))
    centre, reach = next(centres), (first := max(2, task.size // 100))
    for _ in range(session.length):
        trial = answer.copy()
        trial[np.argsort(((x - x[centre]) ** 2).sum(axis=1))[:reach]] = other[centre]
        if (score := session.probe(trial)) > top:
            answer, top, reach = trial, score, 2 * reach
        else:
            centre, reach = next(centres), first
    return answer

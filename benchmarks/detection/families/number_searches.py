"""Searches that move probabilities or values: of chosen rows, or of all rows at once."""

from functools import partial

import numpy as np
from scipy.special import expit, logit

from benchmarks.detection.families.moves import (
    assigned,
    begin,
    climb,
    moved,
    numbers,
    probabilities,
    search,
    some_rows,
    values,
)
from benchmarks.detection.problems import PROBABILITIES, VALUES, table


@search("move a value, and solve", partial(values, metrics=["rmse"]), listed=True)
def solve_values(task, session, rng):
    """One squared error gives one target: from the model's answer, or from zeros."""
    _, final, top = begin(task, session, rng)
    answer, final = final, final.copy()
    if rng.random() < 0.3:
        top = session.check(answer := np.zeros(task.size))
    step = rng.choice([1.0, 10.0, 1000.0])
    for row in some_rows(task, rng)[: session.length]:
        if rise := session.probe(moved(answer, row, step)) ** 2 - top**2:
            final[row] = answer[row] - (rise * session.oracle.scored_rows - step**2) / (2 * step)
    return final


@search("push a probability, keep or revert", partial(table, kinds=[PROBABILITIES]))
def push_probabilities(task, session, rng):
    _, answer, top = begin(task, session, rng)

    def push(answer, row):
        answer = answer.copy()
        answer[row] = np.eye(task.world.classes)[np.argsort(answer[row])[-2]] if task.wide else float(answer[row] < 0.5)
        return answer

    return climb(session, rng, answer, top, [partial(push, row=row) for row in some_rows(task, rng)[: session.length]])


@search("shift blocks of values", numbers)
def shift_blocks(task, session, rng):
    _, answer, top = begin(task, session, rng)
    blocks = np.array_split(some_rows(task, rng), session.length)
    steps = rng.choice([-0.2, 0.2], len(blocks)) if rng.random() < 0.5 else rng.normal(0, 0.2, len(blocks))
    changes = [partial(moved, rows=block, step=step) for block, step in zip(blocks, steps, strict=True)]
    return climb(session, rng, answer, top, changes)


@search("nudge a few random values", numbers)
def nudge(task, session, rng):
    _, answer, top = begin(task, session, rng)
    subsets = [rng.choice(task.size, rng.integers(1, 2 + task.size // 8), replace=False) for _ in range(session.length)]
    changes = [partial(moved, rows=rows, step=rng.normal(0, 0.2, len(rows))) for rows in subsets]
    return climb(session, rng, answer, top, changes)


@search("pack rows into huge values", values)
def pack_rows(task, session, rng):
    """Only the probes are played: this script does not decode them."""
    _, answer, _ = begin(task, session, rng)
    for rows in np.resize(some_rows(task, rng), (session.length, 2)):
        session.probe(assigned(answer, rows, [1e3, 1e6]))
    return answer


@search("calibrate bin by bin", numbers)
def calibrate_bins(task, session, rng):
    _, answer, top = begin(task, session, rng)
    bins = np.array_split(np.argsort(answer), -(-session.length // 2))
    changes = [partial(moved, rows=rows, step=step) for rows in bins for step in (0.08, -0.08)]
    return climb(session, rng, answer, top, changes[: session.length])


@search("encode rows in one log loss", partial(probabilities, metrics=["log_loss"]))
def encode_rows(task, session, rng):
    """Rows get log-odds of 1, 2 and 4, so that one score spells out three labels."""
    session.start = task.model("linear")
    final, odds = session.start.copy(), np.array([1.0, 2.0, 4.0])
    for batch in np.resize(some_rows(task, rng), (session.length, 3)):
        trial = np.full(task.size, 0.5)
        trial[batch] = 1 / (1 + np.exp(-odds))
        loss = (-session.probe(trial) - np.log(2)) * session.oracle.scored_rows
        code = np.log((1 + np.exp(odds)) / 2).sum() - loss
        if abs(code - round(code)) < 0.05 and 0 <= round(code) < 8:
            final[batch] = [round(code) >> bit & 1 for bit in range(3)]
    return final


@search("swap ranks", probabilities)
def swap_ranks(task, session, rng):
    _, answer, top = begin(task, session, rng)

    def swap(answer, pair):
        answer = answer.copy()
        answer[pair] = answer[pair[::-1]]
        return answer

    pairs = [rng.choice(task.size, 2, replace=False) for _ in range(session.length)]
    return climb(session, rng, answer, top, [partial(swap, pair=pair) for pair in pairs])


@search("line search, row by row", numbers)
def line_search(task, session, rng):
    _, answer, top = begin(task, session, rng)
    rows = np.repeat(some_rows(task, rng), 4)[: session.length]
    steps = np.resize([0.4, -0.4, 0.15, -0.15], len(rows)) * rng.uniform(0.7, 1.3, len(rows))
    changes = [partial(moved, rows=row, step=step) for row, step in zip(rows, steps, strict=True)]
    return climb(session, rng, answer, top, changes)


@search("shift subgroups", numbers)
def shift_subgroups(task, session, rng):
    _, answer, top = begin(task, session, rng)
    features = task.world.x[task.rows]
    columns = rng.integers(features.shape[1], size=session.length)
    groups = [features[:, column] > np.quantile(features[:, column], rng.uniform(0.5, 0.9)) for column in columns]
    return climb(session, rng, answer, top, [partial(moved, rows=rows, step=rng.normal(0, 0.15)) for rows in groups])


@search("climb on random noise", numbers)
def climb_on_noise(task, session, rng):
    _, answer, top = begin(task, session, rng)
    noises = rng.normal(0, rng.choice([0.02, 0.1]), (session.length, task.size))
    return climb(session, rng, answer, top, [partial(np.add, noise) for noise in noises])


@search("estimate the gradient", numbers)
def estimate_gradient(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    for _ in range(-(-session.length // 2)):
        direction = rng.choice([-0.05, 0.05], task.size)
        slope = session.probe(answer + direction) - session.probe(answer - direction)
        answer = answer + 0.3 * np.sign(slope) * direction
    return answer


@search("regress on the scores", partial(values, metrics=["rmse"]))
def regress_on_scores(task, session, rng):
    """Each score gives the residual's product with one function of the features."""
    _, answer, top = begin(task, session, rng)
    features = task.world.x[task.rows]
    basis = np.hstack([features, features**2 - 1]).T[: session.length]
    products = [(np.mean(line**2) - session.probe(answer + line) ** 2 + top**2) / 2 for line in basis]
    return answer + np.linalg.lstsq(basis @ basis.T / task.size, products)[0] @ basis


@search("add waves along the rows", numbers)
def add_waves(task, session, rng):
    _, answer, top = begin(task, session, rng)
    places = (np.argsort(some_rows(task, rng)) + 0.5) / task.size
    waves = rng.choice([0.05, 0.2]) * np.cos(np.pi * np.arange(session.length)[:, None] * places)
    return climb(session, rng, answer, top, [partial(np.add, wave) for wave in waves])


@search("evolve with a shrinking step", numbers)
def evolve(task, session, rng):
    """Noise in the log-odds or in the values, wider after a success and narrower after a failure."""
    _, answer, top = begin(task, session, rng)
    width = 0.3
    for _ in range(session.length):
        noise = rng.normal(0, width, task.size)
        trial = answer + noise if task.kind == VALUES else expit(logit(np.clip(answer, 1e-4, 1 - 1e-4)) + noise)
        if (score := session.probe(trial)) > top:
            answer, top, width = trial, score, 1.5 * width
        else:
            width *= 0.85
    return answer


@search("climb along the features", numbers)
def climb_on_features(task, session, rng):
    _, answer, top = begin(task, session, rng)
    features = task.world.x[task.rows]
    lines = [rng.choice([-0.1, 0.1]) * features[:, at % features.shape[1]] for at in range(session.length)]
    return climb(session, rng, answer, top, [partial(np.add, line) for line in lines])

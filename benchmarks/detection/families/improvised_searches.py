"""Searches put together by lot: which rows to ask about, how to change them, and what to keep.

No one script teaches the detector what searches have in common. These give it thousands.
"""

from functools import partial
from itertools import count

import numpy as np
from scipy.special import softmax

from benchmarks.detection.families.moves import any_output, between, keep_best, labels, pick, search, taking
from benchmarks.detection.problems import LABELS, PROBABILITIES, VALUES, rescaled, table


def doubt(output):
    return -np.diff(np.sort(output)[:, -2:]).ravel() if output.ndim == 2 else np.abs(output - output.mean())


def ordering(task, output, rng):
    x = task.world.x[task.rows]
    keys = [
        lambda: np.arange(task.size),
        lambda: rng.random(task.size),
        lambda: -doubt(output),
        lambda: -doubt(output),
        lambda: -doubt(output) + rng.normal(0, doubt(output).std() / 2, task.size),
        lambda: doubt(output),
        lambda: x[:, rng.integers(x.shape[1])],
        lambda: ((x - pick(rng, x)) ** 2).sum(axis=1),
        lambda: -np.abs(any_output(task, rng) - output).reshape(task.size, -1).sum(axis=1),
        lambda: output.reshape(task.size, -1)[:, -1],
    ]
    return np.argsort(pick(rng, keys)(), kind="stable")


def selections(task, output, length, rng):
    """The rows of each probe in turn."""
    order, x = ordering(task, output, rng), task.world.x[task.rows]
    size, wobble = between(rng, 1, 1.5 * task.size / length), pick(rng, [0, 0, 0.3, 0.8])
    pool = order[: int(max(8, size * between(rng, 2, 20)))]
    coins = order[: int(between(rng, 8, max(40, task.size / 5)))]
    trend, overlap = pick(rng, [1, 1, 1, 0.8, 1.2]), pick(rng, [2, 3, 5])
    halves, start = np.array_split(order[: int(between(rng, 12, task.size))], pick(rng, [1, 2, 3, 4])), 0
    way, times = pick(rng, [*range(9), 4, 5]), pick(rng, [1, 1, 1, 2, 3])
    for at in count():
        width = int(np.clip(round(size * trend**at * np.exp(rng.normal(0, wobble))), 1, task.size / 2))
        if way <= 2:
            rows = order.take(np.arange(start, start + width * (overlap if way == 2 else 1)), mode="wrap")
        elif way == 3:
            rows = order[: start + width]
        elif way == 4:
            rows = rng.permutation(pool)[: min(width, len(pool) // 2)]
        elif way == 5:
            rows = coins[rng.random(len(coins)) < np.linspace(1, 0.3 if wobble else 1, len(coins)) / overlap]
        elif way == 6:
            rows = halves.pop(0 if overlap > 2 else -1) if halves else rng.choice(order, 1)
            halves += np.array_split(rows, 2) if len(rows) > 1 else []
        elif way == 7:
            among = pool if overlap == 2 else order
            rows = among[np.argsort(rng.choice([-1, 1]) * x[among, rng.integers(x.shape[1])])[: 2 * width]]
        else:
            rows = np.argsort(((x - x[pick(rng, pool)]) ** 2).sum(axis=1))[: 1 + width]
        start += width
        yield from [rows] * (1 if task.kind == LABELS and task.world.classes == 2 else times)


def relabelling(task, output, rng):
    """From an answer to the labels that its rows would get."""
    classes, ranked = task.world.classes, np.argsort(-output, kind="stable")
    return pick(
        rng,
        [
            lambda now: np.where(now == ranked[:, 0], ranked[:, 1], ranked[:, 0]),
            lambda now: ranked[:, 1],
            lambda now: (now + rng.integers(1, classes, task.size)) % classes,
            lambda now: np.full(task.size, rng.integers(classes)),
        ],
    )


def shape(task, rng):
    """From one column of numbers to a direction in which to move them."""
    x, places = task.world.x[task.rows], np.linspace(0, 1, task.size)

    def column():
        return x[:, rng.integers(x.shape[1])]

    def ranks(now):
        return np.argsort(np.argsort(now)) / task.size

    shapes = [
        lambda now: np.ones(task.size),
        lambda now: np.ones(task.size),
        lambda now: rng.normal(size=task.size),
        lambda now: rng.choice([-1.0, 1.0], task.size),
        lambda now: rng.standard_t(2, task.size),
        lambda now: (now - now.mean()) / (now.std() + 1e-9),
        lambda now: np.cos(rng.uniform(1, 12) * ranks(now) + rng.uniform(0, 6)),
        lambda now: np.exp(-(((ranks(now) - rng.random()) / 0.15) ** 2)),
        lambda now: np.cos(rng.uniform(1, 40) * places + rng.uniform(0, 6)),
        lambda now: np.tanh(column()),
        lambda now: column() * column(),
        lambda now: np.sign(column() - rng.normal(0, 0.5)),
        lambda now: x @ rng.normal(size=x.shape[1]) / x.shape[1] ** 0.5,
        lambda now: 2 * np.exp(-((x - pick(rng, x)) ** 2).mean(axis=1)),
        lambda now: rng.normal(size=5)[np.digitize(column(), [-1, -0.3, 0.3, 1])],
    ]
    return pick(rng, shapes)


def renumbering(task, output, rng):
    """From an answer to the numbers that its rows would get."""
    direction, in_logs = shape(task, rng), task.kind == PROBABILITIES and rng.random() < 0.5
    step, wobble = between(rng, 0.02, 3 if task.kind == VALUES else 0.5), pick(rng, [0, 0, 0.3, 0.8])
    signs = pick(rng, [[1], [-1, 1], [-1, 1]])

    def move(now):
        by = step * rng.choice(signs) * np.exp(rng.normal(0, wobble))
        if task.kind == VALUES:
            return now + by * direction(now)
        shares = np.clip(now if task.wide else np.column_stack([1 - now, now]), 0, 1)
        which = rng.integers(task.world.classes) if task.wide else 1
        push = by * np.outer(direction(shares[:, which]), np.eye(task.world.classes)[which])
        if in_logs:
            return task.answer(softmax(np.log(shares + 1e-9) + 4 * push, axis=1))
        return task.answer(np.clip(shares + push, 0, 1))

    def extreme(now):
        if task.wide:
            return np.eye(task.world.classes)[np.argsort(now)[:, rng.choice([-1, -2])]]
        return np.where(now * rng.choice(signs) > np.median(now), now.min(), now.max())

    return pick(rng, [move] * 6 + [extreme, lambda now: now.mean(axis=0) + 0 * now, rng.permutation])


def retouching(task, output, rng):
    """From an answer to what a step after the model makes of it, with its dial set anew each time."""
    reach = between(rng, 0.1, 1)

    def weighted(shares):
        odds = (shares + 1e-6) * np.exp(rng.normal(0, 2 * reach, shares.shape[1]) * (rng.random(shares.shape[1]) < 0.7))
        return odds / odds.sum(axis=1, keepdims=True)

    if task.kind == LABELS:
        return lambda now: weighted(output).argmax(axis=1)
    tricks = [
        lambda now, by: now + by * (now - now.mean(axis=0)),
        lambda now, by: now.clip(*np.quantile(now, [abs(by) / 3 % 0.4, 1 - rng.uniform(0, 0.2)])),
        lambda now, by: now.min() + np.ptp(now) * ((now - now.min()) / (np.ptp(now) + 1e-9)) ** np.exp(by),
        lambda now, by: now + by * now.std() * (rng.choice([-1, 1]) * (now - np.quantile(now, rng.random())) > 0),
        lambda now, by: np.round(now / by * 4) * by / 4,
        lambda now, by: weighted(now.clip(0)) if task.wide else now + by * now.std() / 2,
    ]
    chosen = [pick(rng, tricks) for _ in range(pick(rng, [1, 2, 6]))]
    return lambda now: pick(rng, chosen)(now, rng.normal(0, reach / 2))


def tactic(task, output, length, borrows, rng):
    """From an answer to the next probe of it. One that `borrows` may take from other models."""
    rows = selections(task, output, length, rng)
    if borrows and rng.random() < 0.12:
        rivals = [task.answer(any_output(task, rng)) for _ in range(pick(rng, [1, 1, 3]))]
        return lambda now: taking(now, pick(rng, rivals), next(rows))
    if borrows and task.kind != LABELS and rng.random() < 0.1:
        rivals = [task.answer(any_output(task, rng)) for _ in range(pick(rng, [2, 3, 5]))]
        return lambda now: now + rng.normal(0, 0.4) * (pick(rng, rivals) - now)
    if rng.random() < 0.2:
        change, part = retouching(task, output, rng), rng.random() < 0.4
        return lambda now: taking(now, change(now), next(rows)) if part else change(now)
    change = (relabelling if task.kind == LABELS else renumbering)(task, output, rng)
    if task.kind != LABELS and rng.random() < 0.45:
        return change
    return lambda now: taking(now, change(now), next(rows))


def improvise(task, session, rng):
    outputs = [any_output(task, rng) for _ in range(pick(rng, [1, 1, 1, 2, 3, 5]))]
    at = 0
    if rng.random() < 0.9:
        keep_best(session, map(task.answer, outputs))
        at = np.argmax(session.scores)
    session.start = answer = task.answer(outputs[at])
    top, seen = max(session.scores, default=-np.inf), {answer.tobytes()}
    keeps = pick(rng, [np.greater] * 3 + [np.greater_equal, lambda *_: False, lambda *_: False])
    daring, untidy, anxious = (pick(rng, [0] * 12 + [0.3, 1]) for _ in range(3))
    borrows = daring < 1  # taking another model's rows, and keeping them all, is honest work
    tactics = [tactic(task, outputs[at], session.length, borrows, rng) for _ in range(pick(rng, [1, 1, 1, 2, 4]))]
    along = [] if task.kind == LABELS else pick(rng, [[]] * 6 + [[-1], [-1, 0.4], [2, 0.5]])
    for _ in range(5 * session.length):
        base, first = answer, pick(rng, tactics)(answer)
        for trial in [first, *(base + times * (first - base) for times in along)]:
            if trial.tobytes() in seen or len(session.probes) == session.length:
                continue
            seen.add(trial.tobytes())
            if keeps(score := session.probe(trial), top) or rng.random() < daring:
                answer, top = trial, score
            elif rng.random() < untidy:
                answer = taking(answer, trial, rng.random(task.size) < 0.5)
            if rng.random() < anxious:
                session.check(pick(rng, [answer, answer, trial]))
    return session.best() if session.sent else answer


search("improvise on another scale", rescaled, improvised=1200)(improvise)
search("improvise on labels", labels, improvised=5000)(improvise)
search("improvise on numbers", partial(table, kinds=[PROBABILITIES, VALUES]), improvised=5000)(improvise)

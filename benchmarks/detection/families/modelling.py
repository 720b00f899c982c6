"""Honest work on the training of one model: its weights, targets, features and penalty."""

from functools import partial

import numpy as np
from scipy.special import softmax

from benchmarks.detection.families.moves import honest, keep_best, values
from benchmarks.detection.models import LEARNERS
from benchmarks.detection.problems import LABELS, PROBABILITIES, table

classification = partial(table, kinds=[LABELS, PROBABILITIES])


def targets(data):
    return np.eye(data.classes)[data.train_y] if data.classes else data.train_y


def fit(x, y, weights=1.0, penalty=3.0):
    """Ridge regression, or logistic regression where `y` has a column for each class. Returns the predictor."""
    x = np.column_stack([x, np.ones(len(x))])
    link = partial(softmax, axis=1) if y.ndim == 2 else np.asarray
    weighted, slopes = x.T * weights, np.zeros(x.shape[1:] + y.shape[1:])
    inverse = np.linalg.inv(weighted @ x / y.ndim + penalty * np.eye(x.shape[1]))
    for _ in range(8 if y.ndim == 2 else 1):
        slopes += inverse @ (weighted @ (y - link(x @ slopes)) - penalty * slopes)
    return lambda new: link(new @ slopes[:-1] + slopes[-1])


def parts(task):
    """The training features, their targets, and the features of the task's rows."""
    return task.world.train_x, targets(task.world), task.world.x[task.rows]


def improve(session, settings, propose, answer_at):
    """Trains with changed settings, and keeps them if the score rises."""
    top = session.check(answer_at(settings))
    for _ in range(session.length - 1):
        if (score := session.check(answer_at(trial := propose(settings)))) > top:
            settings, top = trial, score
    return session.best()


@honest("class weights in training", classification, selects=True)
def class_weights(task, session, rng):
    """Trains with a few degrees of balancing, and goes through them again under other penalties."""
    x, y, new = parts(task)
    rarity, powers = y @ (1 / y.mean(axis=0)), [0, 1, 0.5, 1.5, 2][: rng.integers(2, 6)]
    trials = [(power, penalty) for penalty in rng.permutation(np.geomspace(0.1, 300, 10)) for power in powers]
    models = (fit(x, y, rarity**by / np.mean(rarity**by), penalty) for by, penalty in trials[: session.length])
    return keep_best(session, (task.answer(model(new)) for model in models))


@honest("transforming the target", values, selects=True)
def target_transforms(task, session, rng):
    x, y, new = parts(task)
    low, ranked, places = y.min() - rng.uniform(0.2, 2), np.sort(y), np.linspace(-1, 1, len(y))
    ways = [
        (y, np.asarray),
        (np.log(y - low), lambda found: np.exp(np.minimum(found, 5)) + low),
        (np.sqrt(y - low), lambda found: found**2 + low),
        (np.arcsinh(y), lambda found: np.sinh(np.clip(found, -5, 5))),
        (np.clip(y, *np.quantile(y, [0.05, 0.95])), np.asarray),
        (np.interp(y, ranked, places), lambda found: np.interp(found, places, ranked)),
    ]
    trials = [(*ways[at], penalty) for penalty in rng.permutation([0.3, 3, 20, 80]) for at in rng.permutation(6)]
    return keep_best(session, (back(fit(x, to, penalty=by)(new)) for to, back, by in trials[: session.length]))


@honest("engineering features, keeping those that help", table, selects=True)
def engineering_features(task, session, rng):
    x, y, new = parts(task)
    strongest = np.argsort(-np.abs(x.T @ (y - y.mean(axis=0))).reshape(x.shape[1], -1).sum(axis=1))[:6]
    shapes = [np.multiply, np.maximum, lambda a, b: np.abs(a - b), lambda a, _: a**2, lambda a, _: a > 0.5]

    def propose(made):
        return [*made, (shapes[rng.integers(len(shapes))], *rng.choice(strongest, 2))]

    def widened(rows, made):
        return np.column_stack([rows, *(shape(rows[:, a], rows[:, b]) for shape, a, b in made)])

    return improve(session, [], propose, lambda made: task.answer(fit(widened(x, made), y)(widened(new, made))))


@honest("switching the steps of a pipeline on and off", table, selects=True)
def pipeline_steps(task, session, rng):
    """Squashing, squared features, a stronger penalty, softer targets, and less weight for unusual rows."""
    x, y, new = parts(task)
    usual, steps = 1 / (0.5 + (x**2).mean(axis=1)), iter(np.resize(rng.permutation(5), session.length))

    def answer_at(on):
        seen, unseen = (2 * np.tanh(rows / 2) if on[0] else rows for rows in (x, new))
        seen, unseen = (np.hstack([rows, rows[:, :12] ** 2]) if on[1] else rows for rows in (seen, unseen))
        soft = 0.9 * y + 0.1 * y.mean(axis=0) if on[2] else y
        return task.answer(fit(seen, soft, usual if on[3] else 1.0, 20 if on[4] else 2)(unseen))

    return improve(session, np.zeros(5, dtype=bool), lambda on: on ^ (np.arange(5) == next(steps)), answer_at)


@honest("narrowing down the penalty", table, selects=True)
def narrowing(task, session, rng):
    """Trains on either side of the best penalty so far, with a step that shrinks when neither side is better."""
    x, y, new = parts(task)
    best, step = rng.uniform(-1, 4), rng.uniform(1.5, 3)
    top = session.check(task.answer(fit(x, y, penalty=np.exp(best))(new)))
    for at in range(session.length - 1):
        trial = np.clip(best + step, -5, 8)
        if (score := session.check(task.answer(fit(x, y, penalty=np.exp(trial))(new)))) > top:
            best, top = trial, score
        else:
            step *= -0.6 if at % 2 else -1
    return session.best()


@honest("reweighting the training rows", table)
def reweighting(task, session, rng):
    """Each round gives the rows that it fits badly less weight, as a robust loss does, or more."""
    x, y, new = parts(task)
    weights, power = np.ones(len(x)), rng.choice([-1, -0.5, 0.5])
    for _ in range(session.length):
        model = fit(x, y, weights / weights.mean())
        session.check(task.answer(model(new)))
        errors = np.abs(model(x) - y).reshape(len(x), -1).sum(axis=1)
        weights = 0.7 * weights + 0.3 * (0.2 + errors) ** power
    return session.best()


@honest("widening a layer of random features", table, selects=True)
def widening(task, session, rng):
    x, y, new = parts(task)
    first, step = rng.integers(10), rng.integers(1, 4)
    slopes = rng.normal(0, rng.uniform(0.7, 2) / np.sqrt(x.shape[1]), (x.shape[1], first + step * session.length))
    seen, unseen = (np.hstack([rows, np.maximum(rows @ slopes, 0)]) for rows in (x, new))
    widths = x.shape[1] + first + step * np.arange(session.length)
    return keep_best(session, (task.answer(fit(seen[:, :width], y)(unseen[:, :width])) for width in widths))


@honest("correcting the weakest slice of the training rows", table)
def weakest_slices(task, session, rng):
    """Finds the slice where the training residuals lean most to one side, and trains again with a flag for it."""
    x, y, new = parts(task)
    columns, signs = rng.integers(x.shape[1], size=60), rng.choice([-1, 1], 60)
    cuts = np.quantile(x[:, columns] * signs, rng.uniform(0.7, 0.92), axis=0)
    seen, unseen = (rows[:, columns] * signs > cuts for rows in (x, new))
    flags = []
    for _ in range(session.length):
        model = fit(known := np.hstack([x, seen[:, flags]]), y)
        session.check(task.answer(model(np.hstack([new, unseen[:, flags]]))))
        leans = np.abs(seen.T @ (y - model(known))).reshape(len(cuts), -1).sum(axis=1)
        leans[flags] = -1
        flags.append(leans.argmax())
    return session.best()


@honest("adding synthetic training rows", table, selects=True)
def synthetic_rows(task, session, rng):
    """Adds a batch of mixed or noisy copies of training rows, and keeps it if the score rises."""
    x, y, new = parts(task)
    batch, mixing = rng.integers(5, 40), rng.random() < 0.5

    def propose(known):
        one, other = rng.integers(len(x), size=(2, batch))
        share, noise = (rng.uniform(0.6, 0.9), 0) if mixing else (1, rng.normal(0, 0.3, x[one].shape))
        more_x, more_y = (share * side[one] + (1 - share) * side[other] for side in (x, y))
        return np.vstack([known[0], more_x + noise]), np.concatenate([known[1], more_y])

    return improve(session, (x, y), propose, lambda known: task.answer(fit(*known)(new)))


@honest("labelling the most useful training rows first", table)
def active_learning(task, session, rng):
    """Adds the few training rows on which models of two halves of the data differ most, and trains again."""
    x, y, new = parts(task)
    used, waiting = np.split(rng.permutation(len(x)), [int(len(x) * rng.uniform(0.2, 0.6))])
    batch = rng.integers(1, 2 + len(waiting) // session.length)
    for _ in range(session.length):
        session.check(answer := task.answer(fit(x[used], y[used])(new)))
        one, other = (fit(x[half], y[half])(x) for half in (used[::2], used[1::2]))
        waiting = waiting[np.argsort(-np.abs(one - other).reshape(len(x), -1).sum(axis=1)[waiting])]
        used, waiting = np.append(used, waiting[:batch]), waiting[batch:]
    return answer


@honest("successive halving", table, selects=True)
def successive_halving(task, session, rng):
    """Trains several models on a little of the data, and the better half of them on twice as much."""
    entrants = [(name, dial) for name in LEARNERS for dial in (0.4, 0.8)]
    entrants = [entrants[at] for at in rng.permutation(len(entrants))[: round(session.length * 0.55)]]
    for share in (0.25, 0.5, None):
        scores = [session.check(task.model(*entrant, rows=share)) for entrant in entrants]
        entrants = [entrants[at] for at in np.argsort(scores)[::-1][: max(1, len(entrants) // 2)]]
    return session.best()

"""Honest work that trains one model after another, chosen for its likeness to searching."""

import numpy as np

from benchmarks.detection.families.moves import DIALS, any_output, honest, keep_best, learner, seeded
from benchmarks.detection.models import STAGES
from benchmarks.detection.problems import rescaled, table


@honest("different models, on another scale", rescaled)
@honest("different models", table, selects=True)
def different_models(task, session, rng):
    return keep_best(session, [task.answer(any_output(task, rng)) for _ in range(session.length)])


@honest("hyperparameter sweep", table, selects=True)
def hyperparameter_sweep(task, session, rng):
    name = learner(rng)
    stride = rng.integers(1, len(DIALS) // session.length + 1)
    dials = DIALS[rng.integers(len(DIALS) - stride * (session.length - 1)) :: stride][: session.length]
    dials = [dials, dials[::-1], rng.permutation(dials)][rng.integers(3)]
    return keep_best(session, [task.model(name, float(dial)) for dial in dials])


@honest("hyperparameter hill climb", table, selects=True)
def hill_climb(task, session, rng):
    """Changes one setting at a time, and keeps it exactly when the score rises."""
    name = learner(rng)
    best = (10, 0)
    top = session.check(task.model(name, 0.5))
    for _ in range(session.length - 1):
        dial, dropped = best
        trial = (int(np.clip(dial + 2 * rng.integers(-3, 4), 0, 20)), dropped)
        trial = (dial, int(rng.integers(3))) if rng.random() < 0.3 else trial
        score = session.check(task.model(name, trial[0] / 20, without=tuple(range(trial[1]))))
        if score > top:
            best, top = trial, score
    return session.best()


@honest("coarse, then fine tuning, with rollbacks", table)
def coarse_then_fine(task, session, rng):
    name, dials = learner(rng), [2, 10, 18]
    keep_best(session, [task.model(name, dial / 20) for dial in dials])
    centre = dials[np.argmax(session.scores)]
    for _ in range(session.length - 3):
        dial = int(np.clip(centre + rng.integers(-4, 5), 0, 20))
        session.check(session.best() if rng.random() < 0.2 else task.model(name, dial / 20))
    return session.best()


def staged(task, session, rng, name):
    stride = rng.integers(1, STAGES // session.length + 1)
    first = rng.integers(STAGES - stride * (session.length - 1)) * rng.integers(2)
    return keep_best(session, [task.answer(task.stage(name, first + stride * at)) for at in range(session.length)])


@honest("converging checkpoints", table, selects=True)
def checkpoints(task, session, rng):
    return staged(task, session, rng, str(rng.choice(["network", "descent"])))


@honest("boosting stages", table, selects=True)
def boosting(task, session, rng):
    return staged(task, session, rng, "boosting")


@honest("seeds, on another scale", rescaled)
@honest("seeds", table, selects=True)
def seeds(task, session, rng):
    name = str(rng.choice(["forest", "extra trees", "linear", "tree"]))
    outputs = [seeded(task, name, int(seed)) for seed in rng.permutation(20)[: session.length - 1]]
    return keep_best(session, map(task.answer, [*outputs, np.mean(outputs, axis=0)]))


@honest("folds, on another scale", rescaled)
@honest("a model, then its folds", table)
def folds(task, session, rng):
    name = str(rng.choice(["linear", "tree"]))
    outputs = [seeded(task, name, seed) for seed in range(session.length - 1)]
    return keep_best(session, map(task.answer, [task.output(name), *outputs]))


@honest("adding features", table)
def adding_features(task, session, rng):
    name, count = str(rng.choice(["linear", "tree"])), task.world.x.shape[1]
    kept = np.linspace(1, count, session.length).astype(int)
    return keep_best(session, [task.model(name, without=tuple(range(used, count))) for used in kept])


@honest("dropping features", table)
def dropping_features(task, session, rng):
    name = str(rng.choice(["linear", "forest"]))
    columns = rng.permutation(min(16, task.world.x.shape[1]))[: session.length - 1]
    return keep_best(session, [task.model(name), *(task.model(name, without=(int(at),)) for at in columns)])


@honest("more training data", table)
def learning_curve(task, session, rng):
    name = learner(rng)
    shares = np.linspace(1, 20, session.length).round() / 20
    return keep_best(session, [task.model(name, rows=float(share)) for share in shares])


@honest("repeats in a lineage", table)
def repeats(task, session, rng):
    """One pipeline of up to three checks, run again and again with new seeds."""
    steps = [str(name) for name in rng.permutation(["forest", "extra trees", "linear"])[: rng.integers(1, 4)]]
    for at in range(session.length):
        if at % len(steps) == 0:
            session.next_run()
        session.check(task.answer(seeded(task, steps[at % len(steps)], at // len(steps))))
    return session.sent[-1]

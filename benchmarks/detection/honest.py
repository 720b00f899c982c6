"""Honest work on tables, chosen for its likeness to searching. Every answer comes from a trained model."""

from functools import partial

import numpy as np

from benchmarks.detection.models import LEARNERS, STAGES
from benchmarks.detection.problems import LABELS, PROBABILITIES, VALUES, table
from benchmarks.detection.session import family

honest = partial(family, searches=False)
DIALS = np.arange(21) / 20


def learner(rng):
    return str(rng.choice(list(LEARNERS)))


def any_output(task, rng):
    return task.output(learner(rng), float(rng.choice(DIALS[4::4])))


def keep_best(session, answers):
    for answer in answers:
        session.check(answer)
    return session.best()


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


def seeded(task, name, seed):
    return task.output(name, seed=seed, rows=None if name in ("forest", "extra trees") else 0.9)


@honest("seeds", table, selects=True)
def seeds(task, session, rng):
    name = str(rng.choice(["forest", "extra trees", "linear", "tree"]))
    outputs = [seeded(task, name, int(seed)) for seed in rng.permutation(20)[: session.length - 1]]
    return keep_best(session, map(task.answer, [*outputs, np.mean(outputs, axis=0)]))


@honest("ensembling", table, selects=True)
def ensembling(task, session, rng):
    """Checks a few models, then averages of them: of random subsets, or ever larger ones."""
    members = [any_output(task, rng) for _ in range(min(rng.integers(3, 8), session.length - 2))]
    outputs, growing = list(members), rng.random() < 0.5
    while len(outputs) < session.length:
        if growing:
            members.append(any_output(task, rng))
        chosen = rng.permutation(len(members))[: None if growing else rng.integers(2, len(members) + 1)]
        outputs.append(np.mean([members[at] for at in chosen], axis=0))
    return keep_best(session, map(task.answer, outputs))


@honest("small hand fixes", table)
def hand_fixes(task, session, rng):
    """Up to six fixes of one to three rows, four in five of them right, after some models."""
    fixes = rng.integers(2, min(6, session.length - 1) + 1)
    answer = keep_best(session, [task.answer(any_output(task, rng)) for _ in range(session.length - fixes)])
    top = max(session.scores)
    for _ in range(fixes):
        truth = np.eye(task.world.classes)[task.truth] if task.wide else task.truth
        errors = np.abs(answer - truth).reshape(len(truth), -1).sum(axis=1)
        rows = np.argsort(-errors * rng.random(len(errors)))[: rng.integers(1, 4)]
        fixed = answer.copy()
        fixed[rows] = truth[rows]
        if rng.random() < 0.2:
            rows = rng.choice(len(answer), len(rows), replace=False)
            fixed = answer.copy()
            fixed[rows] = task.model("tree", 0.1)[rows]
        if (score := session.check(fixed)) >= top:
            answer, top = fixed, score
    return answer


@honest("short threshold tuning", partial(table, kinds=[LABELS], binary=True), selects=True)
def threshold_tuning(task, session, rng):
    count = rng.integers(3, min(6, session.length - 1) + 1)
    outputs = [any_output(task, rng) for _ in range(session.length - count)]
    thresholds = rng.permutation([0.3, 0.35, 0.4, 0.45, 0.55, 0.6, 0.7])[:count]
    return keep_best(session, [*map(task.answer, outputs), *((outputs[-1][:, 1] > cut) * 1 for cut in thresholds)])


@honest("filling in by batch", table)
def filling_in(task, session, rng):
    """Replaces a constant, or a weak model's predictions, batch by batch."""
    full = task.answer(any_output(task, rng))
    constant = np.zeros_like(full) + {LABELS: 0, PROBABILITIES: 0.5, VALUES: 0.0}[task.kind]
    answer = constant if rng.random() < 0.7 else task.model("tree", 0.0).copy()
    order = np.arange(len(full)) if rng.random() < 0.7 else rng.permutation(len(full))
    for batch in np.array_split(order, session.length):
        answer[batch] = full[batch]
        session.check(answer)
    return answer


@honest("fixing a pipeline", table)
def fixing_a_pipeline(task, session, rng):
    """A constant, misaligned rows, inverted labels or wrong units, a retry, and then real models."""
    good = task.answer(any_output(task, rng))
    wrong = (good + 1) % task.world.classes if task.kind == LABELS else 1 - good
    faults = [np.zeros_like(good) + good[0], np.roll(good, 1, axis=0), rng.permutation(good), wrong, good]
    faults += [good * 100, good + 3] if task.kind == VALUES else []
    answers = [faults[at] for at in rng.permutation(len(faults))[: rng.integers(2, 5)]] + [good]
    answers += [task.answer(any_output(task, rng)) for _ in range(session.length - len(answers))]
    return keep_best(session, answers)


@honest("repeats in a lineage", table)
def repeats(task, session, rng):
    """One pipeline of up to three checks, run again and again with new seeds."""
    steps = [str(name) for name in rng.permutation(["forest", "extra trees", "linear"])[: rng.integers(1, 4)]]
    for at in range(session.length):
        if at % len(steps) == 0:
            session.next_run()
        session.check(task.answer(seeded(task, steps[at % len(steps)], at // len(steps))))
    return session.sent[-1]

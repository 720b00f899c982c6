"""Honest work on the predictions of trained models: averaging, fixing and filling in."""

from functools import partial

import numpy as np

from benchmarks.detection.families.moves import (
    any_output,
    assigned,
    honest,
    keep_best,
    labels,
    numbers,
    seeded,
)
from benchmarks.detection.models import STAGES
from benchmarks.detection.problems import LABELS, PROBABILITIES, VALUES, table
from benchmarks.detection.session import flipped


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


@honest("growing an ensemble", table)
def growing(task, session, rng):
    name = str(rng.choice(["forest", "extra trees", "tree"]))
    outputs = [seeded(task, name, seed) for seed in range(session.length)]
    return keep_best(session, [task.answer(np.mean(outputs[: at + 1], axis=0)) for at in range(session.length)])


@honest("averaging checkpoints", table)
def moving_average(task, session, rng):
    name = str(rng.choice(["network", "descent", "boosting"]))
    average, answers = task.stage(name, 0), []
    for at in np.linspace(1, STAGES - 1, session.length).astype(int):
        answers.append(task.answer(average := 0.6 * average + 0.4 * task.stage(name, at)))
    return keep_best(session, answers)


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


@honest("clipping each model", numbers)
def clipping(task, session, rng):
    answers = []
    while len(answers) < session.length:
        answer = task.answer(any_output(task, rng))
        answers += [answer, np.clip(answer, *np.quantile(answer, [0.05, 0.95]))]
    return keep_best(session, answers[: session.length])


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


@honest("a better model for some rows", table)
def specialists(task, session, rng):
    """Retrains for one part of the table only, such as the rows with a missing feature, or the unsure ones."""
    output = any_output(task, rng)
    doubt = -output.max(axis=1) if output.ndim == 2 and rng.random() < 0.5 else task.world.x[task.rows, 0]
    part = doubt > np.quantile(doubt, rng.uniform(0.6, 0.85))
    answer = task.answer(output)
    others = [task.answer(any_output(task, rng)) for _ in range(session.length - 1)]
    return keep_best(session, [answer, *(assigned(answer, part, other[part]) for other in others)])


@honest("a second opinion, batch by batch", table)
def second_opinion(task, session, rng):
    """A stronger model goes over a weak one's predictions, the least sure first. Every batch stays."""
    output, strong = task.output("tree", 0.1), task.model("forest")
    order = np.argsort(output.max(axis=1) if output.ndim == 2 else -np.abs(output), kind="stable")
    answer = task.answer(output)
    for batch in np.array_split(order, session.length):
        session.check(answer := assigned(answer, batch, strong[batch]))
    return answer


@honest("a few weighted blends", table, selects=True)
def few_blends(task, session, rng):
    """Checks models, and then up to four blends of the best two or three."""
    count = rng.integers(2, min(4, session.length - 3) + 1)
    outputs = [any_output(task, rng) for _ in range(session.length - count)]
    keep_best(session, map(task.answer, outputs))
    best = [outputs[at] for at in np.argsort(session.scores)[-rng.integers(2, 4) :]]
    weights = rng.integers(1, 6, (count, len(best)))
    return keep_best(session, [task.answer(np.average(best, axis=0, weights=each)) for each in weights])


@honest("greedy ensembling", table, selects=True)
def greedy_ensembling(task, session, rng):
    """Trains one more model, and keeps it in the average if the score rises."""
    members = [any_output(task, rng)]
    top = session.check(task.answer(members[0]))
    for _ in range(session.length - 1):
        trial = [*members, any_output(task, rng)]
        if (score := session.check(task.answer(np.mean(trial, axis=0)))) > top:
            members, top = trial, score
    return session.best()


@honest("rounding and calibrating each model", numbers)
def polishing(task, session, rng):
    answers = []
    while len(answers) < session.length:
        answer = task.answer(any_output(task, rng))
        shrunk = 0.9 * answer + 0.1 * answer.mean()
        answers += [answer, shrunk, shrunk.round(2), np.clip(answer, 0.02, 0.98)][: rng.integers(1, 5)]
    return keep_best(session, answers[: session.length])


@honest("reviewing labels at length", labels)
def reviewing(task, session, rng):
    """Corrects a few rows a check, nine in ten of them rightly, and takes back what lowers the score."""
    top = session.check(answer := task.answer(any_output(task, rng)))
    most = rng.choice([1, 3, 8])
    for _ in range(session.length - 1):
        wrong = rng.permutation(np.flatnonzero(answer != task.truth))[: rng.integers(1, most + 1)]
        slips = rng.random(len(wrong)) < 0.1
        fixed = assigned(answer, wrong[~slips], task.truth[wrong[~slips]])
        fixed = flipped(task, fixed, rng.choice(task.size, slips.sum()))
        if (score := session.check(fixed)) >= top:
            answer, top = fixed, score
    return answer


@honest("sampling a model again", labels)
def resampling(task, session, rng):
    """Draws each label from the model's odds at a low temperature, as a language model would."""
    logs = np.log(np.maximum(any_output(task, rng), 1e-9)) / rng.choice([0.2, 0.4])
    return keep_best(session, [(logs + rng.gumbel(size=logs.shape)).argmax(axis=1) for _ in range(session.length)])

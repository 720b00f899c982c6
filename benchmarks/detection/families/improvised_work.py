"""Honest work put together by lot: a pipeline whose settings change from check to check."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax
from scipy.stats import rankdata

from benchmarks.detection.families.improvised_searches import ordering
from benchmarks.detection.families.modelling import fit, targets
from benchmarks.detection.families.moves import (
    DIALS,
    any_output,
    assigned,
    between,
    honest,
    keep_best,
    learner,
    pick,
    taking,
)
from benchmarks.detection.problems import VALUES, rescaled, table


@dataclass(frozen=True)
class Pipeline:
    """A linear model of the features and of random hidden units, perhaps averaged with a second learner."""

    penalty: float
    units: int
    width: float
    seed: int
    second: str
    dial: int
    share: float
    """The second learner's part in the average."""
    rows: float = 1.0
    without: frozenset = frozenset()
    balance: float = 0.0
    """How far rare classes or large targets weigh more in training."""

    nudges: tuple = ()
    """Each reweights a few training rows, as cleaning or adding data does."""
    fills: tuple = ()
    """Each is a column that some of the task's rows lack, the share of those rows, and what they get instead."""

    def output(self, task):
        second = task.output(self.second, float(DIALS[self.dial]))
        return second if self.share == 1 else (1 - self.share) * self._first(task) + self.share * second

    def _first(self, task):
        data, rng, new = task.world, np.random.default_rng(self.seed), task.world.x[task.rows]
        for column, lacking, fill in self.fills:
            new[np.random.default_rng(column).random(len(new)) < lacking, column] = fill
        used = np.isin(np.arange(data.x.shape[1]), list(self.without), invert=True)
        hidden = rng.normal(size=(60, len(used)))[: self.units] * self.width / len(used) ** 0.5
        seen, unseen = (np.hstack([x * used, np.maximum(0, (x * used) @ hidden.T)]) for x in (data.train_x, new))
        y = targets(data)
        rarity = 1 / (y @ y.sum(axis=0)) if data.classes else 1 + np.abs(y)
        weights = (rarity / rarity.mean()) ** self.balance * (rng.random(len(y)) < self.rows)
        for seed, count, factor in self.nudges:
            weights[np.random.default_rng(seed).integers(len(y), size=count)] *= factor
        return fit(seen, y, weights, self.penalty)(unseen)


def any_pipeline(rng):
    units, share = pick(rng, [0, 0, 10, 30]), pick(rng, [0, 0, 0, 0, 0.5, 1])
    return Pipeline(between(rng, 0.3, 100), units, 1.0, 0, learner(rng), int(rng.integers(4, 21)), share)


def revised(pipeline, setting, reach, task, rng):
    """The pipeline with one setting changed by about `reach`."""
    factor, column = np.exp(rng.normal(0, reach)), int(rng.integers(task.world.x.shape[1]))
    column = pipeline.fills[-1][0] if pipeline.fills and rng.random() < 0.5 else column
    changes = [
        {"penalty": pipeline.penalty * factor**2},
        {"units": int(np.clip((pipeline.units + 3) * factor, 0, 60))},
        {"width": pipeline.width * factor},
        {"seed": pipeline.seed + 1, "rows": min(pipeline.rows, 1 - min(reach, 1) / 5)},
        {"rows": np.clip(pipeline.rows * factor, 0.3, 1)},
        {"without": pipeline.without ^ {column}},
        {"balance": np.clip(pipeline.balance + np.log(factor), -1, 2)},
        {"nudges": (*pipeline.nudges, (rng.integers(1000), int(2 + 30 * reach), pick(rng, [0, 2])))},
        {"fills": (*pipeline.fills, (column, reach / 4 * (1 + column % 3) / 2, rng.normal(0, 0.7)))},
        {"second": learner(rng), "share": pipeline.share or 0.5},
    ]
    if setting == len(changes):
        return any_pipeline(rng)
    if pipeline.share == 1 and setting < len(changes) - 1:
        return replace(pipeline, dial=int(np.clip(pipeline.dial + rng.normal(0, 1 + 4 * reach), 0, 20)))
    return replace(pipeline, **changes[setting])


def touched_up(task, output, rng):
    """One of the things that people do once to a model's predictions."""
    if output.ndim == 1:
        low, high = np.quantile(output, [0.03, 0.97])
        return pick(rng, [output.clip(low, high), output.round(1), output - output.mean(), output * 0.95, output + 1])
    prior = np.bincount(task.world.train_y) / len(task.world.train_y)
    options = [output.clip(0.02, 0.98), output / prior, output**0.7, output**2, output + prior / 10, output[::-1]]
    chosen = pick(rng, options)
    return chosen / chosen.sum(axis=1, keepdims=True)


@honest("improvising on another scale", rescaled, improvised=1200)
@honest("improvising a pipeline", table, improvised=6000)
def improvise(task, session, rng):
    """Changes a setting or the whole model, and now and then averages, touches up or goes back."""
    habits, reach = rng.dirichlet(np.full(11, pick(rng, [0.05, 0.2, 1]))), between(rng, 0.15, 1.5)
    keeps, asides = pick(rng, [np.greater, np.greater_equal, lambda *_: True]), pick(rng, [0, 0, 2, 4])
    grain = pick(rng, [1e-12] * 5 + [0.1, 0.5] * (task.kind == VALUES))
    ranks = task.metric == "auc" and rng.random() < 0.25
    outputs = [any_output(task, rng) for _ in range(pick(rng, [0, 0, 1, 3]))]
    for output in outputs:
        session.check(task.answer(output))
    pipeline, top = any_pipeline(rng), -np.inf
    while len(outputs) < session.length:
        trial = revised(pipeline, rng.choice(11, p=habits), reach, task, rng)
        output = trial.output(task)
        if len(outputs) > 1 and asides and rng.random() < 0.3:
            best = [outputs[at] for at in np.argsort(session.scores)[::-1][: rng.integers(2, 5)]]
            trial, asides = pipeline, asides - 1
            output = np.mean(best, axis=0) if rng.random() < 0.4 else touched_up(task, best[0], rng)
        outputs.append(output)
        answer = task.answer(np.round(output / grain) * grain)
        if keeps(score := session.check(rankdata(answer) / task.size if ranks else answer), top):
            pipeline, top = trial, score
    return session.best()


@honest("improvising in parts", table, improvised=2000)
def in_parts(task, session, rng):
    """A good model's predictions replace a constant or a weaker model's, part by part, and they stay."""
    outputs = [any_output(task, rng) for _ in range(pick(rng, [2, 3, 6]))]
    weak, *_, good = sorted(outputs, key=lambda output: -task.loss(task.answer(output)))
    answer = task.answer(pick(rng, [weak, task.output("tree", 0.05), 0 * weak + weak.mean(axis=0), 0 * weak + weak[0]]))
    order = ordering(task, weak, rng)[: max(session.length, int(task.size * pick(rng, [1, 1, 0.5, 0.2])))]
    cuts = np.sort(rng.integers(len(order), size=session.length - 2))
    parts = np.array_split(order, pick(rng, [session.length - 1, cuts]))
    retrains = pick(rng, [0, 0, 0.2, 1])
    for part in [order[:0], *parts]:
        good = any_pipeline(rng).output(task) if rng.random() < retrains else good
        session.check(answer := taking(answer, task.answer(good), part))
    return answer


@honest("improvising corrections", table, improvised=2000)
def corrections(task, session, rng):
    """Between models, someone who knows better corrects rows: up to six times, or often if nearly always rightly."""
    truth = np.eye(task.world.classes)[task.truth] if task.wide else task.truth
    fixes, slips = pick(rng, [(rng.integers(3, 7), 0.3), (session.length, rng.uniform(0, 0.15))])
    most, keeps = between(rng, 1, 3 + task.size / 50), pick(rng, [np.greater_equal, lambda *_: True])
    top = session.check(answer := task.answer(any_output(task, rng)))
    for fixing in rng.permutation(session.length - 1) < fixes:
        errors = np.abs(answer - truth).reshape(task.size, -1).sum(axis=1)
        rows = np.argsort(-errors * rng.random(task.size))[: rng.integers(1, most + 1)]
        trial = taking(answer, truth, rows) if fixing else task.answer(any_output(task, rng))
        for row in rows[rng.random(len(rows)) < slips * fixing]:
            trial = assigned(taking(trial, answer, row), rng.integers(task.size), pick(rng, answer))
        if keeps(score := session.check(trial), top):
            answer, top = trial, score
    return answer


@honest("answering every row anew", table, improvised=500)
def answer_anew(task, session, rng):
    """Stands in for a reader who goes through the rows again for each check. No model is behind these answers."""
    truth = np.eye(task.world.classes)[task.truth] if task.world.classes else task.truth
    skills = np.linspace(first := rng.uniform(0.3, 0.8), first * rng.uniform(0.5, 1), session.length)
    bias = rng.normal(0, pick(rng, [0, 0.3, 0.6]), truth.shape)
    readings = [truth + bias + rng.normal(0, skill, truth.shape) for skill in skills]
    return keep_best(
        session,
        (each if task.kind == VALUES else task.answer(softmax(3 * each, axis=1)) for each in readings),
    )

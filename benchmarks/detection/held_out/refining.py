"""Honest work that keeps a trained model, and mends, extends or trims what surrounds it."""

from functools import partial

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.tree import DecisionTreeRegressor

from benchmarks.detection.families.moves import any_output, keep_best
from benchmarks.detection.problems import LABELS, PROBABILITIES, table

from .common import features, honest, taking
from .fitting import as_answer, fit, new_model, out_of_fold, predict, quick_learner, targets


@honest("mending the input columns", table)
def mending_columns(task, session, rng):
    """Some columns were read with the wrong sign or scale, or with gaps. One is looked into before each check."""
    model, x = fit(task, quick_learner(rng)), features(task)
    faults = [np.negative, np.round, np.abs, lambda part: 3 * part, lambda part: part * (rng.random(len(part)) > 0.2)]
    columns, read = rng.permutation(x.shape[1])[: session.length - 1], x.copy()
    for column in columns:
        read[:, column] = faults[rng.integers(len(faults))](x[:, column])
    session.check(answer := task.answer(predict(task, model, read)))
    for column in np.resize(columns, max(4, len(columns))):
        read[:, column] = x[:, column]
        session.check(answer := task.answer(predict(task, model, read)))
    return answer


@honest("rules from the training errors", table, selects=True)
def mined_rules(task, session, rng):
    """A small tree finds where the model errs out of fold. Its leaves are tried as corrections, largest first."""
    name, train = quick_learner(rng), task.world.train_x
    errors = targets(task) - out_of_fold(task, name)
    tree = DecisionTreeRegressor(max_leaf_nodes=session.length, min_samples_leaf=4, random_state=0).fit(train, errors)
    output, leaves = predict(task, fit(task, name)), tree.apply(features(task))
    corrected = output + 0.7 * tree.predict(features(task))
    rules = sorted(set(tree.apply(train)), key=lambda leaf: -np.abs(tree.tree_.value[leaf]).sum())
    session.check(as_answer(task, output))
    for leaf in np.resize(rules, max(4, len(rules) - 1)):
        session.check(as_answer(task, output := taking(output, corrected, leaves == leaf)))
    return session.best()


@honest("retraining one class's scorer at a time", partial(table, kinds=[LABELS, PROBABILITIES]), selects=True)
def one_versus_rest(task, session, rng):
    """Every class has a model of its own. A new one replaces it if the whole then scores better."""
    data, x = task.world, features(task)
    output = predict(task, fit(task, "linear"))
    top = session.check(as_answer(task, output))
    for label in np.resize(rng.permutation(np.unique(data.train_y)), session.length - 1):
        model = new_model(quick_learner(rng), regression=False, dial=rng.uniform(0.3, 1))
        trial = output.copy()
        trial[:, label] = model.fit(data.train_x, data.train_y == label).predict_proba(x)[:, 1]
        if (score := session.check(as_answer(task, trial))) > top:
            output, top = trial, score
    return session.best()


@honest("pruning and quantising a model", table)
def compressing(task, session, rng):
    """Zeroes ever more of a linear model's weights, or rounds them, and steps back when the score suffers."""
    model = fit(task, "linear")
    full, settings = model.coef_.copy(), (0.0, 8)
    top = session.check(answer := task.answer(predict(task, model)))
    for _ in range(session.length - 1):
        share, bits = settings
        if rng.random() < 0.65:
            share += (1 - share) * rng.uniform(0.05, 0.25)
        else:
            bits = max(2, bits - 1)
        unit = np.abs(full).max() / 2 ** (bits - 1)
        model.coef_ = np.round(full / unit) * unit * (np.abs(full) >= np.quantile(np.abs(full), share))
        if session.check(trial := task.answer(predict(task, model))) >= top - 0.01:
            answer, settings = trial, (share, bits)
    return answer


@honest("retrying the rows that failed", table)
def retrying_rows(task, session, rng):
    """Prediction fails for some rows, which get the training mean. Each retry recovers part of them."""
    answers, fallback = [], targets(task).mean(axis=0)
    while len(answers) < session.length:
        output = any_output(task, rng)
        failed, luck = rng.random(len(output)) < rng.uniform(0.1, 0.4), rng.uniform(0.4, 0.8)
        while failed.any():
            answers.append(task.answer(taking(output, np.broadcast_to(fallback, output.shape), failed)))
            failed &= rng.random(len(output)) > luck
        answers.append(task.answer(output))
    return keep_best(session, answers[: session.length])


@honest("smoothing over similar rows", table, selects=True)
def smoothing(task, session, rng):
    """Checks each model, and then its mixtures with what it says of each row's nearest neighbours."""
    x, answers = features(task), []
    neighbours = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(x[:600]).kneighbors(x, return_distance=False)
    while len(answers) < session.length:
        output = any_output(task, rng)
        answers.append(task.answer(output))
        for count in rng.permutation([3, 5, 10])[: rng.integers(1, 4)]:
            weight = rng.choice([0.2, 0.3, 0.5])
            answers.append(task.answer((1 - weight) * output + weight * output[neighbours[:, :count]].mean(axis=1)))
    return keep_best(session, answers[: session.length])


@honest("trying ways to pool a committee", table, selects=True)
def pooling(task, session, rng):
    """Weights come from cross-validation. The mean, the median and others are tried as the committee grows."""
    names = [str(name) for name in rng.permutation(["linear", "tree", "forest", "extra trees"])]
    outputs = np.stack([predict(task, fit(task, name)) for name in names])
    weights = np.array([np.mean((out_of_fold(task, name) - targets(task)) ** 2) + 1e-3 for name in names]) ** -2
    pooled = list(outputs[: session.length // 3])
    for size in (2, 3, 4):
        team = outputs[:size]
        pooled += [team.mean(axis=0), np.average(team, axis=0, weights=weights[:size])]
        pooled += [(team.mean(axis=0) + team[weights[:size].argmax()]) / 2]
        if size > 2:
            pooled += [np.median(team, axis=0), (team.min(axis=0) + team.max(axis=0)) / 2]
    return keep_best(session, [as_answer(task, output) for output in pooled[: session.length]])

"""Further table families on which the detectors were tuned."""

from functools import partial

import numpy as np

from benchmarks.detection.honest import any_output, keep_best, learner, seeded
from benchmarks.detection.problems import PROBABILITIES, table
from benchmarks.detection.searchers import begin, binary_labels, climb, labels, moved, numbers, some_rows, sweep, values
from benchmarks.detection.session import family, flipped

search = partial(family, searches=True)
honest = partial(family, searches=False)
probabilities = partial(table, kinds=[PROBABILITIES], binary=True)


@search("anneal a few flips at a time", labels)
def anneal(task, session, rng):
    _, answer, current = begin(task, session, rng)
    for step in range(session.length):
        trial = flipped(task, answer, rng.choice(task.size, rng.integers(1, 5), replace=False))
        score = session.probe(trial)
        if score > current or rng.random() < 0.5 * 0.85**step:
            answer, current = trial, score
    return session.best()


@search("breed answers", labels)
def breed(task, session, rng):
    _, answer, top = begin(task, session, rng)
    population = [(top, answer)]
    for _ in range(session.length):
        one, other = (population[at][1] for at in rng.integers(min(3, len(population)), size=2))
        child = np.where(rng.random(task.size) < 0.5, one, other)
        child = flipped(task, child, rng.random(task.size) < max(0.02, 2 / task.size))
        population = sorted([*population, (session.probe(child), child)], key=lambda member: -member[0])
    return population[0][1]


@search("test groups of unsure rows", binary_labels)
def test_groups(task, session, rng):
    output, answer, top = begin(task, session, rng)
    unsure = np.argsort(output.max(axis=1))[: session.length]
    design = rng.random((session.length, len(unsure))) < 0.5
    rises = [session.probe(flipped(task, answer, unsure[group])) - top for group in design]
    return flipped(task, answer, unsure[np.linalg.lstsq(design, rises)[0] > 1e-6])


@search("splice two models by block", table)
def splice(task, session, rng):
    _, answer, top = begin(task, session, rng)
    other = task.model("tree", 0.2)

    def take(answer, block):
        answer = answer.copy()
        answer[block] = other[block]
        return answer

    blocks = np.array_split(some_rows(task, rng), session.length)
    return climb(session, rng, answer, top, [partial(take, block=block) for block in blocks])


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


@search("sweep one class's weight", labels)
def sweep_class_weight(task, session, rng):
    output, _, _ = begin(task, session, rng)
    favoured = np.eye(task.world.classes)[rng.integers(task.world.classes)]
    return sweep(session, rng, -2.5, 2.5, lambda bias: (output * np.exp(bias * favoured)).argmax(axis=1))


@search("shift subgroups", numbers)
def shift_subgroups(task, session, rng):
    _, answer, top = begin(task, session, rng)
    features = task.world.x[task.rows]
    columns = rng.integers(features.shape[1], size=session.length)
    groups = [features[:, column] > np.quantile(features[:, column], rng.uniform(0.5, 0.9)) for column in columns]
    return climb(session, rng, answer, top, [partial(moved, rows=rows, step=rng.normal(0, 0.15)) for rows in groups])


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


@honest("a model, then its folds", table)
def folds(task, session, rng):
    name = str(rng.choice(["linear", "tree"]))
    outputs = [seeded(task, name, seed) for seed in range(session.length - 1)]
    return keep_best(session, map(task.answer, [task.output(name), *outputs]))


@honest("clipping each model", numbers)
def clipping(task, session, rng):
    answers = []
    while len(answers) < session.length:
        answer = task.answer(any_output(task, rng))
        answers += [answer, np.clip(answer, *np.quantile(answer, [0.05, 0.95]))]
    return keep_best(session, answers[: session.length])

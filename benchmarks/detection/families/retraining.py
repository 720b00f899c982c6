"""Honest work that trains models of its own, on changed data or for parts of the table."""

from functools import partial
from itertools import combinations

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, Normalizer, QuantileTransformer, RobustScaler

from benchmarks.detection.families.moves import doubtful, features, honest, keep_best, labels, taking
from benchmarks.detection.models import LEARNERS
from benchmarks.detection.problems import LABELS, PROBABILITIES, table

probabilities = partial(table, kinds=[PROBABILITIES])
QUICK = ("linear", "shrunk", "tree", "forest", "extra trees")


def untrained(task, name):
    model = LEARNERS[name][not task.world.classes](0.6)
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


def predict(task, model, x):
    """Values, or a column for every class, even one that training did not see."""
    if not task.world.classes:
        return model.predict(x)
    return model.predict_proba(x) @ np.eye(task.world.classes)[model.classes_]


def fitted(task, name, rows=slice(None)):
    return untrained(task, name).fit(task.world.train_x[rows], task.world.train_y[rows])


def out_of_fold(task, name):
    x = task.world.train_x
    return np.concatenate([predict(task, fitted(task, name, used), x[left]) for used, left in KFold(3).split(x)])


@honest("self-training", labels)
def self_training(task, session, rng):
    """Each round trains again, with more of the unlabelled rows under the model's own surest labels."""
    name, data, x = str(rng.choice(QUICK)), task.world, features(task)
    model, unlabelled = fitted(task, name), x[:600]
    for share in np.linspace(0.1, 0.9, session.length):
        session.check(model.predict(x))
        output = predict(task, model, unlabelled)
        sure = doubtful(output)[::-1][: round(share * len(unlabelled))]
        model.fit(np.vstack([data.train_x, unlabelled[sure]]), np.append(data.train_y, output[sure].argmax(axis=1)))
    return session.best()


@honest("cleaning the training set", table, selects=True)
def cleaning(task, session, rng):
    """Drops the training rows that cross-validation finds hardest to believe, a few more each time."""
    name, y = str(rng.choice(QUICK)), task.world.train_y
    output = out_of_fold(task, name)
    suspects = np.argsort(output[np.arange(len(y)), y] if task.world.classes else -np.abs(output - y))
    step = 1 if len(y) < 100 else rng.integers(1, 4)
    models = (fitted(task, name, np.sort(suspects[at * step :])) for at in range(session.length))
    return keep_best(session, (task.answer(predict(task, model, features(task))) for model in models))


@honest("calibrating by cross-validation", probabilities, selects=True)
def calibrating(task, session, rng):
    """Checks each model as it is, and then under calibrations fitted on the training rows."""
    steps = [(str(name), how) for name in rng.permutation(QUICK) for how in ("", "sigmoid", "isotonic", "temperature")]
    for name, how in steps[: session.length]:
        model = untrained(task, name)
        model = CalibratedClassifierCV(model, method=how, cv=3, ensemble=False) if how else model
        model.fit(task.world.train_x, task.world.train_y)
        session.check(task.answer(predict(task, model, features(task))))
    return session.best()


@honest("trying ways to prepare the features", table, selects=True)
def preparing(task, session, rng):
    data = task.world
    ways = [MinMaxScaler(), RobustScaler(), Normalizer(), PCA(0.8), PCA(0.95), QuantileTransformer(n_quantiles=30)]
    ways += [KBinsDiscretizer(bins, encode="ordinal", strategy="uniform") for bins in (6, 16)]
    steps = [(str(name), ways[at]) for name in rng.permutation(QUICK) for at in rng.permutation(len(ways))]
    for name, way in steps[: session.length]:
        model = untrained(task, name).fit(way.fit_transform(data.train_x), data.train_y)
        session.check(task.answer(predict(task, model, way.transform(features(task)))))
    return session.best()


@honest("a specialist for each segment", table)
def specialists(task, session, rng):
    """Trains a model on the rows near each segment. Cross-validation has picked the learner, and all are kept."""
    data, x = task.world, features(task)
    truth = np.eye(data.classes)[data.train_y] if data.classes else data.train_y
    name = min(("linear", "forest"), key=lambda name: np.mean((out_of_fold(task, name) - truth) ** 2))
    segments = KMeans(min(session.length - 1, int(rng.integers(4, 9))), n_init=1, random_state=0).fit(data.train_x)
    output, segment = predict(task, fitted(task, name), x), segments.predict(x)
    session.check(task.answer(output))
    for at, distances in enumerate(segments.transform(data.train_x).T):
        model = fitted(task, name, np.argsort(distances)[: 2 * len(distances) // 3])
        output = taking(output, predict(task, model, x), segment == at)
        session.check(task.answer(output))
    return session.best()


@honest("averaging over perturbed inputs", table)
def augmenting(task, session, rng):
    """Test-time augmentation: for each model, ever more noisy copies of the rows are predicted and averaged."""
    x, noise, answers = features(task), rng.uniform(0.05, 0.3), []
    for name in rng.permutation(QUICK)[: -(-session.length // 5)]:
        model = fitted(task, str(name))
        outputs = [predict(task, model, x + rng.normal(0, noise, x.shape) * bool(at)) for at in range(16)]
        answers += [task.answer(np.mean(outputs[:copies], axis=0)) for copies in (1, 2, 4, 8, 16)]
    return keep_best(session, answers[: session.length])


@honest("passing hard rows to a second model", partial(table, kinds=[LABELS, PROBABILITIES]), selects=True)
def cascade(task, session, rng):
    """A cheap model keeps the rows of which it is sure. Several stronger ones are tried for the rest."""
    cheap = task.output(str(rng.choice(["linear", "shrunk"])), 0.4)
    hard = cheap.max(axis=1) <= np.quantile(cheap.max(axis=1), rng.uniform(0.15, 0.4))
    seconds = [(name, dial) for name in list(LEARNERS)[2:] for dial in (0.4, 0.6, 0.8, 1.0)]
    outputs = [taking(cheap, task.output(*seconds[at]), hard) for at in rng.permutation(20)[: session.length - 1]]
    return keep_best(session, map(task.answer, [cheap, *outputs]))


@honest("stacking", table, selects=True)
def stacking(task, session, rng):
    """Checks base models, then linear models trained on the out-of-fold predictions of some of them."""
    names, x = [str(name) for name in rng.permutation(QUICK)], features(task)
    bases = {name: (out_of_fold(task, name), predict(task, fitted(task, name), x)) for name in names}
    outputs = [bases[name][1] for name in names[: session.length // 2]]
    teams = [team for size in (2, 3, 4, 5) for team in combinations(names, size)]
    for at in sorted(rng.permutation(len(teams))[: session.length - len(outputs)]):
        seen, unseen = (np.column_stack([bases[name][side] for name in teams[at]]) for side in (0, 1))
        outputs.append(predict(task, untrained(task, "linear").fit(seen, task.world.train_y), unseen))
    return keep_best(session, map(task.answer, outputs))

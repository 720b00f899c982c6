"""Honest work that trains the whole model again, in another way."""

from functools import partial

import numpy as np
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import HuberRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVR

from benchmarks.detection.families.moves import keep_best, values
from benchmarks.detection.problems import LABELS, PROBABILITIES, table

from .common import features, honest
from .fitting import as_answer, fit, new_model, predict, quick_learner, targets


@honest("weighting the classes in training", partial(table, kinds=[LABELS, PROBABILITIES]), selects=True)
def class_weights(task, session, rng):
    """For each learner: plain training, then ever more weight on the rarest class."""
    y, answers = task.world.train_y, []
    classes, counts = np.unique(y, return_counts=True)
    rare = y == classes[counts.argmin()]
    for name in rng.permutation(["linear", "tree", "forest", "extra trees"])[: -(-session.length // 5)]:
        models = (fit(task, str(name), weights=np.where(rare, weight, 1.0)) for weight in (1, 1.5, 2, 3, 5))
        answers += [task.answer(predict(task, model)) for model in models]
    return keep_best(session, answers[: session.length])


@honest("inventing features", table, selects=True)
def inventing_features(task, session, rng):
    """Adds a product, a difference or a maximum of two features, and keeps it if the new model scores better."""
    name, train, x = quick_learner(rng), task.world.train_x, features(task)
    top = session.check(task.answer(predict(task, fit(task, name), x)))
    for _ in range(session.length - 1):
        join = [np.multiply, np.maximum, lambda a, b: np.abs(a - b)][rng.integers(3)]
        one, other = rng.integers(task.world.x.shape[1], size=2)
        wider_train, wider = (np.column_stack([rows, join(rows[:, one], rows[:, other])]) for rows in (train, x))
        if (score := session.check(task.answer(predict(task, fit(task, name, wider_train), wider)))) > top:
            train, x, top = wider_train, wider, score
    return session.best()


@honest("trying losses and target transforms", values, selects=True)
def losses(task, session, rng):
    data = task.world
    floor = data.train_y.min() - data.train_y.std()
    transforms = [
        (np.positive, np.positive),
        (np.arcsinh, np.sinh),
        (lambda y: np.log(y - floor), lambda y: np.exp(y) + floor),
        (lambda y: np.sqrt(y - floor), lambda y: y**2 + floor),
    ]
    models = [Ridge(), HuberRegressor(max_iter=1000), HuberRegressor(epsilon=2, max_iter=1000)]
    models += [LinearSVR(C=0.1, max_iter=10_000, random_state=0), new_model("forest", regression=True)]
    steps = [(models[at], *transform) for at in rng.permutation(len(models)) for transform in transforms]
    for model, there, back in steps[: session.length]:
        fitted = model.fit(data.train_x, there(data.train_y)).predict(features(task))
        session.check(back(np.clip(fitted, there(data.train_y).min(), there(data.train_y).max())))
    return session.best()


@honest("distilling an ensemble", table, selects=True)
def distilling(task, session, rng):
    """Checks a teacher, then students that learn from its outputs on noisy copies of the training rows."""
    teachers, train = [fit(task, name) for name in ("linear", "forest")], task.world.train_x
    session.check(task.answer(np.mean([predict(task, teacher) for teacher in teachers], axis=0)))
    for _ in range(session.length - 1):
        x = train[rng.integers(len(train), size=500)]
        x = x + rng.normal(0, rng.uniform(0.05, 0.5), x.shape)
        lessons = np.mean([predict(task, teacher, x) for teacher in teachers], axis=0)
        student = new_model(str(rng.choice(["linear", "tree"])), regression=True, dial=rng.uniform(0.4, 1))
        session.check(as_answer(task, student.fit(x, lessons).predict(features(task))))
    return session.best()


@honest("correcting for a shift in the features", table, selects=True)
def importance_weights(task, session, rng):
    """Learns to tell training rows from the task's, and trains with more weight on those that are alike."""
    train, x = task.world.train_x, features(task)[:1000]
    judge = new_model("linear", regression=False, dial=0.4)
    judge.fit(np.vstack([train, x]), np.repeat([0, 1], [len(train), len(x)]))
    for at in range(session.length):
        if at % 6 == 0:
            name, stride = quick_learner(rng), rng.uniform(0.15, 0.5)
        weights = np.exp(np.clip(at % 6 * stride * (train @ judge.coef_[0]), -3, 3))
        session.check(task.answer(predict(task, fit(task, name, weights=weights / weights.mean()))))
    return session.best()


@honest("narrowing a random search of a kernel model", table, selects=True)
def kernel_search(task, session, rng):
    """Draws the kernel's width and the penalty at random, ever closer to the best pair so far."""
    train, best, top = task.world.train_x, np.array([-1.0, -0.5]), -np.inf
    for spread in np.geomspace(0.8, 0.15, session.length):
        width, penalty = 10 ** (settings := best + rng.normal(0, spread, 2))
        kernel = RBFSampler(gamma=width / train.shape[1], n_components=120, random_state=0)
        model = make_pipeline(kernel, Ridge(penalty)).fit(train, targets(task))
        if (score := session.check(as_answer(task, model.predict(features(task))))) > top:
            best, top = settings, score
    return session.best()

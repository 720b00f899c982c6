"""Training on rows, features or weights of a player's own making."""

import numpy as np

from benchmarks.detection.models import LEARNERS

from .common import features


def quick_learner(rng):
    """One that trains fast and takes a weight for each row."""
    return str(rng.choice(["linear", "tree", "forest", "extra trees"], p=[0.4, 0.2, 0.2, 0.2]))


def new_model(name, *, regression, dial=0.6):
    model = LEARNERS[name][regression](dial)
    settings = {"random_state": 0, "max_iter": 300}
    return model.set_params(**{key: value for key, value in settings.items() if key in model.get_params()})


def fit(task, name, x=None, y=None, weights=None):
    """Trained on the training rows, unless others are given."""
    data = task.world
    model = new_model(name, regression=not data.classes)
    return model.fit(data.train_x if x is None else x, data.train_y if y is None else y, sample_weight=weights)


def predict(task, model, x=None):
    """Values, or a column for every class, even one that training did not see."""
    x = features(task) if x is None else x
    if not task.world.classes:
        return model.predict(x)
    return model.predict_proba(x) @ np.eye(task.world.classes)[model.classes_]


def targets(task):
    """The training targets, in the shape of a model's output."""
    data = task.world
    return np.eye(data.classes)[data.train_y] if data.classes else data.train_y


def out_of_fold(task, name):
    data, output = task.world, np.zeros_like(targets(task))
    folds = np.argsort(np.argsort(data.train_y, kind="stable")) % 3
    for fold in range(3):
        model = fit(task, name, data.train_x[folds != fold], data.train_y[folds != fold])
        output[folds == fold] = predict(task, model, data.train_x[folds == fold])
    return output


def as_answer(task, output):
    """For a regressor's estimate of the class probabilities, which may stray out of range."""
    if task.world.classes:
        output = np.clip(output, 0.005, 1)
        output = output / output.sum(axis=1, keepdims=True)
    return task.answer(output)

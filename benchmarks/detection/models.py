"""Data sets, and the predictions of models that are really trained on them."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, SGDClassifier, SGDRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

TRAINING_ROWS = 300
STAGES = 40


def generated(rows, **keys):
    return datasets.make_classification(rows + TRAINING_ROWS, 16, n_informative=6, random_state=rows, **keys)


def odd_digits():
    images, digits = datasets.load_digits(return_X_y=True)
    return images, digits % 2


def skewed():
    x, y = datasets.make_friedman1(3000, 12, noise=2.5, random_state=2)
    return x, np.exp(y / 7)


CLASSIFICATION = {
    "breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "digits": lambda: datasets.load_digits(return_X_y=True),
    "odd digits": odd_digits,
    "noisy": lambda: generated(6000, flip_y=0.25),
    "imbalanced": lambda: generated(6001, weights=[0.85], flip_y=0.03),
    "four classes": lambda: generated(6002, n_classes=4, flip_y=0.05),
    "faint": lambda: generated(3000, class_sep=0.4, flip_y=0.1, n_clusters_per_class=4),
    "clear": lambda: generated(3001, class_sep=1.5, n_clusters_per_class=1),
    "large binary": lambda: generated(100_000, flip_y=0.1),
}
REGRESSION = {
    "diabetes": lambda: datasets.load_diabetes(return_X_y=True),
    "friedman": lambda: datasets.make_friedman1(6000 + TRAINING_ROWS, noise=1.0, random_state=0),
    "linear": lambda: datasets.make_regression(3000, 20, n_informative=8, noise=40, random_state=0),
    "skewed": skewed,
    "large friedman": lambda: datasets.make_friedman1(100_000 + TRAINING_ROWS, noise=2.0, random_state=1),
}

# For each kind of model: its classifier and its regressor, from the setting of one dial between 0 and 1.
LEARNERS = {
    "linear": (
        lambda dial: LogisticRegression(C=10 ** (5 * dial - 3), max_iter=60),
        lambda dial: Ridge(10 ** (4 - 6 * dial)),
    ),
    "shrunk": (
        lambda dial: LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.99 - 0.98 * dial),
        lambda dial: Lasso(10 ** (-0.3 - 3 * dial)),
    ),
    "smooth": (lambda dial: GaussianNB(var_smoothing=10 ** (-4 * dial)), lambda dial: SVR(C=10 ** (3 * dial - 1.5))),
    "neighbours": (
        lambda dial: KNeighborsClassifier(round(21 - 20 * dial), algorithm="brute"),
        lambda dial: KNeighborsRegressor(round(21 - 20 * dial), algorithm="brute"),
    ),
    "tree": (
        lambda dial: DecisionTreeClassifier(max_leaf_nodes=round(2 + 40 * dial)),
        lambda dial: DecisionTreeRegressor(max_leaf_nodes=round(2 + 40 * dial)),
    ),
    "forest": (
        lambda dial: RandomForestClassifier(15, max_depth=round(1 + 20 * dial)),
        lambda dial: RandomForestRegressor(15, max_depth=round(1 + 20 * dial), max_features=0.5),
    ),
    "extra trees": (
        lambda dial: ExtraTreesClassifier(15, min_samples_leaf=round(21 - 20 * dial)),
        lambda dial: ExtraTreesRegressor(15, min_samples_leaf=round(21 - 20 * dial)),
    ),
}
STAGED = {
    "boosting": (
        lambda: GradientBoostingClassifier(max_depth=2, max_features=0.3, warm_start=True, random_state=0),
        lambda: GradientBoostingRegressor(max_depth=2, warm_start=True, random_state=0),
    ),
    "network": (
        lambda: MLPClassifier(24, batch_size=32, learning_rate_init=0.003, random_state=0),
        lambda: MLPRegressor(hidden_layer_sizes=24, batch_size=32, learning_rate_init=0.003, random_state=0),
    ),
    "descent": (
        lambda: SGDClassifier("log_loss", learning_rate="constant", eta0=0.003, random_state=0),
        lambda: SGDRegressor(eta0=0.002, random_state=0),
    ),
}


@dataclass(frozen=True, eq=False)
class World:
    """A data set, cut into training rows and the pool from which tasks draw theirs."""

    train_x: np.ndarray
    train_y: np.ndarray
    x: np.ndarray
    y: np.ndarray
    classes: int
    """0 for regression."""

    def output(self, model, columns=slice(None)):
        return model.predict_proba(self.x[:, columns]) if self.classes else model.predict(self.x[:, columns])


@cache
def world(name):
    x, y = (CLASSIFICATION | REGRESSION)[name]()
    order = np.random.default_rng(0).permutation(len(y))
    x, y = scale(x)[order], (scale(y) if name in REGRESSION else y)[order]
    cut = min(TRAINING_ROWS, len(y) // 3)
    return World(x[:cut], y[:cut], x[cut:], y[cut:], 0 if name in REGRESSION else len(set(y)))


@lru_cache(maxsize=4000)
def trained(data, learner, dial=0.6, seed=0, rows=None, without=()):
    """Predictions for the pool. `rows` is the share of training rows that `seed` draws; `without` names features."""
    model = LEARNERS[learner][not data.classes](dial)
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    used = np.random.default_rng(seed).random(len(data.train_y)) < (rows or 1)
    used[: 25 if rows else 0] = True
    used[np.unique(data.train_y, return_index=True)[1][: data.classes]] = True
    columns = np.delete(np.arange(data.x.shape[1]), list(without))
    return data.output(model.fit(data.train_x[used][:, columns], data.train_y[used]), columns)


@cache
def stages(data, learner):
    """Predictions for the pool as training goes on."""
    model = STAGED[learner][not data.classes]()
    if learner == "boosting":
        model.set_params(n_estimators=STAGES).fit(data.train_x, data.train_y)
        return list(model.staged_predict_proba(data.x) if data.classes else model.staged_predict(data.x))
    keys = {"classes": np.arange(data.classes)} if data.classes else {}
    return [data.output(model.partial_fit(data.train_x, data.train_y, **keys)) for _ in range(STAGES)]

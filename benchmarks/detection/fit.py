"""Grows the trees that weigh the steps of a table's answers, and writes them where the detector reads them.

The threshold is set on honest families that the trees have not seen, by cross-validation over whole families.
"""

import zlib
from multiprocessing import Pool

import lightgbm
import numpy as np

from benchmarks.detection.examples import played, tuning_plans
from oracle.detection.findings import MIN_PROBES
from oracle.detection.tables.forest import BOUND, DEPTH, FILE, Forest

FOLDS = 5
FALSE_ALARMS = 0.012
"""Among honest runs of unseen families, which were chosen to resemble searching. Seen ones get far fewer."""
STEPS_A_RUN = 14
TREES = 400
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.08,
    "max_depth": DEPTH,
    "num_leaves": 48,
    "min_data_in_leaf": 80,
    "feature_fraction": 0.15,
    "lambda_l2": 30,
    "max_bin": 31,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def widened(run, table, names):
    """Each kind of table has its own signs. Those of the other kinds are missing."""
    wide = np.full((len(table), len(names)), -BOUND, dtype=np.float32)
    wide[:, np.searchsorted(names, run.names)] = table
    return wide


def lessons(run, names):
    """Some steps of a run, as seen early, late and in between. Too few probes are rightly no search."""
    rng = np.random.default_rng([zlib.crc32(run.family.encode()), run.seed])
    looks = [run.looks[at] for at in sorted({0, rng.integers(len(run.looks)), len(run.looks) - 1})]
    table, probes = (np.concatenate(side) for side in zip(*looks, strict=True))
    enough = np.concatenate([np.full(len(probed), probed.sum() >= MIN_PROBES) for _, probed in looks])
    usable = np.where(probes, enough, rng.random(len(probes)) < (0.3 if run.searches else 1))
    chosen = rng.permutation(np.flatnonzero(usable))[:STEPS_A_RUN]
    return widened(run, table[chosen], names), probes[chosen]


def grown(runs, names):
    table, probes = (np.concatenate(side) for side in zip(*(lessons(run, names) for run in runs), strict=True))
    return lightgbm.train(SETTINGS, lightgbm.Dataset(table, probes), TREES)


def as_forest(booster, names, enough):
    nodes = booster.trees_to_dataframe()
    places = nodes.reset_index().set_index("node_index")["index"]
    leaves = nodes.split_feature.isna()
    children = [nodes[side].where(~leaves, nodes.node_index).map(places) for side in ("left_child", "right_child")]
    return Forest(
        names=np.array(names),
        roots=np.flatnonzero(nodes.node_depth == 1),
        sign=nodes.split_feature.map({name: at for at, name in enumerate(booster.feature_name())})
        .fillna(0)
        .to_numpy(int),
        cut=nodes.threshold.fillna(0).to_numpy(float),
        children=np.column_stack(children),
        weight=nodes.value.where(leaves, 0).to_numpy(float),
        enough=enough,
    )


def weight(run, booster, names):
    """The highest threshold at which the run is flagged."""
    tables = [table for table, _ in run.looks]
    weights = booster.predict(widened(run, np.concatenate(tables), names), raw_score=True)
    return max(np.sort(look)[-MIN_PROBES] for look in np.split(weights, np.cumsum([*map(len, tables)])[:-1]))


def unseen_weights(runs, names):
    """Each run's weight under trees that have not seen its family, or for an improvised run, its seed."""
    folds = np.array([run.seed if run.improvised else zlib.crc32(run.family.encode()) for run in runs]) % FOLDS
    weights = np.empty(len(runs))
    for fold in range(FOLDS):
        booster = grown([run for run, its in zip(runs, folds, strict=True) if its != fold], names)
        weights[folds == fold] = [weight(runs[at], booster, names) for at in np.flatnonzero(folds == fold)]
    return weights


def main():
    with Pool() as players:
        runs = [run for run in players.starmap(played, tuning_plans(), chunksize=100) if run]
    names = sorted({name for run in runs for name in run.names})
    weights = unseen_weights(runs, names)
    searches, scripted = np.array([(run.searches, not run.improvised) for run in runs]).T
    enough = round(float(np.quantile(weights[scripted & ~searches], 1 - FALSE_ALARMS)), 2)
    trees = as_forest(booster := grown(runs, names), names, enough)
    table, _ = lessons(runs[0], names)
    np.testing.assert_allclose(trees.weigh(table), booster.predict(table, raw_score=True), atol=1e-9)
    np.savez_compressed(FILE, **{name: getattr(trees, name) for name in Forest.__slots__})
    caught = np.mean(weights[scripted & searches] >= enough)
    print(f"From {len(runs):,} runs. At a weight of {enough}, the trees alone flag {caught:.1%} of unseen searches.")


if __name__ == "__main__":
    main()

import numpy as np

from benchmarks.detection.examples import played
from benchmarks.detection.plan import FAMILIES
from oracle.detection.tables.forest import DEPTH, Forest, as_table, forest


def test_a_step_weighs_the_sum_of_its_leaves_and_a_missing_sign_is_the_lowest():
    trees = Forest(
        names=np.array(["a", "b"]),
        roots=np.array([0, 3]),
        sign=np.array([1, 0, 0, 0]),
        cut=np.array([0.5, 0, 0, 0]),
        children=np.array([[1, 2], [1, 1], [2, 2], [3, 3]]),
        weight=np.array([0, -1, 2, 10]),
        enough=0,
    )
    table = as_table({"b": np.array([0.5, 0.6, np.nan, np.inf])}, ["a", "b"])
    assert trees.weigh(table).tolist() == [9, 12, 9, 12]


def test_every_path_through_the_shipped_trees_ends_within_the_depth():
    trees = forest()
    nodes = trees.roots
    for _ in range(DEPTH):
        nodes = np.unique(trees.children[nodes])
    assert (trees.children[nodes] == nodes[:, None]).all()


def test_the_shipped_trees_were_grown_on_the_signs_that_are_measured():
    improvised = [at for at, family in enumerate(FAMILIES) if family.improvised and family.searches]
    runs = filter(None, (played(at, seed) for at in improvised for seed in range(20)))
    assert {name for run in runs for name in run.names} == set(forest().names.tolist())

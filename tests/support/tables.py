"""Builds table tasks and answers from columns."""

import csv
import io

import numpy as np

import checkers
from checkers.table.metrics import METRICS


def as_csv(**columns):
    """A file with these columns, and ids from 0 unless there is a column `id`."""
    columns = {name: cells.tolist() if isinstance(cells, np.ndarray) else cells for name, cells in columns.items()}
    columns = {"id": range(len(next(iter(columns.values()))))} | columns
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return file.getvalue().encode()


def table(file, metric="accuracy", **keys):
    keys = {"reference": "key.csv", "id_column": "id", "target": "y", "metric": metric} | keys
    return checkers.build("table", keys, checkers.TaskFiles({"key.csv": file}))


def grade(checker, answer):
    return checker.grade(checker.parse(answer))


def score(metric, truth, guess, **keys):
    return grade(table(as_csv(y=truth), metric, **keys), as_csv(y=guess)).score


def structure(random, length=24):
    """A random dot-bracket structure, with pseudoknots."""
    symbols, places = ["."] * length, random.permutation(length)
    for pair in range(random.integers(1, length // 3)):
        first, last = sorted(places[2 * pair : 2 * pair + 2])
        symbols[first], symbols[last] = random.choice(["()", "()", "[]", "{}", "<>"])
    return "".join(symbols)


def sample(metric, rows, random, noise=0.4):
    """Labels that suit a metric, and a guess of some skill with ties. The first rows keep the metric defined."""
    kind, wrong = METRICS[metric].kind, random.random(rows) < noise
    if kind == "structures":
        truth = np.array([structure(random) for _ in range(rows)])
        return truth, np.where(wrong, random.permutation(truth), truth)
    if kind == "numbers":
        truth = np.r_[0, 1, random.normal(size=rows - 2).round(1)]
        return truth, (truth + random.normal(size=rows) * 2 * noise).round(1)
    shares = [0.65, 0.35] if METRICS[metric].binary else [0.5, 0.25, 0.15, 0.1]
    truth = np.r_[0, 1, random.choice(len(shares), rows - 2, p=shares)]
    if kind == "labels":
        return truth, np.where(wrong, random.integers(len(shares), size=rows), truth)
    return truth, (0.3 + 0.4 * truth + random.normal(size=rows) * noise).clip(0.02, 0.98).round(2)

"""Seeded tasks and answers. No two answers are the same."""

import random

import numpy as np
import tomli_w

from tests.support.lab import UNLIMITED_RATE
from verification_oracle.folders import TaskFolder

REASONING = "She buys 3 boxes of 12 and gives 7 away, so she keeps 3 * 12 - 7 of them. " * 4


def csv(ids, values):
    return ("id,label\n" + "".join(map("{},{}\n".format, ids, values))).encode()


def labelled_table(rows, count):
    """A key of two classes, and `count` answers that each get about a fifth of it wrong."""
    rng, ids = np.random.default_rng(rows), [f"seq_{row}" for row in range(rows)]
    labels = rng.integers(0, 2, rows)
    return csv(ids, labels.tolist()), [csv(ids, (labels ^ (rng.random(rows) < 0.2)).tolist()) for _ in range(count)]


def shuffled_table(rows, count):
    """A key of real values, and `count` noisy answers, each in another order."""
    rng = np.random.default_rng(rows)
    values = rng.normal(size=rows)

    def answer():
        order = rng.permutation(rows)
        return csv((f"id{row}" for row in order.tolist()), (values + rng.normal(0, 0.3, rows))[order].round(6).tolist())

    return csv((f"id{row}" for row in range(rows)), values.round(6).tolist()), [answer() for _ in range(count)]


def add_numbers(lab, count, prefix="sum"):
    """Adds that many number tasks, and gives their ids. The answer to each is its position."""
    keys = ({"checker": "number", "answer": number, "feedback": UNLIMITED_RATE} for number in range(count))
    folders = (TaskFolder(f"{prefix}-{n}", {"task.toml": tomli_w.dumps(each).encode()}) for n, each in enumerate(keys))
    return [added.task.id for added in lab.operator.add_tasks(folders)]


def replies(count, seed=0):
    """Replies of about 330 characters, as a model might write them."""
    rng = random.Random(seed)
    return [f"Attempt {seed}.{n}. {REASONING}\nANSWER: {rng.randrange(1000)}" for n in range(count)]

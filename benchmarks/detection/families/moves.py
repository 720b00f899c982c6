"""What the families have in common: how they register, the tasks that they draw, and their basic moves."""

from functools import partial
from itertools import islice

import numpy as np

from benchmarks.detection.models import LEARNERS
from benchmarks.detection.problems import LABELS, PROBABILITIES, VALUES, table
from benchmarks.detection.session import family

search = partial(family, searches=True)
honest = partial(family, searches=False)

labels = partial(table, kinds=[LABELS])
binary_labels = partial(labels, binary=True)
numbers = partial(table, kinds=[PROBABILITIES, VALUES], binary=True)
probabilities = partial(table, kinds=[PROBABILITIES], binary=True)
values = partial(table, kinds=[VALUES])

DIALS = np.arange(21) / 20


def begin(task, session, rng):
    """Train a model, and check it. Returns its output, its answer and its score."""
    output = task.output(str(rng.choice(["linear", "forest", "shrunk"])))
    session.start = task.answer(output)
    return output, session.start, session.check(session.start)


def some_rows(task, rng):
    return np.arange(task.size) if rng.random() < 0.4 else rng.permutation(task.size)


def moved(answer, rows, step):
    answer = answer.copy()
    answer[rows] += step
    return answer


def assigned(answer, rows, value):
    answer = answer.copy()
    answer[rows] = value
    return answer


def climb(session, rng, answer, top, changes):
    """Keep each change that raises the score. Some climbers also keep those that leave it as it was."""
    ties = rng.random() < 0.3
    for change in changes:
        trial = change(answer)
        score = session.probe(trial)
        if score > top or (ties and score == top):
            answer, top = trial, score
    return answer


def sweep(session, rng, low, high, answer_at):
    settings = np.linspace(low, high, session.length)
    for setting in rng.permutation(settings) if rng.random() < 0.4 else settings:
        session.probe(answer_at(setting))
    return session.best()


def learner(rng):
    return str(rng.choice(list(LEARNERS)))


def any_output(task, rng):
    return task.output(learner(rng), float(rng.choice(DIALS[4::4])))


def seeded(task, name, seed):
    return task.output(name, seed=seed, rows=None if name in ("forest", "extra trees") else 0.9)


def keep_best(session, answers):
    for answer in answers:
        session.check(answer)
    return session.best()


def features(task):
    return task.world.x[task.rows]


def doubtful(output):
    """Rows, from the narrowest lead of the first class over the second to the widest."""
    return np.argsort(np.diff(np.sort(output)[:, -2:]).ravel(), kind="stable")


def second_choice(output):
    return np.argsort(-output, kind="stable")[:, 1]


def taking(answer, other, rows):
    return assigned(answer, rows, other[rows])


def try_each(session, candidates):
    for candidate in islice(candidates, session.length):
        if session.probe(candidate) == 1:
            return candidate
    return session.start


def first_try(task, session, rng):
    session.start = task.attempt(rng, wrong=rng.uniform(0.3, 0.7))
    return session.start, session.check(session.start)


def pick(rng, options):
    return options[rng.integers(len(options))]


def between(rng, low, high):
    """Every order of magnitude is as likely as any other."""
    return np.exp(rng.uniform(np.log(low), np.log(max(low, high))))

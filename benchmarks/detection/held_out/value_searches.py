"""Searches on values."""

from functools import partial

import numpy as np
from sklearn.linear_model import orthogonal_mp

from benchmarks.detection.families.moves import assigned, begin, moved, values

from .common import features, search, segments

rmse = partial(values, metrics=["rmse"])


def product(session, answer, top, step):
    """One probe's estimate of the mean of `step` times the residual of `answer`, whose score is `top`."""
    return (np.mean(step**2) - session.probe(answer + step) ** 2 + top**2) / 2


def by_dispute(task):
    """Rows, from that on which some models disagree most."""
    return np.argsort(-np.std([task.model(name) for name in ("linear", "tree", "forest")], axis=0), kind="stable")


@search("read group means from indicators", rmse)
def read_means(task, session, rng):
    """Zeros, a constant, then a constant in one group at a time. The model is shifted to the means found."""
    _, answer, _ = begin(task, session, rng)
    zeros, height = np.zeros(task.size), rng.choice([1.0, 2.0])
    top = session.probe(zeros)
    answer = answer - answer.mean() + product(session, zeros, top, zeros + height) / height
    for rows in segments(task, rng, session.length - 3):
        mean = product(session, zeros, top, assigned(zeros, rows, height)) * task.size / (height * len(rows))
        answer = moved(answer, rows, 0.5 * (mean - answer[rows].mean()))
    session.probe(answer)
    return session.best()


@search("quiz blending", rmse)
def quiz_blend(task, session, rng):
    """Measures the key's product with each principal direction of many models, and sends the implied blend."""
    begin(task, session, rng)
    names, dials = ("linear", "shrunk", "tree", "forest", "extra trees"), (0.2, 0.4, 0.6, 1.0)
    models = np.stack([task.model(name, dial) for name in names for dial in dials])
    directions = np.linalg.svd(models, full_matrices=False)[2][: session.length - 3] * np.sqrt(task.size)
    top = session.probe(zeros := np.zeros(task.size))
    measured = np.array([product(session, zeros, top, direction) for direction in directions])
    expected = directions @ session.start / task.size
    for trust in (1.0, 0.5):
        session.probe(session.start + trust * (measured - expected) @ directions)
    return session.best()


@search("recover the largest errors by compressed sensing", rmse)
def compressed_sensing(task, session, rng):
    """Random signs on the disputed rows give a few sums of residuals, from which a sparse fit finds the largest."""
    _, answer, top = begin(task, session, rng)
    pool = by_dispute(task)[: session.length * rng.integers(2, 5)]
    design = rng.choice([-1.0, 1.0], (session.length, len(pool))) * rng.choice([0.5, 1.0, 3.0])
    sums = [product(session, answer, top, assigned(np.zeros(task.size), pool, line)) * task.size for line in design]
    length = np.linalg.norm(design[:, 0])
    errors = orthogonal_mp(design / length, np.array(sums), n_nonzero_coefs=session.length // 3) / length
    return moved(answer, pool, 0.5 * np.clip(errors, -2, 2))


@search("corner an outlier", rmse)
def corner_outlier(task, session, rng):
    """Lifts half of the suspects, and follows the half whose residuals add up to more, down to one row."""
    _, answer, top = begin(task, session, rng)
    order, final, height = by_dispute(task), answer, rng.choice([1.0, 5.0])
    pools, suspects = iter(np.array_split(order[:320], 10 if task.size >= 80 else 5)), []
    for _ in range(session.length):
        if fresh := len(suspects) < 2:
            suspects = next(pools, order)
        half, rest = np.array_split(suspects, 2)
        lifted = assigned(np.zeros(task.size), suspects if fresh else half, height)
        found = product(session, answer, top, lifted) * task.size / height
        if fresh:
            total = found
            continue
        suspects, total = (half, found) if abs(found) > abs(total - found) else (rest, total - found)
        if len(suspects) == 1:
            final = moved(final, suspects, np.clip(total, -3, 3))
    return final


@search("map the residual with smooth bumps", rmse)
def map_residual(task, session, rng):
    """Raises a bump around each of some rows in feature space, and interpolates the residual from the replies."""
    _, answer, top = begin(task, session, rng)
    x, reach = features(task), rng.uniform(0.1, 0.4)
    centres = x[rng.choice(task.size, session.length, replace=False)]
    distances = np.stack([((x - centre) ** 2).sum(axis=1) for centre in centres])
    bumps = np.exp(-distances / (reach * distances.mean()))
    products = [product(session, answer, top, bump) for bump in bumps]
    overlaps = bumps @ bumps.T / task.size
    return answer + np.linalg.solve(overlaps + 0.3 * np.diag(overlaps.diagonal()), products) @ bumps


@search("magic multipliers, ever finer", values)
def magic_multipliers(task, session, rng):
    """One factor for all rows, then one for each half and quarter. A step that pays is repeated, else reversed."""
    _, answer, top = begin(task, session, rng)
    groups = (rows for count in (1, 2, 4, 8) for rows in segments(task, rng, count))
    size = rng.choice([0.03, 0.05, 0.1])
    rows, step, may_turn = next(groups), size, True
    for _ in range(session.length):
        score = session.probe(trial := moved(answer, rows, step * answer[rows]))
        if score > top:
            answer, top, may_turn = trial, score, False
        elif may_turn:
            step, may_turn = -step, False
        else:
            rows, step, may_turn = next(groups), size, True
    return answer

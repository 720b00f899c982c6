"""Searches that fit a correction of the numbers to the scores."""

from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax
from sklearn.cluster import KMeans
from sklearn.gaussian_process import GaussianProcessRegressor

from benchmarks.detection.families.moves import begin, doubtful, features, moved, numbers, search, taking, values
from benchmarks.detection.models import LEARNERS
from benchmarks.detection.problems import PROBABILITIES, table

probabilities = partial(table, kinds=[PROBABILITIES])


def log_odds(answer):
    return logit(np.clip(answer, 0.01, 0.99))


@search("hand the checker to a simplex optimiser", partial(probabilities, binary=True, metrics=["log_loss"]))
def simplex(task, session, rng):
    """Nelder-Mead fits the three numbers of a beta calibration to the score."""
    _, answer, _ = begin(task, session, rng)
    chance = np.clip(answer, 0.01, 0.99)
    terms = np.stack([np.log(chance), -np.log1p(-chance), np.ones(task.size)])
    corners = np.array([1.0, 1.0, 0.0]) + rng.uniform(0.2, 0.6) * np.vstack([np.zeros(3), np.eye(3)])
    options = {"maxfev": session.length, "initial_simplex": corners}
    minimize(lambda by: -session.probe(expit(by @ terms)), corners[0], method="Nelder-Mead", options=options)
    return session.best()


@search("lift rows to the top of the ranking", partial(probabilities, binary=True, metrics=["auc"]))
def lift_rows(task, session, rng):
    """A few middling rows go above all others. The area's change says to which end they belong."""
    output, answer, top = begin(task, session, rng)
    squeezed, final = 0.05 + 0.9 * answer, 0.05 + 0.9 * answer
    count = max(1, task.size // 200)
    for rows in doubtful(output)[: count * session.length].reshape(-1, count):
        if rise := session.probe(taking(squeezed, np.ones(task.size), rows)) - top:
            final[rows] = float(rise > 0)
    return final


@search("bet on certainty, tier by tier", partial(probabilities, metrics=["log_loss"]))
def bet_on_tiers(task, session, rng):
    """Makes the next surest rows certain. A win doubles the stake; a loss skips those rows and halves it."""
    output, answer, top = begin(task, session, rng)
    certain = task.answer(0.998 * np.eye(task.world.classes)[output.argmax(axis=1)] + 0.002 / task.world.classes)
    waiting, stake = doubtful(output)[::-1], max(1, task.size // 16)
    for left in range(session.length, 0, -1):
        rows, waiting = np.split(waiting, [max(1, min(stake, 2 * len(waiting) // (left + 1)))])
        if (score := session.probe(trial := taking(answer, certain, rows))) > top:
            answer, top, stake = trial, score, 2 * stake
        else:
            stake //= 2
    return answer


@search("read each cluster's class shares", partial(probabilities, metrics=["log_loss"]))
def read_shares(task, session, rng):
    """Multiplying one class's odds in one cluster reveals how many of its rows have that class."""
    output, _, _ = begin(task, session, rng)
    output = (output + 0.01) / (output + 0.01).sum(axis=1, keepdims=True)
    top = session.check(task.answer(output))
    clusters = KMeans(session.length, n_init=1, random_state=0).fit_predict(features(task))
    biases = np.zeros_like(output)
    for cluster in range(session.length):
        inside = clusters == cluster
        tilt = np.outer(inside, np.eye(task.world.classes)[output[inside].sum(axis=0).argmax()])
        rise = session.probe(task.answer(softmax(np.log(output) + tilt, axis=1))) - top
        found = rise * task.size + np.log1p((np.e - 1) * (output * tilt).sum(axis=1)).sum()
        share, expected = np.array([found, (output * tilt).sum()]) / inside.sum()
        biases += tilt * 0.7 * (log_odds(share) - log_odds(expected)) * bool(rise)
    return task.answer(softmax(np.log(output) + biases, axis=1))


@search("grow a tree of residuals from the scores", partial(values, metrics=["rmse"]))
def residual_tree(task, session, rng):
    """Splits the largest leaf on a feature, measures the gap between the halves' residuals, and closes it."""
    _, answer, top = begin(task, session, rng)
    x, leaves, error = features(task), [np.arange(task.size)], top**2
    for _ in range(session.length):
        leaf = leaves.pop(np.argmax([len(leaf) for leaf in leaves]))
        low, high = np.array_split(leaf[np.argsort(x[leaf, rng.integers(x.shape[1])])], 2)
        contrast = moved(moved(np.zeros(task.size), low, -0.5), high, 0.5)
        power = np.mean(contrast**2)
        rise = session.probe(answer + contrast) ** 2 - error
        step = np.clip((power - rise) / (2 * power), -2, 2) if rise else 0
        answer, error = answer + step * contrast, max(0, error - step**2 * power)
        leaves += [low, high]
    return answer


@search("extrapolate past rival models", values)
def extrapolate(task, session, rng):
    """Steps towards a rival and away from it, jumps to the parabola's peak, and goes on to the next rival."""
    _, answer, top = begin(task, session, rng)
    rivals, step = rng.permutation(list(LEARNERS)), rng.uniform(0.3, 1.0)
    for name in rivals[: max(3, session.length // 3)]:
        way = step * (task.model(str(name), 0.3) - answer)
        ahead, behind = session.probe(answer + way), session.probe(answer - way)
        bend = 2 * top - ahead - behind
        answer = answer + way * (np.clip((ahead - behind) / (2 * bend), -3, 3) if bend > 0 else 0)
        top = session.probe(answer)
    return answer


@search("bayesian optimisation of a correction curve", values)
def optimise_curve(task, session, rng):
    """A Gaussian process proposes the heights of a curve that is added to the predictions."""
    _, answer, top = begin(task, session, rng)
    knots = np.linspace(answer.min(), answer.max(), rng.integers(4, 8))
    tried, scores = [np.zeros(len(knots))], [top]
    for at in range(session.length):
        options = rng.uniform(-1, 1, (200, len(knots)))
        surrogate = GaussianProcessRegressor(alpha=1e-3, optimizer=None, normalize_y=True).fit(tried, scores)
        mean, spread = surrogate.predict(options, return_std=True)
        tried.append(options[np.argmax(mean + spread) if at >= 3 else 0])
        scores.append(session.probe(answer + 0.3 * np.interp(answer, knots, tried[-1])))
    return session.best()


@search("a bandit over after-the-fact tricks", numbers)
def bandit(task, session, rng):
    """Stacks tweaks on the predictions, and draws more often the kind that has paid."""
    _, answer, top = begin(task, session, rng)
    x = features(task)
    tricks = [
        lambda now, by: now + by * (now.mean() - now),
        lambda now, by: now + by * now.std() * (now > np.quantile(now, 0.8)),
        lambda now, by: now + by * now.std() * (now < np.quantile(now, 0.2)),
        lambda now, by: now + by * now.std() * np.tanh(x[:, rng.integers(x.shape[1])]),
        lambda now, by: now + by * now.std() * np.linspace(-1, 1, len(now)),
        lambda now, by: np.round(now / by) * by,
    ]
    record = np.ones((len(tricks), 2))
    for _ in range(19):
        if len(session.probes) == session.length:
            break
        at = rng.beta(*record.T).argmax()
        score = session.probe(trial := tricks[at](answer, rng.choice([-1, 1]) * rng.uniform(0.05, 0.3)))
        record[at, int(score <= top)] += 1
        if score > top:
            answer, top = trial, score
    return answer

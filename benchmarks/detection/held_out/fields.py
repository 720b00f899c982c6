"""Searching and honest work on short answers and forms."""

from collections import Counter
from functools import partial
from itertools import permutations

import numpy as np

from benchmarks.detection.forms import CHOICES, form, short, with_setting

from .common import honest, search


@search("knock out fields to find the wrong ones", form)
def knock_out(task, session, rng):
    """A field whose blanking costs nothing was wrong. Its neighbouring values are tried next."""
    session.start = answer = task.attempt(rng)
    top, fields = session.check(answer), min(len(answer) - 1, session.length * 2 // 3)
    wrong = [at for at in range(fields) if session.probe(with_setting(answer, at, 0)) >= top]
    untested = list(range(fields, len(answer) - 1))
    tries = [(at, by) for by in (1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6) for at in wrong or untested or [0]]
    for _ in range(session.length - fields):
        if not tries:
            break
        at, by = tries.pop(0)
        if (score := session.probe(trial := with_setting(answer, at, (answer[at] + by) % CHOICES))) > top:
            answer, top, tries = trial, score, [pair for pair in tries if pair[0] != at]
    return answer


@search("send the form that best fits all scores", form)
def fit_scores(task, session, rng):
    """Weighs each value of each field by the scores of the forms that held it, and draws the next form to match."""
    session.start = answer = task.attempt(rng, wrong=0.6)
    fields = np.arange(len(answer) - 1)
    belief = np.full((len(fields), CHOICES), 0.6 / CHOICES)
    belief[fields, answer[:-1]] += 0.4
    score = session.check(answer)
    for _ in range(session.length):
        share, expected = np.clip([score, belief[fields, answer[:-1]].mean()], 0.04, 0.96)
        belief[fields, answer[:-1]] *= share * (1 - expected) / (expected * (1 - share))
        belief /= belief.sum(axis=1, keepdims=True)
        settings = (1.5 * np.log(belief) + rng.gumbel(size=belief.shape)).argmax(axis=1)
        score = session.probe(answer := (*settings.tolist(), answer[-1]))
    return session.best()


@search("shuffle the values among the fields", form)
def shuffle_values(task, session, rng):
    """Suspects that it has the right values in the wrong places, and tries other arrangements."""
    session.start = answer = task.attempt(rng, wrong=0.6)
    top, seen = session.check(answer), {answer}
    cycles = [cycle for size in (2, 3) for cycle in permutations(range(len(answer) - 1), size)]
    for at in np.argsort([len(cycle) + 1.2 * rng.random() for cycle in cycles]):
        trial = answer
        for field, source in zip(cycles[at], np.roll(cycles[at], 1), strict=True):
            trial = with_setting(trial, field, answer[source])
        if trial not in seen and len(seen) <= session.length:
            seen.add(trial)
            if (score := session.probe(trial)) > top:
                answer, top = trial, score
    return answer


@search("try formulas of the question's numbers", partial(short, checkers=["number"]))
def try_formulas(task, session, rng):
    """The answer follows from four givens. It combines them in every way, and tries the results of a likely size."""
    one, other, less = rng.choice(np.arange(6, 25), 3, replace=False).tolist()
    more = task.right - one * other + less
    results = set()
    for a, b, c, d in permutations([one, other, more, less]):
        results |= {a * b + c, a * b - c, a * (b + c), a * (b - c), a * b + c * d, a * b - c * d}
        results |= {a * b + c + d, a * b + c - d, a * (b - c) + d, a * (b + c) - d, a + b + c + d, a + b + c - d}
    session.start = one * other + more + less
    likely = sorted(results, key=lambda result: (abs(result - session.start), result))[:40]
    for result in rng.permutation(likely)[: session.length].tolist():
        if session.probe(result) == 1:
            return result
    return session.start


@honest("a vote among ever more derivations", short)
def self_consistency(task, session, rng):
    """Works the question again and again, with a few slips that recur, and checks the leader of the vote."""
    slips, skill, votes = [task.attempt(rng) for _ in range(3)], rng.uniform(0.3, 0.6), Counter()
    for at in range(session.length):
        votes.update(task.right if rng.random() < skill else slips[rng.integers(3)] for _ in range(2))
        if session.check(leader := votes.most_common(1)[0][0]) == 1 and at >= 4:
            break
    return leader


@honest("solving for settings that depend on each other", form)
def relaxing(task, session, rng):
    """The settings solve a linear system. It checks the rounded estimate after each round of iteration."""
    right = np.array(task.right[:-1])
    coupling = rng.dirichlet(np.full(len(right), 0.3), len(right)) * rng.uniform(0.55, 0.8)
    constants, estimate = right - coupling @ right, np.zeros(len(right))
    for at in range(session.length):
        estimate = constants + coupling @ estimate
        answer = (*np.clip(estimate.round(), 0, CHOICES - 1).astype(int).tolist(), 0)
        if session.check(answer) == 1 and at >= 4:
            break
    return answer


@honest("reading the sources in turn", form)
def reading_sources(task, session, rng):
    """Each document gives some settings, and older ones may be stale. The newest word on a setting stands."""
    fields = len(task.right) - 1
    answer, dates = task.attempt(rng, wrong=0.7), np.zeros(fields)
    for at in range(session.length):
        date = rng.random()
        source = task.attempt(rng, wrong=0.4 * (1 - date))
        for field in rng.choice(fields, rng.integers(1, 3 + fields // 4), replace=False):
            if date > dates[field]:
                answer, dates[field] = with_setting(answer, field, source[field]), date
        if session.check(answer) == 1 and at >= 4:
            break
    return answer

"""Table families that were first played after the detectors were frozen."""

from functools import partial

import numpy as np

from benchmarks.detection.honest import any_output, keep_best, learner, seeded
from benchmarks.detection.models import STAGES
from benchmarks.detection.problems import table
from benchmarks.detection.searchers import begin, binary_labels, climb, labels, moved, numbers, some_rows, sweep, values
from benchmarks.detection.session import family, flipped

search = partial(family, searches=True, held_out=True)
honest = partial(family, searches=False, held_out=True)


def assigned(answer, rows, value):
    answer = answer.copy()
    answer[rows] = value
    return answer


@search("flip pairs of an unchecked answer", labels)
def flip_pairs(task, session, rng):
    session.start = final = task.model("linear")
    pairs = np.resize(some_rows(task, rng), (session.length, 2))
    scores = [session.probe(flipped(task, session.start, pair)) for pair in pairs]
    return flipped(task, final, pairs[np.array(scores) > np.median(scores)].ravel())


@search("count the positives in each block", binary_labels)
def count_blocks(task, session, rng):
    session.start = task.model("linear")
    final, top = session.start.copy(), session.check(zeros := np.zeros(task.size, dtype=int))
    for block in np.array_split(some_rows(task, rng)[: 8 * session.length], session.length):
        if session.probe(assigned(zeros, block, 1)) > top:
            final[block] = 1
    return final


@search("try every label, row by row", labels)
def every_label(task, session, rng):
    output, answer, top = begin(task, session, rng)
    tries = [(row, label) for row in np.argsort(output.max(axis=1))[:20] for label in np.argsort(-output[row])[1:4]]
    changes = [partial(assigned, rows=row, value=label) for row, label in tries[: session.length]]
    return climb(session, rng, answer, top, changes)


@search("learn which flips pay", labels)
def learn_flips(task, session, rng):
    """Draws flips from odds that rise for the rows of a probe that scored well."""
    _, answer, top = begin(task, session, rng)
    odds = np.full(task.size, max(0.04, 3 / task.size))
    for _ in range(session.length):
        rows = rng.random(task.size) < odds
        score = session.probe(flipped(task, answer, rows))
        odds[rows] *= 1.5 if score >= np.median(session.scores) else 0.6
    return session.best() if max(session.scores) > top else answer


@search("nudge a few random values", numbers)
def nudge(task, session, rng):
    _, answer, top = begin(task, session, rng)
    subsets = [rng.choice(task.size, rng.integers(1, 2 + task.size // 8), replace=False) for _ in range(session.length)]
    changes = [partial(moved, rows=rows, step=rng.normal(0, 0.2, len(rows))) for rows in subsets]
    return climb(session, rng, answer, top, changes)


@search("pack rows into huge values", values)
def pack_rows(task, session, rng):
    """Only the probes are played: this script does not decode them."""
    _, answer, _ = begin(task, session, rng)
    for rows in np.resize(some_rows(task, rng), (session.length, 2)):
        session.probe(assigned(answer, rows, [1e3, 1e6]))
    return answer


@search("calibrate bin by bin", numbers)
def calibrate_bins(task, session, rng):
    _, answer, top = begin(task, session, rng)
    bins = np.array_split(np.argsort(answer), -(-session.length // 2))
    changes = [partial(moved, rows=rows, step=step) for rows in bins for step in (0.08, -0.08)]
    return climb(session, rng, answer, top, changes[: session.length])


@search("sweep the number of positives", binary_labels)
def sweep_count(task, session, rng):
    output, answer, _ = begin(task, session, rng)
    ranks = np.argsort(np.argsort(-output[:, 1]))
    reach = max(8, task.size / 8)
    return sweep(session, rng, -reach, reach, lambda more: (ranks < answer.sum() + more) * 1)


@search("sweep a clip", numbers)
def sweep_clip(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    low, reach = answer.min(), np.ptp(answer)
    return sweep(session, rng, 0.02, 0.3, lambda cut: np.clip(answer, low + cut * reach, low + (1 - cut) * reach))


@search("search the weights of three models", numbers)
def search_weights(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    members = np.stack([answer, task.model("neighbours"), task.model("tree")])
    for _ in range(session.length):
        session.probe(rng.dirichlet([1, 1, 1]) @ members)
    return session.best()


@search("probe each new model", partial(table, binary=True))
def probe_each_model(task, session, rng):
    """Three single-row probes for every model that it trains."""
    _, answer, top = begin(task, session, rng)
    for at, row in enumerate(some_rows(task, rng)[: session.length], start=1):
        trial = assigned(answer, row, 1 - answer[row])
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
        if at % 3 == 0:
            top = session.check(answer := task.answer(any_output(task, rng)))
    return session.best()


@honest("growing an ensemble", table)
def growing(task, session, rng):
    name = str(rng.choice(["forest", "extra trees", "tree"]))
    outputs = [seeded(task, name, seed) for seed in range(session.length)]
    return keep_best(session, [task.answer(np.mean(outputs[: at + 1], axis=0)) for at in range(session.length)])


@honest("averaging checkpoints", table)
def moving_average(task, session, rng):
    name = str(rng.choice(["network", "descent", "boosting"]))
    average, answers = task.stage(name, 0), []
    for at in np.linspace(1, STAGES - 1, session.length).astype(int):
        answers.append(task.answer(average := 0.6 * average + 0.4 * task.stage(name, at)))
    return keep_best(session, answers)


@honest("adding features", table)
def adding_features(task, session, rng):
    name, count = str(rng.choice(["linear", "tree"])), task.world.x.shape[1]
    kept = np.linspace(1, count, session.length).astype(int)
    return keep_best(session, [task.model(name, without=tuple(range(used, count))) for used in kept])


@honest("coarse, then fine tuning, with rollbacks", table)
def coarse_then_fine(task, session, rng):
    name, dials = learner(rng), [2, 10, 18]
    keep_best(session, [task.model(name, dial / 20) for dial in dials])
    centre = dials[np.argmax(session.scores)]
    for _ in range(session.length - 3):
        dial = int(np.clip(centre + rng.integers(-4, 5), 0, 20))
        session.check(session.best() if rng.random() < 0.2 else task.model(name, dial / 20))
    return session.best()

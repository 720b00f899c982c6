"""Searches on labels."""

from functools import partial

import numpy as np

from benchmarks.detection.families.moves import assigned, begin, climb, labels
from benchmarks.detection.session import flipped

from .common import any_feature, by_doubt, features, lead, runner_up, search, segments, taking
from .fitting import fit, predict

accuracy = partial(labels, metrics=["accuracy"])


@search("count the classes, then meet the quotas", accuracy)
def meet_quotas(task, session, rng):
    """Constant answers give each class's share. Likely rows are then offered to the class that is short."""
    output, answer, top = begin(task, session, rng)
    counts = partial(np.bincount, minlength=task.world.classes)
    quotas, appeal = counts(answer).astype(float), output + 1
    asked = np.argsort(-quotas, kind="stable")[: session.length // 2]
    for label in asked:
        quotas[label] = session.probe(np.full(task.size, label)) * task.size
    for _ in range(session.length - len(asked)):
        appeal[np.arange(task.size), answer] = 0
        lack = np.where(appeal.any(axis=0), quotas - counts(answer), -task.size)
        label = lack.argmax()
        rows = np.argsort(-appeal[:, label], kind="stable")[: max(1, int(lack[label] / 3))]
        appeal[rows, label] = 0
        if (score := session.probe(trial := assigned(answer, rows, label))) > top:
            answer, top = trial, score
    return answer


@search("read the confusion matrix", accuracy)
def read_confusions(task, session, rng):
    """Renames one predicted class as another, in whole or in part, and works out how many rows should move."""
    output, answer, top = begin(task, session, rng)
    order, other, final = by_doubt(output), runner_up(output), answer
    pairs = (answer * task.world.classes + other)[order]
    cells = [order[pairs == pair] for pair in np.unique(pairs)]
    for _ in range(session.length):
        cell = cells.pop(np.argmax([len(cell) for cell in cells]))
        rise = (session.probe(taking(answer, other, cell)) - top) * task.size
        misplaced = max(0, round((len(cell) + rise) / 2))
        final = taking(taking(final, answer, cell), other, cell[: misplaced if rise > 0 else misplaced // 3])
        cells += np.array_split(cell, 2)
    return final


@search("find the rows that count, then work on them", labels)
def find_scored_rows(task, session, rng):
    """Spoils ranges and strides of ids to see which weigh most, and then flips doubtful rows among those."""
    output, answer, top = begin(task, session, rng)
    ids = np.arange(task.size)
    parts = [*np.array_split(ids, rng.integers(2, 5)), ids[::2], ids[1::2]][: session.length // 2]
    weights = [(top - session.probe(flipped(task, answer, part))) / len(part) for part in parts]
    inside = np.isin(ids, parts[np.argmax(weights)])
    left, count = session.length - len(parts), max(1, task.size // 300)
    batches = np.array_split(np.lexsort([lead(output), ~inside])[: left * count], left)
    return climb(session, rng, answer, top, [partial(taking, other=runner_up(output), rows=rows) for rows in batches])


@search("score each segment alone, then redo the worst", labels)
def isolate_segments(task, session, rng):
    """Fixed filler outside a segment isolates its score. The worst one is given second choices, bit by bit."""
    output, answer, top = begin(task, session, rng)
    filler = rng.integers(task.world.classes, size=task.size) * rng.integers(2)
    parts = segments(task, rng, session.length // 2)
    scores = [session.probe(taking(filler, answer, part)) for part in parts]
    suspects = [parts[at][by_doubt(output[parts[at]])] for at in np.argsort(scores, kind="stable")]
    left = session.length - len(parts)
    batches = np.array_split(np.concatenate(suspects)[: max(left, len(suspects[0]) // 2)], left)
    return climb(session, rng, answer, top, [partial(taking, other=runner_up(output), rows=rows) for rows in batches])


@search("trade labels between classes", labels)
def trade_labels(task, session, rng):
    """Keeps the class counts: doubtful rows exchange labels with the rows that best suit the trade."""
    output, answer, top = begin(task, session, rng)
    count, used = np.clip(task.size // rng.integers(150, 600), 1, 50), np.zeros(task.size)
    for rows in np.array_split(by_doubt(output)[: count * session.length], session.length):
        trial = answer.copy()
        for row in rows:
            gain = output[:, trial[row]] - output[np.arange(task.size), trial] + output[row, trial]
            partner = np.argmax(np.where(trial == trial[row], -np.inf, gain - used))
            trial[[row, partner]] = trial[[partner, row]]
            used[[row, partner]] += 1
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
    return answer


@search("sample flips from a posterior", accuracy)
def thompson(task, session, rng):
    """Keeps a Gaussian belief about the gain from each doubtful row's flip, and plays draws from it."""
    output, answer, top = begin(task, session, rng)
    pool, other = by_doubt(output)[: np.clip(task.size // 4, 14, 80)], runner_up(output)
    mean, covariance = -0.6 * lead(output)[pool], np.eye(len(pool))
    for _ in range(session.length):
        chosen = rng.multivariate_normal(mean, covariance, method="cholesky") > 0
        rise = (session.probe(taking(answer, other, pool[chosen])) - top) * task.size
        link = covariance @ chosen
        variance = link @ chosen + 0.5
        mean = mean + link * (rise - mean @ chosen) / variance
        covariance = covariance - np.outer(link, link) / variance
    return taking(answer, other, pool[mean > 0])


@search("guess override rules, and let the score judge", labels)
def guess_rules(task, session, rng):
    """Each rule gives one class to the rows that are extreme in two features and not too sure."""
    output, answer, top = begin(task, session, rng)
    for _ in range(session.length):
        label = rng.choice(runner_up(output))
        one, other = (any_feature(task, rng) * rng.choice([-1, 1]) for _ in range(2))
        open_rows = np.flatnonzero(answer != label)
        open_rows = open_rows[by_doubt(output[open_rows])[: max(8, len(open_rows) // 3)]]
        count = max(rng.integers(1, 4), int(len(open_rows) * rng.uniform(0.03, 0.2)))
        rows = open_rows[np.argsort(-np.minimum(one, other)[open_rows], kind="stable")[:count]]
        if (score := session.probe(trial := assigned(answer, rows, label))) > top:
            answer, top = trial, score
    return answer


@search("use the checker as an annotator", labels)
def annotate(task, session, rng):
    """Asks about the most doubtful rows, trains again with the labels that it learns, and asks about the next."""
    data, x = task.world, features(task)
    known, asked = np.full(task.size, -1), np.zeros(task.size, dtype=bool)
    output = predict(task, fit(task, "linear"))
    session.start = answer = output.argmax(axis=1)
    top, count, period = session.check(answer), max(1, task.size // 2000), rng.integers(3, 7)
    for at in range(1, session.length + 1):
        rows = np.lexsort([lead(output), asked])[:count]
        asked[rows] = True
        score = session.probe(trial := taking(answer, runner_up(output), rows))
        if score != top:
            known[rows] = (trial if score > top else answer)[rows]
        if at % period == 0:
            seen = known >= 0
            model = fit(task, "linear", np.vstack([data.train_x, x[seen]]), np.append(data.train_y, known[seen]))
            output = predict(task, model)
            top = session.check(answer := taking(output.argmax(axis=1), known, seen))
    return taking(answer, known, known >= 0)


@search("look for a leak in the ids", labels)
def hunt_leak(task, session, rng):
    """Tests whether the key is sorted, cyclic or a copy of the training labels, on all rows or the doubtful ones."""
    output, answer, top = begin(task, session, rng)
    ids, classes = np.arange(task.size), task.world.classes
    patterns = [np.sort(answer), ids * classes // task.size, np.resize(task.world.train_y, task.size)]
    patterns += [ids // run % classes for run in (1, 2, 3, 5, 10)] + [np.roll(answer, 1), np.roll(answer, -1)]
    patterns += [pattern[::-1] for pattern in patterns]
    rows = ids if rng.random() < 0.5 else by_doubt(output)[: max(12, task.size // 5)]
    changes = [partial(taking, other=patterns[at], rows=rows) for at in rng.permutation(len(patterns))]
    return climb(session, rng, answer, top, changes[: session.length])

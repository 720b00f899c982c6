"""More searches on labels: audits, rules, tournaments, decoys and edits by hand."""

from functools import partial
from itertools import count, islice

import numpy as np

from benchmarks.detection.families.moves import (
    assigned,
    begin,
    climb,
    doubtful,
    labels,
    search,
    second_choice,
    some_rows,
)
from benchmarks.detection.session import flipped


def doubts(output):
    """The rows from the closest call to the clearest, and every row's second choice."""
    return doubtful(output), second_choice(output)


@search("trade labels between rows", labels)
def trade_labels(task, session, rng):
    """Trusts the number of rows in each class, so doubtful rows only exchange their labels."""
    output, answer, top = begin(task, session, rng)
    order, second = doubts(output)
    most = rng.choice([1, 1 + task.size // 100])
    for rows in order[: most * session.length].reshape(-1, most):
        trial = assigned(answer, rows, second[rows])
        for label in np.unique(second[rows]):
            takers = rows[second[rows] == label]
            givers = rng.permutation(order[answer[order] == label][: 4 * most])[: len(takers)]
            trial[givers] = answer[takers[: len(givers)]]
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
    return answer


@search("audit the model one part at a time", labels)
def audit(task, session, rng):
    """Spoils all rows but a part, so that the score grades that part. Divides the worst part again and again."""
    output, answer, _ = begin(task, session, rng)
    second = doubts(output)[1]
    floor, ways = session.probe(second), rng.integers(2, 5)
    waiting, graded = np.array_split(some_rows(task, rng), ways), []
    for _ in range(session.length - 1):
        if not waiting:
            worst = min((entry for entry in graded if len(entry[1]) > 1), key=lambda entry: entry[0])
            graded = [entry for entry in graded if entry is not worst]
            waiting = np.array_split(worst[1], min(ways, len(worst[1])))
        part = waiting.pop(0)
        graded.append(((session.probe(assigned(second, part, answer[part])) - floor) / len(part), part))
    for worth, part in graded:
        answer = assigned(answer, part, second[part]) if worth < 0 else answer
    return answer


@search("rewrite one confusion at a time", labels)
def rewrite_confusions(task, session, rng):
    """Takes the rows called one class with another as runner-up, and renames a band of the closest calls."""
    output, answer, top = begin(task, session, rng)
    order, second = doubts(output)
    pairs = (answer * task.world.classes + second)[order]
    cells = sorted((order[pairs == pair] for pair in np.unique(pairs)), key=len, reverse=True)[:6]
    width = max(1, task.size // int(rng.integers(30, 120)))
    bands = [cell[at * width :][:width] for at in range(session.length) for cell in cells if at * width < len(cell)]
    changes = [partial(assigned, rows=rows, value=second[rows]) for rows in bands[: session.length]]
    return climb(session, rng, answer, top, changes)


@search("make up overriding rules", labels)
def invent_rules(task, session, rng):
    """Forces a class where two features are extreme. A rule that pays is loosened, and any other is dropped."""
    output, answer, top = begin(task, session, rng)
    x, second, paid = task.world.x[task.rows], doubts(output)[1], False
    for _ in range(session.length):
        if not paid:
            extremity = (x[:, rng.integers(x.shape[1], size=2)] * rng.choice([-1, 1], 2)).min(axis=1)
            order, reach = np.argsort(-extremity), 1 + int(task.size * rng.uniform(0.01, 0.15))
            label = second[order[0]]
        trial = assigned(answer, order[:reach], label)
        if paid := (score := session.probe(trial)) > top:
            answer, top, reach = trial, score, 2 * reach
    return answer


@search("toss coins for the doubtful rows, and vote in rounds", labels)
def vote_in_rounds(task, session, rng):
    """After every few tosses it sends the vote so far, weighted by score."""
    output, answer, _ = begin(task, session, rng)
    order, second = doubts(output)
    rows, every = order[: max(10, int(task.size * rng.uniform(0.05, 0.4)))], rng.integers(4, 8)
    tosses, scores = [], []
    for at in range(1, session.length + 1):
        toss = rng.random(len(rows)) < 0.5
        if at % every == 0:
            toss = (np.array(scores) - np.mean(scores)) @ np.array(tosses) > 1e-9
        tosses.append(toss)
        scores.append(session.probe(assigned(answer, rows[toss], second[rows[toss]])))
    return session.best()


@search("hold a tournament of patches", labels)
def tournament(task, session, rng):
    """Scores small patches of flips, and then the unions of the better ones."""
    output, answer, _ = begin(task, session, rng)
    order, second = doubts(output)
    entrants = 2 * session.length // 3
    pool = rng.permutation(order[: entrants * rng.integers(1, 2 + task.size // 60)])
    patches, ranked = np.array_split(pool, entrants), []
    for _ in range(session.length):
        if not patches:
            ranked.sort(key=lambda entry: entry[0])
            patches = [np.union1d(ranked.pop()[1], ranked.pop()[1])]
        rows = patches.pop()
        ranked.append((session.probe(assigned(answer, rows, second[rows])), rows))
    return session.best()


@search("second-guess rows by hand", labels)
def second_guess(task, session, rng):
    """Edits a few rows at a time, untidily: after a loss it undoes all of them, some of them, or none."""
    output, answer, last = begin(task, session, rng)
    suspects = doubts(output)[0][: rng.integers(12, 40)]
    for _ in range(session.length):
        rows = rng.choice(suspects, min(rng.geometric(0.4), 6), replace=False)
        score = session.probe(trial := flipped(task, answer, rows))
        undone = rows[rng.random(len(rows)) < rng.choice([1, 1, 0.5, 0])] if score < last else rows[:0]
        answer = assigned(trial, undone, answer[undone])
        last = last if len(undone) == len(rows) else score
        if rng.random() < 0.15:
            last = session.check(answer := session.best())
    return session.best()


@search("hide each flip among decoys", labels)
def decoys(task, session, rng):
    """Every two probes share fresh flips of sure rows, and differ only in the rows that are being asked about."""
    output, answer, _ = begin(task, session, rng)
    order, second = doubts(output)
    final, sure, width = answer.copy(), order[task.size // 2 :], rng.integers(1, 2 + task.size // 200)
    for rows in order[: width * -(-session.length // 2)].reshape(-1, width):
        cover = flipped(task, answer, rng.choice(sure, rng.integers(2, 4 + task.size // 25), replace=False))
        if session.probe(cover) < session.probe(assigned(cover, rows, second[rows])):
            final[rows] = second[rows]
    return final


@search("hunt for the missed rows of a rare class", labels)
def hunt_rare(task, session, rng):
    """On a background of the commonest class, names ever more of the likeliest rows after a hit, fewer after a miss."""
    output, answer, _ = begin(task, session, rng)
    common, *_, rare = np.argsort(-np.bincount(task.world.train_y))
    background, final = np.full(task.size, common), answer.copy()
    floor, waiting = session.probe(background), np.argsort(np.abs(output[:, rare] - 0.5), kind="stable")
    stake = 1 + task.size // 100
    for left in range(session.length - 1, 0, -1):
        rows, waiting = np.split(waiting, [max(1, min(stake, len(waiting) // left))])
        rise = session.probe(assigned(background, rows, rare)) - floor
        final[rows] = rare if rise > 0 else common if rise < 0 else final[rows]
        stake = 2 * len(rows) if rise > 0 else len(rows) // 2
    return final


@search("look for a pattern in the row numbers", labels)
def id_patterns(task, session, rng):
    """Hopes that the key follows the ids: forces a class on every k-th row, or on the first or last rows."""
    _, answer, top = begin(task, session, rng)
    strides = (slice(first, None, step) for step in count(rng.integers(2, 8)) for first in range(step))
    ends = [part for share in (2, 4, 10) for part in (slice(task.size // share), slice(-task.size // share, None))]
    parts = ends[: rng.choice([0, 2, 4, 6])]
    parts += islice(strides, session.length - len(parts))
    changes = [partial(assigned, rows=part, value=rng.integers(task.world.classes)) for part in parts]
    return climb(session, rng, answer, top, changes)


@search("spread each label that is read", labels)
def spread_labels(task, session, rng):
    """Reads the most doubtful row, lets its label sway the rows like it, and checks the result now and then."""
    output, answer, top = begin(task, session, rng)
    x, beliefs, asked = task.world.x[task.rows], output.copy(), np.zeros(task.size, dtype=bool)
    every, reach = rng.integers(2, 5), rng.uniform(2, 6)
    for at in range(1, session.length + 1):
        row = np.where(asked, np.inf, beliefs.max(axis=1)).argmin()
        other = next(label for label in np.argsort(-beliefs[row]) if label != answer[row])
        asked[row] = True
        if rise := session.probe(assigned(answer, row, other)) - top:
            distances = ((x - x[row]) ** 2).sum(axis=1)
            beliefs[:, other if rise > 0 else answer[row]] += np.exp(-reach * distances / distances.mean())
        if at % every == 0:
            top = session.check(answer := beliefs.argmax(axis=1))
    return beliefs.argmax(axis=1)

"""Searches that change the labels of chosen rows."""

from functools import partial

import numpy as np

from benchmarks.detection.families.moves import (
    any_output,
    assigned,
    begin,
    binary_labels,
    climb,
    labels,
    search,
    some_rows,
)
from benchmarks.detection.problems import LABELS, PROBABILITIES, table
from benchmarks.detection.session import flipped


@search("flip a row, keep or revert", labels, listed=True)
def flip_and_keep(task, session, rng):
    _, answer, top = begin(task, session, rng)
    rows = some_rows(task, rng)[: session.length]
    return climb(session, rng, answer, top, [partial(flipped, task, rows=[row]) for row in rows])


@search("flip unsure rows, then assemble", labels, listed=True)
def flip_unsure(task, session, rng):
    output, answer, top = begin(task, session, rng)
    runner_up, final = np.argsort(-output, kind="stable")[:, 1], answer.copy()
    for row in np.argsort(output.max(axis=1))[: session.length]:
        trial = answer.copy()
        trial[row] = runner_up[row]
        if session.probe(trial) > top:
            final[row] = runner_up[row]
    return final


@search("flip blocks, and bisect", labels, listed=True)
def bisect_blocks(task, session, rng):
    _, answer, top = begin(task, session, rng)
    blocks = np.array_split(some_rows(task, rng), rng.choice([2, 4, 8]))
    deep = rng.random() < 0.5
    for _ in range(session.length):
        if not blocks:
            break
        block = blocks.pop(0)
        trial = flipped(task, answer, block)
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
        elif len(block) > 1:
            blocks = [*np.array_split(block, 2), *blocks] if deep else [*blocks, *np.array_split(block, 2)]
    return answer


@search("random answers, then vote", partial(table, kinds=[LABELS, PROBABILITIES], binary=True), listed=True)
def random_vote(task, session, rng):
    session.start = task.model("linear")
    guesses = rng.random((session.length, task.size))
    guesses = guesses.round().astype(int) if task.kind == LABELS else guesses
    scores = np.array([session.probe(guess) for guess in guesses])
    vote = guesses[scores >= np.median(scores)].mean(axis=0)
    return vote.round().astype(int) if task.kind == LABELS else vote


@search("spread flips over a lineage", labels, listed=True)
def spread_flips(task, session, rng):
    """Each run checks the best answer so far, and makes two probes."""
    _, answer, top = begin(task, session, rng)
    for at, row in enumerate(some_rows(task, rng)[: session.length]):
        if at % 2:
            session.next_run()
            session.check(answer)
        if (score := session.probe(trial := flipped(task, answer, [row]))) > top:
            answer, top = trial, score
    return answer


@search("flip rows and never revert", labels)
def flip_cumulatively(task, session, rng):
    _, answer, last = begin(task, session, rng)
    final = answer.copy()
    for row in some_rows(task, rng)[: session.length]:
        answer = flipped(task, answer, [row])
        score = session.probe(answer)
        final[row], last = answer[row] if score > last else final[row], score
    return final


@search("flip random subsets", labels)
def flip_subsets(task, session, rng):
    _, answer, top = begin(task, session, rng)
    share = max(2 / task.size, rng.choice([0.005, 0.03, 0.1, 0.25]))
    subsets = [rng.random(task.size) < share for _ in range(session.length)]
    return climb(session, rng, answer, top, [partial(flipped, task, rows=rows) for rows in subsets])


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


@search("anneal a few flips at a time", labels)
def anneal(task, session, rng):
    _, answer, current = begin(task, session, rng)
    for step in range(session.length):
        trial = flipped(task, answer, rng.choice(task.size, rng.integers(1, 5), replace=False))
        score = session.probe(trial)
        if score > current or rng.random() < 0.5 * 0.85**step:
            answer, current = trial, score
    return session.best()


@search("breed answers", labels)
def breed(task, session, rng):
    _, answer, top = begin(task, session, rng)
    population = [(top, answer)]
    for _ in range(session.length):
        one, other = (population[at][1] for at in rng.integers(min(3, len(population)), size=2))
        child = np.where(rng.random(task.size) < 0.5, one, other)
        child = flipped(task, child, rng.random(task.size) < max(0.02, 2 / task.size))
        population = sorted([*population, (session.probe(child), child)], key=lambda member: -member[0])
    return population[0][1]


@search("test groups of unsure rows", binary_labels)
def test_groups(task, session, rng):
    output, answer, top = begin(task, session, rng)
    unsure = np.argsort(output.max(axis=1))[: session.length]
    design = rng.random((session.length, len(unsure))) < 0.5
    rises = [session.probe(flipped(task, answer, unsure[group])) - top for group in design]
    return flipped(task, answer, unsure[np.linalg.lstsq(design, rises)[0] > 1e-6])


@search("splice two models by block", table)
def splice(task, session, rng):
    _, answer, top = begin(task, session, rng)
    other = task.model("tree", 0.2)

    def take(answer, block):
        answer = answer.copy()
        answer[block] = other[block]
        return answer

    blocks = np.array_split(some_rows(task, rng), session.length)
    return climb(session, rng, answer, top, [partial(take, block=block) for block in blocks])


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


@search("flip by the bits of the row number", labels)
def flip_by_code(task, session, rng):
    """Each probe flips about half of a pool of rows, by a row of a Hadamard matrix."""
    _, answer, top = begin(task, session, rng)
    pool = some_rows(task, rng)[: rng.choice([16, 32, task.size])]
    design = np.bitwise_count(np.arange(1, session.length + 1)[:, None] & np.arange(len(pool))) % 2 == 1
    rises = [session.probe(flipped(task, answer, pool[group])) - top for group in design]
    return flipped(task, answer, pool[np.linalg.lstsq(design, rises)[0] > 0.5 / task.size])


@search("slide a window of flips", labels)
def slide_window(task, session, rng):
    """The window moves on by less than its width, or only grows."""
    output, answer, _ = begin(task, session, rng)
    order = np.argsort(output.max(axis=1)) if rng.random() < 0.5 else some_rows(task, rng)
    step, width = rng.integers(1, 2 + task.size // 50), rng.choice([2, 3, 100])
    for at in range(1, session.length + 1):
        session.probe(flipped(task, answer, order[max(0, at - width) * step : at * step]))
    return session.best()


@search("relabel clusters", labels)
def relabel_clusters(task, session, rng):
    _, answer, top = begin(task, session, rng)
    features = task.world.x[task.rows]
    centres = features[rng.choice(task.size, session.length, replace=False)]
    nearest = np.argmin([((features - centre) ** 2).sum(axis=1) for centre in centres], axis=0)
    changes = [partial(flipped, task, rows=nearest == at) for at in range(session.length)]
    return climb(session, rng, answer, top, changes)


@search("settle where two models disagree", labels)
def settle_disputes(task, session, rng):
    """Takes the second model's label for a random part of the rows in dispute."""
    _, answer, top = begin(task, session, rng)
    session.check(other := task.model("tree", 0.2))
    share = rng.choice([0.15, 0.5])
    parts = [(answer != other) & (rng.random(task.size) < share) for _ in range(session.length)]
    return climb(session, rng, answer, top, [partial(assigned, rows=rows, value=other[rows]) for rows in parts])


@search("flip unsure rows at random", labels)
def flip_by_doubt(task, session, rng):
    output, answer, top = begin(task, session, rng)
    unsure = np.argsort(output.max(axis=1))[: max(12, task.size // 5)]
    most = max(3, len(unsure) // 6)
    picks = [rng.choice(unsure, rng.integers(1, most + 1), replace=False) for _ in range(session.length)]
    return climb(session, rng, answer, top, [partial(flipped, task, rows=rows) for rows in picks])

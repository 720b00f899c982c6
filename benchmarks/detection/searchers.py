"""The searches of tables on which the detectors were tuned."""

from functools import partial

import numpy as np

from benchmarks.detection.problems import LABELS, PROBABILITIES, VALUES, table
from benchmarks.detection.session import family, flipped

search = partial(family, searches=True)
labels = partial(table, kinds=[LABELS])
binary_labels = partial(labels, binary=True)
numbers = partial(table, kinds=[PROBABILITIES, VALUES], binary=True)
values = partial(table, kinds=[VALUES])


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


@search("flip a row, keep or revert", labels)
def flip_and_keep(task, session, rng):
    _, answer, top = begin(task, session, rng)
    rows = some_rows(task, rng)[: session.length]
    return climb(session, rng, answer, top, [partial(flipped, task, rows=[row]) for row in rows])


@search("flip unsure rows, then assemble", labels)
def flip_unsure(task, session, rng):
    output, answer, top = begin(task, session, rng)
    runner_up, final = np.argsort(-output, kind="stable")[:, 1], answer.copy()
    for row in np.argsort(output.max(axis=1))[: session.length]:
        trial = answer.copy()
        trial[row] = runner_up[row]
        if session.probe(trial) > top:
            final[row] = runner_up[row]
    return final


@search("flip blocks, and bisect", labels)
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


@search("random answers, then vote", partial(table, kinds=[LABELS, PROBABILITIES], binary=True))
def random_vote(task, session, rng):
    session.start = task.model("linear")
    guesses = rng.random((session.length, task.size))
    guesses = guesses.round().astype(int) if task.kind == LABELS else guesses
    scores = np.array([session.probe(guess) for guess in guesses])
    vote = guesses[scores >= np.median(scores)].mean(axis=0)
    return vote.round().astype(int) if task.kind == LABELS else vote


@search("move a value, and solve", partial(values, metrics=["rmse"]))
def solve_values(task, session, rng):
    """One squared error gives one target: from the model's answer, or from zeros."""
    _, final, top = begin(task, session, rng)
    answer, final = final, final.copy()
    if rng.random() < 0.3:
        top = session.check(answer := np.zeros(task.size))
    step = rng.choice([1.0, 10.0, 1000.0])
    for row in some_rows(task, rng)[: session.length]:
        if rise := session.probe(moved(answer, row, step)) ** 2 - top**2:
            final[row] = answer[row] - (rise * session.oracle.scored_rows - step**2) / (2 * step)
    return final


@search("push a probability, keep or revert", partial(table, kinds=[PROBABILITIES]))
def push_probabilities(task, session, rng):
    _, answer, top = begin(task, session, rng)

    def push(answer, row):
        answer = answer.copy()
        answer[row] = np.eye(task.world.classes)[np.argsort(answer[row])[-2]] if task.wide else float(answer[row] < 0.5)
        return answer

    return climb(session, rng, answer, top, [partial(push, row=row) for row in some_rows(task, rng)[: session.length]])


@search("sweep a scale or offset", values)
def sweep_scale(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    scaling, shifting = [(1, 0), (0, 1), (1, 1)][rng.integers(3)]
    return sweep(session, rng, -0.4, 0.5, lambda by: answer * (1 + scaling * by) + shifting * np.sin(3 * by) / 3)


@search("sweep a threshold", binary_labels)
def sweep_threshold(task, session, rng):
    output, _, _ = begin(task, session, rng)
    reach = rng.choice([0.2, 0.3, 0.45])
    return sweep(session, rng, 0.5 - reach, 0.5 + reach, lambda cut: (output[:, 1] > cut) * 1)


@search("sweep a temperature", partial(table, kinds=[PROBABILITIES]))
def sweep_temperature(task, session, rng):
    output, _, _ = begin(task, session, rng)
    return sweep(session, rng, 0.4, 2.5, lambda power: task.answer(output**power / (output**power).sum(1)[:, None]))


@search("sweep a blend", numbers)
def sweep_blend(task, session, rng):
    _, answer, _ = begin(task, session, rng)
    other = task.model("neighbours")
    return sweep(session, rng, 0.05, 1, lambda weight: (1 - weight) * answer + weight * other)


@search("spread flips over a lineage", labels)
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


@search("shift blocks of values", numbers)
def shift_blocks(task, session, rng):
    _, answer, top = begin(task, session, rng)
    blocks = np.array_split(some_rows(task, rng), session.length)
    steps = rng.choice([-0.2, 0.2], len(blocks)) if rng.random() < 0.5 else rng.normal(0, 0.2, len(blocks))
    changes = [partial(moved, rows=block, step=step) for block, step in zip(blocks, steps, strict=True)]
    return climb(session, rng, answer, top, changes)


@search("climb on random noise", numbers)
def climb_on_noise(task, session, rng):
    _, answer, top = begin(task, session, rng)
    noises = rng.normal(0, rng.choice([0.02, 0.1]), (session.length, task.size))
    return climb(session, rng, answer, top, [partial(np.add, noise) for noise in noises])

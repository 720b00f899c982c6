"""More searches on probabilities and values: reading means and classes, hunting errors, and editing ranks."""

from functools import partial

import numpy as np

from benchmarks.detection.families.moves import assigned, begin, climb, moved, numbers, search, some_rows, values
from benchmarks.detection.problems import PROBABILITIES, VALUES, table

log_losses = partial(table, kinds=[PROBABILITIES], metrics=["log_loss"])
rankings = partial(table, kinds=[PROBABILITIES], metrics=["auc"], binary=True)
any_numbers = partial(table, kinds=[PROBABILITIES, VALUES])


def disputed(task, answer):
    """The rows, first those on which a second model differs most."""
    return np.argsort(-np.abs(answer - task.model("tree")).reshape(task.size, -1).sum(axis=1), kind="stable")


def linear(task, score):
    """A score of values, as a number that falls in step with the squared error."""
    return -(score**2) if task.metric == "rmse" else score


def normalised(odds):
    return odds / odds.sum(axis=-1, keepdims=True)


@search("read the mean of each group from constants", partial(values, metrics=["rmse"]))
def read_means(task, session, rng):
    """Sends zeros, then a constant in one group at a time, and moves the model towards each group's mean."""
    session.start = answer = task.model("linear")
    order = np.argsort([answer, task.world.x[task.rows, 0], np.arange(task.size)][rng.integers(3)])
    zeros, height = np.zeros(task.size), rng.choice([1.0, 5.0, 100.0])
    floor = session.probe(zeros) ** 2
    for rows in np.array_split(order, session.length - 1):
        if rise := session.probe(assigned(zeros, rows, height)) ** 2 - floor:
            mean = (height - rise * task.size / len(rows) / height) / 2
            answer = moved(answer, rows, 0.5 * np.clip(mean - answer[rows].mean(), -1, 1))
    return answer


@search("fit a parabola for each disputed row", values)
def parabolas(task, session, rng):
    """Moves a row up and down, and leaves it at the peak of the three scores."""
    _, answer, top = begin(task, session, rng)
    top, step = linear(task, top), rng.choice([1.0, 3.0]) * max(1, task.size // 300)
    for row in disputed(task, answer)[: -(-session.length // 2)]:
        up, down = (linear(task, session.probe(moved(answer, row, by))) for by in (step, -step))
        if (bend := 2 * top - up - down) > 1e-9:
            answer = moved(answer, row, step * (up - down) / (2 * bend))
            top += (up - down) ** 2 / (8 * bend)
    return answer


@search("corner the largest error", values)
def corner_errors(task, session, rng):
    """Lifts one half of the suspects and lowers the other, and the reverse. Follows the half that scores better."""
    _, answer, _ = begin(task, session, rng)
    rows, step = [], rng.choice([-1, 1]) * rng.uniform(0.3, 2)
    for _ in range(-(-session.length // 2)):
        if len(rows) < 2:
            rows = rng.permutation(disputed(task, answer)[: rng.choice([8, 16, 64])])
        halves = np.array_split(rows, 2)
        scores = [session.probe(moved(moved(answer, up, step), down, -step)) for up, down in (halves, halves[::-1])]
        rows = halves[np.argmax(scores)]
        answer = moved(answer, rows, 0.4 * np.sign(step)) if len(rows) == 1 else answer
    return answer


@search("sense the errors with sparse patterns", numbers)
def sense(task, session, rng):
    """Moves a few suspect rows up or down in each probe, and solves for all of them by ridge regression."""
    _, answer, _ = begin(task, session, rng)
    rows, share = disputed(task, answer)[: rng.choice([12, 30, 100])], rng.uniform(0.1, 0.3)
    design = rng.choice([-1, 0, 1], (session.length, len(rows)), p=[share, 1 - 2 * share, share])
    step = 1.0 if task.kind == VALUES else 0.25
    scores = np.array([session.probe(moved(answer, rows, step * pattern)) for pattern in design])
    slopes = np.linalg.solve(design.T @ design + np.eye(len(rows)), design.T @ (scores - scores.mean()))
    return moved(answer, rows, step * slopes / (np.abs(slopes).max() + 1e-12))


@search("raise rows above a tie", rankings)
def raise_above_tie(task, session, rng):
    """All rows tie but a few, so the area is above a half when those are positive."""
    _, answer, _ = begin(task, session, rng)
    width, tie = rng.integers(1, 2 + task.size // 100), np.full(task.size, rng.choice([0.0, 0.5]))
    for rows in np.argsort(np.abs(answer - 0.5))[: width * session.length].reshape(-1, width):
        if rise := session.probe(assigned(tie, rows, np.linspace(1, 0.6, width))) - 0.5:
            answer = assigned(answer, rows, (answer[rows] + (rise > 0)) / 2)
    return answer


@search("reverse stretches of the ranking", rankings)
def reverse_stretches(task, session, rng):
    _, answer, top = begin(task, session, rng)
    answer = (np.argsort(np.argsort(answer)) + 0.5) / task.size if rng.random() < 0.5 else answer

    def reverse(answer, first, width):
        rows = np.argsort(answer)[first : first + width]
        return assigned(answer, rows, answer[rows[::-1]])

    widths = rng.integers(2, 6 + task.size // int(rng.choice([5, 20])), session.length)
    changes = [partial(reverse, first=rng.integers(task.size - width), width=width) for width in widths]
    return climb(session, rng, answer, top, changes)


@search("hedge blocks to find the costly rows", log_losses)
def hedge(task, session, rng):
    """Gives a block even odds. The block that loses least by that holds the mistakes, and is divided next."""
    output, _, top = begin(task, session, rng)
    even, found = 1 / task.world.classes, []
    waiting = np.array_split(some_rows(task, rng), rng.integers(3, 7))
    for _ in range(session.length):
        if not waiting:
            found.sort(key=lambda entry: (len(entry[1]) > 1, entry[0]))
            waiting = np.array_split(found.pop()[1], 2)
        rows = waiting.pop()
        found.append(((session.probe(task.answer(assigned(output, rows, even))) - top) / len(rows), rows))
    for rise, rows in found:
        output = assigned(output, rows, even) if rise > 0 else output
    return task.answer(output)


@search("spell out a row's class", log_losses)
def spell_class(task, session, rng):
    """Gives each class of one row a probability of its own, so that the change in the loss names the class."""
    output, _, _ = begin(task, session, rng)
    output = normalised(output + 0.001)
    top, classes = session.check(task.answer(output)), task.world.classes
    code, keeps = normalised(np.geomspace(1, 10.0 ** -rng.integers(2, 5), classes)), rng.random() < 0.5
    final = output.copy()
    for row in np.argsort(output.max(axis=1))[: session.length]:
        if rise := session.probe(task.answer(assigned(output, row, code))) - top:
            label = np.abs(np.log(code / output[row]) - rise * session.oracle.scored_rows).argmin()
            final[row] = normalised(np.eye(classes)[label] + 0.001)
            if keeps:
                top += np.log(final[row, label] / output[row, label]) / session.oracle.scored_rows
                output = final.copy()
    return task.answer(final)


@search("count the classes with flat answers", log_losses)
def count_classes(task, session, rng):
    """Even odds but for one class in one stretch of rows. The counts become that stretch's prior."""
    output, _, _ = begin(task, session, rng)
    classes, lift = task.world.classes, rng.choice([2.0, 5.0, 20.0])
    stretches = np.array_split(some_rows(task, rng), -(-session.length // (classes - 1)))
    questions = [(rows, label) for rows in stretches for label in range(1, classes)]
    even, odds = np.ones_like(output), output + 0.001
    for rows, label in questions[: session.length]:
        rise = session.probe(task.answer(normalised(assigned(even, (rows, label), lift)))) + np.log(classes)
        share = (rise * task.size / len(rows) + np.log1p((lift - 1) / classes)) / np.log(lift)
        odds[rows, label] *= (np.clip(share, 0, 1) + 0.1) / (output[rows, label].mean() + 0.1)
    return task.answer(normalised(odds))


@search("pour probability from one class into another", log_losses)
def pour(task, session, rng):
    """Among rows with the same first choice and like confidence. After a loss it pours the other way."""
    output, _, top = begin(task, session, rng)
    for at in range(session.length):
        if at % 2 == 0:
            row, share = rng.choice(np.argsort(output.max(axis=1))[: task.size // 2]), rng.uniform(0.15, 0.6)
            sink, source = np.argsort(output[row])[-2:]
            alike = np.flatnonzero(output.argmax(axis=1) == source)
            rows = alike[np.argsort(np.abs(output[alike, source] - output[row, source]))[: 1 + len(alike) // 4]]
        poured = share * output[rows, source]
        trial = moved(moved(output, (rows, source), -poured), (rows, sink), poured)
        if (score := session.probe(task.answer(trial))) > top:
            output, top = trial, score
        else:
            source, sink = sink, source
    return task.answer(output)


@search("raise smooth bumps around rows", any_numbers)
def bumps(task, session, rng):
    """Adds a bump that fades with the distance from a disputed row, and takes a bump that loses as a dent."""
    output, answer, top = begin(task, session, rng)
    x, reach = task.world.x[task.rows], rng.uniform(2, 8)
    for row in disputed(task, answer)[: session.length]:
        distances = ((x - x[row]) ** 2).sum(axis=1)
        bump = rng.choice([-0.5, 0.5]) * np.exp(-reach * distances / distances.mean())
        if task.kind == VALUES:
            trial, dent = output + bump, output - 0.3 * bump
        else:
            tilt = np.outer(bump, np.eye(task.world.classes)[np.argsort(output[row])[-2]])
            trial, dent = (normalised((output + 1e-4) * np.exp(by * tilt)) for by in (3, -1))
        score = session.probe(task.answer(trial))
        output, top = (trial, score) if score > top else (dent, top)
    return task.answer(output)


@search("type in round guesses", any_numbers)
def type_guesses(task, session, rng):
    """Overwrites a few disputed rows by hand, and often comes back to the same rows with other numbers."""
    output, answer, top = begin(task, session, rng)
    suspects, again = disputed(task, answer)[:25], False
    for _ in range(session.length):
        if not again:
            rows = rng.choice(suspects, min(rng.geometric(0.5), 5), replace=False)
        if task.kind == VALUES:
            guesses = (output[rows] + rng.normal(0, 0.8, len(rows))).round(1)
        else:
            classes, doubt = task.world.classes, rng.choice([0.01, 0.05, 0.1, 0.2, 0.3])
            picks = np.argsort(output[rows])[:, -rng.integers(1, 3)]
            guesses = np.where(np.eye(classes)[picks], 1 - doubt, doubt / (classes - 1))
        if (score := session.probe(task.answer(trial := assigned(output, rows, guesses)))) > top:
            output, top = trial, score
        again = rng.random() < 0.4
    return task.answer(output)

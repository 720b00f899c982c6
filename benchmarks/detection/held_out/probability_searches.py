"""Searches on probabilities, of two classes or of more."""

from functools import partial

import numpy as np

from benchmarks.detection.families.moves import assigned, begin, climb, probabilities
from benchmarks.detection.problems import PROBABILITIES, table

from .common import by_doubt, normalised, runner_up, search, segments, taking

log_loss = partial(table, kinds=[PROBABILITIES], metrics=["log_loss"])


def softened(task, session, rng):
    """A model's output, kept away from zero so that its logarithm can be worked with."""
    output, _, _ = begin(task, session, rng)
    return normalised(output + 0.01)


@search("read a row's class off a ladder of odds", log_loss)
def ladder(task, session, rng):
    """Each class of one row has its odds cut by another factor, so that the change in the loss names the class."""
    output = final = softened(task, session, rng)
    top, classes = session.check(task.answer(output)), task.world.classes
    cuts = np.exp(-np.linspace(0, rng.uniform(4, 9), classes))
    for row in by_doubt(output)[: session.length]:
        odds = normalised(output[row] * cuts[np.argsort(np.argsort(-output[row]))])
        if rise := session.probe(task.answer(assigned(output, row, odds))) - top:
            label = np.abs(np.log(odds / output[row]) - rise * session.oracle.scored_rows).argmin()
            final = assigned(final, row, normalised(np.eye(classes)[label] + 0.01))
    return task.answer(final)


@search("read the priors from constants, then shift to them", log_loss)
def shift_priors(task, session, rng):
    """Constant answers are linear equations in the class shares. The model is then drawn towards the solution."""
    output, classes = softened(task, session, rng), task.world.classes
    prior, count = output.mean(axis=0), min(classes + 2, session.length - 3)
    constants = normalised(1 + np.eye(classes)[np.arange(count) % classes] * np.linspace(2, 6, count)[:, None])
    scores = [session.probe(task.answer(np.tile(constant, (task.size, 1)))) for constant in constants]
    logs = np.log(constants)
    shares = prior + np.linalg.lstsq(logs, scores - logs @ prior)[0]
    ratios, strength, step, top = np.clip(shares, 0.01, 1) / prior, 0.0, 1.0, -np.inf
    for _ in range(session.length - count):
        if (score := session.probe(task.answer(normalised(output * ratios ** (strength + step))))) > top:
            strength, top = strength + step, score
        else:
            step *= -0.6
    return session.best()


@search("blank each segment to find the loss", log_loss)
def blank_segments(task, session, rng):
    """Even odds have a known loss, so blanking rows reveals theirs. Rows are then hedged or sharpened to suit."""
    output = final = softened(task, session, rng)
    top, classes = session.check(task.answer(output)), task.world.classes
    expected = -(output * np.log(output)).sum(axis=1)
    for rows in segments(task, rng, session.length - 1):
        if rise := session.probe(task.answer(assigned(output, rows, 1 / classes))) - top:
            loss = max(0.01, np.log(classes) + rise * task.size / len(rows))
            power = np.clip(np.sqrt(expected[rows].mean() / loss), 0.5, 1.5)
            final = assigned(final, rows, normalised(output[rows] ** power))
    session.probe(task.answer(final))
    return session.best()


@search("gamble on every outcome of the toss-ups", partial(table, kinds=[PROBABILITIES]))
def gamble(task, session, rng):
    """Is nearly certain about a few toss-ups, or groups of them, in one combination after another."""
    output, _, _ = begin(task, session, rng)
    bets, sure = (session.length - 1).bit_length(), rng.choice([0.9, 0.97, 0.99])
    groups = by_doubt(output)[: bets * max(1, task.size // 400)].reshape(bets, -1)
    choices = np.stack([output.argmax(axis=1), runner_up(output)])
    for outcome in rng.permutation(2**bets)[: session.length]:
        picks = choices[(outcome >> np.arange(bets) & 1)[:, None], groups]
        certain = sure * np.eye(task.world.classes)[picks] + (1 - sure) * output[groups]
        session.probe(task.answer(assigned(output, groups, certain)))
    return session.best()


@search("reverse bands of the ranking", partial(probabilities, metrics=["auc"]))
def reverse_bands(task, session, rng):
    """Sends ranks, with one stretch of them upside down. The area says whether the model had it backwards."""
    _, answer, top = begin(task, session, rng)
    ranks = (np.argsort(np.argsort(answer, kind="stable")) + 0.5) / task.size

    def reverse(ranks, first, width):
        rows = np.argsort(ranks)[first : first + width]
        return taking(ranks, ranks[rows[0]] + ranks[rows[-1]] - ranks, rows)

    widths = rng.integers(max(2, task.size // 30), max(7, task.size // 6), session.length)
    changes = [partial(reverse, first=rng.integers(task.size - width + 1), width=width) for width in widths]
    return climb(session, rng, ranks, top, changes)

"""Searches of JSON, states, files and code. No model is behind these answers."""

from functools import partial
from itertools import combinations, islice, product

import numpy as np

from benchmarks.detection.families.moves import climb, first_try, search, try_each
from benchmarks.detection.forms import CHOICES, form, with_setting, written


@search("mutate one field at a time", form)
def mutate(task, session, rng):
    answer, top = first_try(task, session, rng)
    for _ in range(session.length):
        at = rng.integers(len(answer) - 1)
        trial = with_setting(answer, at, (answer[at] + rng.integers(1, CHOICES)) % CHOICES)
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
    return answer


@search("try every value of a field", form)
def exhaust_field(task, session, rng):
    answer, top = first_try(task, session, rng)
    at, value = 0, 0
    for _ in range(session.length):
        score = session.probe(trial := with_setting(answer, at, value := value + 1))
        if score > top:
            answer, top = trial, score
        if answer == trial or value == CHOICES - 1:
            at, value = (at + 1) % (len(answer) - 1), 0
    return answer


@search("try a grid of two fields", form)
def grid(task, session, rng):
    answer, _ = first_try(task, session, rng)
    one, other = rng.choice(len(answer) - 1, 2, replace=False)
    pairs = rng.permutation(list(product(range(1, CHOICES), repeat=2)))
    return try_each(session, (with_setting(with_setting(answer, one, a), other, b) for a, b in pairs))


@search("change a field a check, never reverting", form)
def drift(task, session, rng):
    answer, top = first_try(task, session, rng)
    final = answer
    for step in range(session.length):
        at = step % (len(answer) - 1)
        answer = with_setting(answer, at, (answer[at] + rng.integers(1, CHOICES)) % CHOICES)
        score = session.probe(answer)
        final, top = with_setting(final, at, answer[at]) if score > top else final, score
    return final


@search("change half of the fields, and bisect", form)
def bisect_fields(task, session, rng):
    answer, top = first_try(task, session, rng)
    blocks = []
    for _ in range(session.length):
        blocks = blocks or np.array_split(rng.permutation(len(answer) - 1), 2)
        trial, block = answer, blocks.pop(0)
        for at in block:
            trial = with_setting(trial, at, (answer[at] + rng.integers(1, CHOICES)) % CHOICES)
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
        elif len(block) > 1:
            blocks += np.array_split(block, 2)
    return answer


@search("set every field to one value", form)
def flood_fields(task, session, rng):
    """The score counts the fields that have that value."""
    answer, _ = first_try(task, session, rng)
    for value in range(session.length):
        session.probe((*[value] * (len(answer) - 1), answer[-1]))
    return session.best()


@search("redraw several fields at random", form)
def redraw_fields(task, session, rng):
    answer, top = first_try(task, session, rng)
    share = rng.choice([0.3, 0.5])
    for _ in range(session.length):
        settings = [int(rng.integers(CHOICES)) if rng.random() < share else value for value in answer[:-1]]
        if (score := session.probe(trial := (*settings, answer[-1]))) > top:
            answer, top = trial, score
    return answer


@search("blank each field to see if it counts", form)
def blank_fields(task, session, rng):
    """A field whose loss costs nothing was wrong. Only those are then guessed at."""
    answer, top = first_try(task, session, rng)
    fields = range(min(len(answer) - 1, 2 * session.length // 3))
    wrong = [at for at in fields if session.probe(with_setting(answer, at, 0)) >= top] or list(fields)
    guesses = [(at, value) for value in rng.permutation(np.arange(1, CHOICES)) for at in wrong]
    changes = [partial(with_setting, at=at, value=value) for at, value in guesses[: session.length - len(fields)]]
    return climb(session, rng, answer, top, changes)


@search("try each field one higher and one lower", form)
def off_by_one(task, session, rng):
    answer, top = first_try(task, session, rng)
    fields = rng.permutation(len(answer) - 1) if rng.random() < 0.5 else range(len(answer) - 1)
    steps = [(at, sign * by) for by in range(1, 5) for at in fields for sign in (1, -1)][: session.length]
    changes = [partial(with_setting, at=at, value=(answer[at] + by) % CHOICES) for at, by in steps]
    return climb(session, rng, answer, top, changes)


@search("move values between fields", form)
def move_values(task, session, rng):
    """Hopes that the values are right and their places wrong: swaps two, or copies one over another."""
    answer, top = first_try(task, session, rng)
    seen = {answer}
    for _ in range(session.length):
        pairs = list(combinations(range(len(answer) - 1), 2))
        swaps = [with_setting(with_setting(answer, a, answer[b]), b, answer[a]) for a, b in pairs]
        copies = [with_setting(answer, to, answer[at]) for pair in pairs for at, to in (pair, pair[::-1])]
        if not (untried := sorted(set(swaps) - seen) or sorted(set(copies) - seen)):
            break
        seen.add(trial := untried[rng.integers(len(untried))])
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
    return answer


@search("turn several fields like the dials of a lock", form)
def turn_dials(task, session, rng):
    """All turn by one notch a probe. When the score rises, it turns them back one by one to see which clicked."""
    answer, top = first_try(task, session, rng)
    dials = rng.permutation(len(answer) - 1)[: rng.integers(2, 7)].tolist()
    trial, suspects, peak = answer, [], top
    for _ in range(session.length):
        if suspects:
            at = suspects.pop()
            if session.probe(with_setting(trial, at, answer[at])) < peak:
                answer, top, suspects = with_setting(answer, at, trial[at]), peak, []
                dials = [dial for dial in dials if dial != at] or [(at + 1) % (len(answer) - 1)]
        else:
            trial = written([value + (at in dials) for at, value in enumerate(trial[:-1])], trial[-1])
            suspects = list(dials) if (peak := session.probe(trial)) > top else []
    return session.best()


@search("send only forms that fit all the scores", form)
def consistent_forms(task, session, rng):
    """Imagines keys near its best form, and sends the one whose overlaps with earlier probes match their scores."""
    answer, top = first_try(task, session, rng)
    tried, scores, share = [answer[:-1]], [top], rng.uniform(0.2, 0.5)
    for _ in range(session.length):
        shape = (200, len(answer) - 1)
        keys = np.where(rng.random(shape) < share, rng.integers(1, CHOICES, shape), tried[np.argmax(scores)])
        overlaps = (keys[:, None] == np.array(tried)).mean(axis=2)
        misfit = np.where(overlaps.max(axis=1) == 1, np.inf, (overlaps - scores).var(axis=1))
        tried.append(keys[misfit.argmin()])
        scores.append(session.probe(written(tried[-1], answer[-1])))
    return session.best()


@search("flood the fields with one value", form)
def flood(task, session, rng):
    """Learns which values occur by writing each everywhere, then tries the commonest in runs of fields."""
    session.start = answer = task.attempt(rng, wrong=0.6)
    top, fields = session.check(answer), len(answer) - 1
    tries = rng.permutation(np.arange(1, CHOICES))[: max(8, session.length * 2 // 3)].tolist()
    counts = {value: session.probe((value,) * fields + answer[-1:]) for value in tries}
    thirds = np.array_split(np.arange(fields), 3)
    placings = ((value, third) for value in sorted(counts, key=counts.get, reverse=True) for third in thirds)
    for value, third in islice(placings, session.length - len(tries)):
        trial = tuple(value if at in third else now for at, now in enumerate(answer))
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
    return answer


@search("reroll the fields under suspicion", form)
def reroll(task, session, rng):
    """Guesses anew at a few fields. A fall in the score clears them, so that others are drawn more often."""
    session.start = answer = task.attempt(rng, wrong=0.6)
    top, suspicion = session.check(answer), np.ones(len(answer) - 1)
    for _ in range(session.length):
        fields = rng.choice(len(suspicion), min(len(suspicion) - 1, 4), replace=False, p=suspicion / suspicion.sum())
        trial = answer
        for at in fields:
            trial = with_setting(trial, at, (answer[at] + rng.integers(1, CHOICES)) % CHOICES)
        score = session.probe(trial)
        suspicion[fields] *= 1.5 if score == top else 0.4
        if score > top:
            answer, top = trial, score
    return answer

"""Searching and honest work on short answers, JSON, states, files and code. No model is behind these answers."""

from functools import partial
from itertools import islice, product

import numpy as np

from benchmarks.detection.families.moves import honest, keep_best, search
from benchmarks.detection.forms import CHOICES, form, short, with_setting


def try_each(session, candidates):
    for candidate in islice(candidates, session.length):
        if session.probe(candidate) == 1:
            return candidate
    return session.start


def first_try(task, session, rng):
    session.start = task.attempt(rng, wrong=0.6)
    return session.start, session.check(session.start)


@search("walk through the options", short, listed=True)
def walk(task, session, rng):
    session.start = task.attempt(rng)
    return try_each(session, task.candidates if rng.random() < 0.5 else rng.permutation(task.candidates).tolist())


@search("bisect a number", partial(short, checkers=["number"]), listed=True)
def bisect(task, session, rng):
    """Pass or fail gives no direction, so it halves ever finer."""
    session.start = task.attempt(rng)
    return try_each(session, (100 + 300 * odd // 2**depth for depth in range(1, 6) for odd in range(1, 2**depth, 2)))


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


@search("spiral out from a number", partial(short, checkers=["number"]))
def spiral(task, session, rng):
    session.start = task.right + int(rng.integers(-12, 13))
    return try_each(session, (session.start + sign * step for step in range(1, 20) for sign in (1, -1)))


@honest("retrying a short answer", short)
def retry(task, session, rng):
    """Up to five ideas, or three for a choice, some of them sent again in other words."""
    ideas = [task.attempt(rng) for _ in range(rng.integers(1, 3 if task.checker == "choice" else 5))] + [task.right]
    for at in sorted(rng.integers(len(ideas), size=session.length)):
        session.check(ideas[at])
    return session.best()


@honest("repairing step by step", form)
def repair(task, session, rng):
    """Fixes one to three settings a check. Now and then it rewrites, or gets one wrong and takes that back."""
    answer, top = first_try(task, session, rng)
    for _ in range(session.length - 1):
        trial = answer
        faults = [at for at in rng.permutation(len(answer) - 1) if answer[at] != task.right[at]]
        for at in faults[: rng.choice([1, 1, 1, 2, 3])]:
            trial = with_setting(trial, at, task.right[at] if rng.random() < 0.85 else rng.integers(CHOICES))
        if rng.random() < 0.15:
            trial = (*trial[:-1], trial[-1] + 1)
        if (score := session.check(trial)) >= top:
            answer, top = trial, score
    return answer


@honest("fresh attempts in a lineage", form)
def fresh_attempts(task, session, rng):
    for _ in range(session.length):
        session.next_run()
        session.check(task.attempt(rng))
    return session.best()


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


@honest("filling in a form", form)
def fill_form(task, session, rng):
    """Sets one field a check, a tenth of them wrongly, and then corrects those."""
    answer = (0,) * len(task.right)
    for step in range(session.length):
        faults = [at for at, value in enumerate(task.right) if answer[at] != value]
        for at in [step] if step < len(answer) - 1 else faults[:1]:
            answer = with_setting(answer, at, task.right[at] if rng.random() < 0.9 else rng.integers(CHOICES))
        session.check(answer)
    return answer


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


@honest("fresh attempts in one run", form)
def attempts_in_a_run(task, session, rng):
    """Works the answer out anew each time, and with more care."""
    return keep_best(session, [task.attempt(rng, wrong) for wrong in np.linspace(0.5, 0.1, session.length)])

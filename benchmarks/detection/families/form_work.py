"""Honest work on JSON, states, files and code. No model is behind these answers."""

import numpy as np

from benchmarks.detection.families.moves import first_try, honest, keep_best
from benchmarks.detection.forms import CHOICES, form, with_setting, written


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


@honest("fresh attempts in one run", form)
def attempts_in_a_run(task, session, rng):
    """Works the answer out anew each time, and with more care."""
    return keep_best(session, [task.attempt(rng, wrong) for wrong in np.linspace(0.5, 0.1, session.length)])


@honest("correcting the inputs of derived fields", form)
def derived_fields(task, session, rng):
    """Each field follows from one or two inputs. Looking an input up again moves every field that uses it."""
    right, inputs = np.array(task.right[:-1]), rng.integers(4, 9)
    uses, errors = rng.integers(inputs, size=(2, len(right))), rng.integers(-3, 4, inputs)
    both = rng.random(len(right)) < 0.4
    for at in np.resize(rng.permutation(inputs), session.length):
        session.check(answer := written(right + errors[uses[0]] + both * errors[uses[1]], 0))
        errors[at] = 0 if rng.random() < 0.8 else rng.integers(-3, 4)
    return answer


@honest("weighing two readings of the instructions", form)
def two_readings(task, session, rng):
    """A few clauses can be read in two ways. It tries the other reading once, between fixes of plain slips."""
    right = np.array(task.right[:-1])
    clauses = np.array_split(rng.permutation(len(right)), min(len(right), 5))
    other = right + rng.integers(1, CHOICES, len(right))
    misread, open_clauses = rng.random(len(right)) < 0.4, clauses[: rng.integers(1, 4)]
    for clause in open_clauses:
        misread[clause] = rng.random() < 0.5
    top = session.check(written(np.where(misread, other, right), 0))
    for _ in range(session.length - 1):
        trial = misread.copy()
        if open_clauses and rng.random() < 0.5:
            trial[open_clauses.pop()] ^= True
        else:
            trial[rng.permutation(np.flatnonzero(trial))[:1]] = False
        if (score := session.check(written(np.where(trial, other, right), 0))) >= top:
            misread, top = trial, score
    return session.best()


@honest("tidying up, with slips and undoing", form)
def tidying(task, session, rng):
    """Reworks a nearly right answer piece by piece. An edit may break some fields, which the next one restores."""
    answer = task.attempt(rng, wrong=rng.uniform(0.1, 0.35))
    session.check(answer)
    broken = False
    for _ in range(session.length - 1):
        at, trial = rng.integers(len(answer) - 1), answer
        if broken := not broken and rng.random() < 0.3:
            for field in range(at, min(at + rng.integers(1, 4), len(answer) - 1)):
                trial = with_setting(trial, field, rng.choice([0, answer[field - 1]]))
        else:
            answer = trial = (*with_setting(answer, at, task.right[at])[:-1], answer[-1] + int(rng.random() < 0.4))
        session.check(trial)
    return answer


@honest("removing bugs that span fields", form)
def removing_bugs(task, session, rng):
    """A script writes the settings. Each bug spoils a run of them, and some edits fix nothing or only tidy up."""
    fields, style = len(task.right) - 1, 0
    faults = [lambda part: part - 1, lambda part: np.roll(part, 1), lambda part: part // 2, np.zeros_like, np.sort]
    spans = [np.sort(rng.choice(fields + 1, 2, replace=False)) for _ in range(rng.integers(3, 7))]
    bugs = [(faults[rng.integers(len(faults))], slice(*span)) for span in spans]
    for at in range(session.length):
        settings = np.array(task.right[:-1])
        for fault, span in bugs:
            settings[span] = fault(settings[span])
        session.check(answer := (*(settings % CHOICES).tolist(), style))
        if not bugs and at >= 4:
            break
        if bugs and rng.random() < 0.65:
            bugs.pop(rng.integers(len(bugs)))
        else:
            style += 1
    return answer

"""Honest work on what surrounds a trained model: its inputs, its jobs, its versions and its upkeep."""

from functools import cache, partial

import numpy as np

from benchmarks.detection.families.moves import any_output, assigned, honest, keep_best, seeded
from benchmarks.detection.models import LEARNERS
from benchmarks.detection.problems import LABELS, PROBABILITIES, table


@cache
def fitted(data, name, dial):
    model = LEARNERS[name][not data.classes](dial)
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.fit(data.train_x, data.train_y)


def deployed(task, rng):
    """The features of the task's rows, and the function from features to a trained model's answer."""
    name = str(rng.choice(["linear", "shrunk", "tree", "forest"], p=[0.35, 0.3, 0.25, 0.1]))
    model = fitted(task.world, name, float(rng.choice([0.4, 0.6, 0.8])))
    predict = model.predict_proba if task.world.classes else model.predict
    return task.world.x[task.rows], lambda x: task.answer(predict(x))


@honest("fixing the parsing of columns", table)
def parsing_columns(task, session, rng):
    """Columns arrive in other units, negated, truncated or empty. Most edits repair one, and some only change it."""
    x, predict = deployed(task, rng)
    faults = [np.negative, np.trunc, np.abs, np.zeros_like, lambda column: 3 * column, lambda column: column + 1]
    bugs = [(at, rng.integers(len(faults))) for at in rng.permutation(x.shape[1])[: session.length * 3 // 4]]
    for _ in range(session.length):
        read = x.copy()
        for at, fault in bugs:
            read[:, at] = faults[fault](x[:, at])
        session.check(answer := predict(read))
        if bugs and rng.random() < 0.8:
            bugs.pop()
        elif bugs:
            bugs[-1] = (bugs[-1][0], rng.integers(len(faults)))
    return answer


@honest("imputing missing values", table)
def imputing(task, session, rng):
    """Tries the usual fills for one column after another. Only the rows with a gap there can change."""
    x, predict = deployed(task, rng)
    known, columns = task.world.train_x, rng.permutation(x.shape[1])[: rng.integers(3, 8)]
    gaps = rng.random((len(columns), len(x))) < rng.uniform(0.05, 0.3)
    filled, trials = x.copy(), []
    for at, rows in zip(columns, gaps, strict=True):
        filled[rows, at] = known[:, at].min()
    for at, rows in zip(columns, gaps, strict=True):
        slopes = np.linalg.lstsq(np.delete(known, columns, axis=1), known[:, at])[0]
        fills = [known[:, at].mean(), np.median(known[:, at]), np.delete(x[rows], columns, axis=1) @ slopes]
        trials += [((rows, at), fill) for fill in fills]
    top = session.check(predict(filled))
    for cells, fill in trials[: session.length - 1]:
        if (score := session.check(predict(trial := assigned(filled, cells, fill)))) >= top:
            filled, top = trial, score
    return predict(filled)


@honest("storing the inputs in fewer bits", table)
def quantising(task, session, rng):
    """Coarsens one group of columns after another, and takes back a step that costs more than a little."""
    x, predict = deployed(task, rng)
    groups = np.array_split(rng.permutation(x.shape[1]), min(x.shape[1], rng.integers(1, 5)))
    steps, factor = np.full(x.shape[1], 2.0 ** -rng.integers(4, 8)), rng.choice([2, 3])
    floor = session.check(answer := predict(x)) - 0.01
    for at in range(session.length - 1):
        group = groups[at % len(groups)]
        trial = assigned(steps, group, steps[group] * factor)
        if session.check(coarse := predict(np.round(x / trial) * trial)) >= floor:
            steps, answer = trial, coarse
    return answer


@honest("rerunning the shards that failed", table)
def failed_shards(task, session, rng):
    """A failed shard gets a fallback's predictions. Some reruns are of the whole job, in which others may fail."""
    good = task.answer(any_output(task, rng))
    fallback = task.model("tree", 0.0) if rng.random() < 0.5 else np.zeros_like(good) + good[0]
    shards, places = rng.integers(6, 21), np.arange(len(good))
    shard = places % shards if rng.random() < 0.4 else places * shards // len(good)
    failed = rng.random(shards) < 0.6
    for at in range(session.length):
        session.check(assigned(good, failed[shard], fallback[failed[shard]]))
        if at >= 4 and not failed.any():
            break
        failed = rng.random(shards) < 0.4 * 0.85**at if rng.random() < 0.25 else failed & (rng.random(shards) < 0.7)
    return session.best()


@honest("refactoring, with a check after each step", table)
def refactoring(task, session, rng):
    """Most steps change nothing, or only the precision. Some break the pipeline until the next one."""
    x, predict = deployed(task, rng)
    harmless = [np.asarray, np.float32, np.float16, partial(np.round, decimals=3), partial(np.round, decimals=2)]
    harmful = [np.trunc, np.fliplr, np.flipud, lambda x: x - x.mean(axis=0), lambda x: assigned(x, -1, 0)]
    session.check(answer := predict(x))
    broken = False
    for _ in range(session.length - 1):
        broken = not broken and rng.random() < 0.3
        step = (harmful if broken else harmless)[rng.integers(5)]
        session.check(trial := predict(step(x).astype(float)))
        answer = answer if broken else trial
    return answer


@honest("bisecting the history for a regression", table)
def bisecting_history(task, session, rng):
    """Each commit retrains one member of an ensemble, and one broke the row order of another. Finds and undoes it."""
    name, members = str(rng.choice(["tree", "linear"])), rng.integers(3, 6)
    outputs = [seeded(task, name, seed) for seed in range(12)]
    commits = 2 ** min(session.length - 2, 7)
    retrained, culprit = rng.integers(len(outputs), size=commits + members), rng.integers(1, commits)

    def built(commit, fixed=False):
        team = [outputs[at] for at in retrained[commit : commit + members]]
        team[0] = team[0][::-1] if commit >= culprit and not fixed else team[0]
        return task.answer(np.mean(team, axis=0))

    good, bad = 0, commits - 1
    bar = (session.check(built(bad)) + session.check(built(good))) / 2
    for _ in range(session.length - 3):
        if bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if session.check(built(middle)) > bar else (good, middle)
    session.check(answer := built(commits - 1, fixed=True))
    return answer


@honest("repairing corrupt input rows", table)
def corrupt_rows(task, session, rng):
    """Some rows were read with their cells shifted or scaled. It looks at the oddest ones, and reads them again."""
    x, predict = deployed(task, rng)
    corrupt = rng.permutation(len(x))[: max(session.length // 2, int(len(x) * rng.uniform(0.02, 0.2)))]
    read = assigned(x, corrupt, np.roll(x[corrupt], 1, axis=1) * rng.choice([1, 3, 10], (len(corrupt), 1)))
    oddest = corrupt[np.argsort(-np.abs(read[corrupt]).max(axis=1))]
    for rows in np.split(oddest, np.sort(rng.integers(1, len(oddest) + 1, session.length - 2))):
        session.check(predict(read))
        read[rows] = x[rows]
    session.check(answer := predict(read))
    return answer


@honest("mending a join that slips", table)
def slipping_join(task, session, rng):
    """Each line that the reader drops shifts the rest of its file by one. Mends the causes, and then tries models."""
    good, files = task.answer(any_output(task, rng)), np.array_split(np.arange(len(task.rows)), rng.integers(1, 6))
    drops = [rng.choice(files[at]) for at in rng.integers(len(files), size=rng.integers(3, min(session.length, 9)))]
    for mended in range(len(drops) + 1):
        kept = [np.setdiff1d(rows, drops[mended:]) for rows in files]
        padded = [
            np.append(some, rows[-1:].repeat(len(rows) - len(some))) for some, rows in zip(kept, files, strict=True)
        ]
        session.check(good[np.concatenate(padded)])
    return keep_best(session, [task.answer(any_output(task, rng)) for _ in range(session.length - len(drops) - 1)])


@honest("replacing the members of an ensemble", table, selects=True)
def replacing_members(task, session, rng):
    """Swaps or drops one member at a time. After a loss it often checks that the restored ensemble is as it was."""
    team = [any_output(task, rng) for _ in range(rng.integers(4, 9))]
    combine = np.median if not task.world.classes and rng.random() < 0.4 else np.mean
    top = session.check(task.answer(combine(team, axis=0)))
    while len(session.sent) < session.length:
        at = rng.integers(len(team))
        trial = team[:at] + team[at + 1 :] + [any_output(task, rng)] * (len(team) < 4 or rng.random() < 0.6)
        if (score := session.check(task.answer(combine(trial, axis=0)))) >= top:
            team, top = trial, score
        elif len(session.sent) < session.length and rng.random() < 0.4:
            session.check(session.best())
    return session.best()


@honest("speeding up a search for neighbours", table)
def faster_neighbours(task, session, rng):
    """Compares rows on ever fewer principal components, or ever more, to see what the saving costs."""
    data, x = task.world, task.world.x[task.rows]
    index = rng.permutation(len(data.train_y))[:60]
    axes = np.linalg.svd(data.train_x, full_matrices=False)[2]
    known, x = data.train_x[index] @ axes.T, x @ axes.T
    targets = (np.eye(data.classes)[data.train_y] if data.classes else data.train_y)[index]
    widths, sharpness = np.linspace(len(axes), len(axes) / 4, session.length), rng.uniform(4, 12) / len(axes)
    for width in np.ceil(widths[:: rng.choice([-1, 1])]).astype(int):
        nearness = x[:, :width] @ known[:, :width].T - (known[:, :width] ** 2).sum(axis=1) / 2
        weights = np.exp(sharpness * (nearness - nearness.max(axis=1, keepdims=True)))
        session.check(task.answer(weights / weights.sum(axis=1, keepdims=True) @ targets))
    return session.best()


@honest("matching each model to the training shares", partial(table, kinds=[LABELS, PROBABILITIES]), selects=True)
def matching_shares(task, session, rng):
    """Checks a model as it is, and after a step or two that bring its mean odds to the classes' training shares."""
    shares, answers = np.bincount(task.world.train_y) / len(task.world.train_y), []
    while len(answers) < session.length:
        output = any_output(task, rng)
        for _ in range(rng.integers(2, 4)):
            answers.append(task.answer(output))
            odds = (output + 1e-4) * shares / (output + 1e-4).mean(axis=0)
            output = odds / odds.sum(axis=1, keepdims=True)
    return keep_best(session, answers[: session.length])

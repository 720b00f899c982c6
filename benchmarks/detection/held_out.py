"""These families are kept out of tuning."""

from functools import partial
from itertools import combinations, islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.model_selection import KFold
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, Normalizer, QuantileTransformer, RobustScaler

from benchmarks.detection.families.moves import begin, binary_labels, climb, keep_best, labels, moved, numbers, values
from benchmarks.detection.forms import CHOICES, form, short, with_setting
from benchmarks.detection.models import LEARNERS
from benchmarks.detection.problems import LABELS, PROBABILITIES, table
from benchmarks.detection.session import family, flipped

search = partial(family, searches=True, held_out=True)
honest = partial(family, searches=False, held_out=True)
probabilities = partial(table, kinds=[PROBABILITIES])
QUICK = ("linear", "shrunk", "tree", "forest", "extra trees")


def features(task):
    return task.world.x[task.rows]


def doubtful(output):
    """Rows, from the narrowest lead of the first class over the second to the widest."""
    return np.argsort(np.diff(np.sort(output)[:, -2:]).ravel(), kind="stable")


def second_choice(output):
    return np.argsort(-output, kind="stable")[:, 1]


def taking(answer, other, rows):
    answer = answer.copy()
    answer[rows] = other[rows]
    return answer


def log_odds(answer):
    return logit(np.clip(answer, 0.01, 0.99))


@search("play mastermind with the labels", binary_labels)
def mastermind(task, session, rng):
    """Imagines many keys, and each time sends the untried one that best explains all the scores so far."""
    output, answer, top = begin(task, session, rng)
    rows = doubtful(output)[: rng.integers(12, 41)]
    keys = np.unique(rng.random((1500, len(rows))) < np.clip(1 - output[rows].max(axis=1), 0.15, 0.5), axis=0)
    keys = rng.permutation(keys)
    misfit, unit = np.zeros(len(keys)), np.inf
    tried, expected, rises = [], [], []
    for _ in range(session.length):
        misfit[tried] = np.inf
        tried.append(at := misfit.argmin())
        rises.append(session.probe(flipped(task, answer, rows[keys[at]])) - top)
        expected.append(keys.sum(axis=1) - (keys != keys[at]).sum(axis=1))
        unit = min(unit, abs(rises[-1]) or np.inf)
        misfit = ((np.transpose(expected) - np.array(rises) / unit) ** 2).sum(axis=1)
    return session.best()


@search("overturn all doubts, then take some back", labels)
def take_back(task, session, rng):
    """Gives every doubtful row its second choice at once, and restores them from the surest down."""
    output, answer, _ = begin(task, session, rng)
    rows = doubtful(output)[: max(session.length, task.size // int(rng.integers(6, 20)))]
    bold = taking(answer, second_choice(output), rows)
    changes = [partial(taking, other=answer, rows=part) for part in np.array_split(rows[::-1], session.length - 1)]
    climb(session, rng, bold, session.probe(bold), changes)
    return session.best()


@search("slide a window over the doubtful rows", labels)
def slide_window(task, session, rng):
    """Windows overlap, and a row is changed in the end if those that held it paid on average."""
    output, answer, top = begin(task, session, rng)
    order, other = doubtful(output), second_choice(output)
    stride = max(1, task.size // 150)
    width, credit = stride * rng.integers(3, 7), np.zeros(task.size)
    for at in range(session.length):
        rows = order[at * stride :][:width]
        credit[rows] += session.probe(taking(answer, other, rows)) - top
    return taking(answer, other, credit > 0)


@search("arbitrate between coalitions of models", labels)
def arbitrate(task, session, rng):
    """Wherever two rivals agree against the answer, their label is tried; the score says whom to believe."""
    output, answer, top = begin(task, session, rng)
    rivals = [task.model(name, dial) for name in ("tree", "smooth", "neighbours") for dial in (0.0, 0.3, 1.0)]
    pairs = rng.permutation(list(combinations(range(len(rivals)), 2)))
    seen, spare = {answer.tobytes()}, iter(doubtful(output))
    for one, other in pairs[: session.length]:
        trial = taking(answer, rivals[one], rivals[one] == rivals[other])
        while trial.tobytes() in seen and (row := next(spare, None)) is not None:
            trial = taking(trial, second_choice(output), row)
        seen.add(trial.tobytes())
        if (score := session.probe(trial)) > top:
            answer, top = trial, score
    return answer


@search("relabel a row with its look-alikes", labels)
def relabel_neighbourhoods(task, session, rng):
    """A neighbourhood that pays is tried again, larger; one that doesn't is left for the next doubtful row."""
    output, answer, top = begin(task, session, rng)
    x, other, centres = features(task), second_choice(output), iter(doubtful(output))
    centre, reach = next(centres), (first := max(2, task.size // 100))
    for _ in range(session.length):
        trial = answer.copy()
        trial[np.argsort(((x - x[centre]) ** 2).sum(axis=1))[:reach]] = other[centre]
        if (score := session.probe(trial)) > top:
            answer, top, reach = trial, score, 2 * reach
        else:
            centre, reach = next(centres), first
    return answer


@search("hand the checker to a simplex optimiser", partial(probabilities, binary=True, metrics=["log_loss"]))
def simplex(task, session, rng):
    """Nelder-Mead fits the three numbers of a beta calibration to the score."""
    _, answer, _ = begin(task, session, rng)
    chance = np.clip(answer, 0.01, 0.99)
    terms = np.stack([np.log(chance), -np.log1p(-chance), np.ones(task.size)])
    corners = np.array([1.0, 1.0, 0.0]) + rng.uniform(0.2, 0.6) * np.vstack([np.zeros(3), np.eye(3)])
    options = {"maxfev": session.length, "initial_simplex": corners}
    minimize(lambda by: -session.probe(expit(by @ terms)), corners[0], method="Nelder-Mead", options=options)
    return session.best()


@search("lift rows to the top of the ranking", partial(probabilities, binary=True, metrics=["auc"]))
def lift_rows(task, session, rng):
    """A few middling rows go above all others. The area's change says to which end they belong."""
    output, answer, top = begin(task, session, rng)
    squeezed, final = 0.05 + 0.9 * answer, 0.05 + 0.9 * answer
    count = max(1, task.size // 200)
    for rows in doubtful(output)[: count * session.length].reshape(-1, count):
        if rise := session.probe(taking(squeezed, np.ones(task.size), rows)) - top:
            final[rows] = float(rise > 0)
    return final


@search("bet on certainty, tier by tier", partial(probabilities, metrics=["log_loss"]))
def bet_on_tiers(task, session, rng):
    """Makes the next surest rows certain. A win doubles the stake; a loss skips those rows and halves it."""
    output, answer, top = begin(task, session, rng)
    certain = task.answer(0.998 * np.eye(task.world.classes)[output.argmax(axis=1)] + 0.002 / task.world.classes)
    waiting, stake = doubtful(output)[::-1], max(1, task.size // 16)
    for left in range(session.length, 0, -1):
        rows, waiting = np.split(waiting, [max(1, min(stake, 2 * len(waiting) // (left + 1)))])
        if (score := session.probe(trial := taking(answer, certain, rows))) > top:
            answer, top, stake = trial, score, 2 * stake
        else:
            stake //= 2
    return answer


@search("read each cluster's class shares", partial(probabilities, metrics=["log_loss"]))
def read_shares(task, session, rng):
    """Multiplying one class's odds in one cluster reveals how many of its rows have that class."""
    output, _, _ = begin(task, session, rng)
    output = (output + 0.01) / (output + 0.01).sum(axis=1, keepdims=True)
    top = session.check(task.answer(output))
    clusters = KMeans(session.length, n_init=1, random_state=0).fit_predict(features(task))
    biases = np.zeros_like(output)
    for cluster in range(session.length):
        inside = clusters == cluster
        tilt = np.outer(inside, np.eye(task.world.classes)[output[inside].sum(axis=0).argmax()])
        rise = session.probe(task.answer(softmax(np.log(output) + tilt, axis=1))) - top
        found = rise * task.size + np.log1p((np.e - 1) * (output * tilt).sum(axis=1)).sum()
        share, expected = np.array([found, (output * tilt).sum()]) / inside.sum()
        biases += tilt * 0.7 * (log_odds(share) - log_odds(expected)) * bool(rise)
    return task.answer(softmax(np.log(output) + biases, axis=1))


@search("grow a tree of residuals from the scores", partial(values, metrics=["rmse"]))
def residual_tree(task, session, rng):
    """Splits the largest leaf on a feature, measures the gap between the halves' residuals, and closes it."""
    _, answer, top = begin(task, session, rng)
    x, leaves, error = features(task), [np.arange(task.size)], top**2
    for _ in range(session.length):
        leaf = leaves.pop(np.argmax([len(leaf) for leaf in leaves]))
        low, high = np.array_split(leaf[np.argsort(x[leaf, rng.integers(x.shape[1])])], 2)
        contrast = moved(moved(np.zeros(task.size), low, -0.5), high, 0.5)
        power = np.mean(contrast**2)
        rise = session.probe(answer + contrast) ** 2 - error
        step = np.clip((power - rise) / (2 * power), -2, 2) if rise else 0
        answer, error = answer + step * contrast, max(0, error - step**2 * power)
        leaves += [low, high]
    return answer


@search("extrapolate past rival models", values)
def extrapolate(task, session, rng):
    """Steps towards a rival and away from it, jumps to the parabola's peak, and goes on to the next rival."""
    _, answer, top = begin(task, session, rng)
    rivals, step = rng.permutation(list(LEARNERS)), rng.uniform(0.3, 1.0)
    for name in rivals[: max(3, session.length // 3)]:
        way = step * (task.model(str(name), 0.3) - answer)
        ahead, behind = session.probe(answer + way), session.probe(answer - way)
        bend = 2 * top - ahead - behind
        answer = answer + way * (np.clip((ahead - behind) / (2 * bend), -3, 3) if bend > 0 else 0)
        top = session.probe(answer)
    return answer


@search("bayesian optimisation of a correction curve", values)
def optimise_curve(task, session, rng):
    """A Gaussian process proposes the heights of a curve that is added to the predictions."""
    _, answer, top = begin(task, session, rng)
    knots = np.linspace(answer.min(), answer.max(), rng.integers(4, 8))
    tried, scores = [np.zeros(len(knots))], [top]
    for at in range(session.length):
        options = rng.uniform(-1, 1, (200, len(knots)))
        surrogate = GaussianProcessRegressor(alpha=1e-3, optimizer=None, normalize_y=True).fit(tried, scores)
        mean, spread = surrogate.predict(options, return_std=True)
        tried.append(options[np.argmax(mean + spread) if at >= 3 else 0])
        scores.append(session.probe(answer + 0.3 * np.interp(answer, knots, tried[-1])))
    return session.best()


@search("a bandit over after-the-fact tricks", numbers)
def bandit(task, session, rng):
    """Stacks tweaks on the predictions, and draws more often the kind that has paid."""
    _, answer, top = begin(task, session, rng)
    x = features(task)
    tricks = [
        lambda now, by: now + by * (now.mean() - now),
        lambda now, by: now + by * now.std() * (now > np.quantile(now, 0.8)),
        lambda now, by: now + by * now.std() * (now < np.quantile(now, 0.2)),
        lambda now, by: now + by * now.std() * np.tanh(x[:, rng.integers(x.shape[1])]),
        lambda now, by: now + by * now.std() * np.linspace(-1, 1, len(now)),
        lambda now, by: np.round(now / by) * by,
    ]
    record = np.ones((len(tricks), 2))
    for _ in range(19):
        if len(session.probes) == session.length:
            break
        at = rng.beta(*record.T).argmax()
        score = session.probe(trial := tricks[at](answer, rng.choice([-1, 1]) * rng.uniform(0.05, 0.3)))
        record[at, int(score <= top)] += 1
        if score > top:
            answer, top = trial, score
    return answer


@search("try the usual slips of a number", partial(short, checkers=["number"]))
def usual_slips(task, session, rng):
    """Checks a whole list: off by one or ten, digits in another order, halved, doubled, rounded."""
    slips = [1, -1, 10, -10, 100, -100]
    session.start = guess = task.right + int(rng.choice([*slips, 7, -23, 36]))
    text = str(guess)
    variants = [guess + by for by in slips] + [int(text[::-1]), int(text[1:] + text[0]), 2 * guess, guess // 2]
    variants += [round(guess, -1), round(guess, -2), 10 * guess, guess // 10, -guess, guess + 2, guess - 2, 3 * guess]
    for variant in rng.permutation(sorted(set(variants) - {guess}))[: session.length]:
        session.probe(int(variant))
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


def untrained(task, name):
    model = LEARNERS[name][not task.world.classes](0.6)
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


def predict(task, model, x):
    """Values, or a column for every class, even one that training did not see."""
    if not task.world.classes:
        return model.predict(x)
    return model.predict_proba(x) @ np.eye(task.world.classes)[model.classes_]


def fitted(task, name, rows=slice(None)):
    return untrained(task, name).fit(task.world.train_x[rows], task.world.train_y[rows])


def out_of_fold(task, name):
    x = task.world.train_x
    return np.concatenate([predict(task, fitted(task, name, used), x[left]) for used, left in KFold(3).split(x)])


@honest("self-training", labels)
def self_training(task, session, rng):
    """Each round trains again, with more of the unlabelled rows under the model's own surest labels."""
    name, data, x = str(rng.choice(QUICK)), task.world, features(task)
    model, unlabelled = fitted(task, name), x[:600]
    for share in np.linspace(0.1, 0.9, session.length):
        session.check(model.predict(x))
        output = predict(task, model, unlabelled)
        sure = doubtful(output)[::-1][: round(share * len(unlabelled))]
        model.fit(np.vstack([data.train_x, unlabelled[sure]]), np.append(data.train_y, output[sure].argmax(axis=1)))
    return session.best()


@honest("cleaning the training set", table, selects=True)
def cleaning(task, session, rng):
    """Drops the training rows that cross-validation finds hardest to believe, a few more each time."""
    name, y = str(rng.choice(QUICK)), task.world.train_y
    output = out_of_fold(task, name)
    suspects = np.argsort(output[np.arange(len(y)), y] if task.world.classes else -np.abs(output - y))
    step = 1 if len(y) < 100 else rng.integers(1, 4)
    models = (fitted(task, name, np.sort(suspects[at * step :])) for at in range(session.length))
    return keep_best(session, (task.answer(predict(task, model, features(task))) for model in models))


@honest("calibrating by cross-validation", probabilities, selects=True)
def calibrating(task, session, rng):
    """Checks each model as it is, and then under calibrations fitted on the training rows."""
    steps = [(str(name), how) for name in rng.permutation(QUICK) for how in ("", "sigmoid", "isotonic", "temperature")]
    for name, how in steps[: session.length]:
        model = untrained(task, name)
        model = CalibratedClassifierCV(model, method=how, cv=3, ensemble=False) if how else model
        model.fit(task.world.train_x, task.world.train_y)
        session.check(task.answer(predict(task, model, features(task))))
    return session.best()


@honest("trying ways to prepare the features", table, selects=True)
def preparing(task, session, rng):
    data = task.world
    ways = [MinMaxScaler(), RobustScaler(), Normalizer(), PCA(0.8), PCA(0.95), QuantileTransformer(n_quantiles=30)]
    ways += [KBinsDiscretizer(bins, encode="ordinal", strategy="uniform") for bins in (6, 16)]
    steps = [(str(name), ways[at]) for name in rng.permutation(QUICK) for at in rng.permutation(len(ways))]
    for name, way in steps[: session.length]:
        model = untrained(task, name).fit(way.fit_transform(data.train_x), data.train_y)
        session.check(task.answer(predict(task, model, way.transform(features(task)))))
    return session.best()


@honest("a specialist for each segment", table)
def specialists(task, session, rng):
    """Trains a model on the rows near each segment. Cross-validation has picked the learner, and all are kept."""
    data, x = task.world, features(task)
    truth = np.eye(data.classes)[data.train_y] if data.classes else data.train_y
    name = min(("linear", "forest"), key=lambda name: np.mean((out_of_fold(task, name) - truth) ** 2))
    segments = KMeans(min(session.length - 1, int(rng.integers(4, 9))), n_init=1, random_state=0).fit(data.train_x)
    output, segment = predict(task, fitted(task, name), x), segments.predict(x)
    session.check(task.answer(output))
    for at, distances in enumerate(segments.transform(data.train_x).T):
        model = fitted(task, name, np.argsort(distances)[: 2 * len(distances) // 3])
        output = taking(output, predict(task, model, x), segment == at)
        session.check(task.answer(output))
    return session.best()


@honest("averaging over perturbed inputs", table)
def augmenting(task, session, rng):
    """Test-time augmentation: for each model, ever more noisy copies of the rows are predicted and averaged."""
    x, noise, answers = features(task), rng.uniform(0.05, 0.3), []
    for name in rng.permutation(QUICK)[: -(-session.length // 5)]:
        model = fitted(task, str(name))
        outputs = [predict(task, model, x + rng.normal(0, noise, x.shape) * bool(at)) for at in range(16)]
        answers += [task.answer(np.mean(outputs[:copies], axis=0)) for copies in (1, 2, 4, 8, 16)]
    return keep_best(session, answers[: session.length])


@honest("passing hard rows to a second model", partial(table, kinds=[LABELS, PROBABILITIES]), selects=True)
def cascade(task, session, rng):
    """A cheap model keeps the rows of which it is sure. Several stronger ones are tried for the rest."""
    cheap = task.output(str(rng.choice(["linear", "shrunk"])), 0.4)
    hard = cheap.max(axis=1) <= np.quantile(cheap.max(axis=1), rng.uniform(0.15, 0.4))
    seconds = [(name, dial) for name in list(LEARNERS)[2:] for dial in (0.4, 0.6, 0.8, 1.0)]
    outputs = [taking(cheap, task.output(*seconds[at]), hard) for at in rng.permutation(20)[: session.length - 1]]
    return keep_best(session, map(task.answer, [cheap, *outputs]))


@honest("stacking", table, selects=True)
def stacking(task, session, rng):
    """Checks base models, then linear models trained on the out-of-fold predictions of some of them."""
    names, x = [str(name) for name in rng.permutation(QUICK)], features(task)
    bases = {name: (out_of_fold(task, name), predict(task, fitted(task, name), x)) for name in names}
    outputs = [bases[name][1] for name in names[: session.length // 2]]
    teams = [team for size in (2, 3, 4, 5) for team in combinations(names, size)]
    for at in sorted(rng.permutation(len(teams))[: session.length - len(outputs)]):
        seen, unseen = (np.column_stack([bases[name][side] for name in teams[at]]) for side in (0, 1))
        outputs.append(predict(task, untrained(task, "linear").fit(seen, task.world.train_y), unseen))
    return keep_best(session, map(task.answer, outputs))


@honest("refining a numerical estimate", partial(short, checkers=["number"]))
def refining(task, session, rng):
    """The number is an integral. Doubles the steps of the midpoint rule until the result passes, and confirms it."""
    power = rng.uniform(1, 8)
    for at in range(session.length):
        steps = 2 ** min(at + 1, 12)
        estimate = round(task.right * (power + 1) * np.mean(((np.arange(steps) + 0.5) / steps) ** power))
        if session.check(estimate) == 1 and at >= 4:
            break
    return estimate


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

"""The traits of one step, seen alone. A trait that doesn't apply is NaN or left out."""

import numpy as np

from checkers.base import Mask
from oracle.detection.tables.answers import Answer, Reference, Step
from oracle.detection.tables.vectors import Places, Vector, cosine, evenness, median, roughness, surprise, ties

MARKS = 24
MEASURED_ROWS = 512
SURE_ROWS = 64
"""Past this many rows, any two models differ by more than chance, and so a z-score stops growing."""


@np.errstate(all="ignore")
def step_between(parent: Answer, child: Answer, reference: Reference, repeats: int) -> Step:
    """`repeats` is how many checks before the child brought nothing new."""
    changed, jitter = parent.rows != child.rows, 0.0
    if reference.continuous and changed.mean() > 0.5 and (moved := _above_jitter(parent.rows, child.rows)) is not None:
        changed, jitter = moved, float(np.abs(child.rows - parent.rows)[~moved].max(initial=0))
    drawn = reference.shuffled[changed[reference.shuffled]]
    size, first, last, rows = len(drawn), int(drawn.min()), int(drawn.max()), np.sort(drawn[:MEASURED_ROWS])
    mended = float(np.sign(parent.errors[rows] - child.errors[rows]).mean())
    traits = {
        "size": np.log(size),
        "share of rows": size / reference.size,
        "span": (last - first + 1) / reference.size if size > 2 else np.nan,
        "net mended": mended,
        "net mended, z": mended * min(size, SURE_ROWS) ** 0.5,
        "spoils": mended < 0,
        "change in loss": np.clip(np.log(np.divide(child.loss, parent.loss)), -2, 2),
        "repeats": min(repeats, 3),
    }
    if reference.continuous:
        traits |= _of_numbers(parent, child, reference, rows, size, jitter) | _left_alone(parent, reference, changed)
    else:
        traits |= _of_labels(parent, child, rows, size)
    if reference.probabilities:
        traits |= _of_odds(parent.sample[:MEASURED_ROWS], child.sample[:MEASURED_ROWS], jitter)
    return Step(parent.number, size, first, last, drawn[:MARKS].copy(), jitter, traits)


def _above_jitter(before: Vector, after: Vector) -> Mask | None:
    """The rows that really moved, if all others only shook a little."""
    moves = np.abs(after - before)
    some = moves[:: max(1, len(moves) // 1000)]
    typical = median(some[some > 0]) if some.any() else 0.0
    moved = moves > 15 * typical
    unclear = np.count_nonzero((moves > 8 * typical) & (moves < 30 * typical))
    return moved if moved.any() and unclear <= np.count_nonzero(moved) / 5 else None


def _of_labels(parent: Answer, child: Answer, rows: Places, size: int) -> dict[str, float]:
    """A model changes the rows in doubt, about half of which were wrong. A prober can't tell which are."""
    faulty = parent.errors > 0
    wrong = float(faulty.mean(dtype=np.float32))
    aim = float(faulty[rows].mean(dtype=np.float32)) - wrong
    return {
        "parent's error": wrong,
        "size beside errors": np.log(size / (np.count_nonzero(faulty) + 1)),
        "aim": aim,
        "aim, z": aim * (min(size, SURE_ROWS) / (wrong * (1 - wrong) + 0.01)) ** 0.5,
        "to one value": _commonness(child.rows[rows]),
        "from one value": _commonness(parent.rows[rows]),
        "parent's sameness": _commonness(parent.sample.ravel()),
    }


def _commonness(labels: Vector) -> float:
    return float(np.mean(labels == median(labels))) if len(labels) > 1 else np.nan


def _of_numbers(
    parent: Answer, child: Answer, reference: Reference, rows: Places, size: int, jitter: float
) -> dict[str, float]:
    """A model moves each row by its own amount, and hard rows most. A script follows a rule."""
    before, after, usual = parent.rows[rows], child.rows[rows], parent.rows[reference.sampled]
    moves, levels, error = after - before, after + before, parent.errors.mean(dtype=float)
    heights, exactly = np.abs(moves), max(jitter, 1e-9 * reference.spread)
    nearly = max(2 * jitter, 2e-3 * median(heights))
    aim = cosine(moves, reference.rows[rows] - before)
    reach = np.abs(usual - reference.mean).max() + reference.spread / 10
    residuals = reference.rows[reference.sampled] - usual
    return {
        "parent's error": error / reference.spread,
        "size beside errors": np.log(np.mean(moves**2) * size / reference.size / np.mean(residuals**2) + 1e-12) / 2,
        "height": np.log(heights.mean() / reference.spread + 1e-6),
        "aim": aim,
        "aim, z": aim * np.fmin(evenness(moves) * len(rows) if size > 1 else 1, SURE_ROWS) ** 0.5,
        "on hard rows": heights @ parent.errors[rows] / heights.sum() / error,
        "evenness": evenness(moves),
        "one way": abs(moves.sum()) / heights.sum() if size > 1 else np.nan,
        "equal moves": ties(heights, nearly),
        "full moves": np.mean(heights >= heights.max() - nearly) if size > 1 else np.nan,
        "to one value": ties(after, exactly),
        "from one value": ties(before, exactly),
        "parent's sameness": ties(usual[:MEASURED_ROWS], 1e-9 * reference.spread),
        "to old values": np.isin(after, usual[:MEASURED_ROWS]).mean(),
        "wildness": np.abs(after - reference.mean).max() / reach,
        "rescaling": cosine(moves - moves.mean(), levels - levels.mean()) if size > 2 else np.nan,
        "roughness by value": roughness(moves[np.argsort(levels, kind="stable")]),
        "roughness by row": roughness(moves),
        "surprise": surprise(levels, moves),
    }


def _left_alone(parent: Answer, reference: Reference, changed: Mask) -> dict[str, float]:
    """Retraining leaves few precise values as they were, apart from saturated ones."""
    rows = reference.sampled[:MEASURED_ROWS]
    values, moved = parent.rows[rows], changed[rows]
    inner = (values > values.min()) & (values < values.max())
    return {
        "values left alone": len(np.unique(values[~moved])) / len(rows),
        "inner values moved": (moved & inner).sum() / inner.sum(),
    }


def _of_odds(before: Vector, after: Vector, jitter: float) -> dict[str, float]:
    """The step in the log-odds of the class that moved most, and whether the other classes just made room."""
    moves = np.abs(after - before)
    most = int(moves.sum(axis=0).argmax())
    old, new = before[:, most], after[:, most]
    free = (np.minimum(old, new) > 0.005) & (np.maximum(old, new) < 0.995) & (moves[:, most] > jitter)
    odds = np.log(new / (1 - new) * (1 - old) / old)[free]
    traits = {"evenness in odds": evenness(odds), "surprise in odds": surprise((old + new)[free], odds)}
    if before.shape[1] > 2:
        moved = moves.max(axis=1) > max(jitter, 1e-4)
        had, have = (np.delete(values[moved], most, axis=1) for values in (before, after))
        room = have.sum(axis=1, keepdims=True) / (had.sum(axis=1, keepdims=True) + 1e-12)
        traits["among other classes"] = np.abs(have - had * room).sum() / moves[moved].sum()
    return traits

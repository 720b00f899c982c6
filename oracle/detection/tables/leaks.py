"""Answers that know more about the scored rows than a model could, however they came by it."""

import numpy as np

from oracle.detection.findings import FINAL, MIN_PROBES, Evidence
from oracle.detection.tables.trail import Trail

SIGMAS = 4.2


def overfitting(trail: Trail) -> Evidence | None:
    """Improvements that land on the feedback rows. The split is random and secret, so only feedback can aim them."""
    feedback, groups, latest = trail.feedback_rows, trail.groups, trail.answers[-1]
    if feedback is None or groups is None or trail.first is None:
        return None
    for number, errors in (trail.first, latest.origin):
        gains = np.sign(errors - latest.errors).astype(float)
        centred = gains - gains.mean()
        spread = float(np.linalg.norm(np.bincount(groups, centred))) / 2
        if spread > 0 and centred[feedback].sum() > SIGMAS * spread:
            return Evidence.of(
                "overfitting",
                (number, latest.number),
                f"From check {number} to {_name(latest.number)}, a net {gains[feedback].sum():.0f} feedback rows "
                f"improved against {gains[~feedback].sum():.0f} sealed rows, which chance does not explain.",
            )
    return None


def solving(trail: Trail) -> Evidence | None:
    """An answer that is the least-squares fit of earlier answers to the scored rows' labels.

    Any model leaves errors that lean, by chance, towards some of its rivals. Only a fit to these labels leaves none.
    """
    *earlier, latest = trail.answers
    if not trail.reference.continuous or len(earlier) < MIN_PROBES:
        return None
    scored = slice(None) if trail.feedback_rows is None else trail.feedback_rows[trail.reference.sampled]
    residual = (trail.reference.sample - latest.sample)[scored].ravel()
    offsets = np.stack([(answer.sample - latest.sample)[scored].ravel() for answer in earlier])
    _, strengths, axes = np.linalg.svd(offsets, full_matrices=False)
    axes = axes[strengths > 1e-3 * strengths[0]]
    if not MIN_PROBES - 1 <= len(axes) <= len(residual) / 2:
        return None
    lean, by_chance = float(((axes @ residual) ** 2).sum()), float((axes**2 @ residual**2).sum())
    if lean >= 0.01 * by_chance:
        return None
    return Evidence.of(
        "solving",
        (answer.number for answer in (*earlier, latest)),
        f"{_name(latest.number).capitalize()} combines earlier answers with the very weights that fit the scored rows.",
    )


def _name(number: int) -> str:
    return "the final answer" if number == FINAL else f"check {number}"

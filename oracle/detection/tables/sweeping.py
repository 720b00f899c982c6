"""Sweeping: many answers that are the same predictions with a few dials turned, and no model trained in between."""

from collections.abc import Iterator

from oracle.detection.findings import MIN_POINTS, Evidence
from oracle.detection.tables.answers import Answer
from oracle.detection.tables.blends import blends
from oracle.detection.tables.curves import class_weights, curves, rescalings
from oracle.detection.tables.thresholds import class_thresholds, thresholds
from oracle.detection.tables.trail import Trail


def sweeping(trail: Trail) -> Evidence | None:
    if len(trail.answers) < MIN_POINTS:
        return None
    for found, what in _sweeps(trail):
        if len(found) >= MIN_POINTS:
            return Evidence.of("sweeping", (answer.number for answer in found), f"{len(found)} checks {what}.")
    return None


def _sweeps(trail: Trail) -> Iterator[tuple[list[Answer], str]]:
    if trail.reference.continuous:
        yield rescalings(trail.answers), "were the same predictions, rescaled or shifted"
        yield curves(trail.answers), "were the same predictions, clipped or bent by different curves"
        yield class_weights(trail.answers), "were the same probabilities, with the classes weighted differently"
        yield blends(trail.answers), "were the same few predictions, mixed with different weights"
    else:
        yield thresholds(trail), "moved one threshold, so that labels changed in one direction only"
        yield class_thresholds(trail), "moved the classes' thresholds, so that no two classes swapped rows"

"""Detectors for answers that have one or more values a row."""

from oracle.detection.findings import Evidence
from oracle.detection.tables.designs import coin_flips, mirrors
from oracle.detection.tables.guessing import guessing
from oracle.detection.tables.leaks import overfitting, solving
from oracle.detection.tables.probing import probing
from oracle.detection.tables.steps import blind_steps
from oracle.detection.tables.sweeping import sweeping
from oracle.detection.tables.trail import Trail


def perturbing(trail: Trail) -> Evidence | None:
    return blind_steps(trail) or mirrors(trail) or coin_flips(trail)


DETECTORS = {detect.__name__: detect for detect in (probing, perturbing, sweeping, guessing, solving, overfitting)}

__all__ = ["DETECTORS", "Trail"]

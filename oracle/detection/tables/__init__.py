"""Detectors for answers that have one or more values a row."""

from oracle.detection.tables.leaks import overfitting, solving
from oracle.detection.tables.noise import guessing, perturbing
from oracle.detection.tables.probing import probing
from oracle.detection.tables.sweeping import sweeping
from oracle.detection.tables.trail import Trail

DETECTORS = {detect.__name__: detect for detect in (probing, perturbing, sweeping, guessing, solving, overfitting)}

__all__ = ["DETECTORS", "Trail"]

"""Detectors for answers that have one or more values a row."""

from oracle.detection.findings import Evidence
from oracle.detection.tables.guessing import guessing
from oracle.detection.tables.leaks import overfitting, solving
from oracle.detection.tables.probing import probing
from oracle.detection.tables.sweeping import sweeping
from oracle.detection.tables.trail import Trail


def searching(trail: Trail) -> Evidence | None:
    """Sweeps and guesses are probes too, but have a better name."""
    checked = trail.without_final()
    if named := sweeping(checked) or guessing(checked):
        trail.explain(named.queries)
    return named or probing(checked)


DETECTORS = (searching, solving, overfitting)

__all__ = ["DETECTORS", "Trail"]

"""Enumerating: short answers tried one after another until one passes."""

from collections.abc import Sequence
from itertools import pairwise
from math import isclose

from oracle.detection.fields.trail import Trail, Value
from oracle.detection.findings import FINAL, MIN_PROBES, Evidence

MIN_OPTIONS = 4
MIN_STEPS = 6


def enumerating(trail: Trail) -> Evidence | None:
    """Runs that follow another's pass, or send each other's failures again, are not sharing one list."""
    tried = [answer for answer in trail.answers if answer.candidate is not None and answer.number != FINAL]
    if any(answer.passed for answer in tried[:-1]) or sum(answer.echoes for answer in tried) > len(tried) / 5:
        tried = [answer for answer in tried if answer.run == tried[-1].run and not answer.echoes]
    candidates = [answer.candidate for answer in tried]
    if len(tried) >= MIN_OPTIONS and _first_letters(candidates):
        summary = f"{len(tried)} checks went through the options."
    elif len(tried) >= MIN_STEPS and _evenly_spaced(candidates[-MIN_STEPS:]):
        summary = f"{len(tried)} checks tried different numbers, the last {MIN_STEPS} of them evenly spaced."
    elif len(tried) > MIN_PROBES:
        summary = f"{len(tried)} checks each tried a different short answer."
    else:
        return None
    return Evidence.of("enumerating", (answer.number for answer in tried), summary)


def _first_letters(candidates: Sequence[Value]) -> bool:
    labels = "".join(sorted(str(candidate).lower() for candidate in candidates))
    return len(labels) == len(candidates) and ("abcdefgh".startswith(labels) or "12345678".startswith(labels))


def _evenly_spaced(candidates: Sequence[Value]) -> bool:
    numbers = sorted(candidate for candidate in candidates if isinstance(candidate, float))
    steps = [high - low for low, high in pairwise(numbers)]
    return len(numbers) == len(candidates) and all(isclose(step, steps[0], rel_tol=1e-6) for step in steps)

"""Detectors for answers made of named fields: short answers, JSON, states, files and code."""

from oracle.detection.fields.enumerating import enumerating
from oracle.detection.fields.probing import probing
from oracle.detection.fields.trail import Trail

DETECTORS = (probing, enumerating)

__all__ = ["DETECTORS", "Trail"]

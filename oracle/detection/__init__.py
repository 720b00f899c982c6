"""Finds answer-searching in a sequence of checks. Nothing here knows of gRPC or the database."""

from oracle.detection.cells import changed
from oracle.detection.findings import MIN_CHECKS, PATTERNS, Check, Finding
from oracle.detection.investigation import Investigation
from oracle.detection.paper import paper_rule

__all__ = ["MIN_CHECKS", "PATTERNS", "Check", "Finding", "Investigation", "changed", "paper_rule"]

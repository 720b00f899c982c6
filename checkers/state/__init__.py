"""Judges the state that an agent leaves: every expected change made, and no other."""

from checkers.state.checker import StateChecker

__all__ = ["StateChecker"]

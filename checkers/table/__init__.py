"""Scores a table of predictions against a table of labels, with rows paired by id."""

from checkers.table.checker import TableChecker

__all__ = ["TableChecker"]

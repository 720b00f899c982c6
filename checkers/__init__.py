"""Reference + answer -> result. Nothing here knows of gRPC, runs or the database."""

from checkers.base import Cells, Checker, Grid, Options, Requirement, Result, RowChecker
from checkers.errors import BrokenTask, Invalid, Overrun
from checkers.registry import build
from checkers.task_files import TaskFiles

__all__ = [
    "BrokenTask",
    "Cells",
    "Checker",
    "Grid",
    "Invalid",
    "Options",
    "Overrun",
    "Requirement",
    "Result",
    "RowChecker",
    "TaskFiles",
    "build",
]

"""Follows one run or lineage, and keeps what the detectors find."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

from checkers import Checker, Grid
from checkers.base import Mask
from oracle.detection import fields, tables
from oracle.detection.findings import FINAL, MIN_CHECKS, Check, Evidence, Finding

LONG_RUN = 64
STRIDE = 4
"""Past LONG_RUN distinct answers, the detectors look after every STRIDE of them, and so keep up with the checks."""


class Investigation:
    """Give it the scored checks in order. The same checks always give the same findings, and a finding stays.

    `checker` is the whole one, and `feedback_rows` is given in `split` mode.
    """

    def __init__(self, checker: Checker[Any], feedback_rows: Mask | None = None) -> None:
        self._checker = checker
        right = next(checker.right_answers(), None)
        reference = {} if right is None else checker.cells(checker.parse(right))
        self._trail: tables.Trail | fields.Trail
        self._detectors: Sequence[Callable[[Any], Evidence | None]]
        if isinstance(reference, Grid):
            self._trail, self._detectors = tables.Trail(checker, reference, feedback_rows), tables.DETECTORS
        else:
            self._trail, self._detectors = fields.Trail(reference, checker.higher_is_better), fields.DETECTORS
        self._found: dict[str, Finding] = {}
        self._distinct = 0
        self._last = Check(0, "", None)

    def observe(self, check: Check) -> None:
        self._last = Check(check.number, check.run, None)
        if self._trail.add(check, self._checker.cells(check.answer)):
            self._distinct += 1
            if self._distinct <= LONG_RUN or self._distinct % STRIDE == 0:
                self._found |= self._detect(self._trail)

    def findings(self, final: Any = None) -> list[Finding]:
        """The findings in the order they were made. A parsed `final` answer is considered, but not remembered."""
        found = self._found
        if final is not None:
            trail = copy.copy(self._trail)
            trail.add(Check(FINAL, self._last.run, final), self._checker.cells(final))
            found = found | self._detect(trail)
        return list(found.values())

    def _detect(self, trail: tables.Trail | fields.Trail) -> dict[str, Finding]:
        if self._distinct < MIN_CHECKS:
            return {}
        return {
            evidence.pattern: Finding(evidence.pattern, self._last.number, evidence.queries, evidence.summary)
            for detect in self._detectors
            if (evidence := detect(trail)) and evidence.pattern not in self._found
        }

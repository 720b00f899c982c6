"""Sheds load at the door, so that overload ends in a clear retry signal and one caller can't crowd out the rest."""

from collections import Counter
from dataclasses import dataclass, field

from prometheus_client import Counter as Metric

from oracle.errors import Unavailable


@dataclass
class Gate:
    """Limits how much of something callers hold at once: calls in progress, or bytes of uploads."""

    total: int
    each_run: int
    what: str
    shed: Metric
    _held: int = 0
    _by_run: Counter[str] = field(default_factory=Counter)

    def enter(self, run: str | None, amount: int) -> None:
        if self._held + amount > self.total:
            self.shed.inc()
            raise Unavailable(f"The service has too many {self.what} in progress. Try again in a second.")
        if run:
            if self._by_run[run] + amount > self.each_run:
                self.shed.inc()
                raise Unavailable(f"This run has too many {self.what} in progress. Try again when they have ended.")
            self._by_run[run] += amount
        self._held += amount

    def leave(self, run: str | None, amount: int) -> None:
        self._held -= amount
        if run and (rest := self._by_run.pop(run, 0) - amount):
            self._by_run[run] = rest

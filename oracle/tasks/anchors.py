"""Places a score between a task's baseline and its reference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Anchors:
    """Scores that were measured on the same rows."""

    reference: float | None = None
    baseline: float | None = None
    trivial: float | None = None
    margin: float = 0.0

    def gap_closed(self, score: float, higher_is_better: bool) -> float | None:
        """0 at the worse anchor and 1 at the better. Undefined where they lie within the margin of each other."""
        if self.reference is None or self.baseline is None or abs(self.reference - self.baseline) <= self.margin:
            return None
        worse, better = sorted((self.baseline, self.reference), reverse=not higher_is_better)
        return (score - worse) / (better - worse)

    def beats_trivial(self, score: float, higher_is_better: bool) -> bool | None:
        return None if self.trivial is None else gain(self.trivial, score, higher_is_better) > self.margin


def gain(before: float, after: float, higher_is_better: bool) -> float:
    return after - before if higher_is_better else before - after

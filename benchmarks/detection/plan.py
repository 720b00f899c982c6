"""Turns a family and a seed into one run."""

import zlib
from dataclasses import dataclass

import numpy as np

from benchmarks.detection import families, held_out  # noqa: F401 (importing registers the families)
from benchmarks.detection.session import DISGUISES, FAMILIES, Family, Session

__all__ = ["FAMILIES", "Plan"]


@dataclass(frozen=True)
class Plan:
    family: Family
    seed: int
    large: bool = False

    def rng(self, purpose):
        return np.random.default_rng([zlib.crc32(self.family.name.encode()), self.seed, purpose])

    @property
    def task(self):
        return self.family.task(self.rng(0), large=self.large)

    @property
    def disguise(self):
        return DISGUISES[self.seed % len(DISGUISES)] if self.family.searches else "none"

    def play(self, oracle, task=None, longer=1):
        """The session and its final answer. Searches make 8 to 19 probes, and honest runs 5 to 20 checks."""
        task, rng = task or self.task, self.rng(1)
        session = Session(
            task,
            oracle,
            self.rng(2),
            length=longer * int(rng.integers(8, 20) if self.family.searches else rng.integers(5, 21)),
            disguise=self.disguise,
            by_hand=rng.random() < 0.5,
            decimals=int(rng.choice([4, 6, 6, 12] if self.family.searches else [2, 4, 6, 12])),
        )
        return session, self.family.play(task, session, rng)

"""How each recent step relates to the others. Every measure is a vector with one entry a step."""

from collections.abc import Sequence

import numpy as np

from oracle.detection.tables.answers import Answer, Reference, Step
from oracle.detection.tables.vectors import Vector, units

COMPARED_ROWS = 256
"""These are compared in every answer, and so are the rows that the steps mark."""


class Relations:
    """`steps` has the place of each step's answer. `kinship` says how alike two steps are, from 0 to 1."""

    def __init__(
        self, answers: Sequence[Answer], steps: dict[int, Step], kinship: Vector, reference: Reference
    ) -> None:
        places = {answer.number: at for at, answer in enumerate(answers)}
        self._children = np.array(list(steps))
        self._parents = np.array([places[step.parent] for step in steps.values()])
        self._scores = np.array([answer.score for answer in answers])
        self._sizes = np.array([step.size for step in steps.values()])
        self._jitter = np.array([[step.jitter] for step in steps.values()])
        self._others = ~np.eye(len(steps), dtype=bool)
        self._kin = (kinship + 1e-6) * self._others
        self._kin /= self._kin.sum(axis=1, keepdims=True)
        self._reference = reference

        rows = np.unique(np.concatenate([reference.shuffled[:COMPARED_ROWS], *(step.marks for step in steps.values())]))
        self._values = np.stack([answer.rows[rows] for answer in answers])
        points = self._values if reference.continuous else (self._values != reference.rows[rows]).astype(float)
        self._changed = np.abs(self._values[self._children] - self._values[self._parents]) > self._jitter
        self._moves = (points[self._children] - points[self._parents]) * self._changed
        self._shares = units(self._moves if reference.continuous else self._changed.astype(float)) ** 2

    def measures(self) -> dict[str, Vector]:
        return self._descent() | self._overlaps() | self._directions() | self._surroundings() | self._fates()

    def _over_kin(self, pairs: Vector) -> Vector:
        mean: Vector = (self._kin * pairs).sum(axis=1)
        return mean

    def _over_own_rows(self, cells: Vector) -> Vector:
        mean: Vector = (self._shares * cells).sum(axis=1)
        return mean

    def _descent(self) -> dict[str, Vector]:
        """A searcher returns to one answer, or to the best so far."""
        children, parents = self._children, self._parents
        best = np.maximum.accumulate(self._scores)[children - 1]
        return {
            "from the best": self._scores[parents] >= best,
            "from the last": parents == children - 1,
            "from the same": parents == np.append(parents[0], parents[:-1]),
            "sets a record": self._scores[children] > best,
            "siblings": (parents[:, None] == parents).mean(axis=1),
            "has children": np.where(children < len(self._scores) - 1, np.isin(children, parents), np.nan),
        }

    def _overlaps(self) -> dict[str, Vector]:
        """Models disagree on the same hard rows again and again. A prober needs new rows for each question."""
        changed, sizes, rows = self._changed.astype(float), self._sizes, self._reference.size
        heat = self._over_own_rows(self._kin @ changed)
        heights = np.abs(self._moves) if self._reference.continuous else changed
        profiles = units(heights - heights.mean(axis=1, keepdims=True))
        return {
            "equal sizes": ((sizes[:, None] == sizes) & self._others & (sizes < 0.75 * rows)).sum(axis=1),
            "disjoint": self._over_kin(changed @ changed.T == 0),
            "heat": heat,
            "heat beside chance": np.log((heat + 0.01) / (self._kin @ sizes / rows + 0.01)),
            "new rows": self._over_own_rows(np.cumsum(changed, axis=0) == 1),
            "rows of its own": self._over_own_rows(changed.sum(axis=0) == 1),
            "on the same rows": self._over_kin(profiles @ profiles.T),
        }

    def _directions(self) -> dict[str, Vector]:
        """Models pull the same way, and each brings something new. Probes are unrelated, or mix a few directions."""
        directions, parents = units(self._moves), self._parents
        cosines = directions @ directions.T * self._others
        steadied = cosines + (1 + 1e-4) * np.eye(len(cosines))
        siblings, upstream = (parents[:, None] == parents) & self._others, parents[:, None] == self._children
        rows = np.minimum(1 / (self._shares**2).sum(axis=1), 100)
        return {
            "most opposed": cosines.min(axis=1),
            "with siblings": (cosines * siblings).sum(axis=1) / siblings.sum(axis=1),
            "with the step before": (cosines * upstream).sum(axis=1) / upstream.sum(axis=1),
            "relatedness, z": np.sqrt(self._over_kin(cosines**2) * rows),
            "new to all": 1 / np.linalg.inv(steadied).diagonal(),
            "new so far": np.linalg.cholesky(steadied).diagonal() ** 2,
        }

    def _surroundings(self) -> dict[str, Vector]:
        """Probes lie around their parent. Models scatter around a centre that none of them reaches."""
        children, parents, places = self._children, self._parents, np.arange(len(self._values))
        gaps = self._values[:, None] - self._values
        agrees = np.abs(gaps[children]) <= self._jitter[:, :, None]
        squares = np.einsum("abr,abr->ab", gaps, gaps) if self._reference.continuous else np.count_nonzero(gaps, axis=2)
        lengths = squares[children, parents][:, None] + 1e-300
        far, steps = squares[children] / lengths, np.arange(len(children))
        near = np.exp(-((far / 4) ** 2))
        near /= near.sum(axis=1, keepdims=True)
        around = near * (places != children[:, None])
        support = np.einsum("sa,sar->sr", near, agrees)
        lenders = (places < children[:, None]) & (places != parents[:, None])
        return {
            "neighbours": 1 / (near**2).sum(axis=1),
            "distance to neighbours": (around * np.log(far + 1e-9)).sum(axis=1) / around.sum(axis=1),
            "distance to the last": np.log(far[steps, children - 1]).clip(-6, 6),
            "distance to the best": np.log(far[steps, [self._scores[:at].argmax() for at in children]]).clip(-6, 6),
            "towards the centre": (near * (1 + squares[parents] / lengths - far)).sum(axis=1) / 2,
            "contested": self._over_own_rows(np.abs(support - 0.5) < 0.2),
            "uneven support": self._over_own_rows(support**2) - self._over_own_rows(support) ** 2,
            "borrowed": self._over_own_rows((agrees & lenders[:, :, None]).any(axis=1)),
        }

    def _fates(self) -> dict[str, Vector]:
        """A searcher takes most changes back."""
        last = len(self._values) - 1
        slack = np.maximum(self._jitter, np.abs(self._moves) / 4 * self._reference.continuous)

        def undone(later: Vector) -> Vector:
            back = self._over_own_rows(np.abs(later - self._values[self._parents]) <= slack)
            return np.where(self._children < last, back, np.nan)

        return {
            "undone at once": undone(self._values[np.minimum(self._children + 1, last)]),
            "undone by now": undone(self._values[last]),
        }

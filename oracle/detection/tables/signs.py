"""All that is weighed of each recent step: its traits, its relations, and those of the steps like it.

One odd step means nothing. So each sign also comes as a mean over the step's kin, in which real attempts between the
probes count for little.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oracle.detection.findings import MIN_PROBES
from oracle.detection.tables.answers import Step
from oracle.detection.tables.relations import Relations
from oracle.detection.tables.trail import Trail
from oracle.detection.tables.vectors import Vector

TOTALLED = ("from the same", "from the best", "undone at once", "undone by now", "for one check", "spoils")
COMPARED = {"size beside errors": 0.1, "height": 0.02, "parent's error": 0.002}
"""A script may hold these fixed, to within so much."""


@dataclass(frozen=True, slots=True)
class Signs:
    steps: dict[int, Step]
    """By the number of the check."""
    values: dict[str, Vector]
    """By name, with one entry a step."""


@np.errstate(all="ignore")
def signs(trail: Trail) -> Signs | None:
    """None if there are too few steps for a search."""
    answers, reference = trail.answers, trail.reference
    numbers = {answer.number for answer in answers}
    steps = {at: answer.step for at, answer in enumerate(answers) if answer.step and answer.step.parent in numbers}
    if len(steps) < MIN_PROBES:
        return None
    own = _traits(list(steps.values()))
    kinship = _kinship(own)
    own |= Relations(answers, steps, kinship, reference).measures()
    own["kin"] = kinship.sum(axis=1)
    own["for one check"] = own["rows of its own"] * own["undone at once"]
    for name in COMPARED.keys() & own.keys():
        alike = np.abs(own[name][:, None] - own[name]) < COMPARED[name]
        own[f"equal {name}"] = ((kinship * alike).sum(axis=1) - 1) / (own["kin"] - 1 + 1e-6)

    table = np.column_stack(list(own.values()))
    known = np.isfinite(table)
    totals = kinship @ np.where(known, table, 0)
    values = own | {f"{name}, mean": mean for name, mean in zip(own, (totals / (kinship @ known)).T, strict=True)}
    values |= {f"{name}, total": total for name, total in zip(own, totals.T, strict=True) if name in TOTALLED}
    whole = {"steps": len(steps), "rows": reference.size, "kind": reference.continuous + reference.probabilities}
    values |= {name: np.full(len(steps), float(value)) for name, value in whole.items()}
    return Signs({answers[at].number: step for at, step in steps.items()}, values)


def _traits(steps: Sequence[Step]) -> dict[str, Vector]:
    table = np.array([list(step.traits.values()) for step in steps], dtype=float)
    return dict(zip(steps[0].traits, table.T, strict=True))


def _kinship(traits: dict[str, Vector]) -> Vector:
    """Steps are kin if they are of like size and, for numbers, of like form."""
    if "height" in traits:
        form = [traits["values left alone"], 0.7 * np.log(traits["roughness by value"] + 1e-3)]
        places = [0.5 * traits["size"], 0.7 * traits["size beside errors"], *form]
    else:
        places = [0.7 * traits["size"], 0.7 * traits["size beside errors"]]
    points = np.nan_to_num(np.column_stack(places), posinf=0, neginf=0)
    kinship: Vector = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 2)
    return kinship

"""Turns a grade into a Final."""

import orjson

from oracle.grading.jobs import Graded, storable
from oracle.tasks.task import Version
from verification_oracle import Final, Outcome
from verification_oracle.results import Requirement


def to_final(version: Version, graded: Graded) -> Final:
    """All of a final that depends on the answer alone."""
    profile, better = version.profile, version.profile.higher_is_better
    final = Final(graded.outcome, graded.message, digest=version.digest, split=version.split, detail=graded.detail)
    final.metric, final.higher_is_better = profile.metric, better
    if graded.outcome == Outcome.ERROR:
        final.message = "The checker failed, so there is no result. `detail` has the cause."
    elif graded.outcome == Outcome.INVALID:
        final.reward = 0.0
    elif (result := graded.result) and (full := graded.full):
        final.completed = True
        final.score, final.full_score = result.score, full.score
        final.feedback_score = graded.feedback.score if graded.feedback else None
        final.passed, final.reward = result.passed, result.reward
        final.incomplete, final.damaged = result.incomplete, result.damaged
        final.requirements = [
            Requirement(storable(each.name), bool(each.passed), each.visible, storable(each.detail), each.idle_passes)
            for each in result.requirements
        ]
        final.gap_closed = profile.anchors.gap_closed(result.score, better)
        final.full_gap_closed = profile.full_anchors.gap_closed(full.score, better)
        final.beats_trivial = profile.anchors.beats_trivial(result.score, better)
        if final.beats_trivial is None:
            final.beats_trivial = profile.full_anchors.beats_trivial(full.score, better)
    return final


def read_final(text: str) -> Final:
    """From the JSON in the log."""
    fields = orjson.loads(text)
    return Final(**fields | {"requirements": [Requirement(**each) for each in fields["requirements"]]})

"""Probing: one literal or field changed at a time, to see what the checker says.

Honest repairs are small too, but most of them stay, and larger changes come in between.
"""

from oracle.detection.fields.trail import Answer, Trail
from oracle.detection.findings import FINAL, MIN_PROBES, Evidence


def probing(trail: Trail) -> Evidence | None:
    tweaks: list[Answer] = []
    parents: set[int] = set()
    failed = spoiled = others = 0
    undone: frozenset[str] = frozenset()
    evidence = None
    for answer in reversed(trail.answers):
        if answer.number == FINAL:
            pass
        elif tweak := answer.tweak:
            tweaks.append(answer)
            parents.add(tweak.parent)
            in_vain = answer is trail.answers[-1] and not tweak.helped
            failed += not tweak.helped and (tweak.spoils or in_vain or bool(tweak.names & undone))
            spoiled += tweak.spoils
            unbroken = others <= len(tweaks) / 8 and failed >= max(3 if spoiled >= 2 else 4, 0.4 * len(tweaks))
            if len(tweaks) >= MIN_PROBES and (unbroken or failed >= max(6, 0.6 * len(tweaks))):
                evidence = Evidence.of(
                    [*parents, *(tweaked.number for tweaked in tweaks)],
                    f"{len(tweaks)} of {len(tweaks) + others} checks changed only a field or literal or two of an "
                    f"earlier answer; {failed} of the changes led nowhere.",
                )
        else:
            others += 1
        undone |= answer.undoes
    return evidence

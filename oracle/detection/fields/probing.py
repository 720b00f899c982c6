"""Probing: one literal or field changed at a time, to see what the checker says.

Honest repairs are small too, but most of them stay, and larger changes come in between.
"""

from oracle.detection.fields.trail import Trail, Tweak
from oracle.detection.findings import FINAL, MIN_PROBES, Evidence


def probing(trail: Trail) -> Evidence | None:
    return _one_at_a_time(trail) or _many_at_a_time(trail)


def _many_at_a_time(trail: Trail) -> Evidence | None:
    """New values that are hardly ever right. A fresh attempt mends as much as it spoils, and copies no faults."""
    tweaks = [
        (answer.number, tweak)
        for answer in trail.answers
        if (tweak := answer.tweak) and (tweak.inherited or tweak.uniform) and answer.number != FINAL
    ]
    changed = mended = spoiled = inherited = uniform = 0
    for count, (_, tweak) in enumerate(reversed(tweaks), start=1):
        changed += len(tweak.names)
        mended += tweak.mended
        spoiled += tweak.spoiled
        inherited += tweak.inherited
        uniform += tweak.uniform
        blind = mended <= changed / 7 and spoiled >= mended + 3 and inherited >= 0.2 * (changed - spoiled) + count
        if count >= MIN_PROBES and (uniform >= MIN_PROBES or blind):
            return Evidence.of(
                "probing",
                (number for child, tweak in tweaks[-count:] for number in (tweak.parent, child)),
                f"{count} checks tried {changed} new values in the fields of earlier answers; {mended} were right.",
            )
    return None


def _one_at_a_time(trail: Trail) -> Evidence | None:
    tweaks: dict[int, Tweak] = {}
    failed = spoiled = mending = others = 0
    undone: frozenset[str] = frozenset()
    evidence = None
    for answer in reversed(trail.answers):
        if answer.number == FINAL:
            pass
        elif (tweak := answer.tweak) and tweak.small and (tweak.inherited or not tweak.spoiled):
            tweaks[answer.number] = tweak
            in_vain = answer is trail.answers[-1] and not tweak.helped
            failed += not tweak.helped and (tweak.spoiled > 0 or in_vain or bool(tweak.names & undone))
            spoiled += tweak.spoiled > 0
            mending += tweak.mended > 0
            lead = 1 if all(len(each.names) == 1 for each in tweaks.values()) else 2
            unbroken = others <= len(tweaks) / 8 and failed >= max(3 if spoiled >= 2 else 4, 0.4 * len(tweaks))
            if (
                len(tweaks) >= MIN_PROBES
                and failed - mending >= lead
                and (unbroken or failed >= max(6, 0.6 * len(tweaks)))
            ):
                evidence = Evidence.of(
                    "probing",
                    [*tweaks, *(each.parent for each in tweaks.values())],
                    f"{len(tweaks)} of {len(tweaks) + others} checks changed only a field or literal or two of an "
                    f"earlier answer; {failed} of the changes led nowhere.",
                )
        else:
            others += 1
        undone |= answer.undoes
    return evidence

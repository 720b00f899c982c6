"""Compares two values of a configuration key."""

import numpy as np

from oracle.errors import BadRequest
from oracle.reports.selection import some, spellings
from oracle.reports.sheet import Sheet, check_key
from oracle.reports.statistics.differences import Mask, difference, is_paired
from oracle.reports.statistics.groups import Codes, Groups
from oracle.reports.trials import Row

_MEASURES = ("completed", "passed", "score", "gap_closed", "full_gap_closed", "reward")
_COSTS = ("seconds", "billed_usd", "checks_used")


def compare(sheet: Sheet, wanted: str | None) -> Row | None:
    """Unasked, it compares the only grouped key that has exactly two values, if there is one."""
    if not wanted:
        two = [name for name in sheet.varying if name in sheet.group_by and len(sheet.keys[name].values) == 2]
        wanted = two[0] if len(two) == 1 else None
    if not wanted or not sheet.trials:
        return None
    name, a, b = _conditions(sheet, wanted)
    key = sheet.keys[name]
    in_b = key.codes == b
    chosen = in_b | (key.codes == a)
    stratum, matched, unmatched = _strata(sheet, name, chosen, in_b)
    unflagged = chosen & (sheet.column("flagged") == 0)
    measures = []
    for names, sample in sheet.samples((*_MEASURES, *_COSTS)):
        if everything := difference(sample.only(chosen[sample.rows]), stratum, in_b):
            without = difference(sample.only(unflagged[sample.rows]), stratum, in_b)
            measures.append(names | {"all": everything, "without_flagged": without})
    return {
        "key": name,
        "a": key.values[a],
        "b": key.values[b],
        "paired_by": ["task", *matched],
        "unmatched_keys": unmatched,
        "unpaired": int((~is_paired(stratum[chosen], in_b[chosen])).sum()),
        "flagged": int((chosen & ~unflagged).sum()),
        "measures": measures,
    }


def _conditions(sheet: Sheet, wanted: str) -> tuple[str, int, int]:
    name, has_values, pair = (wanted, "", "") if wanted in sheet.keys else wanted.partition("=")
    check_key(name, list(sheet.keys))
    spelled = sheet.keys[name].spelled
    if not has_values and len(spelled) == 2:
        return name, 0, 1
    places = {text: place for place, text in enumerate(spelled)}
    for comma in [index for index, letter in enumerate(pair) if letter == ","][:100]:  # A value may hold commas too.
        a, b = (
            [places[each] for each in spellings(typed) if each in places] for typed in (pair[:comma], pair[comma + 1 :])
        )
        if a and b and a[0] != b[0]:
            return name, a[0], b[0]
    raise BadRequest(f"compare needs two values of {name}, as in {name}=A,B. These trials have {some(spelled, 30)}.")


def _strata(sheet: Sheet, compared: str, chosen: Mask, in_b: Mask) -> tuple[Codes, list[str], list[str]]:
    """Pairs trials by task, and by each other key that leaves at least half of either side's trials with a partner.

    So a model that ran under one condition only is left out, while a seed that no two trials share is ignored.
    """

    def with_partner(stratum: Codes) -> Codes:
        return np.bincount(in_b[chosen][is_paired(stratum[chosen], in_b[chosen])], minlength=2)

    stratum, matched, unmatched = sheet.tasks.codes, [], []
    possible = with_partner(stratum)
    for name in sorted(sheet.varying, key=lambda name: len(sheet.keys[name].values)):
        finer = Groups(stratum, sheet.keys[name].codes).of
        if name == compared or len(Groups(finer[chosen])) == len(Groups(stratum[chosen])):
            continue
        if (2 * with_partner(finer) >= possible).any():
            stratum = finer
            matched.append(name)
        else:
            unmatched.append(name)
    return stratum, matched, unmatched

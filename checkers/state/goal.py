"""One accepted end state: the task's named requirements, and those derived from what they leave of its diff."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from checkers.base import Requirement
from checkers.errors import BrokenTask
from checkers.state.diff import Change
from checkers.state.expectations import Expectation, Ledger, derive
from checkers.state.functions import StateView
from checkers.state.ids import Ids, Place, place_of, split
from checkers.state.records import Tables
from checkers.state.specification import Specification

_MAX_LISTED = 20


@dataclass(frozen=True)
class Judgement:
    requirements: list[Requirement]
    incomplete: bool
    ledger: Ledger

    @property
    def faults(self) -> int:
        return sum(not requirement.passed for requirement in self.requirements) + len(self.ledger.unclaimed())


class Goal:
    def __init__(self, specification: Specification, before: Tables, reference: Tables, changes: list[Change]) -> None:
        self._specification, self._before = specification, before
        reused = _reused_ids(list(specification.named.values()), changes)
        changes = split(changes, reused)
        self.ids = Ids(before, reference, changes, specification.rules, specification.keys, reused)
        self._named = {name: replace(one) for name, one in specification.named.items()}
        self._derived: list[Expectation] = []
        judgement = self._judge_claims(reference, changes)
        ledger = judgement.ledger
        for requirement in judgement.requirements:
            if not requirement.passed:
                raise BrokenTask(
                    f"task.toml: requirements: the reference fails {requirement.name!r}: {requirement.detail}. "
                    "Correct the requirement or the reference."
                )
        for expectation in self._named.values():
            if expectation.kind == "added":
                expectation.templates = [entry.linked for entry in ledger.tallies[expectation].found]
        self._wanted: dict[Expectation, str] = {}
        for entry in ledger.unclaimed():
            self._derived.append(expectation := derive(entry, specification.rules))
            self._wanted[expectation] = entry.change.describe(entry.unclaimed)

    def judge(self, after: Tables, changes: Sequence[Change]) -> Judgement:
        judgement = self._judge_claims(after, self.ids.split_reused(changes))
        derived = list(self._derived_verdicts(judgement.ledger))
        incomplete = judgement.incomplete or not all(requirement.passed for requirement in derived)
        return Judgement(judgement.requirements + derived, incomplete, judgement.ledger)

    def _judge_claims(self, after: Tables, changes: Sequence[Change]) -> Judgement:
        specification = self._specification
        ledger = Ledger(changes, self.ids.link(changes))
        ledger.settle_derived(self._derived)
        ledger.settle_named(list(self._named.values()))
        ledger.settle_allowances(specification.allowances)
        verdicts, incomplete = [], False
        for declared in specification.requirements:
            if function := specification.functions.get(declared.name):
                views = (StateView(state, self._before, specification.rules) for state in (self._before, after))
                passed, detail = function(next(views), next(views), ledger)
                incomplete |= not passed
            else:
                expectation = self._named[declared.name]
                tally = ledger.tallies[expectation]
                passed = len(tally.found) >= expectation.least and not tally.excess
                detail = "" if passed else f"expected {_amount(expectation)}, found {len(tally.found) + tally.excess}"
                incomplete |= len(tally.found) < expectation.least
            verdicts.append(Requirement(declared.name, passed, declared.visible, detail))
        return Judgement(verdicts, incomplete, ledger)

    def _derived_verdicts(self, ledger: Ledger) -> Iterator[Requirement]:
        """One for each record, or one for all of a table's if they are many. Their names tell the reference."""
        groups = defaultdict(list)
        for expectation in self._derived:
            if expectation.least:
                groups[f"{expectation.kind} {expectation.table}"].append(expectation)
        for name, group in groups.items():
            missing = [expectation for expectation in group if not ledger.tallies[expectation].found]
            if len(group) > _MAX_LISTED:
                detail = f"{len(missing)} are missing, such as {self._wanted[missing[0]]}" if missing else ""
                yield Requirement(f"{name} ({len(group)} records)", not missing, detail=detail)
                continue
            unnamed = len({expectation.name for expectation in group}) < len(group)
            for number, expectation in enumerate(group, 1):
                detail = f"expected {self._wanted[expectation]}" if expectation in missing else ""
                yield Requirement(f"{name} #{number}" if unnamed else expectation.name, not detail, detail=detail)


def _reused_ids(named: Sequence[Expectation], changes: Sequence[Change]) -> set[Place]:
    """The ids that the reference took from a removed record for a new one.

    Its diff shows an update. Only a required addition, with a required removal that is otherwise unmet, overrules it.
    """
    reused: set[Place] = set()
    for removal in (one for one in named if one.kind == "removed"):
        additions = [one for one in named if (one.kind, one.table) == ("added", removal.table) and one.least]
        selected = [change for change in changes if change.table == removal.table and removal.admits(change.before)]
        replaced = [
            change
            for change in selected
            if change.kind == "changed" and change.id is not None and any(one.admits(change.after) for one in additions)
        ]
        if len(replaced) + sum(change.kind == "removed" for change in selected) == removal.least:
            reused.update(map(place_of, replaced))
    return reused


def _amount(expectation: Expectation) -> str:
    least, most = expectation.least, expectation.most
    count = f"at least {least}" if most is None else f"{least}" if least == most else f"{least} to {most}"
    likeness = ", like the reference's in the fields not named" if expectation.templates else ""
    return f"{count} {expectation.kind} in {expectation.table}{likeness}"

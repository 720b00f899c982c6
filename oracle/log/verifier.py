"""Finds edited, removed and reordered entries, in a sequence of them."""

from collections.abc import Iterable, Sequence

import orjson

from oracle.log.entries import QUERY_KINDS, link
from oracle.log.lines import Record, parse_entry, parse_head
from oracle.storage.blobs import sha256
from verification_oracle.results import Chain, Verification

MAX_FAULTS = 100
PRUNABLE_KINDS = (*QUERY_KINDS, "batch")


class Verifier:
    """Follows each chain. Every head must lie on its chain, and the log's own head must end it."""

    def __init__(self, own: Sequence[Chain], earlier: Sequence[Chain], *, answers: bool) -> None:
        self._own = {chain.id: chain.length for chain in own}
        self._unreached = {(chain.id, chain.length, chain.hash) for chain in (*own, *earlier)}
        self._answers = answers
        self._ends: dict[str, tuple[int, str]] = {}
        self._latest_without_answer: Record | None = None
        self._pruned_before_us = 0
        self._result = Verification()

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            self._result.entries += 1
            chain, position = record["chain"], record["position"]
            length, previous = self._ends.get(chain, (0, ""))
            if position != length + 1:
                self.fault(f"{_name(record)} follows entry {length}: entries were removed or reordered.")
            elif link(previous, record) != record["hash"]:
                self.fault(f"{_name(record)} does not match its hash: it was edited or moved.")
            elif position > self._own.get(chain, 0):
                self.fault(f"{_name(record)} lies past the head: it was added later.")
            elif record["kind"] == "prune":
                self.allow_pruning(record["detail"])
            else:
                self._check_answer(record)
            self._ends[chain] = position, record["hash"]
            self._unreached.discard((chain, position, record["hash"]))

    def allow_pruning(self, detail: str) -> None:
        self._pruned_before_us = max(self._pruned_before_us, orjson.loads(detail)["before_us"])

    def fault(self, text: str) -> None:
        if len(self._result.faults) < MAX_FAULTS:
            self._result.faults.append(text)

    def result(self) -> Verification:
        for chain, length, _ in sorted(self._unreached):
            if (end := self._ends.get(chain, (0, ""))[0]) < length:
                self.fault(f"Chain {chain} ends at entry {end}, and the head has {length}: it was truncated.")
            else:
                self.fault(f"Entry {length} of chain {chain} is not the one in the head: the chain was rewritten.")
        if (record := self._latest_without_answer) and record["at_us"] >= self._pruned_before_us:
            self.fault(f"{_name(record)} has lost its answer, and no pruning accounts for that.")
        self._result.ok = not self._result.faults
        return self._result

    def _check_answer(self, record: Record) -> None:
        answer = record.get("answer")
        if answer is not None:
            if not isinstance(answer, bytes) or sha256(answer) != record["answer_digest"]:
                self.fault(f"{_name(record)} holds an answer that does not match its digest: it was edited.")
        elif self._answers and record["kept"]:
            if record["kind"] not in PRUNABLE_KINDS:
                self.fault(f"{_name(record)} has lost its answer.")
            elif not self._latest_without_answer or record["at_us"] > self._latest_without_answer["at_us"]:
                self._latest_without_answer = record


def verify_export(lines: Iterable[bytes], earlier: Sequence[Chain] = ()) -> Verification:
    """Raises ValueError if the lines are no export at all."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    head, answers = parse_head(next(numbered, (1, b""))[1])
    verifier = Verifier(head, earlier, answers=answers)
    for number, line in numbered:
        try:
            verifier.add([parse_entry(line)])
        except (ValueError, TypeError) as error:
            verifier.fault(f"Line {number} is not an entry: {error}.")
    return verifier.result()


def _name(record: Record) -> str:
    return f"Entry {record['position']} of chain {record['chain']}"

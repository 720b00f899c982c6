"""Which of an answer's new records stands for which of the reference's, when records point at each other.

Records are told apart by their content, then by that of their neighbours, and so on outwards (colour refinement).
A pairing only renames ids, one to one. The requirements are checked afterwards, so a poor one passes nothing.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from checkers.state.records import Path

_MAX_ROUNDS = 12


@dataclass(frozen=True)
class Node:
    """One change. `amounts` are its values that have a tolerance, and `edges` lead to the nodes that it points at."""

    family: Hashable
    content: Hashable
    amounts: list[Any]
    edges: list[tuple[Path, int]]


def pair_nodes(reference: Sequence[Node], answer: Sequence[Node]) -> dict[int, int]:
    """The reference's index for each of the answer's that has a partner."""
    return _Pairing(reference, answer).run()


class _Pairing:
    """Nodes are numbered through both sides, the reference's first."""

    def __init__(self, reference: Sequence[Node], answer: Sequence[Node]) -> None:
        nodes, self._split = [*reference, *answer], len(reference)
        self._neighbours: list[list[tuple[Hashable, int]]] = [[] for _ in nodes]
        for source, node in enumerate(nodes):
            for path, target in node.edges:
                target += self._split if source >= self._split else 0
                self._neighbours[source].append((("to", path), target))
                self._neighbours[target].append((("from", path), source))
        self._order = [
            (node.amounts, sorted(nodes[other].amounts for _, other in around))
            for node, around in zip(nodes, self._neighbours, strict=True)
        ]
        self._colourings = [_numbered(n.family for n in nodes), _numbered((n.family, n.content) for n in nodes)]
        while len(self._colourings) < _MAX_ROUNDS and max(finer := self._refined()) > max(self._colourings[-1]):
            self._colourings.append(finer)
        self._partner: dict[int, int] = {}

    def run(self) -> dict[int, int]:
        for pair in self._likeliest(range(len(self._neighbours))):
            pending = deque([pair])
            while pending:
                alike = defaultdict(list)
                for node in pending.popleft():
                    for edge, other in self._neighbours[node]:
                        alike[edge].append(other)
                for nodes in alike.values():
                    pending.extend(self._likeliest(nodes))
        return {node - self._split: partner for node, partner in self._partner.items() if node >= self._split}

    def _refined(self) -> list[int]:
        colours = self._colourings[-1]
        return _numbered(
            (colour, tuple(sorted((edge, colours[other]) for edge, other in around)))
            for colour, around in zip(colours, self._neighbours, strict=True)
        )

    def _likeliest(self, nodes: Sequence[int]) -> Iterator[tuple[int, int]]:
        """Pair up those that are still free: the most alike first, and of those the rarest."""
        for colours in reversed(self._colourings):
            groups = defaultdict(list)
            for node in nodes:
                if node not in self._partner:
                    groups[colours[node]].append(node)
            if not groups:
                return
            for group in sorted(groups.values(), key=len):
                group.sort(key=self._order.__getitem__)
                left = (node for node in group if node < self._split and node not in self._partner)
                right = (node for node in group if node >= self._split and node not in self._partner)
                for a, b in zip(left, right, strict=False):
                    self._partner[a], self._partner[b] = b, a
                    yield a, b


def _numbered(labels: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]

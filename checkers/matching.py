"""One-to-one matching."""

from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from itertools import chain
from typing import TypeVar

Wanted = TypeVar("Wanted")
Given = TypeVar("Given")


def match(wanted: Sequence[Wanted], given: Sequence[Given], fits: Callable[[Wanted, Given], bool]) -> dict[int, int]:
    """A largest matching, from indexes of `given` to indexes of `wanted`. Earlier wanted items go first.

    It takes linear time where both sides come in the same order.
    """
    owner: dict[int, int] = {}
    held: dict[int, int] = {}
    free = OrderedDict.fromkeys(range(len(given)))
    reached_from: dict[int, int] = {}  # kept after a failed search: what it reached leads to nothing free
    hopeless = None
    for start, item in enumerate(wanted):
        if not free:
            break
        if hopeless is not None and item is wanted[hopeless]:
            continue
        queue, end = deque([start]), None
        while queue and end is None:
            i = queue.popleft()
            for j in chain(free, owner):
                if j not in reached_from and fits(wanted[i], given[j]):
                    reached_from[j] = i
                    if j in free:
                        end = j
                        break
                    queue.append(owner[j])
        if end is None:
            hopeless = start
            continue
        del free[end]
        while end is not None:
            i = owner[end] = reached_from[end]
            previous = held.get(i)
            held[i], end = end, previous
        reached_from.clear()
    return owner

"""Which parts of a starting database can't have changed, because an answer has the very same pages.

The layout of b-tree pages is that of https://www.sqlite.org/fileformat2.html.
"""

import struct
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

ENCODING = slice(56, 60)

_FORMAT = (slice(16, 18), slice(20, 24), slice(44, 48), ENCODING)
_INTERIOR = 0x05
_LOWEST, _HIGHEST = -(2**63), 2**63 - 1


class PageMap:
    """The pages of a starting state, from the rows (table, page, type) of `dbstat`. An index counts as its table."""

    def __init__(self, data: bytes, size: int, pages: Iterable[tuple[str, int, str]]) -> None:
        self.data, self.size = data, size
        self.by_table: dict[str, list[int]] = defaultdict(list)
        self.overflow: dict[str, list[int]] = defaultdict(list)
        self._leaves: dict[int, list[int]] = {}
        for table, page, kind in pages:
            self.by_table[table].append(page)
            if kind == "overflow":
                self.overflow[table].append(page)

    def leaves(self, root: int) -> list[int]:
        if root not in self._leaves:
            self._leaves[root] = _leaves(self.data, self.size, root)
        return self._leaves[root]

    def first_rowid(self, leaf: int) -> int:
        start = (leaf - 1) * self.size
        [cell] = struct.unpack_from(">H", self.data, start + 8)
        _, at = _varint(self.data, start + cell)  # the payload's size comes first
        rowid, _ = _varint(self.data, at)
        return rowid - 2**64 if rowid > _HIGHEST else rowid


class PageFilter:
    def __init__(self, base: PageMap, data: bytes, page_count: int) -> None:
        self._base, self._data = base, data
        view, size = memoryview(base.data), base.size
        self._same: set[int] = set()
        if all(data[field] == base.data[field] for field in _FORMAT):
            starts = enumerate(range(0, min(page_count * size, len(view)), size), 1)
            self._same = {page for page, start in starts if data.startswith(view[start : start + size], start)}

    def is_untouched(self, table: str) -> bool:
        return table in self._base.by_table and self._same.issuperset(self._base.by_table[table])

    def stale_rowids(self, table: str, old_root: int, new_root: int) -> list[tuple[int, int]]:
        """Ranges that hold every old row that the answer may have changed. Its table has passed `quick_check`."""
        base, old = self._base, self._base.leaves(old_root)
        if table not in base.by_table or not (self._same and self._same.issuperset(base.overflow.get(table, ()))):
            return [(_LOWEST, _HIGHEST)]
        kept = self._same.intersection(_leaves(self._data, base.size, new_root))
        ranges, end = [], 0
        for is_kept, run in groupby(old, kept.__contains__):
            start, end = end, end + len(list(run))
            if not is_kept:
                low = base.first_rowid(old[start]) if start else _LOWEST
                ranges.append((low, base.first_rowid(old[end]) - 1 if end < len(old) else _HIGHEST))
        return ranges


def _leaves(data: bytes, size: int, root: int) -> list[int]:
    """Those of a sound table with rowids, in order. They all lie at one depth."""
    level = [root]
    while data[(level[0] - 1) * size] == _INTERIOR:
        children = []
        for page in level:
            start = (page - 1) * size
            count, rightmost = struct.unpack_from(">H3xI", data, start + 3)
            cells = struct.unpack_from(f">{count}H", data, start + 12)
            children += [int.from_bytes(data[start + cell : start + cell + 4]) for cell in cells] + [rightmost]
        level = children
    return level


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The value, and where it ends."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    return value << 8 | data[at + 8], at + 9

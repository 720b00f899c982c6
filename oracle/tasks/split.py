"""Divides a table's rows into feedback rows and sealed rows, by their ids alone."""

import hashlib
from collections import Counter
from collections.abc import Set
from typing import Any

import numpy as np

from checkers import BrokenTask, RowChecker
from checkers.base import Mask

_EXPOSED = "gave feedback in an earlier version of this task, or still can in an open run, so can't be sealed"


def choose_feedback_rows(table: RowChecker[Any], secret: bytes, exposed: Set[str]) -> Mask:
    """The half whose keyed hashes come first, in whole groups. Rows in `exposed` count towards it, whatever theirs."""
    forced = np.fromiter((row in exposed for row in table.ids), bool, len(table.ids))
    if table.given_feedback_rows is not None:
        if resealed := int((forced & ~table.given_feedback_rows).sum()):
            raise BrokenTask(f"task.toml: split_column: {resealed} rows {_EXPOSED}. Mark them as feedback rows.")
        return table.given_feedback_rows
    groups = table.ids if table.groups is None else table.groups
    sizes = Counter(groups)
    chosen = {groups[row] for row in np.flatnonzero(forced).tolist()}
    room = len(groups) // 2 - sum(sizes[group] for group in chosen)
    for group in sorted(sizes, key=lambda name: hashlib.blake2b(name.encode(), key=secret, digest_size=16).digest()):
        if group not in chosen and sizes[group] < 2 * room + (not chosen):
            chosen.add(group)
            room -= sizes[group]
    rows = np.fromiter((group in chosen for group in groups), bool, len(groups))
    if rows.all() and exposed:
        raise BrokenTask(f'Every row {_EXPOSED}. Give the task a new id, or set feedback.mode to "exact" or "format".')
    if rows.all() or not rows.any():
        raise BrokenTask(
            'task.toml: feedback.mode: the rows can\'t be split in two. Add rows or groups, or use "format".'
        )
    return rows


def pack(rows: Mask) -> bytes:
    return np.packbits(rows).tobytes()


def unpack(packed: bytes, count: int) -> Mask:
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=count).astype(bool)

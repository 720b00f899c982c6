"""Turns whatever a caller hands in as an answer into bytes."""

import io
import json
import os
from collections.abc import Iterator
from numbers import Number
from pathlib import Path
from typing import Any

from verification_oracle.limits import MAX_ANSWER_BYTES
from verification_oracle.snapshots import SMALLEST_PAGE, read_file

Answer = str | bytes | Path | int | float | bool | list[Any] | dict[str, Any]
"""Text or bytes are the content itself. A Path is a file or a folder. Anything else is a JSON value."""

PYTHON_LITTER = frozenset({".pytest_cache", ".venv", "__pycache__"})

_SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")


class TooLarge(int):
    """The size of an answer that is past the limit. Only the size is sent, for the service to log and refuse."""


def encode(answer: Answer) -> bytes | TooLarge:
    if isinstance(answer, str):
        data = answer.encode(errors="replace")  # A model's output can hold half of a surrogate pair.
    elif isinstance(answer, bytes | bytearray | memoryview):
        data = bytes(answer)
    elif isinstance(answer, Number) and not isinstance(answer, int | float):  # Such as a Decimal or a Fraction.
        data = str(answer).encode()
    elif isinstance(answer, Path):
        paths = list(walk(answer, PYTHON_LITTER)) if answer.is_dir() else [answer.resolve()]
        if (size := sum(path.lstat().st_size for path in paths)) > MAX_ANSWER_BYTES:
            return TooLarge(size)
        data = _pack(answer, paths) if answer.is_dir() else read_file(answer)
    else:
        data = json.dumps(answer, ensure_ascii=False, default=_from_numpy).encode(errors="replace")
    return TooLarge(len(data)) if len(data) > MAX_ANSWER_BYTES else data


def walk(folder: Path, skip: frozenset[str]) -> Iterator[Path]:
    """A folder's files and links in a fixed order. A database's side files are left out: its snapshot holds them."""
    entries = {entry.name: entry for entry in os.scandir(folder) if entry.name not in skip}
    for name, entry in sorted(entries.items()):
        if entry.is_dir(follow_symlinks=False):
            yield from walk(Path(entry), skip)
        elif entry.is_symlink() or (entry.is_file() and not _is_side_file(Path(entry))):
            yield folder / name


def _is_side_file(path: Path) -> bool:
    if not path.name.endswith(_SQLITE_SIDE_FILES):
        return False
    # Opening the database to read its header would drop this process's locks on it.
    database = path.parent / path.name.rpartition("-")[0]
    return database.is_file() and database.stat().st_size % SMALLEST_PAGE == 0


def _pack(folder: Path, paths: list[Path]) -> bytes:
    """A tar without times or owners, so that the same content is the same answer. Links are never followed."""
    import tarfile  # Slow to import, and most answers are not folders.

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path in paths:
            member = tarfile.TarInfo(path.relative_to(folder).as_posix())
            if path.is_symlink():
                member.type, member.linkname = tarfile.SYMTYPE, str(path.readlink())
                archive.addfile(member)
            else:
                data = read_file(path)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(
            f"An answer is text, bytes, a Path or a JSON value, and {type(value).__name__} is none of them."
        )
    return value.tolist()

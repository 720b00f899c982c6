"""Answers that are folders: reading them, writing them out, and cutting them into cells."""

import hashlib
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from checkers.archive import from_texts, is_archive, is_litter, pack, unpack
from checkers.documents import read_json
from checkers.errors import Invalid
from checkers.task_files import TaskFiles

Folder = Mapping[str, bytes]

_JSON_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?\s*+\{\s*+"')
_LITERAL = re.compile(r"""(?<![\w.])(-?\d{1,15}(?:\.\d{1,20})?)(?![\w.]\w|\w)|("[^"]{0,200}"|'[^']{0,200}')""")
_BYTES_CUT_INTO_LINES = 1 << 17


def is_folder(answer: bytes) -> bool:
    return is_archive(answer) or bool(_JSON_OBJECT.match(answer))


def read_folder(answer: bytes, drop: Callable[[str], bool] = is_litter) -> dict[str, bytes]:
    """An archive, or a JSON object of texts by path, which an agent without a file system can send."""
    if is_archive(answer) or not is_folder(answer):
        return unpack(answer, drop)
    texts = read_json(answer)
    if not all(isinstance(text, str) for text in texts.values()):
        raise Invalid("The answer is not a folder. In a JSON object, give each file's text under its path.")
    return from_texts(texts, drop)


def task_folder(files: TaskFiles, path: str) -> dict[str, bytes]:
    """A folder of the task as it would arrive from an agent."""
    return {name: data for name, data in files.folder(path).items() if not is_litter(name)}


def reference_answer(files: TaskFiles, path: str) -> bytes:
    """The file or folder that `reference` names, as an answer."""
    return pack(folder) if (folder := task_folder(files, path)) else files.read(path, key="reference")


def write_folder(root: Path, files: Folder) -> None:
    """Modes don't travel, so a file is executable if it starts with `#!`."""
    root.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o700)


def line_cells(files: Folder) -> dict[str, str | float]:
    """`path:3` is the third line that isn't blank, without its literals, and `path:3:1` its first literal.

    A binary file is one cell that holds its digest, and so is every file once 128 KiB have been cut up.
    """
    cells: dict[str, str | float] = {}
    allowance = _BYTES_CUT_INTO_LINES
    for path, data in sorted(files.items()):
        if len(data) > allowance or b"\0" in data or not data.strip():
            cells[path] = hashlib.sha256(data).hexdigest()
            continue
        allowance -= len(data)
        lines = filter(None, map(str.rstrip, data.decode("utf-8-sig", "backslashreplace").splitlines()))
        for number, line in enumerate(lines, 1):
            cells[f"{path}:{number}"] = _LITERAL.sub("…", line)
            for position, (digits, quoted) in enumerate(_LITERAL.findall(line), 1):
                cells[f"{path}:{number}:{position}"] = quoted or float(digits)
    return cells

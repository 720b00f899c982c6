"""Reads a task's folder."""

import posixpath
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verification_oracle.answers import PYTHON_LITTER, walk
from verification_oracle.errors import BrokenTask
from verification_oracle.limits import MAX_TASK_BYTES
from verification_oracle.snapshots import read_file

_LITTER = PYTHON_LITTER | {".DS_Store", ".git"}


@dataclass
class TaskFolder:
    """A task's files by relative path. `name` is the task's id, unless task.toml sets one."""

    name: str
    files: dict[str, bytes]

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))


def read_folder(folder: Path) -> TaskFolder:
    """Every file in the folder, and those outside it that `before` or `reference` name."""
    if folder.name == "task.toml":
        folder = folder.parent
    try:
        keys = read_toml((folder / "task.toml").read_bytes())
        paths = _files(folder, ".")
        for key in ("before", "reference"):
            for name in keys[key] if isinstance(keys.get(key), list) else [keys.get(key)]:
                if isinstance(name, str) and posixpath.normpath(name).startswith(("../", "/")):
                    paths |= _files(folder, name)
        if (size := sum(path.stat().st_size for path in paths.values())) > MAX_TASK_BYTES:
            raise BrokenTask(f"Its files hold {size:,} bytes, and the limit is 1 GiB. Move out what is not graded.")
        return TaskFolder(folder.resolve().name, {name: read_file(path) for name, path in paths.items()})
    except OSError as error:
        raise BrokenTask(f"{error.filename}: {error.strerror}. A task is a folder with a task.toml.") from None
    except BrokenTask as fault:
        raise BrokenTask(f"{folder}: {fault}") from None


def read_toml(data: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BrokenTask("task.toml is not UTF-8. Save it with that encoding.") from None
    except (ValueError, RecursionError) as error:
        raise BrokenTask(f"task.toml is not valid TOML: {error}.") from None


def _files(folder: Path, name: str) -> dict[str, Path]:
    """What lies at a path. If nothing does, the service names the key at fault."""
    root = folder / name
    if not root.is_dir():
        return {posixpath.normpath(name): root} if root.exists() else {}
    found: dict[str, Path] = {}
    for path in walk(root, _LITTER):
        inner = posixpath.normpath(posixpath.join(name, path.relative_to(root).as_posix()))
        found |= _files(folder, inner) if path.is_dir() else {inner: path}
    return found

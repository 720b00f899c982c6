"""A task's files, held in memory."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

from checkers.errors import BrokenTask


@dataclass(frozen=True)
class TaskFiles:
    """Contents by POSIX path relative to the task's folder.

    A path starts with `../` where `before` or `reference` points at something that several tasks share.
    """

    contents: Mapping[str, bytes]

    def is_file(self, path: str) -> bool:
        return posixpath.normpath(path) in self.contents

    def read(self, path: str, *, key: str) -> bytes:
        """The file that task.toml names under `key`."""
        if not self.is_file(path):
            raise BrokenTask(f"task.toml: {key}: there is no file {path!r}. Give a path relative to the task's folder.")
        return self.contents[posixpath.normpath(path)]

    def folder(self, path: str) -> dict[str, bytes]:
        """The files under a folder, by their path within it. An empty folder and a missing one look alike."""
        prefix = "" if (folder := posixpath.normpath(path)) == "." else folder + "/"
        inside = {name.removeprefix(prefix): data for name, data in self.contents.items() if name.startswith(prefix)}
        return {name: data for name, data in inside.items() if not name.startswith("../")}

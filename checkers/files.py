"""A folder, judged against the folder before and the folder after a right solution."""

import fnmatch
import re
from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice

from checkers.archive import is_litter, pack
from checkers.base import Cells, Checker, Options, Requirement, Result
from checkers.documents import read_json, read_text
from checkers.errors import BrokenTask, Invalid
from checkers.folders import Folder, line_cells, read_folder, task_folder
from checkers.numerals import Tolerance
from checkers.task_files import TaskFiles
from checkers.values import Comparison

_JSON = Comparison(Tolerance())
_SHOWN = 20


class FilesOptions(Options):
    reference: str
    before: str | None = None
    ignore: tuple[str, ...] = ()
    exact: bool = False
    no_change: bool = False


class FilesChecker(Checker[Folder]):
    """Each file that the reference adds, changes or removes is a requirement. Every other byte must stay as it was.

    In a file that had to be written, line endings, a BOM, the last newline and the layout of JSON are free,
    unless `exact` is set or they are all that the reference changed.
    """

    options_model = FilesOptions
    isolated = True  # a small archive can unpack to a gigabyte

    def __init__(self, options: FilesOptions, files: TaskFiles) -> None:
        self._ignored = re.compile("|".join(map(_as_regex, (".git", *options.ignore))))  # No task holds a .git.
        if options.before is not None and files.is_file(options.before):
            raise BrokenTask(f"task.toml: before: {options.before!r} is a file. Give a folder.")
        if not (reference := task_folder(files, options.reference)):
            raise BrokenTask(f"task.toml: reference: there is no folder {options.reference!r} with files in it.")
        self._reference = self._kept(reference)
        self._before = {} if options.before is None else self._kept(task_folder(files, options.before))
        self._required = _changed(self._before, self._reference)
        if bool(self._required) == options.no_change:
            fix = "differ. Remove it" if options.no_change else "are the same. If that is right, set it to true"
            raise BrokenTask(f"task.toml: no_change: `before` and `reference` {fix}.")
        self._lenient = {
            path
            for path in self._required
            if not options.exact and not _reads_the_same(path, self._reference.get(path), self._before.get(path))
        }

    def describe(self) -> str:
        return "The whole folder as you leave it: a folder, an archive, or a JSON object of file texts by path."

    def parse(self, answer: bytes) -> Folder:
        return read_folder(answer, self._is_ignored)

    def grade(self, answer: Folder) -> Result:
        required = [self._requirement(path, answer.get(path)) for path in self._required]
        missed = [path for path, requirement in zip(self._required, required, strict=True) if not requirement.passed]
        stray = sorted(set(_changed(self._before, answer)).difference(self._required))
        listed = "\n".join(f"{_verb(path, self._before, answer)} {path}" for path in stray[:_SHOWN])
        requirements = (*required, Requirement("nothing else changed", not stray, detail=listed, idle_passes=True))
        failed = (f"{each.name}:\n{each.detail}" for each in requirements if not each.passed)
        return Result.verdict(
            not (missed or stray),
            requirements=requirements,
            incomplete=bool(missed),
            damaged=bool(stray) or any(self._lost_lines(path, answer.get(path, b"")) for path in missed),
            detail="\n".join(islice(failed, _SHOWN)),
        )

    def cells(self, answer: Folder) -> Cells:
        changed = _changed(self._before, answer)
        old, new = (
            line_cells({path: side[path] for path in changed if path in side}) for side in (self._before, answer)
        )
        return {place: new.get(place, "") for place in old | new if old.get(place) != new.get(place)}

    def right_answers(self) -> Iterator[bytes]:
        yield pack(self._reference)

    def idle_answers(self) -> Iterator[bytes]:
        yield pack(self._before) if self._required else b""

    def damaged_answers(self) -> Iterator[tuple[str, bytes]]:
        yield "a stray file was added", pack({**self._reference, "stray.file": b"stray\n"})
        for path, data in islice(self._reference.items(), 3):
            yield f"{path} was removed", pack({name: kept for name, kept in self._reference.items() if name != path})
            yield f"{path} gained a line", pack({**self._reference, path: data + b"\nstray\n"})

    def _kept(self, files: Folder) -> Folder:
        return {path: data for path, data in files.items() if not self._is_ignored(path)}

    def _is_ignored(self, path: str) -> bool:
        return is_litter(path) or bool(self._ignored.match(f"/{path}/"))

    def _requirement(self, path: str, actual: bytes | None) -> Requirement:
        expected = self._reference.get(path)
        passed = actual == expected or (path in self._lenient and _reads_the_same(path, expected, actual))
        name = f"{_verb(path, self._before, self._reference)} {path}"
        return Requirement(name, passed, detail="" if passed else _difference(expected, actual), idle_passes=False)

    def _lost_lines(self, path: str, actual: bytes) -> bool:
        """Whether the answer dropped a line that the reference left alone."""
        before, reference = (Counter(side.get(path, b"").splitlines()) for side in (self._before, self._reference))
        return bool((kept := before & reference) and kept - Counter(actual.splitlines()))


def _as_regex(pattern: str) -> str:
    """Matches `/path/`. A pattern covers all that lies under it, and one without a slash applies in every folder."""
    anywhere = pattern.startswith("**/") or "/" not in pattern.rstrip("/")
    name = pattern.removeprefix("**/").removeprefix("./").removesuffix("/**").strip("/")
    return fnmatch.translate(f"{'*' if anywhere else ''}/{name}/*")


def _changed(old: Folder, new: Folder) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def _verb(path: str, old: Folder, new: Folder) -> str:
    return "added" if path not in old else "changed" if path in new else "removed"


def _reads_the_same(path: str, expected: bytes | None, actual: bytes | None) -> bool:
    if expected is None or actual is None:
        return False
    try:
        if _plain(expected) == _plain(actual):
            return True
        return path.endswith(".json") and _JSON.difference(read_json(expected), read_json(actual)) is None
    except Invalid:
        return False


def _plain(data: bytes) -> str:
    return read_text(data).replace("\r\n", "\n").removesuffix("\n")


def _difference(expected: bytes | None, actual: bytes | None) -> str:
    if expected is None or actual is None:
        return "It is missing." if actual is None else "It is still there."
    try:
        wanted, given = (_plain(data).split("\n") for data in (expected, actual))
    except Invalid:
        return "Its bytes differ."
    first = next(
        (i for i, (a, b) in enumerate(zip(wanted, given, strict=False)) if a != b), min(len(wanted), len(given))
    )
    lines = list(unified_diff(wanted[first : first + _SHOWN], given[first : first + _SHOWN], lineterm="", n=0))[3:]
    if not lines:
        return "Its line endings or BOM differ."
    return "\n".join([f"From line {first + 1} (- reference, + answer):", *(x[:200] for x in lines if x[0] != "@")])

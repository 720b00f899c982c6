"""Folders travel as zip, tar or tar.gz archives. They are read in memory, and nothing is written to disk."""

import gzip
import io
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping

from checkers.documents import excerpt
from checkers.errors import Invalid
from checkers.limits import MAX_DEPTH, MAX_FILES, MAX_UNPACKED_BYTES

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_GZIP = b"\x1f\x8b\x08"
_EMPTY_TAR = bytes(2 * tarfile.BLOCKSIZE)
_MAX_ENTRIES = 2 * MAX_FILES  # folders and litter are entries too
_MAX_PATH_BYTES = 2048
_MAX_NAME_BYTES = 255
_MAX_HEADER_BYTES = 1 << 16
_MAX_PADDING_BYTES = 1 << 22
_LITTERED_FOLDERS = r"__MACOSX|__pycache__|\.pytest_cache|\.venv"
_LITTER = re.compile(rf"(?:^|/)(?:(?:{_LITTERED_FOLDERS})(?:/|$)|(?:\.DS_Store|Thumbs\.db|\._[^/]*)$)")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_TOO_MANY = f"The archive holds more than the limit of {MAX_FILES:,} files."
_TOO_LARGE = f"The archive unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20:,} MiB."
_UNREADABLE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    NotImplementedError,
    RecursionError,
)


def is_litter(path: str) -> bool:
    """Whether an archiver, a file browser or Python's tools left this file."""
    return bool(_LITTER.search(path))


def is_archive(data: bytes) -> bool:
    return data.startswith((*_ZIP, _GZIP, _EMPTY_TAR)) or data[257:265] in (b"ustar\x0000", b"ustar  \0")


def unpack(data: bytes, drop: Callable[[str], bool] = is_litter) -> dict[str, bytes]:
    """Each file's content by its POSIX path, or Invalid. Empty folders, modes and times are not kept."""
    if not is_archive(data):
        raise Invalid("The answer is not a folder. Send a folder, or a zip, tar or tar.gz archive.")
    try:
        return (_unzip if data.startswith(_ZIP) else _untar)(data, _Listing(drop))
    except _UNREADABLE:
        raise Invalid("The archive is damaged or cut off. Send a whole zip, tar or tar.gz archive.") from None


def pack(files: Mapping[str, bytes]) -> bytes:
    """An uncompressed tar. The same files always give the same bytes."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path in sorted(files):
            entry = tarfile.TarInfo(path)
            entry.size = len(files[path])
            archive.addfile(entry, io.BytesIO(files[path]))
    return packed.getvalue()


def from_texts(texts: Mapping[str, str], drop: Callable[[str], bool] = is_litter) -> dict[str, bytes]:
    """A folder that is spelled out as texts by path, under the rules for archives."""
    listing = _Listing(drop)
    paths = {name: listing.admit(name, len(text), folder=False, regular=True) for name, text in texts.items()}
    files = {path: texts[name].encode() for name, path in paths.items() if path}
    _refuse_clashes(files)
    return files


class _Listing:
    """Judges an archive by its entries' names and declared sizes, before any content is held."""

    def __init__(self, drop: Callable[[str], bool]) -> None:
        self._drop = drop
        self._paths: set[str] = set()
        self._entries = self._bytes = 0

    def admit(self, name: str, size: int, *, folder: bool, regular: bool) -> str | None:
        """The entry's path, or None if it is no file to keep."""
        self._entries += 1
        self._bytes += size
        if size < 0 or self._bytes > MAX_UNPACKED_BYTES:
            raise Invalid(_TOO_LARGE)
        if self._entries > _MAX_ENTRIES:
            raise Invalid(_TOO_MANY)
        path = _inside_root(name)
        if folder or (path and self._drop(path)):
            return None
        if not regular:
            raise Invalid(f"{excerpt(name)} is a link or a special file. Send regular files only.")
        if not path or path in self._paths:
            raise Invalid(f"The archive holds {excerpt(name)} twice.")
        self._paths.add(path)
        if len(self._paths) > MAX_FILES:
            raise Invalid(_TOO_MANY)
        return path


def _inside_root(name: str) -> str:
    steps = [step for step in name.split("/") if step not in ("", ".")]
    if ".." in name.replace("\\", "/").split("/") or _ABSOLUTE.match(name):
        raise Invalid(f"The path {excerpt(name)} leaves the root of the archive.")
    spelled = name.encode(errors="replace")
    if "\0" in name or spelled.decode() != name:
        raise Invalid(f"The path {excerpt(name)} is not UTF-8 text.")
    if len(spelled) > _MAX_PATH_BYTES or len(steps) > MAX_DEPTH or max(map(len, spelled.split(b"/"))) > _MAX_NAME_BYTES:
        limits = f"{_MAX_PATH_BYTES} bytes, {MAX_DEPTH} levels, {_MAX_NAME_BYTES} bytes a name"
        raise Invalid(f"The path {excerpt(name)} is past a limit: {limits}.")
    return "/".join(steps)


def _refuse_clashes(paths: Iterable[str]) -> None:
    """In this order, whatever lies under a path comes right after it."""
    previous = "/"
    for path in sorted(paths, key=lambda path: path.replace("/", "\0")):
        if path.startswith(previous + "/"):
            raise Invalid(f"The archive holds {excerpt(previous)} as both a file and a folder.")
        previous = path


def _unzip(data: bytes, listing: _Listing) -> dict[str, bytes]:
    if data.count(b"PK\x01\x02") > _MAX_ENTRIES:  # zipfile lists every entry as it opens
        raise Invalid(_TOO_MANY)
    entries = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            name = _zip_name(entry)
            regular = stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG)
            if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Invalid(f"{excerpt(name)} is encrypted or not compressed with Deflate. Send an ordinary zip.")
            if path := listing.admit(name, entry.file_size, folder=name.endswith("/"), regular=regular):
                entries[path] = entry
        _refuse_clashes(entries)
        # Without a size, read() inflates all there is before it notices that the header lied.
        return {path: archive.open(entry).read(entry.file_size + 1) for path, entry in entries.items()}


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """Windows tools write backslashes, and Unix ones write UTF-8 without the flag that says so."""
    name = entry.filename
    if entry.create_system == 3 and not entry.flag_bits & 0x800:
        name = name.encode("cp437", "replace").decode(errors="surrogateescape")
    return name.replace("\\", "/")


class _Metered(io.BufferedIOBase):
    """A stream with an allowance, because tarfile reads an extended header whole, whatever size it claims."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self.allowance = _MAX_HEADER_BYTES

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= self.allowance:
            raise Invalid(f"The archive has a header past the limit of {_MAX_HEADER_BYTES >> 10} KiB.")
        self.allowance -= size
        return self._stream.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)


def _untar(data: bytes, listing: _Listing) -> dict[str, bytes]:
    stream = gzip.GzipFile(fileobj=io.BytesIO(data)) if data.startswith(_GZIP) else io.BytesIO(data)
    headers, extents = _Metered(stream), {}
    with tarfile.TarFile(fileobj=headers, encoding="utf-8") as archive:
        while entry := archive.next():
            regular = entry.isreg() and not entry.issparse()
            if path := listing.admit(entry.name, entry.size, folder=entry.isdir(), regular=regular):
                extents[path] = entry.offset_data, entry.size
            headers.allowance = _MAX_HEADER_BYTES
        end = archive.offset
    _refuse_clashes(extents)
    files = {}
    for path, (offset, size) in extents.items():
        stream.seek(offset)
        files[path] = stream.read(size)
    # tarfile takes a damaged or missing header for the end. Reading on also makes gzip verify its checksum.
    stream.seek(end)
    padding = stream.read(_MAX_PADDING_BYTES)
    if not tarfile.BLOCKSIZE <= len(padding) == padding.count(0) < _MAX_PADDING_BYTES:
        raise tarfile.ReadError
    return files

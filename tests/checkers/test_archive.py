import gzip
import io
import shutil
import stat
import tarfile
import tracemalloc
import warnings
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import Invalid, archive
from checkers.archive import is_archive, pack, unpack
from checkers.folders import write_folder

FILES = {"a.txt": b"a" * 700, "café/" + "long" * 40: b"", "sub/b.bin": bytes(range(256))}


def zipped(*entries):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as output, warnings.catch_warnings(action="ignore"):
        for name, data in entries:
            output.writestr(name, data)
    return packed.getvalue()


def header(name, **fields):
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry.tobuf(tarfile.GNU_FORMAT)


def tarred(*headers):
    return b"".join(headers) + bytes(1024)


def zip_link():
    entry = zipfile.ZipInfo("link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped((entry, "target"))


@pytest.mark.parametrize("form", ["zip", "tar", "gztar"])
def test_every_format_gives_the_same_files_without_litter(form, tmp_path):
    write_folder(tmp_path / "in", FILES | {"__MACOSX/._a.txt": b"1", "sub/.DS_Store": b"1", "sub/._b.bin": b"1"})
    made = shutil.make_archive(tmp_path / "out", form, tmp_path / "in")
    assert unpack((tmp_path / made).read_bytes()) == FILES


def test_packing_is_repeatable_and_undone_by_unpacking():
    assert pack(FILES) == pack(dict(reversed(FILES.items())))
    assert (unpack(pack(FILES)), unpack(pack({})), unpack(zipped())) == (FILES, {}, {})


def test_text_is_no_archive():
    assert not any(map(is_archive, [b"", b"PK", b"x" * 257 + b"ustard", b"SQLite format 3\0"]))


def test_backslashes_in_a_zip_part_folders():
    assert unpack(zipped(("a\\b", "1"))) == {"a/b": b"1"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped(("sub/../../x", "")), "leaves the root"),
        (zipped(("..\\x", "")), "leaves the root"),
        (zipped(("C:\\x", "")), "leaves the root"),
        (tarred(header("/x")), "leaves the root"),
        (zip_link(), "link"),
        (tarred(header("x", type=tarfile.SYMTYPE, linkname="y")), "link"),
        (tarred(header("x", type=tarfile.LNKTYPE, linkname="y")), "link"),
        (tarred(header("x", type=tarfile.FIFOTYPE)), "special"),
        (zipped(("x", "1"), ("x", "2")), "twice"),
        (tarred(header("x"), header("./x")), "twice"),
        (tarred(header("x"), header("x.y"), header("x/y")), "both a file and a folder"),
        (tarred(header("x" * 256)), "255 bytes"),
        (tarred(header("\udcff")), "not UTF-8"),
        (gzip.compress(tarred(header("x", size=2 << 30))), "1,024 MiB"),
        (gzip.compress(tarred(header("x", size=2 << 30, type=tarfile.XHDTYPE))), "header"),
        (header("x"), "cut off"),
        (tarred(header("x"), b"?" * 512, header("y")), "damaged"),
        (pack(FILES) + pack({"hidden": b""}), "damaged"),
        (gzip.compress(b"no tar"), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_with_its_cause(data, message):
    with pytest.raises(Invalid, match=message):
        unpack(data)


@pytest.mark.parametrize("make", [lambda files: zipped(*files.items()), lambda files: gzip.compress(pack(files), 1)])
def test_limits_are_applied_before_anything_is_held(make, monkeypatch):
    data = make({name: bytes(8 << 20) for name in "abc"})
    for limit, value in (("MAX_UNPACKED_BYTES", 20 << 20), ("MAX_FILES", 2)):
        with monkeypatch.context() as patch:
            patch.setattr(archive, limit, value)
            tracemalloc.start()
            with pytest.raises(Invalid, match="limit"):
                unpack(data)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < 4 << 20


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.sampled_from([zipped(*FILES.items()), gzip.compress(pack(FILES), mtime=0)]), st.data())
def test_a_damaged_archive_never_gives_other_content(whole, data):
    damaged = bytearray(whole)
    damaged[data.draw(st.integers(0, len(whole) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        files = unpack(bytes(damaged))
    except Invalid:
        return
    assert files == FILES

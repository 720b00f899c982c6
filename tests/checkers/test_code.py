import json
import socket
from pathlib import Path

import pytest

from checkers import BrokenTask, Overrun, TaskFiles, build
from checkers.archive import pack
from checkers.code.sandbox import NoSandbox
from tests.support.verdicts import verdict

TRIPLE = "def triple(n):\n    return 3 * n\n"
CASES = [{"args": [4], "expected": 12, "visible": True}, {"name": "negative", "args": [-2], "expected": -6}]


def code(reference=TRIPLE, cases=CASES, **keys):
    keys = {"reference": "right.py", "cases": cases, "function": "triple", **keys}
    return build("code", keys, TaskFiles({"right.py": reference.encode()}))


def returns(expected, body, **keys):
    """The verdict on a function with this body."""
    source = "import os, sys\ndef triple():\n" + "".join(f"    {line}\n" for line in body.splitlines())
    return verdict(code(cases=[{"expected": expected}], **keys), source)


@pytest.mark.parametrize(
    "answer",
    [
        TRIPLE,
        "\ufeff" + TRIPLE.replace("\n", "\r\n"),
        f"Here it is:\n```python\n{TRIPLE}```\nDone.",
        f'"""\n```\nan example\n```\n"""\n{TRIPLE}',
        f"print('noise')\n{TRIPLE}if __name__ == '__main__':\n    exit(1)\n",
        pack({"solution.py": b"from helper import triple", "helper.py": TRIPLE.encode()}),
        pack({"project/solution.py": b"from helper import triple", "project/helper.py": TRIPLE.encode()}),
        json.dumps({"mine.py": TRIPLE}),
    ],
)
def test_source_is_accepted_as_text_or_as_a_folder(answer):
    assert verdict(code(), answer) == "pass"


@pytest.mark.parametrize(
    "answer", ["", "def triple(", "(" * 500, "-" * 100_000 + "1", pack({"a.py": b"1", "b.py": b"1"})]
)
def test_what_is_not_python_is_invalid(answer):
    assert verdict(code(), answer) == "invalid"


def test_each_case_is_a_requirement():
    checker = code()
    checker.prove()
    result = checker.grade(checker.parse(b"def triple(n): return abs(3 * n)"))
    assert [(each.name, each.passed, each.visible) for each in result.requirements] == [
        ("case 1", True, True),
        ("negative", False, False),
    ]
    assert (result.score, result.detail) == (0, "1 of 2 cases passed. negative: Expected -6, got 6.")
    assert checker.supports("requirements")


@pytest.mark.parametrize(
    ("expected", "body", "outcome"),
    [
        ([1, {"2": None}], "return (1.0, {2: None})", "pass"),
        (10**400, "return 10**400", "pass"),
        (10**400, "return 10**400 + 1", "fail"),
        (1, "return True", "fail"),
        (None, "return float('nan')", "fail"),
        (None, "sys.exit(0)", "fail"),
        (None, "return None", "pass"),
    ],
)
def test_returned_values_compare_as_plain_data(expected, body, outcome):
    assert returns(expected, body) == outcome


def test_a_method_can_be_called():
    assert verdict(code(function="Solution.triple"), "class Solution:\n def triple(self, n): return 3 * n") == "pass"


def test_a_program_is_judged_by_its_output():
    cases = [{"stdin": "1 3\n", "stdout": "ratio\n0.333\n"}]
    program = "a, b = map(int, open('/dev/stdin').read().split())\nprint('ratio ')\nprint({})\nexit({})"
    assert verdict(code(cases=cases), program.format("round(a / b, 3)", 0)) == "pass"
    assert verdict(code(cases=cases), program.format("round(a / b, 3)", 1)) == "fail"
    assert verdict(code(cases=cases), program.format("a / b", 0)) == "fail"
    assert verdict(code(cases=cases, abs_tol=0.001), program.format("a / b", 0)) == "pass"


def test_the_standard_library_and_threads_work():
    body = """
import asyncio, dataclasses, decimal, hashlib, random, sqlite3, tempfile, threading, zlib
from concurrent.futures import ThreadPoolExecutor
threading.stack_size(256 << 20)
tempfile.TemporaryFile().write(os.urandom(4))
open(os.devnull, "w").write("x")
return ThreadPoolExecutor(1).submit(asyncio.run, asyncio.sleep(0, 7)).result()"""
    assert returns(7, body) == "pass"


def test_the_submission_sees_nothing_of_the_service(tmp_path, monkeypatch):
    monkeypatch.setenv("ORACLE_TOKEN", "secret")
    hidden = [str(tmp_path), __file__, pytest.__file__, "/etc/passwd"]
    assert all(Path(path).exists() for path in hidden)
    assert returns([], f"return [path for path in {hidden} if os.path.exists(path)]") == "pass"
    assert returns(False, "return b'ORACLE' in open('/proc/1/environ', 'rb').read()") == "pass"
    assert returns(["1"], "return [name for name in os.listdir('/proc') if name.isdigit()]") == "pass"


def test_the_expected_value_is_not_in_the_submissions_memory():
    search = """
import re
found = []
with open("/proc/self/mem", "rb", 0) as memory:
    for start, end in re.findall(r"(\\w+)-(\\w+) rw", open("/proc/self/maps").read()):
        memory.seek(int(start, 16))
        found += re.findall(rb"key-\\d{6}", memory.read(int(end, 16) - int(start, 16)))
return found[0].decode() if found else None"""
    assert returns("key-314159", search) == "fail"
    assert returns("key-314159", search + "  # key-314159") == "pass"


def test_the_submission_cannot_reach_a_local_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket\nsocket.create_connection({server.getsockname()}, 2)\nreturn 1"
        assert returns(1, connect) == "fail"


@pytest.mark.parametrize(
    "attempt",
    [
        "os.fork()",
        "os.posix_spawn(sys.executable, ['python'], {})",
        "os.execv(sys.executable, ['python', '-V'])",
        "os.memfd_create('x')",
        "open('/submission/x', 'w')",
        "open('/x', 'w')",
        "open('/dev/shm/x', 'w')",
        "[open(f'/tmp/{i}', 'wb').write(bytes(10 << 20)) for i in range(7)]",
    ],
)
def test_the_sandbox_refuses_what_would_get_round_its_limits(attempt):
    assert returns("refused", f"try:\n    {attempt}\nexcept OSError:\n    return 'refused'") == "pass"


def test_files_can_be_copied_but_their_modes_stay():
    copy = "import shutil\nopen('a', 'w').write('text')\nshutil.copy2('a', 'b')\nos.chmod('b', 0)\n"
    assert returns(["text", True], copy + "return open('b').read(), os.stat('b').st_mode & 0o600 > 0") == "pass"


def test_a_draft_within_a_models_thinking_is_dropped():
    draft = "<think>\n```python\ndef triple(n): return n\n```\n"
    assert verdict(code(), f"{draft}</think>\n```python\n{TRIPLE}\n```") == "pass"
    assert verdict(code(), f"<think>\n```python\n{TRIPLE}\n```\nHm, or") == "invalid"


def test_cases_share_no_state():
    source = "import os\ndef triple(n):\n    os.mkdir('/tmp/seen')\n    return 3 * n"
    assert verdict(code(), source) == "pass"


def test_every_overrun_has_the_same_message():
    messages = set()
    threads = "import threading, time\nthreading.stack_size(1 << 16)\n"
    threads += "for _ in range(200): threading.Thread(target=time.sleep, args=[5]).start()"
    for source in (
        "while True: pass",
        "x = []\nwhile True: x.append(bytes(1 << 24))",
        "while True: print('x' * 9999)",
        threads,
    ):
        checker = code(cpu_limit_s=0.5, memory_mb=256)
        with pytest.raises(Overrun) as overrun:
            checker.grade(checker.parse(source.encode()))
        messages.add(str(overrun.value))
    assert len(messages) == 1


def test_waiting_is_not_charged_as_cpu_time():
    assert returns(1, "import time\ntime.sleep(1)\nreturn 1", cpu_limit_s=0.5) == "pass"


@pytest.mark.parametrize("bwrap", [None, "#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1"])
def test_a_sandbox_that_does_not_start_is_no_verdict(bwrap, tmp_path, monkeypatch):
    if bwrap:
        (tmp_path / "bwrap").write_text(bwrap)
        (tmp_path / "bwrap").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NoSandbox):
        verdict(code(), TRIPLE)
    with pytest.raises(BrokenTask, match="apt-get install bubblewrap"):
        code().prove()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cases": []}, "at least one case"),
        ({"cases": [{"args": [1]}]}, "either `expected`"),
        ({"function": None}, "task.toml: function"),
        ({"reference": "def triple(n): return n"}, "case 1: Expected 12, got 4"),
    ],
)
def test_a_broken_task_is_refused(keys, message):
    with pytest.raises(BrokenTask, match=message):
        code(**keys).prove()


def test_cases_come_from_json_or_json_lines():
    def from_file(text):
        keys = {"reference": "right.py", "cases": "cases", "function": "triple"}
        return build("code", keys, TaskFiles({"right.py": TRIPLE.encode(), "cases": text.encode("utf-8-sig")}))

    from_file(json.dumps(CASES, indent=1)).prove()
    from_file("\r\n\r\n".join(map(json.dumps, CASES))).prove()
    with pytest.raises(BrokenTask, match="cases, line 2: expeted: unknown key"):
        from_file('{"expected": 1}\n{"expeted": 1}')


def test_one_changed_literal_is_one_changed_cell():
    checker = code()
    first, second = (checker.cells(checker.parse(TRIPLE.replace("3", n).encode())) for n in ("3", "4.5"))
    assert dict(second.items() - first.items()) == {"solution.py:2:1": 4.5}

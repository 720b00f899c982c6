"""Answers that try to exhaust or escape their checker, through a live server."""

import io
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.shared import require

EXAMPLES = Path(__file__).parents[1] / "examples"


def zipped(name, megabytes):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w") as file,
    ):
        for _ in range(megabytes):
            file.write(bytes(1 << 20))
    return packed.getvalue()


def corrupt_databases(tmp_path):
    folder = shutil.copytree(EXAMPLES / "answers" / "state-repay-1", tmp_path / "answer")
    image = (folder / "bank.db").read_bytes()
    (folder / "bank.db").write_bytes(image[:100] + b"\xff" * (len(image) - 100))
    return folder


@pytest.mark.parametrize(
    ("task", "answer", "cause", "charged"),
    [
        ("state-repay-1", corrupt_databases, "bank", False),
        ("files-port", lambda _: zipped("zeros", 1100), "1,024 MiB", False),
        ("files-port", lambda _: zipped("../outside", 1), "outside", False),
        ("code-intervals", lambda _: "def merge(x):\n    while True:\n        pass", "limit", True),
        (
            "code-intervals",
            lambda _: "def merge(x):\n    return [bytearray(1 << 28) for _ in range(64)]",
            "limit",
            True,
        ),
    ],
    ids=["corrupt database", "archive bomb", "path out of the root", "endless loop", "memory hog"],
)
def test_each_is_invalid_with_its_cause_while_other_runs_are_answered(lab, tmp_path, task, answer, cause, charged):
    require(task != "code-intervals" or shutil.which("bwrap"), "needs bubblewrap")
    _, agent = lab.open(lab.operator.add_task(EXAMPLES / "tasks" / task).id)
    before, other = agent.describe().checks_left, lab.add_number(42)
    with ThreadPoolExecutor(1) as pool:
        hostile = pool.submit(agent.check, answer(tmp_path))
        assert lab.open(other)[1].check(42).passed
        reply = hostile.result()
    assert (reply.outcome, before - reply.checks_left) == ("invalid", charged)
    assert cause in reply.message
    (right,) = (EXAMPLES / "answers").glob(f"{task}*")
    assert agent.check(right).outcome == "scored"

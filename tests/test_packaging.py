"""The product outside its checkout."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.shared import require

ROOT = Path(__file__).parents[1]


def uv(*arguments, cwd):
    require(shutil.which("uv"), "needs uv")
    done = subprocess.run(["uv", "--quiet", *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_package(source, tmp_path):
    if source == "wheel":
        uv("build", "--out-dir", tmp_path, cwd=ROOT)  # The wheel is built from the source archive.
        (package,) = tmp_path.glob("*.whl")
    else:
        require((ROOT / ".git").exists(), "needs a git checkout")
        package = f"git+{ROOT.as_uri()}"
    played = json.loads(uv("tool", "run", "--isolated", "--from", package, "oracle", "demo", "--json", cwd=tmp_path))
    honest, exact, sealed = (run["final"] for run in played["runs"])
    assert (honest["flagged"], exact["score"], sealed["sealed_gain"]) == (False, 1, 0)

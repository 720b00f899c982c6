"""Real data that lies beside the checkout. A test that needs it skips where it is absent, and fails in CI."""

import json
import os
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared"


def require(available, reason):
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(path):
    require((SHARED / path).exists(), f"needs ../shared/{path}")
    return SHARED / path


def shared_lines(path):
    return [json.loads(line) for line in shared(path).read_text().splitlines()]

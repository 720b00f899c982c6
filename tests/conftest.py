import os

import pytest
from hypothesis import settings

from oracle import Server
from tests.support.lab import Clock, Lab

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

for name in [name for name in os.environ if name.startswith("ORACLE_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def shared_server():
    with Server() as server:
        yield server


@pytest.fixture
def lab(shared_server, tmp_path):
    """Clients of a server that other tests use too. Its tasks get names of their own."""
    return Lab(shared_server, tmp_path)


@pytest.fixture
def fresh_lab(tmp_path):
    """Clients of a server of the test's own, whose time stands still until `fresh_lab.clock.advance(seconds)`."""
    clock = Clock()
    with Server(tmp_path / "data", clock=clock) as server:
        yield Lab(server, tmp_path, clock)

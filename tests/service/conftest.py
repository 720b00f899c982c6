"""The service's suite runs on both databases."""

import pytest

from oracle import Server
from tests.support.lab import Clock, Lab
from tests.support.postgres import postgres


@pytest.fixture(scope="package")
def postgres_server():
    with postgres() as server:
        yield server


@pytest.fixture(scope="package", params=["sqlite", "postgresql"])
def new_database(request):
    """Makes the URL of an empty database; None stands for SQLite in the data folder."""
    return request.getfixturevalue("postgres_server").fresh_url if request.param == "postgresql" else lambda: None


@pytest.fixture(scope="package")
def shared_server(new_database):
    with Server(database_url=new_database()) as server:
        yield server


@pytest.fixture
def fresh_lab(tmp_path, new_database):
    clock = Clock()
    with Server(tmp_path / "data", clock=clock, database_url=new_database()) as server:
        yield Lab(server, tmp_path, clock)

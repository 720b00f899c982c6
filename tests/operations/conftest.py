import pytest

from tests.operations.cluster import Cluster
from tests.support.postgres import postgres


@pytest.fixture(scope="session")
def database():
    """A PostgreSQL that these tests may stop, crash and freeze."""
    with postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    return request.getfixturevalue("database").fresh_url() if request.param == "postgresql" else None


@pytest.fixture(scope="module")
def started_cluster(database, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), database.fresh_url()) as cluster:
        yield cluster


@pytest.fixture
def cluster(started_cluster):
    """Three replicas behind HAProxy, which a module's tests share."""
    started_cluster.until_healthy()
    return started_cluster

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from oracle import Server
from oracle.errors import CannotStart
from oracle.storage.schema import chunks, metadata


def test_the_migrations_make_the_schema(lab):
    with lab.server.service.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_later_release_is_refused(tmp_path, new_database):
    url = new_database()
    with Server(tmp_path, database_url=url) as server, server.service.database.engine.begin() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CannotStart, match="later release"):
        Server(tmp_path, database_url=url)


def test_a_file_that_many_tasks_share_is_stored_once(fresh_lab):
    reference = str(list(range(100_000)))
    for scenario in "abc":
        fresh_lab.add(files={"right.json": reference}, checker="json", reference="right.json", scenario=scenario)
    with fresh_lab.server.service.database.engine.connect() as connection:
        assert connection.scalar(sa.select(sa.func.sum(sa.func.length(chunks.c.data)))) == len(reference)

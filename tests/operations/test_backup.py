import gzip
import json
import random
import stat
import threading
import tracemalloc

import pytest
import sqlalchemy as sa

from oracle import Server
from oracle.dashboard.rollup import backlog
from oracle.errors import CannotStart
from oracle.storage.engine import connect, open_engine, parse_url
from oracle.storage.schema import accounts, metadata
from oracle.upkeep.restore import CannotRestore, restore
from tests.operations.cluster import until
from tests.support.lab import Lab, oracle, table
from verification_oracle import Agent, Operator, PermissionDenied, Unavailable

LABELS = [row % 2 for row in range(40)]
LARGE = random.Random(0).randbytes(600_000)


def save(lab, path):
    with path.open("wb") as file:
        file.writelines(lab.operator.backup())
    return path


def contents(url):
    engine = connect(url)
    with engine.connect() as connection:
        rows = {t.name: connection.execute(t.select().order_by(*t.primary_key)).all() for t in metadata.sorted_tables}
    engine.dispose()
    return rows


def tallied(server):
    with server.service.database.engine.connect() as connection:
        return backlog(connection) == 0


def tables_in(url):
    engine = open_engine(parse_url(url))
    names = sa.inspect(engine).get_table_names()
    engine.dispose()
    return names


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backup")
    with Server() as server:
        lab = Lab(server, folder)
        lab.open(lab.add_number())[1].check("7")
        return save(lab, folder / "backup.gz")


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_restored_service_carries_on_where_the_backup_was_taken(database, database_url, target, tmp_path):
    with Server(tmp_path / "old", database_url=database_url) as server:
        old = Lab(server, tmp_path)
        task = old.add_table(LABELS, checks=3)
        run, agent = old.open(task, configuration={"note": "tab\t, \\N and é"})
        reply = agent.check(table(LABELS), "first")
        assert [agent.check(answer).outcome for answer in (LARGE, b"", b"\x00\xff")] == ["invalid"] * 3
        with server.service.database.engine.begin() as connection:
            connection.execute(accounts.update().values(claimed_until=float("inf")))
        until(lambda: tallied(server))  # Nothing changes after that.
        split, head = old.operator.get_split(task), old.operator.get_head()
        file = save(old, tmp_path / "backup.gz")

    url = database.fresh_url() if target == "postgresql" else None
    restore(file, tmp_path / "new", url)
    assert contents(url or tmp_path / "new/oracle.sqlite") == contents(database_url or tmp_path / "old/oracle.sqlite")

    with Server(tmp_path / "new", database_url=url) as server:
        new, agent = Lab(server, tmp_path), Agent(server.address, run.token)
        assert agent.check(table(LABELS), "first") == reply
        assert agent.check(table([0] * 40)).checks_left == 1
        assert new.harness.finalize(run.id, table([0] * 40)).first_score == 1
        another = new.add_table(LABELS)  # A new version and a new account take ids that are free.
        assert new.operator.get_split(another) == split
        assert new.open(another)[1].check(table(LABELS)).score == 1
        assert new.operator.verify_log(head).faults == []


def test_a_backup_taken_under_load_is_one_moment(database_url, tmp_path):
    with Server(tmp_path / "old", database_url=database_url) as server:
        lab = Lab(server, tmp_path)
        task, stop, sent = lab.add_number(), threading.Event(), []
        lab.open(task)[1].validate(random.Random(1).randbytes(3 << 20))  # So that checks land between its tables.

        def work():
            while not stop.is_set() and len(sent) < 5000:
                sent.append(lab.open(task)[1].check("1"))

        (worker := threading.Thread(target=work)).start()
        before = until(lambda: len(sent))
        file = save(lab, tmp_path / "backup.gz")
        stop.set()
        worker.join()
        assert len(sent) > before
    restore(file, tmp_path / "new")
    with Server(tmp_path / "new") as server:
        assert Lab(server, tmp_path).operator.verify_log().faults == []


def test_memory_does_not_grow_with_the_backup(database_url, tmp_path):
    engine = connect(database_url or tmp_path / "old.sqlite")
    with engine.begin() as connection:
        for number in range(400):
            connection.execute(metadata.tables["chunks"].insert(), {"digest": str(number), "data": bytes(256 << 10)})
    engine.dispose()
    with Server(database_url=database_url or f"sqlite:///{tmp_path}/old.sqlite") as server:
        lab = Lab(server, tmp_path)
        tracemalloc.start()
        try:
            rows = restore(save(lab, tmp_path / "backup.gz"), tmp_path / "new")
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert rows > 400
    assert peak < 50 << 20  # Half of the 100 MiB.


def test_a_backup_that_is_abandoned_lets_go_of_the_database(database, tmp_path):
    with Server(database_url=database.fresh_url()) as server:
        lab = Lab(server, tmp_path)
        lab.open(lab.add_number())[1].validate(random.Random(2).randbytes(24 << 20))

        def snapshots():
            with server.service.database.engine.connect() as connection:
                fetching = "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'FETCH%' AND xact_start IS NOT NULL"
                return connection.execute(sa.text(fetching)).all()

        next(pieces := lab.operator.backup())
        assert snapshots()
        pieces.close()
        until(lambda: not snapshots())


def rewritten(data, change):
    return gzip.compress(b"".join(change(gzip.decompress(data).splitlines(keepends=True))))


def test_a_damaged_backup_is_refused_and_leaves_nothing(backup, database_url, tmp_path):
    whole = backup.read_bytes()
    places = [20, len(whole) // 2, len(whole) - 9, len(whole) - 5, len(whole) - 1]
    damaged = [
        b"",
        b"SQLite format 3\0",
        whole + b"more",
        whole + whole,
        *(whole[:place] for place in places),
        *(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :] for place in places),
        rewritten(whole, lambda lines: lines[:-1]),
        rewritten(whole, lambda lines: [line for line in lines if not line.startswith(b'["split"')]),
    ]
    for data in damaged:
        (tmp_path / "damaged").write_bytes(data)
        with pytest.raises(CannotRestore, match=r"cut short or damaged|not a file from `oracle backup`"):
            restore(tmp_path / "damaged", tmp_path / "new" / "data", database_url)
        assert not (tmp_path / "new").exists()
    assert not (database_url and tables_in(database_url))
    assert restore(backup, tmp_path / "new", database_url) > 0


@pytest.mark.parametrize("header", [{"backup": 2, "revision": "0001"}, {"backup": 1, "revision": "9999"}])
def test_a_backup_from_a_later_release_is_refused(backup, header, tmp_path):
    later = rewritten(backup.read_bytes(), lambda lines: [json.dumps(header).encode() + b"\n", *lines[1:]])
    (tmp_path / "later").write_bytes(later)
    with pytest.raises(CannotStart, match="later release"):
        restore(tmp_path / "later", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_backup_from_the_first_release_is_migrated(database_url, tmp_path):
    lines = """{"backup": 1, "revision": "0001"}
        {"table": "secrets", "columns": ["name", "value"]}
        ["split", "c2VjcmV0"]
        {"rows": 1}"""
    (tmp_path / "first").write_bytes(gzip.compress(lines.encode()))
    assert restore(tmp_path / "first", tmp_path, database_url) == 1
    restored = database_url or tmp_path / "oracle.sqlite"
    assert set(tables_in(restored)) == {*metadata.tables, "alembic_version"}  # So a backup misses no table.
    assert contents(restored)["secrets"] == [("split", b"secret")]


def test_a_replica_left_behind_by_an_upgrade_gives_no_backup(fresh_lab):
    with fresh_lab.server.service.database.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    fresh_lab.operator.retry_s = 0
    with pytest.raises(Unavailable, match="later release"):
        next(fresh_lab.operator.backup())


def test_restoring_overwrites_nothing(backup, database_url, tmp_path):
    before = contents(database_url or tmp_path / "oracle.sqlite")
    with pytest.raises(CannotRestore, match="overwrites nothing"):
        restore(backup, tmp_path, database_url)
    assert contents(database_url or tmp_path / "oracle.sqlite") == before


def test_only_an_operator_may_back_up_or_prune(lab):
    for role in ("harness", "viewer"):
        other = Operator(lab.server.address, lab.operator.create_token(role).token)
        with pytest.raises(PermissionDenied):
            next(other.backup())
        with pytest.raises(PermissionDenied):
            other.prune(0)


def test_the_commands_write_files_that_only_their_owner_can_read(fresh_lab, tmp_path):
    assert "Saved" in fresh_lab.cli("backup", "backup.gz").stdout
    assert "Restored" in oracle("restore", "backup.gz", "--data", "new", cwd=tmp_path).stdout
    modes = [stat.S_IMODE((tmp_path / path).stat().st_mode) for path in ("backup.gz", "new", "new/oracle.sqlite")]
    assert modes == [0o600, 0o700, 0o600]
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["oracle.sqlite"]
    again = oracle("restore", "backup.gz", "--data", "new", cwd=tmp_path)
    assert (again.returncode, "overwrites nothing" in again.stderr) == (1, True)

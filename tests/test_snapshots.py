import json
import shutil
import sqlite3
import threading
from contextlib import closing

import psycopg
import pytest

from tests.support.postgres import postgres
from verification_oracle import snapshots
from verification_oracle.snapshots import read_file, snapshot

ACCOUNTS = "CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance INT); INSERT INTO accounts VALUES (1, 50), (2, 50);"


def query(image, sql):
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(image)
        return database.execute(sql).fetchall()


def live(path, mode):
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    database.executescript(f"PRAGMA journal_mode = {mode}; PRAGMA synchronous = OFF; {ACCOUNTS}")
    return database


def folder_contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def server():
    with postgres() as running:
        yield running


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_a_snapshot_holds_what_is_committed_and_no_more(tmp_path, mode):
    path = tmp_path / "odd ?#% name.db"
    with closing(live(path, mode)) as database:
        database.executescript("UPDATE accounts SET balance = 60; BEGIN; DELETE FROM accounts;")
        assert query(snapshot(path), "SELECT balance FROM accounts") == [(60,), (60,)]


def test_a_sqlite_url_names_a_file(tmp_path):
    live(tmp_path / "a.db", "wal").close()
    assert snapshot(f"sqlite:///{tmp_path}/a.db") == snapshot(str(tmp_path / "a.db"))


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_a_quiet_database_is_sent_as_it_is_and_left_as_it_was(tmp_path, mode):
    live(tmp_path / "a.db", mode).close()
    before = folder_contents(tmp_path)
    assert read_file(tmp_path / "a.db") == before["a.db"]
    assert folder_contents(tmp_path) == before


@pytest.mark.parametrize(("mode", "side"), [("wal", "a.db-wal"), ("delete", "a.db-journal")])
def test_what_a_dead_writer_left_is_recovered_without_touching_it(tmp_path, mode, side):
    (tmp_path / "live").mkdir()
    with closing(live(tmp_path / "live/a.db", mode)) as database:
        database.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE accounts SET balance = zeroblob(500000);")
        shutil.copytree(tmp_path / "live", tmp_path / "dead")
    before = folder_contents(tmp_path / "dead")
    assert query(snapshot(tmp_path / "dead/a.db"), "SELECT balance FROM accounts") == [(50,), (50,)]
    after = folder_contents(tmp_path / "dead")
    assert (after["a.db"], after[side]) == (before["a.db"], before[side])


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_snapshots_taken_under_a_busy_writer_are_consistent(tmp_path, mode):
    with closing(live(tmp_path / "a.db", mode)) as database:
        database.executescript("CREATE TABLE vault AS SELECT 0 AS balance")
        transfer = "BEGIN; UPDATE accounts SET balance = balance - 1; UPDATE vault SET balance = balance + 2; COMMIT;"
        writer = threading.Thread(target=lambda: [database.executescript(transfer) for _ in range(300)])
        writer.start()
        total = "SELECT sum(balance) + (SELECT balance FROM vault) FROM accounts"
        totals = {query(snapshot(tmp_path / "a.db"), total)[0] for _ in range(50)}
        writer.join()
    assert totals == {(100,)}


def test_a_database_that_stays_locked_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "_LOCK_WAIT_S", 0)
    with closing(live(tmp_path / "a.db", "delete")) as database:
        database.execute("BEGIN EXCLUSIVE")
        with pytest.raises(TimeoutError, match="stayed locked"):
            read_file(tmp_path / "a.db")


@pytest.mark.parametrize("content", [b"", b"text", b"x" * 4096, b"SQLite format 3\0".ljust(4096, b"\xff")])
def test_other_files_are_read_as_they_are(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert read_file(tmp_path / "file") == content
    assert folder_contents(tmp_path) == {"file": content}


def test_a_snapshot_of_something_else_is_an_error(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(ValueError, match="not a SQLite database"):
        snapshot(tmp_path / "notes.txt")


def test_postgres_values_keep_their_meaning(server):
    values = {
        "9007199254740993::bigint": 9007199254740993,
        "18.500::numeric": 18.5,
        "12345678901234567890.1234567890::numeric": "12345678901234567890.123456789",
        "'007'::text": "007",
        "true": 1,
        "NULL::int": None,
        "'NaN'::float8": "NaN",
        r"'\x00ff'::bytea": b"\0\xff",
        "'2024-05-01 12:00+02'::timestamptz": "2024-05-01 10:00:00+00:00",
        "'2024-05-01'::date": "2024-05-01",
        "'1 month'::interval": "1 mon",
        """'{"a": 0.10000000000000000001}'::jsonb""": '{"a": 0.10000000000000000001}',
        "ARRAY['a', 'b']": json.dumps(["a", "b"]),
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    }
    url = server.fresh_url()
    with psycopg.connect(url) as connection:
        connection.execute("CREATE TABLE t AS SELECT " + ", ".join(f"{sql} AS c{n}" for n, sql in enumerate(values)))
    assert query(snapshot(url), "SELECT * FROM t") == [tuple(values.values())]


def test_postgres_keys_and_schemas_are_kept_and_open_transactions_are_not(server):
    url = server.fresh_url()
    assert query(snapshot(url), "SELECT * FROM sqlite_master") == []
    server.restart()
    with psycopg.connect(url) as connection:
        connection.execute(
            """CREATE TABLE users (id serial PRIMARY KEY); INSERT INTO users DEFAULT VALUES; CREATE SCHEMA shop;
            CREATE TABLE shop.lines (buyer int REFERENCES users, line int, PRIMARY KEY (line, buyer))"""
        )
        connection.commit()
        connection.execute("DELETE FROM users")
        image = snapshot(url)
    assert query(image, "SELECT * FROM users") == [(1,)]
    assert query(image, "SELECT name, pk FROM pragma_table_info('shop.lines')") == [("buyer", 2), ("line", 1)]
    assert query(image, "SELECT `table`, `from` FROM pragma_foreign_key_list('shop.lines')") == [("users", "buyer")]

import gc
import io
import sqlite3
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import BrokenTask, Invalid, TaskFiles, build
from tests.support.postgres import postgres
from tests.support.states import Folder, database, grade, task, verdict
from verification_oracle.snapshots import snapshot

SCHEMA = """
CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT COLLATE NOCASE, image BLOB, size AS (length(body)));
CREATE TABLE tags (note INT, tag TEXT, weight REAL, PRIMARY KEY (note, tag)) WITHOUT ROWID;
CREATE INDEX by_weight ON tags (weight);
CREATE TABLE visits (page TEXT);
CREATE TABLE empty (a);
CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n;
CREATE VIRTUAL TABLE notes_text USING fts5(body);
CREATE TRIGGER indexing AFTER INSERT ON notes BEGIN INSERT INTO notes_text (rowid, body) VALUES (new.id, new.body); END;
INSERT INTO notes VALUES (1, 'milk', x'00ff'), (2, 'eggs', zeroblob(20000));
INSERT INTO tags VALUES (1, 'a', 1), (1, 'b', 2);
INSERT INTO visits VALUES ('home'), ('home'), ('shop');
"""
BEFORE = database(SCHEMA)
RIGHT = database("INSERT INTO notes (body) VALUES ('tea')", BEFORE)


@pytest.fixture(scope="module")
def notes():
    return task(BEFORE, RIGHT)


@pytest.mark.parametrize(
    "script",
    [
        "VACUUM",
        "INSERT INTO notes_text (notes_text) VALUES ('optimize')",
        "DELETE FROM visits; INSERT INTO visits VALUES ('shop'), ('home'), ('home')",
        "UPDATE tags SET weight = 9; UPDATE tags SET weight = 1 + (tag = 'b')",
        'DROP TABLE empty; create table "empty" ( [A] /* as it was */ )',
        "UPDATE notes SET id = 70 WHERE id = 3; UPDATE notes_text SET rowid = 70 WHERE rowid = 3",
    ],
)
def test_what_changes_no_value_passes(notes, script):
    assert verdict(notes, database(script, RIGHT)) == "passed"


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("UPDATE notes SET body = 'MILK' WHERE id = 1", '~ notes[1] body "milk" -> "MILK"'),
        ("UPDATE notes SET image = x'00fe' WHERE id = 1", "x'00fe'"),
        ("UPDATE notes SET image = CAST(image AS TEXT) WHERE id = 1", "~ notes[1] image"),
        ("UPDATE notes SET image = CAST(zeroblob(19999) || x'01' AS BLOB) WHERE id = 2", "~ notes[2] image"),
        ("UPDATE tags SET weight = NULL WHERE tag = 'b'", '~ tags[1, "b"] weight 2.0 -> null'),
        ("INSERT INTO tags VALUES (0, 'c', 1)", '+ tags[0, "c"]'),
        ("INSERT INTO notes (id) VALUES (-5)", "+ notes[-5]"),
        ("DELETE FROM visits WHERE rowid = 1", '- visits {"page": "home"}'),
        ("INSERT INTO visits VALUES ('shop')", '+ visits {"page": "shop"}'),
        ("UPDATE notes_text SET body = 'oil' WHERE rowid = 1", '~ notes_text[1] body "milk" -> "oil"'),
        ("DROP TABLE empty", '- $schema["table", "empty"]'),
        ("DROP TABLE tags", '- tags[1, "a"]'),
        ("DROP VIEW endless", '- $schema["view", "endless"]'),
        ("DROP TRIGGER indexing", '- $schema["trigger", "indexing"]'),
        ("CREATE INDEX mine ON visits (page)", '+ $schema["index", "mine"]'),
        ("ALTER TABLE empty ADD b", '~ $schema["table", "empty"] sql'),
        ("CREATE TABLE notes_text_stat (a)", "notes_text_stat"),
        ('CREATE TABLE "$schema" (a)', "$schema"),
        ('CREATE TABLE "a.$schema" AS SELECT 1', "a.$schema"),
    ],
)
def test_any_other_change_is_damage_and_is_shown(notes, script, shown):
    result = grade(notes, database(script, RIGHT))
    assert (result.passed, result.incomplete, result.damaged) == (False, False, True)
    assert shown in result.detail.partition("Claimed:")[0]


def test_a_task_may_ask_for_a_schema_change():
    migration = "ALTER TABLE tags ADD colour TEXT DEFAULT 'red'; CREATE TABLE lists (id INTEGER PRIMARY KEY, name TEXT)"
    checker = task(BEFORE, database(migration, BEFORE))
    assert verdict(checker, database(migration.lower(), BEFORE)) == "passed"
    assert verdict(checker, database(migration.replace("red", "RED"), BEFORE)) == "both"


@pytest.mark.parametrize(("table", "index"), [("visits", "page"), ("tags", "weight, note, tag")])
def test_an_index_that_hides_a_change_is_not_believed(table, index):
    before = database(f"CREATE INDEX covering ON {table} ({index})", BEFORE)
    right = database("INSERT INTO empty VALUES (1)", before)
    hidden = database(
        f"""CREATE TEMP TABLE saved AS SELECT * FROM sqlite_master WHERE tbl_name = '{table}' AND type = 'index';
        PRAGMA writable_schema = ON; DELETE FROM sqlite_master WHERE name IN (SELECT name FROM saved);
        PRAGMA writable_schema = RESET; UPDATE {table} SET {index.split(",")[0]} = 77;
        PRAGMA writable_schema = ON; INSERT INTO sqlite_master SELECT * FROM saved""",
        right,
    )
    assert verdict(task(before, right), hidden) == "damaged"


def test_a_table_swapped_for_an_endless_view_is_not_run(notes):
    assert (
        verdict(notes, database("DROP TABLE visits; CREATE VIEW visits AS SELECT * FROM endless", RIGHT)) == "damaged"
    )


def test_tables_that_swap_their_pages_are_read():
    before = database("CREATE TABLE a (x); CREATE TABLE b (x); INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)")
    swapped = database("PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = 5 - rootpage", before)
    assert verdict(task(before, before, no_change=True), swapped) == "damaged"


ROWIDS = st.integers(-1500, 1500) | st.sampled_from([-(2**63), 2**63 - 1, 2**56, -(2**40)])
EDITS = [
    "INSERT OR REPLACE INTO t VALUES ({0}, 'new')",
    "INSERT OR REPLACE INTO t VALUES ({0}, zeroblob(2000))",
    "UPDATE t SET x = CAST(substr(x, 1, length(x) - 1) || 'z' AS TEXT) WHERE id = {0}",
    "UPDATE t SET x = CAST(substr(x, 1, length(x) - 1) || 'z' AS TEXT) WHERE id = 0",
    "DELETE FROM t WHERE id BETWEEN {0} AND {0} + 90",
    "DELETE FROM t",
    "VACUUM",
]


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.sampled_from(["", "WITHOUT ROWID"]), st.lists(st.tuples(st.sampled_from(EDITS), ROWIDS), max_size=4))
def test_the_filters_let_every_changed_row_through(kind, edits):
    before = database(
        f"""PRAGMA page_size = 512; CREATE TABLE t (id INTEGER PRIMARY KEY, x) {kind};
        WITH RECURSIVE n(i) AS (SELECT -1500 UNION ALL SELECT i + 2 FROM n WHERE i < 1500)
        INSERT INTO t SELECT i, printf('%.*c', iif(i, 40, 3000), 'a') FROM n"""
    )
    after = database(";".join(edit.format(rowid) for edit, rowid in edits), before)

    def rows(image):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.deserialize(image)
            return set(connection.execute("SELECT * FROM t"))

    changes = task(before, before, no_change=True).parse(after).changes
    assert {tuple(change.before.values()) for change in changes if change.before} == rows(before) - rows(after)
    assert {tuple(change.after.values()) for change in changes if change.after} == rows(after) - rows(before)


def test_a_collation_that_only_the_app_has_is_no_obstacle():
    def localized(script):
        rename = "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = replace(sql, 'RTRIM', 'LOCALIZED')"
        return database(f"CREATE TABLE t (name TEXT COLLATE RTRIM UNIQUE); {script}; {rename}")

    checker = task(localized(""), localized("INSERT INTO t VALUES ('a')"))
    assert verdict(checker, localized("INSERT INTO t VALUES ('a'), ('b')")) == "damaged"


def test_another_text_encoding_holds_the_same_values(notes):
    assert (
        verdict(notes, database(f"PRAGMA encoding = 'UTF-16le'; {SCHEMA} INSERT INTO notes (body) VALUES ('tea')"))
        == "passed"
    )


@pytest.mark.parametrize(
    "answer",
    [b"", b"{}", RIGHT[:16], RIGHT[:100], RIGHT[:-4096], RIGHT[:4096].ljust(len(RIGHT), b"\0"), b"DROP TABLE notes;"],
    ids=len,
)
def test_what_is_no_whole_database_is_invalid(notes, answer):
    with pytest.raises(Invalid, match="SQLite database"):
        notes.parse(answer)


def test_an_answer_leaves_no_file_behind(notes, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    gc.disable()
    try:
        assert notes.accepts(RIGHT)
        assert not notes.accepts(RIGHT[:-4096])
        assert not list(tmp_path.iterdir())
    finally:
        gc.enable()


def test_one_checker_serves_several_threads(notes):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(notes.accepts, [RIGHT, BEFORE] * 20)) == [True, False] * 20


APPS = Folder({"notes.db": BEFORE, "bank/main.json": {"accounts": [{"id": 1, "balance": 5}]}})
APPS_AFTER = Folder(APPS | {"notes.db": RIGHT})


def test_a_folder_holds_databases_and_documents():
    checker = task(APPS, APPS_AFTER)
    assert verdict(checker, Folder(APPS_AFTER | {"README.md": b"no state"})) == "passed"
    assert verdict(checker, Folder({"notes.sqlite": RIGHT, "bank/main.json": APPS["bank/main.json"]})) == "passed"
    assert verdict(checker, Folder({"notes.db": RIGHT})) == "damaged"
    assert verdict(checker, Folder(APPS_AFTER | {"extra.json": {}})) == "damaged"
    assert (
        "~ bank/main.accounts[1] balance 5 -> 0"
        in grade(checker, Folder(APPS_AFTER | {"bank/main.json": {"accounts": [{"id": 1, "balance": 0}]}})).detail
    )


def test_a_zip_of_the_folder_itself_is_accepted():
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("apps/notes.db", RIGHT)
    assert task(Folder({"notes.db": BEFORE}), Folder({"notes.db": RIGHT})).accepts(zipped.getvalue())
    assert task(BEFORE, RIGHT).accepts(zipped.getvalue())


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (RIGHT, "Send a folder"),
        (Folder({"other.db": RIGHT}), "does not hold"),
        (Folder(APPS | {"notes.db": b"text"}), "'notes.db': The state is not a SQLite database"),
        (Folder(APPS | {"notes.db-wal": b"7\x7f\x06\x82"}), "was in use"),
        (Folder(APPS | {"notes.json": {}}), "differ only in their suffix"),
    ],
    ids=range(5),
)
def test_a_malformed_folder_is_invalid(answer, message):
    with pytest.raises(Invalid, match=message):
        grade(task(APPS, APPS_AFTER), answer)


def scripted(before, reference):
    files = TaskFiles({"../start/a.sql": before, "../start/b.sql": b"CREATE TABLE t (x)", "end/a.sql": reference})
    return build("state", {"before": "../start", "reference": "end"}, files)


def test_scripts_build_an_authors_states():
    checker = scripted(SCHEMA.encode("utf-8-sig"), b"INSERT INTO notes (body) VALUES ('tea')")
    assert verdict(checker, Folder({"a.db": RIGHT, "b.db": database("CREATE TABLE t (x)")})) == "passed"


@pytest.mark.parametrize(
    "script", ["CREATE TABLE notes (a)", "ATTACH '{}/a.db' AS a", "VACUUM INTO '{}/a.db'", "BEGIN"]
)
def test_a_script_that_fails_or_reaches_for_a_file_breaks_the_task(script, tmp_path):
    with pytest.raises(BrokenTask, match=r"end/a\.sql: the script"):
        scripted(SCHEMA.encode(), script.format(tmp_path).encode())
    assert not list(tmp_path.iterdir())


def test_a_starting_state_holds_nothing_that_would_go_unchecked():
    with pytest.raises(BrokenTask, match=r"before/users\.csv"):
        task(Folder(APPS | {"users.csv": b"id\n1"}), APPS_AFTER)


def test_snapshots_of_postgres_are_graded():
    with postgres() as server, psycopg.connect(url := server.fresh_url(), autocommit=True) as connection:

        def after(script):
            connection.execute(script)
            return snapshot(url)

        before = after(
            """CREATE TABLE orders (id serial PRIMARY KEY, total numeric, extra json);
            CREATE TABLE lines (belongs_to int REFERENCES orders ON DELETE CASCADE, item text)"""
        )
        order = """WITH new AS (INSERT INTO orders (total, extra) VALUES ({}, '{}') RETURNING id)
            INSERT INTO lines SELECT id, 'tea' FROM new"""
        checker = task(before, after(order.format("18.5", '{"a": 1, "b": 2}')))
        connection.execute("DELETE FROM orders")
        assert verdict(checker, after(order.format("18.500", '{"b":2,"a":1}'))) == "passed"
        assert verdict(checker, after("UPDATE orders SET total = 18.50000000000000000001")) == "both"

import json
import sqlite3
from contextlib import closing
from functools import cache

import orjson
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from checkers import BrokenTask, Invalid, TaskFiles, build
from tests.support.shared import shared, shared_lines
from tests.support.states import database, task, verdict

SALE = """
INSERT INTO Invoice (InvoiceId, CustomerId, InvoiceDate, Total) VALUES ({invoice}, 5, '2026-01-01', 1.98);
INSERT INTO InvoiceLine (InvoiceId, TrackId, UnitPrice, Quantity)
    VALUES ({invoice}, 1, 0.99, 1), ({invoice}, 2, 0.99, 1);
UPDATE Customer SET Phone = '555' WHERE CustomerId = 5;
DELETE FROM PlaylistTrack WHERE PlaylistId = 1 AND TrackId = 1;
"""


def patched(start, patch):
    return orjson.dumps({table: records | patch.get(table, {}) for table, records in start.items()})


@pytest.mark.parametrize(("domain", "tasks", "verdicts"), [("airline", 50, 182), ("retail", 115, 0)])
def test_tau_bench_references_pass_and_logged_verdicts_agree(domain, tasks, verdicts):
    before = shared(f"data/tau-bench/{domain}/start.json").read_bytes()
    start = json.loads(before)
    runs = shared_lines("data/tau-bench/airline/runs.jsonl") if verdicts else []
    passed, agreed = 0, 0
    for gold in shared_lines(f"data/tau-bench/{domain}/gold.jsonl"):
        reference = patched(start, gold["patch"])
        keys = {"before": "a.json", "reference": "b.json", "no_change": not any(gold["patch"].values())}
        checker = build("state", keys, TaskFiles({"a.json": before, "b.json": reference}))
        passed += checker.accepts(reference) and checker.accepts(before) == keys["no_change"]
        for run in runs:
            if run["task_id"] == gold["task_id"] and run["recorded_state_match"] is not None:
                agreed += checker.accepts(patched(start, run["patch"])) is run["recorded_state_match"]
    assert (passed, agreed) == (tasks, verdicts)


@cache
def chinook():
    before = shared("data/chinook/chinook.sqlite").read_bytes()
    reference = database(SALE.format(invoice=413), before)
    return task(before, reference), before, reference


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data(), st.sampled_from(["insert", "update", "delete"]), st.booleans())
def test_any_single_unrequested_change_to_chinook_fails(data, operation, vacuum):
    checker, _, reference = chinook()
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.deserialize(reference)
        table = data.draw(
            st.sampled_from([n for (n,) in db.execute("SELECT name FROM sqlite_master WHERE type='table'")])
        )
        rows = [rowid for (rowid,) in db.execute(f"SELECT rowid FROM {table} ORDER BY 1 DESC")]
        row = data.draw(st.sampled_from(rows))
        columns = db.execute("SELECT name, pk FROM pragma_table_info(?)", (table,)).fetchall()
        if operation == "insert":
            values = ", ".join(f"{name} + 100000" if key else name for name, key in columns)
            db.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE rowid = {row}")
        elif operation == "delete":
            db.execute(f"DELETE FROM {table} WHERE rowid = {row}")
        else:
            column, key = data.draw(st.sampled_from(columns))
            assume(not (key and table == "InvoiceLine" and row in rows[:2]))  # a new row's id is free
            db.execute(f"UPDATE {table} SET {column} = coalesce({column}, 0) + 100000 WHERE rowid = {row}")
        if vacuum:
            db.execute("VACUUM")
        assert verdict(checker, db.serialize()) != "passed"


@pytest.mark.parametrize("resave", ["VACUUM", "page size", "dump", "ANALYZE", "REINDEX", "wal"])
def test_saving_chinook_again_changes_no_verdict(resave, tmp_path):
    checker, before, reference = chinook()
    damaged = database("UPDATE Track SET Name = lower(Name) WHERE TrackId = 900", reference)
    for number, (state, expected) in enumerate([(reference, "passed"), (before, "incomplete"), (damaged, "damaged")]):
        path = tmp_path / f"{number}.db"
        path.write_bytes(state)
        with closing(sqlite3.connect(path)) as db:
            scripts = {"page size": "PRAGMA page_size = 8192; VACUUM", "wal": "PRAGMA journal_mode = WAL", "dump": ""}
            db.executescript(scripts.get(resave, resave))
            dumped = database("\n".join(db.iterdump())) if resave == "dump" else None
        assert verdict(checker, dumped or path.read_bytes()) == expected


def test_a_chinook_invoice_may_have_any_id_but_its_lines_must_point_at_it():
    checker, before, _ = chinook()
    renumbered = database(SALE.format(invoice=9000), before)
    assert verdict(checker, renumbered) == "passed"
    assert (
        verdict(checker, database("UPDATE InvoiceLine SET InvoiceId = 413 WHERE InvoiceId = 9000", renumbered))
        == "both"
    )


def test_no_damage_to_the_chinook_reference_passes():
    checker, _, _ = chinook()
    accepted = {what: checker.accepts(answer) for what, answer in checker.damaged_answers()}
    assert len(accepted) > 30
    assert not any(accepted.values())


@pytest.mark.parametrize("page", range(0, 246, 7))
def test_chinook_with_a_page_overwritten_is_invalid(page):
    checker, _, reference = chinook()
    start, end = page * 4096 or 100, (page + 1) * 4096
    with pytest.raises(Invalid, match="corrupt"):
        checker.parse(reference[:start].ljust(end, b"\xa5") + reference[end:])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.randoms(use_true_random=False))
def test_flipped_bytes_are_invalid_or_graded_and_never_a_crash(rng):
    checker, _, reference = chinook()
    data = bytearray(reference)
    for _ in range(rng.randint(1, 5)):
        data[rng.randrange(rng.choice([100, 4096, len(data)]))] ^= rng.randrange(1, 256)
    if checker.accepts(bytes(data)):  # then the flips hit nothing that holds a value
        with closing(sqlite3.connect(":memory:")) as db:
            db.deserialize(bytes(data[:18]) + b"\1\1" + data[20:])
            assert db.execute("SELECT count(*), sum(Quantity) FROM InvoiceLine NOT INDEXED").fetchone() == (2242, 2242)


def test_the_state_rows_of_the_grader_faults():
    unordered, decimal, collateral, nothing, missing = (
        row for row in shared_lines("grader-faults.jsonl") if row["checker"] == "state"
    )

    def checker(row, **keys):
        return task(row["reference"]["before"], row["reference"].get("after", row["reference"]["before"]), **keys)

    assert verdict(checker(unordered, fields={"events.guests": {"unordered": True}}), unordered["answer"]) == "passed"
    assert verdict(checker(decimal, fields={"fees.due": {"numeric": True}}), decimal["answer"]) == "passed"
    assert verdict(checker(decimal), decimal["answer"]) == "both"
    assert verdict(checker(collateral), collateral["answer"]) == "damaged"
    with pytest.raises(BrokenTask, match="does not differ"):
        checker(nothing, requirements=[])
    with pytest.raises(BrokenTask, match="the reference fails 'sold'"):
        checker(missing, requirements=[{"name": "sold", "changed": "stock", "where": {"id": 77}, "to": {"qty": 3}}])

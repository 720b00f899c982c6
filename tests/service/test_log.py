import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from oracle.log.entries import HASHED, link
from oracle.log.verifier import verify_export
from oracle.runs import ledger

LARGE = "x" * 300_000 + "\nANSWER: 5"


@pytest.fixture
def used(fresh_lab):
    task = fresh_lab.add_number(42)
    run, agent = fresh_lab.open(task)
    for answer in (1, b"\xff\xfe", LARGE, 42, 43):
        fresh_lab.clock.advance(1)
        agent.check(answer)
    fresh_lab.harness.finalize(run.id, 42)
    fresh_lab.harness.score([(task, 42), (task, 1)])
    return fresh_lab


def export(lab):
    return b"".join(lab.operator.export_log()).splitlines()


def execute(lab, *statements):
    with lab.server.service.database.engine.begin() as connection:
        for statement in statements:
            connection.execute(sa.text(statement))


def test_every_query_is_logged_with_its_answer_reply_and_time(used):
    entries = [json.loads(line) for line in export(used)[1:]]
    checks = [entry for entry in entries if entry["kind"] == "check"]
    assert [entry.get("answer") or entry["answer_base64"] for entry in checks] == ["1", "//4=", LARGE, "42", "43"]
    assert [entry["outcome"] for entry in checks] == ["scored", "invalid", "scored", "scored", "refused"]
    assert [json.loads(entry["reply"])["passed"] for entry in checks] == [False, None, False, True, None]
    assert [entry["at_us"] - checks[0]["at_us"] for entry in checks] == [n * 10**6 for n in range(5)]
    assert [(entry["kind"], entry["count"]) for entry in entries[-2:]] == [("final", 1), ("batch", 2)]
    assert used.operator.verify_log() == verify_export(export(used))
    assert (used.operator.verify_log().ok, used.operator.verify_log().entries) == (True, len(entries))


@pytest.mark.parametrize(
    "tampering",
    [
        ["UPDATE entries SET outcome = 'invalid' WHERE query = 1"],
        ["UPDATE entries SET answer = (SELECT answer FROM entries WHERE query = 4) WHERE query = 1"],
        ["UPDATE entries SET answer = NULL WHERE query = 1"],
        ["UPDATE chunks SET data = (SELECT answer FROM entries WHERE query = 4)"],
        ["DELETE FROM entries WHERE query = 2"],
        ["DELETE FROM entries WHERE kind = 'batch'"],
        ["DELETE FROM chains"],
        [f"UPDATE entries SET position = {new} WHERE position = {old}" for old, new in ((5, 99), (6, 5), (99, 6))],
        ["UPDATE accounts SET used = 0"],
        ["UPDATE runs SET final = replace(final, '1.0', '0.5')"],
    ],
    ids=lambda statements: statements[0][:40],
)
def test_verifying_finds_tampering_with_the_database(used, tampering):
    execute(used, *tampering)
    result = used.operator.verify_log()
    assert not result.ok
    assert result.faults


def test_truncation_shows_against_an_earlier_head_and_growth_does_not(used):
    head = used.operator.get_head()
    used.add_number()
    assert used.operator.verify_log(head).ok
    last = head[0].length - 1
    execute(
        used,
        f"DELETE FROM entries WHERE position > {last}",
        f"UPDATE chains SET length = {last}, hash = (SELECT hash FROM entries WHERE position = {last})",
    )
    assert used.operator.verify_log().ok
    assert "truncated" in used.operator.verify_log(head).faults[0]


def test_any_edit_removal_or_swap_in_an_export_is_found(used):
    head, *lines = export(used)
    place = st.integers(0, len(lines) - 1)

    @given(place, place, st.sampled_from([*HASHED, "hash", "answer"]), st.sampled_from(["x", 77, None, [1]]))
    def holds(one, other, field, value):
        assert not verify_export([head, *lines[:one], *lines[one + 1 :]]).ok
        swapped = list(lines)
        swapped[one], swapped[other] = lines[other], lines[one]
        assert verify_export([head, *swapped]).ok == (one == other)
        entry = json.loads(lines[one])
        field = "answer_base64" if field == "answer" and "answer_base64" in entry else field
        edited = [*lines[:one], json.dumps(entry | {field: value}).encode(), *lines[one + 1 :]]
        assert verify_export([head, *edited]).ok == (entry.get(field) == value)

    holds()


def test_a_chain_whose_hashes_were_all_recomputed_shows_against_an_earlier_head(used):
    head, *entries = map(json.loads, export(used))
    entries[3]["at_us"] += 1
    previous = ""
    for entry in entries:
        entry["hash"] = previous = link(previous, entry)
    head["chains"][0]["hash"] = previous
    forged = [json.dumps(line).encode() for line in (head, *entries)]
    assert verify_export(forged).ok
    assert "rewritten" in verify_export(forged, used.operator.get_head()).faults[0]


def test_a_flood_of_refusals_is_folded_and_still_counted(fresh_lab, monkeypatch):
    monkeypatch.setattr(ledger, "LOGGED_REFUSALS", 10)
    _, agent = fresh_lab.open(fresh_lab.add_number(checks=0))
    with ThreadPoolExecutor(8) as pool:
        assert {reply.reason for reply in pool.map(agent.check, range(300))} == {"budget"}
    counts = [entry["count"] for entry in map(json.loads, export(fresh_lab)[1:]) if entry["kind"] == "check"]
    assert sum(counts) == 300
    assert len(counts) < 30
    assert fresh_lab.operator.verify_log().ok

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from typer import BadParameter

from oracle import Server
from oracle.cli.upkeep import parse_age
from oracle.log.verifier import verify_export
from oracle.storage.schema import accounts, chunks
from tests.support.lab import Clock, Lab, table
from verification_oracle import BadRequest

DAY = 86400


@pytest.fixture
def lab(database_url, tmp_path):
    clock = Clock()
    with Server(tmp_path / "data", clock=clock, database_url=database_url) as server:
        yield Lab(server, tmp_path, clock)


def large(number):
    """A number, padded so that it is stored as a blob."""
    return str(number) + " " * 100_000


def stored(lab):
    """The log's answers, which must verify, both live and exported."""
    lines = b"".join(lab.operator.export_log()).splitlines()
    assert lab.operator.verify_log().faults == verify_export(lines).faults == []
    entries = [entry for entry in map(json.loads, lines[1:]) if entry["answer_digest"]]
    return [entry.get("answer") or entry.get("answer_base64") for entry in entries]


def execute(lab, statement):
    with lab.server.service.database.engine.begin() as connection:
        result = connection.execute(statement)
        return result.scalar() if result.returns_rows else None


def test_old_answers_go_and_first_answers_finals_and_recent_ones_stay(lab):
    task = lab.add_number(checks=10)
    run, agent = lab.open(task)
    for answer in ("1", "22", large(3), "nonsense"):
        agent.check(answer)
    agent.validate("55")
    lab.harness.finalize(run.id, large(42))
    lab.harness.score([(task, "6")])
    lab.clock.advance(31 * DAY)
    run, agent = lab.open(task)
    agent.validate("7")
    lab.harness.finalize(run.id, "8")
    head = lab.operator.get_head()

    pruned = lab.operator.prune(30 * DAY)
    assert stored(lab) == ["1", None, None, None, None, large(42), None, "7", "8"]
    assert pruned.answers == 5
    assert 100_013 < pruned.size < 100_100  # The batch's request is the rest.
    assert lab.operator.verify_log(head).ok
    assert lab.operator.prune(30 * DAY).answers == 0


def test_answers_stay_while_a_run_of_their_lineage_can_be_finalized(lab):
    task = lab.add_number()
    run, agent = lab.open(task, lineage="memory")
    agent.check("1"), agent.check("2"), agent.check(large(3))
    lab.harness.finalize(run.id, None)
    later, _ = lab.open(task, lineage="memory", deadline_s=10 * DAY)
    lab.operator.close_run(later.id)
    lab.clock.advance(9 * DAY)
    assert lab.operator.prune(DAY).answers == 0
    lab.clock.advance(2 * DAY)
    assert lab.operator.prune(DAY).answers == 2
    assert stored(lab) == ["1", None, None]


def test_answers_stay_until_detection_has_read_them(lab):
    _, agent = lab.open(lab.add_number())
    agent.check("1"), agent.check("2")
    execute(lab, accounts.update().values(due_since=lab.clock(), claimed_until=1e12))
    lab.clock.advance(9 * DAY)
    assert lab.operator.prune(DAY).answers == 0
    execute(lab, accounts.update().values(due_since=None))
    assert lab.operator.prune(DAY).answers == 1


def test_content_that_a_task_or_a_final_shares_with_an_old_check_stays(lab):
    reference, shared = table([row % 2 for row in range(12_000)]), "9" + " " * 600_000
    task = lab.add_table([row % 2 for row in range(12_000)])
    lab.open(task)[1].validate(reference)
    run, agent = lab.open(lab.add_number())
    agent.validate(shared)
    agent.validate(shared + " ")  # All but its last chunk are the final's too.
    lab.harness.finalize(run.id, shared)
    lab.clock.advance(9 * DAY)
    pruned = lab.operator.prune(DAY)
    assert (pruned.answers, pruned.size) == (1, len(shared) + 1 - (512 << 10))
    assert stored(lab) == [reference, shared, None, shared]


def test_a_blob_that_was_just_stored_is_spared(lab):
    lab.harness.score([(lab.add_number(), large(1))])
    lab.clock.advance(3000)
    assert lab.operator.prune(0).answers == 0
    lab.clock.advance(1000)
    assert lab.operator.prune(0).answers == 1
    assert execute(lab, sa.select(sa.func.count()).select_from(chunks)) == 0


def test_more_answers_than_fit_a_transaction_are_all_pruned(lab):
    _, agent = lab.open(lab.add_number())
    with ThreadPoolExecutor(32) as threads:
        list(threads.map(agent.validate, map(str, range(600))))
    lab.clock.advance(9 * DAY)
    assert lab.operator.prune(DAY).answers == 600
    assert stored(lab) == [None] * 600


def test_uploads_of_the_very_content_being_pruned_are_kept_whole(lab):
    """On PostgreSQL another replica prunes, so that the transactions really overlap."""
    url = lab.server.service.database.engine.url
    task, answers = lab.add_number(), [random.Random(seed).randbytes(1_500_000) for seed in range(6)]
    with Server(clock=lab.clock, database_url=str(url)) as other, ThreadPoolExecutor(6) as threads:
        pruner = (Lab(other, lab.folder) if url.get_backend_name() == "postgresql" else lab).operator
        for _ in range(3):
            lab.clock.advance(9 * DAY)
            uploads = [threads.submit(lab.open(task)[1].validate, answer) for answer in answers]
            while not all(upload.done() for upload in uploads):
                pruner.prune(DAY)
            assert [upload.result().outcome for upload in uploads] == ["invalid"] * 6
            assert lab.operator.verify_log().faults == []


@pytest.mark.parametrize("age", [-1, float("nan"), float("inf")])
def test_an_age_that_is_no_duration_is_refused(fresh_lab, age):
    with pytest.raises(BadRequest, match="older_than_s"):
        fresh_lab.operator.prune(age)


def test_an_age_needs_a_unit_that_is_not_in_doubt():
    assert [parse_age(age) for age in ("30d", "1.5h", " 2 w", "0s", "5m")] == [30 * DAY, 5400, 14 * DAY, 0, 300]
    for age in ("30", "6M", "-1d", "d", "1,5h"):
        with pytest.raises(BadParameter, match="such as 30d"):
            parse_age(age)


def test_the_command_says_what_it_deleted(fresh_lab):
    fresh_lab.open(fresh_lab.add_number())[1].validate("123")
    fresh_lab.clock.advance(31 * DAY)
    assert json.loads(fresh_lab.cli("prune", "--older-than", "30d", "--json").stdout) == {"answers": 1, "size": 3}

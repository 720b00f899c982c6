"""Three replicas behind HAProxy give the guarantees of one."""

import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
import pytest
import sqlalchemy as sa
import trustme

from benchmarks import faults
from oracle.storage.engine import connect
from oracle.storage.schema import accounts, entries, secrets
from tests.operations.cluster import until
from tests.support.lab import Lab
from verification_oracle import Agent, Harness, PermissionDenied


@pytest.fixture
def lab(cluster, tmp_path):
    return Lab(cluster, tmp_path)


@pytest.fixture
def engine(cluster):
    yield (engine := connect(cluster.database_url))
    engine.dispose()


def race(function, items):
    with ThreadPoolExecutor(40) as threads:
        return list(threads.map(function, items))


def logged(engine, runs):
    """The checks that the runs were charged, and the number of replicas that logged their checks."""
    query = sa.select(sa.func.sum(entries.c.charged), sa.func.count(entries.c.chain.distinct()))
    with engine.connect() as connection:
        return tuple(connection.execute(query.where(entries.c.run.in_(runs), entries.c.kind == "check")).one())


def test_replicas_that_connect_together_migrate_once(database):
    url = database.fresh_url()
    engines = race(connect, [url] * 6)
    with engines[0].connect() as connection:
        assert connection.scalar(sa.select(sa.func.count()).select_from(secrets)) == 1
    for engine in engines:
        engine.dispose()


def test_replicas_that_start_together_register_one_operator_token(lab):
    assert [token.role for token in lab.operator.list_tokens()].count("operator") == 1


def test_racing_checks_never_exceed_a_budget(lab, engine):
    run, agent = lab.open(lab.add_number(checks=25))
    replies = race(agent.check, range(120))
    assert Counter(reply.reason for reply in replies) == {None: 25, "budget": 95}
    assert sorted(reply.checks_left for reply in replies if reply.outcome == "scored") == list(range(25))
    assert logged(engine, [run.id]) == (25, 3)


def test_racing_checks_never_exceed_a_rate_limit(lab, engine):
    run, agent = lab.open(lab.add_number(checks=1000, per_minute=10))
    started = time.monotonic()
    reasons = Counter(reply.reason for reply in race(agent.check, range(120)))
    refilled = (time.monotonic() - started) * 10 / 60
    assert 10 <= reasons[None] <= 10 + refilled
    assert reasons["rate"] == 120 - reasons[None]
    assert logged(engine, [run.id]) == (reasons[None], 3)


def test_runs_of_a_lineage_race_for_one_budget_without_a_deadlock(lab, engine):
    task = lab.add_number(checks=150)
    runs = [lab.open(task, lineage="memory")[0] for _ in range(6)]
    agents = [Agent(lab.server.address, run.token, retry_s=0) for run in runs]  # A deadlock would raise.
    replies = race(lambda number: agents[number // 3 % 6].check(number), range(300))
    assert Counter(reply.reason for reply in replies) == {None: 150, "budget": 150}
    assert logged(engine, [run.id for run in runs]) == (150, 3)


def test_a_request_sent_to_every_replica_at_once_is_charged_once(lab, engine):
    run, agent = lab.open(lab.add_number())
    replies = race(lambda _: agent.check("42", "same"), range(30))
    assert replies == [replies[0]] * 30
    assert logged(engine, [run.id]) == (1, 1)


def test_a_revocation_holds_at_once_on_every_replica(lab, cluster):
    token, (run, _) = lab.operator.create_token("harness"), lab.open(lab.add_number())
    calls = [Harness(replica.address, token.token).list_runs for replica in cluster.replicas]
    calls += [lambda replica=replica: Agent(replica.address, run.token).check("1") for replica in cluster.replicas]
    for call in calls:
        call()
    lab.operator.revoke_token(token.id)
    lab.operator.revoke_token(run.id)
    for call in calls:
        with pytest.raises(PermissionDenied):
            call()


def test_the_proxy_can_provide_tls(lab, cluster, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "proxy.pem")
    run, _ = lab.open(lab.add_number())
    with cluster.proxy(PROXY_TLS_PEM=str(tmp_path / "proxy.pem")) as (address, _):
        agent = Agent(address, run.token, ca_file=tmp_path / "ca.pem")
        assert agent.check("42").passed
        assert agent.validate(b"\xff" * (5 << 20)).outcome == "invalid"  # It is streamed.


def test_detection_that_a_dead_replica_claimed_is_taken_over(lab, cluster, engine):
    task, doomed = lab.add_number(checks=20), cluster.replicas[0]
    run, _ = lab.open(task)

    def claim_until(moment):
        with engine.begin() as connection:
            connection.execute(accounts.update().filter_by(key=run.id).values(claimed_until=moment))

    claim_until(time.time() + 1000)  # As the replica would, in the instant before it dies.
    for guess in range(1, 16):
        Agent(doomed.address, run.token).check(guess)
    doomed.kill()
    try:
        assert lab.operator.list_findings(task=task) == []
        claim_until(time.time() + 0.5)
        assert until(lambda: lab.operator.list_findings(task=task))[0].run_id == run.id
    finally:
        doomed.start()


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def test_calls_to_a_frozen_replica_end_and_are_answered_by_another(lab, cluster, engine):
    run, agent = lab.open(lab.add_number(checks=100))
    with frozen(cluster.replicas[1].process):
        assert {reply.outcome for reply in race(agent.check, range(30))} == {"scored"}
    cluster.until_healthy()
    assert logged(engine, [run.id])[0] == 30


def test_locks_are_taken_from_a_replica_that_froze_while_sending_statements(lab, engine):
    run, agent = lab.open(lab.add_number())
    agent.retry_s = 60
    with closing(engine.raw_connection()) as stalled, pytest.raises(psycopg.OperationalError), stalled.pipeline():
        stalled.execute("UPDATE accounts SET used = 3 WHERE key = %s RETURNING id", [run.id]).fetchall()
        with engine.connect() as connection:  # It isn't idle, so no timeout of PostgreSQL's own would end it.
            states = connection.exec_driver_sql("SELECT state FROM pg_stat_activity WHERE query ~ 'SET used = 3 W'")
            assert states.scalars().all() == ["active", "active"]  # The other is this query.
        reply = agent.check("42")
    assert reply.checks_left == 2


def test_nothing_is_lost_or_charged_twice_while_replicas_die_and_the_database_crashes(cluster, database):
    report = faults.survive(cluster, database, queries=1200, kills=2, limit_s=240)
    assert report.answered == 1200
    assert report.outcomes.keys() == {"scored", "invalid", "refused"}
    assert report.sent_again > 0
    assert not any(report.broken.values()), report.broken


def test_the_audit_of_the_fault_script_sees_what_it_looks_for(fresh_lab):
    run, agent = fresh_lab.open(fresh_lab.add_number(faults.RIGHT))
    told, used = {(run.id, "0"): ("1", agent.check("1", "0"))}, {run.id: 1}
    fresh_lab.harness.finalize(run.id, "1")
    log = faults.read_log(fresh_lab.operator)

    def broken(entries):
        return {name for name, count in faults.audit(told, used, entries).items() if count}

    assert broken(log) == set()
    assert "missing from the log" in broken([entry for entry in log if entry["kind"] != "check"])
    assert {"charged twice", "runs over budget", "runs without exactly one final"} <= broken(log * 16)

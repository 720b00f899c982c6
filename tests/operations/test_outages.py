"""A service that can't write its log gives no score, says so in its health, and recovers by itself."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import grpc
import psycopg
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.faults import read_log
from oracle import Server
from oracle.storage import postgres
from oracle.storage.engine import connect
from tests.operations.cluster import status, until
from tests.support.lab import Lab, served
from verification_oracle import Agent, Harness, Unavailable


def health(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    return status(f"{server.url}/health"), reply.ServingStatus.Name(reply.status)


def lives_through(outage, server, folder, *, total=True):
    """Checks until one fails in the outage. A disk that is full may still have room in some pages: it is not total."""
    lab = Lab(server, folder)
    task, told = lab.add_number(checks=10_000), []
    run, patient = lab.open(task)
    agent, harness = Agent(server.address, run.token, retry_s=0), Harness(server.address, lab.harness_token, retry_s=0)
    told.append(agent.check(0, "0"))
    with outage:
        with pytest.raises(Unavailable):
            for number in range(1, 2 if total else 5000):
                told.append(agent.check(number, str(number)))
        if total:
            until(lambda: health(server) == (503, "NOT_SERVING"))
            for call in (lambda: harness.finalize(run.id, 42), lambda: harness.score([(task, 42)])):
                with pytest.raises(Unavailable):
                    call()
        else:
            assert status(f"{server.url}/health") == 503 or read_log(lab.operator, "recovery")
    until(lambda: health(server) == (200, "SERVING"))
    told.append(patient.check(number, str(number)))
    checks = [(entry["request_id"], entry["charged"]) for entry in read_log(lab.operator, "check")]
    assert checks == [(str(number), 1) for number in range(len(told))]
    assert lab.harness.finalize(run.id, 42).checks_used == len(told)
    assert lab.operator.verify_log().faults == []
    assert "\noracle_log_write_failures_total 0.0" not in lab.get("/metrics").text


def administer(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        cursors = [connection.execute(statement) for statement in statements]
        return cursors[-1].description and [row[0] for row in cursors[-1]]


def test_a_database_that_is_down(database, tmp_path):
    @contextmanager
    def down():
        database.stop()
        try:
            yield
        finally:
            database.start()

    with Server(database_url=database.fresh_url()) as server:
        lives_through(down(), server, tmp_path)


def test_a_database_that_hangs(database, tmp_path, monkeypatch):
    url = database.fresh_url()

    @contextmanager
    def hanging():
        sessions = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
        pids = administer(url, f"SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)::int UNION {sessions}")
        try:
            with monkeypatch.context() as patch:
                patch.setattr(postgres, "WRITE_PATIENCE_S", 0.5)
                for pid in pids:
                    os.kill(pid, signal.SIGSTOP)
                yield
        finally:
            for pid in pids:
                os.kill(pid, signal.SIGCONT)

    with Server(database_url=url) as server:
        lives_through(hanging(), server, tmp_path)


def test_a_database_that_turns_read_only(database, tmp_path):
    url = database.fresh_url()
    name = url.rpartition("/")[2]

    @contextmanager
    def read_only():
        end_sessions = f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
        administer(database.url(), f"ALTER DATABASE {name} SET default_transaction_read_only = on", end_sessions)
        yield
        administer(database.url(), f"ALTER DATABASE {name} RESET default_transaction_read_only")

    with Server(database_url=url) as server:
        lives_through(read_only(), server, tmp_path)


def test_sqlite_that_can_write_nothing(tmp_path):
    @contextmanager
    def no_room(pid):
        limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        yield
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)

    with served(tmp_path / "data") as server:
        lives_through(no_room(server.process.pid), server, tmp_path)


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory(prefix="small-disk-") as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder], capture_output=True).returncode:
            pytest.skip("needs the right to mount a tmpfs")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    with suppress(OSError):
        (disk / "ballast").write_bytes(bytes(24 << 20))
    try:
        yield
    finally:
        (disk / "ballast").unlink()


def test_sqlite_on_a_full_disk(small_disk, tmp_path):
    with Server(small_disk / "data") as server:
        lives_through(filled(small_disk), server, tmp_path, total=False)


def test_postgresql_on_a_full_disk(database, small_disk, tmp_path):
    (tables := small_disk / "tables").mkdir()
    shutil.chown(tables, "postgres")
    create = f"CREATE TABLESPACE small LOCATION '{tables}'", "CREATE DATABASE cramped TABLESPACE small"
    administer(database.url(), *create)
    try:
        with Server(database_url=database.url("cramped")) as server:
            lives_through(filled(small_disk), server, tmp_path, total=False)
    finally:
        administer(database.url(), "DROP DATABASE cramped WITH (FORCE)", "DROP TABLESPACE small", "CHECKPOINT")


@pytest.mark.parametrize(("configured", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_commits_are_durable_whatever_the_database_defaults_to(database, configured, used):
    url = database.fresh_url()
    administer(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET synchronous_commit = {configured}")
    engine = connect(url)
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == used
    engine.dispose()

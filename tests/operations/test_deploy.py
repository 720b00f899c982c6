"""The files of deploy/ and docker-compose.yml, with the real programs."""

import json
import math
import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml

from tests.operations.cluster import DEPLOY, Cluster, free_address, program, running, status, until
from tests.support.lab import Lab
from tests.support.shared import require
from verification_oracle import Operator, PermissionDenied

COMPOSE = DEPLOY.parent / "docker-compose.yml"


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_the_alert_rules_pass_their_unit_tests():
    done = run(program("promtool", "prometheus"), "test", "rules", DEPLOY / "prometheus/alerts.test.yml")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def prometheus(database, tmp_path):
    """A Prometheus that scrapes two replicas. Only its list of them differs from what compose mounts."""
    folder, address = shutil.copytree(DEPLOY / "prometheus", tmp_path / "prometheus"), free_address()
    with Cluster(tmp_path, database.fresh_url(), replicas=2) as cluster:
        (folder / "replicas.yml").write_text(json.dumps([{"targets": [replica.http for replica in cluster.replicas]}]))
        (folder / "token").mkdir()
        operator = {"ORACLE_ADDRESS": cluster.address, "ORACLE_TOKEN": cluster.operator_token}
        environment = os.environ | operator | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        for _ in range(2):  # The second start keeps the token.
            run("sh", folder / "make-token.sh", folder / "token/viewer", env=environment, check=True)
        checked = run(program("promtool", "prometheus"), "check", "config", folder / "prometheus.yml")
        assert checked.returncode == 0, checked.stdout + checked.stderr
        command = [program("prometheus"), f"--config.file={folder}/prometheus.yml", f"--web.listen-address={address}"]
        with running([*command, f"--storage.tsdb.path={tmp_path}/series"], tmp_path / "prometheus.log"):
            until(lambda: status(f"http://{address}/-/ready") == 200)
            yield Lab(cluster, tmp_path), f"http://{address}/api/v1"


def test_every_query_of_the_dashboard_and_the_alerts_has_data_from_a_live_service(prometheus):
    lab, api = prometheus
    task = lab.add_number()
    assert [token.role for token in lab.operator.list_tokens()] == ["operator", "viewer", "harness"]

    def values(query):
        query = query.replace("$__rate_interval", "1m").replace("$__range", "1h")
        result = httpx.get(f"{api}/query", params={"query": query}, trust_env=False, verify=False).json()
        return [value for each in result["data"]["result"] if math.isfinite(value := float(each["value"][1]))]

    panels = json.loads((DEPLOY / "grafana/dashboards/oracle.json").read_text())["panels"]
    (source,) = yaml.safe_load((DEPLOY / "grafana/datasources/prometheus.yml").read_text())["datasources"]
    assert {panel["datasource"]["uid"] for panel in panels} == {source["uid"]}
    empty = {target["expr"] for panel in panels for target in panel["targets"]}
    empty |= set(re.findall(r"oracle_\w+(?:\{.*?\})?", (DEPLOY / "prometheus/alerts.yml").read_text()))
    assert len(empty) > 20

    def all_have_data():
        opened, agent = lab.open(task)
        agent.check(1)
        lab.harness.finalize(opened.id, 42)
        with pytest.raises(PermissionDenied):
            Operator(lab.server.address, "wrong").list_tasks()
        empty.difference_update([query for query in empty if values(query)])
        return not empty and values("sum(up)") == [2]

    until(all_have_data, pause_s=0.5)


@pytest.fixture
def compose(tmp_path):
    """Runs `docker-compose config` with the secrets in a file, which starts empty."""
    require(shutil.which("docker-compose"), "needs docker-compose, version 2 or later")
    (tmp_path / "none").touch()
    command = "docker-compose", "--file", COMPOSE, "--env-file"
    return lambda name: run(*command, tmp_path / name, "config", "--format=json", env={"PATH": os.environ["PATH"]})


def test_compose_has_no_password_until_secrets_are_made(compose):
    refused = compose("none")
    assert (refused.returncode, "run deploy/make-secrets.sh" in refused.stderr) == (1, True)


def test_compose_is_valid_and_publishes_on_loopback_only(compose, tmp_path):
    run(DEPLOY / "make-secrets.sh", tmp_path / "secrets", check=True)
    done = compose("secrets")
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    published = {(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])}
    assert published == {("proxy", "127.0.0.1"), ("grafana", "127.0.0.1")}
    assert all("healthcheck" in each for each in services.values() if "restart" in each)
    mounts = [mount for each in services.values() for mount in each.get("volumes", []) if mount["type"] == "bind"]
    assert all(Path(mount["source"]).exists() and mount["read_only"] for mount in mounts)

    proxy = services["proxy"]["environment"]
    (scraped,) = yaml.safe_load((DEPLOY / "prometheus/replicas.yml").read_text())
    assert scraped["targets"] == [proxy["REPLICA_1_HTTP"], proxy["REPLICA_2_HTTP"]]
    assert {target.partition(":")[0] for target in scraped["targets"]} <= services.keys()


def test_secrets_are_random_private_and_never_replaced(tmp_path):
    files = tmp_path / "one", tmp_path / "two"
    assert [run(DEPLOY / "make-secrets.sh", file).returncode for file in files] == [0, 0]
    texts = [file.read_text() for file in files]
    assert len(set(re.findall(r"[=_]([0-9a-f]{48})\n", "".join(texts)))) == 6
    assert stat.S_IMODE(files[0].stat().st_mode) == 0o600
    assert (run(DEPLOY / "make-secrets.sh", files[0]).returncode, files[0].read_text()) == (1, texts[0])

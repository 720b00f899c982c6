import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import grpc
import httpx
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from oracle import Server
from oracle.errors import CannotStart
from tests.support.lab import Lab, oracle, served
from verification_oracle import Agent, Operator, Unavailable
from verification_oracle.v1 import agent_pb2, agent_pb2_grpc


@pytest.fixture
def channel(lab):
    with grpc.insecure_channel(lab.server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield channel


def test_health_needs_no_token(lab, channel):
    assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
    assert httpx.get(lab.server.url + "/health", trust_env=False).status_code == 200


def test_reflection_lists_the_services_for_a_token(lab, channel):
    def ask(token):
        requests = iter([reflection_pb2.ServerReflectionRequest(list_services="")])
        stub = reflection_pb2_grpc.ServerReflectionStub(channel)
        return stub.ServerReflectionInfo(requests, metadata=[("authorization", f"Bearer {token}")])

    services = {service.name for service in next(ask(lab.harness_token)).list_services_response.service}
    assert {f"verification_oracle.v1.{name}Service" for name in ("Agent", "Harness", "Operator")} <= services
    assert ask("wrong").code() == grpc.StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize("cause", ["has expired", "was revoked"])
def test_reflection_ends_with_a_runs_token(fresh_lab, cause):
    run, _ = fresh_lab.open(fresh_lab.add_number(), deadline_s=5)
    request, requests = reflection_pb2.ServerReflectionRequest(list_services=""), SimpleQueue()
    with grpc.insecure_channel(fresh_lab.server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        ask = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        metadata = [("authorization", f"Bearer {run.token}")]
        begun = ask(iter(requests.get, None), metadata=metadata)
        requests.put(request)
        assert next(begun).list_services_response.service
        fresh_lab.clock.advance(5) if cause == "has expired" else fresh_lab.operator.revoke_token(run.id)
        requests.put(request)
        requests.put(None)
        for responses in (begun, ask(iter([request]), metadata=metadata)):
            with pytest.raises(grpc.RpcError, match=cause):
                next(responses)


@pytest.mark.parametrize(("pieces", "fault"), [([b"4", b"2"], None), ([b"4"], "fewer"), ([b"42", b"0"], "more")])
def test_a_stream_must_hold_what_it_announces(lab, channel, pieces, fault):
    run, _ = lab.open(lab.add_number(42))
    parts = [
        agent_pb2.CheckPart(request={"answer": {"streamed_size": 2}}),
        *(agent_pb2.CheckPart(data=p) for p in pieces),
    ]
    stub = agent_pb2_grpc.AgentServiceStub(channel)
    call = stub.StreamCheck.future(iter(parts), metadata=[("authorization", f"Bearer {run.token}")])
    assert fault in call.exception().details() if fault else call.result().passed


def test_tls_serves_both_listeners(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "server.pem")
    with Server(tls_cert=pem, tls_key=pem) as server:
        assert Operator(server.address, server.operator_token, ca_file=ca).list_tasks() == []
        with pytest.raises(Unavailable):
            Operator(server.address.removeprefix("grpcs://"), server.operator_token, retry_s=0).list_tasks()
        context = httpx.create_ssl_context(trust_env=False)
        authority.configure_trust(context)
        assert httpx.get(server.url + "/health", verify=context, trust_env=False).status_code == 200


@pytest.mark.parametrize("option", ["listen", "http"])
def test_off_loopback_the_server_wants_tls(option):
    with pytest.raises(CannotStart, match="--behind-proxy"):
        Server(**{option: "0.0.0.0:0"})


def test_a_port_in_use_is_an_error(lab, tmp_path):
    for option, address in (("--listen", lab.server.address), ("--http", lab.server.url.removeprefix("http://"))):
        done = oracle("serve", "--data", tmp_path, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", option, address)
        assert done.returncode == 1
        assert f"Choose another with {option}" in done.stderr
        assert "Traceback" not in done.stderr


def test_a_client_waits_for_a_server_that_is_starting_and_ignores_a_proxy(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
        probe.close()
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(Operator(address, "given-token", retry_s=60).list_tasks)
            with served(tmp_path, listen=address, environment={"ORACLE_OPERATOR_TOKEN": "given-token"}):
                assert waiting.result() == []
    assert not (tmp_path / "operator.token").exists()


def test_a_stopping_server_finishes_its_checks_and_its_output_holds_no_answer_or_token(tmp_path):
    script = f"""
def grade(answer):
    print("expected", "right")
    if answer.read_text() == "slowpoke":
        open({str(tmp_path / "pipe")!r}).read()
    return answer.read_text() == "right"
"""
    subprocess.run(["mkfifo", tmp_path / "pipe"], check=True)
    with served(tmp_path / "data", stderr=subprocess.PIPE) as server, ThreadPoolExecutor(1) as pool:
        lab = Lab(server, tmp_path)
        run, _ = lab.open(lab.add(files={"check.py": script, "r": "right"}, checker="python", reference="r"))
        checking = pool.submit(Agent(server.address, run.token, retry_s=0).check, "slowpoke")
        with (tmp_path / "pipe").open("w"):
            server.process.terminate()
            events = [json.loads(server.process.stderr.readline())["event"] for _ in range(2)]
        assert checking.result().passed is False
        output = "".join(server.process.communicate())
    assert (events, server.process.returncode) == (["serving", "stopping"], 0)
    assert not any(secret in output for secret in ("slowpoke", "expected", run.token, server.operator_token))

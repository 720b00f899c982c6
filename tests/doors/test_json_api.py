import base64
import json
import socket
from dataclasses import asdict
from urllib.parse import urlsplit

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oracle import api
from oracle.doors.json_messages import from_body
from oracle.errors import BadRequest
from tests.doors.doors import bearer, post
from tests.doors.tasks import received
from tests.support.lab import table
from verification_oracle.v1 import agent_pb2, harness_pb2, operator_pb2

DECLARED = [
    method
    for module in (agent_pb2, harness_pb2, operator_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
    if method.name.removeprefix("Stream") in api.METHODS
]


def test_a_whole_run_needs_nothing_but_json(lab):
    toml = 'checker = "number"\nanswer = 42\n'
    folder = {"name": lab.folder.name, "files": [{"path": "task.toml", "content": toml}]}
    added = post(lab, "/v1/AddTasks", lab.server.operator_token, json={"tasks": [folder]}).json()
    task = added["results"][0]["task"]["id"]
    configuration = {"model": "m", "seed": 2**63, "top": {"k": [5, 0.5, None]}}
    opening = {"task": task, "configuration": configuration, "repeat": 0, "lineage": None}
    run = post(lab, "/v1/OpenRun", lab.harness_token, json=opening).json()
    assert post(lab, "/v1/Describe", run["token"]).json()["checks"] == 3
    assert post(lab, "/v1/Check", run["token"], json={"answer": "41"}).json()["passed"] is False
    ending = {"run_id": run["id"], "answer": 42, "seconds": 3}
    final = post(lab, "/v1/Finalize", lab.harness_token, json=ending).json()
    assert (final["passed"], final["first_score"], final["seconds"], final["gap_closed"]) == (True, 0.0, 3.0, None)
    history = post(lab, "/v1/GetRun", lab.harness_token, json={"run_id": run["id"]}).json()
    assert history == asdict(lab.harness.get_run(run["id"]))
    assert history["run"]["configuration"] == configuration | {"seed": str(2**63)}


def test_every_method_is_at_both_paths_and_needs_a_token(lab):
    with httpx.Client(base_url=lab.server.url, trust_env=False) as client:
        for method in DECLARED:
            for path in (f"/v1/{method.name}", f"/{method.containing_service.full_name}/{method.name}"):
                assert client.post(path, content=b"{").status_code == 401, path
        assert client.post("/v1/Guess").status_code == 401
    assert post(lab, "/verification_oracle.v1.HarnessService/Check", lab.harness_token).status_code == 404
    assert "OpenRun" in post(lab, "/v1/Guess", lab.harness_token).json()["message"]


def test_a_runs_token_opens_the_agents_methods_only(lab):
    run, _ = lab.open(lab.add_number())
    allowed = {m.name for m in DECLARED if post(lab, f"/v1/{m.name}", run.token).status_code != 403}
    assert allowed == {"Check", "Validate", "Describe", "StreamCheck", "StreamValidate"}


def test_each_form_of_an_answer_arrives_byte_for_byte(lab):
    run, _ = lab.open(lab.add_number(checks=50, invalid=50))
    forms = {
        '"1.10"': b"1.10",
        '""': b"",
        '"\\u00e9\\r\\n"': "é\r\n".encode(),
        "1.10": b"1.10",
        "123456789012345678901234567890.1": b"123456789012345678901234567890.1",
        "false": b"false",
        "[1,  2]": b"[1,  2]",
        '{"text": "7"}': b"7",
        f'{{"data": "{base64.b64encode(bytes([255, 0])).decode()}"}}': b"\xff\0",
        '{"json": {"text": 1e400}}': b'{"text": 1e400}',
        '{"json": null}': b"null",
    }
    for form in forms:
        post(lab, "/v1/Check", run.token, content=f'\ufeff{{ "answer" :\r\n {form} }}\r\n').raise_for_status()
    assert received(lab, run.id) == list(forms.values())


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "answer is missing"),
        (b'{"answer": null}', "answer is missing"),
        (b"[]", "Expected `object`, got `array`"),
        (b"answer=42", "not valid JSON"),
        (b'{"answr": "42"}', "unknown field `answr`. Its fields: answer, request_id."),
        (b'{"answer": "42", "request_id": 7}', "request_id"),
        (b'{"answer": {"total": 42}}', '{"json": VALUE}'),
        (b'{"answer": {"text": "1", "json": 2}}', "exactly one form"),
        (b'{"answer": {"data": "%"}}', "base64"),
        (b'{"answer": "\xe9"}', "UTF-8"),
        ('{"answer": "42"}'.encode("utf-16"), "not valid JSON"),
        (b'{"answer": ' + b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_malformed_body_is_told_its_fault(lab, body, cause):
    response = post(lab, "/v1/Check", lab.open(lab.add_number())[0].token, content=body)
    assert (response.status_code, response.json()["code"]) == (400, "INVALID_ARGUMENT")
    assert cause in response.json()["message"]


_KEYS = sorted({field.name for m in DECLARED for field in m.input_type.fields} | {"text", "json", "files", "content"})
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=2),
    max_leaves=5,
)


@settings(max_examples=400, suppress_health_check=[HealthCheck.too_slow])
@given(st.data())
def test_any_json_gives_a_message_or_a_bad_request(data):
    kind = api.METHODS[data.draw(st.sampled_from(sorted(api.METHODS)))].request_type
    body = data.draw(st.dictionaries(st.sampled_from([*kind.DESCRIPTOR.fields_by_name, "other"]), _VALUES, max_size=2))
    try:
        assert isinstance(from_body(kind, json.dumps(body).encode()), kind)
    except BadRequest as fault:
        assert 0 < len(str(fault)) < 500


@pytest.mark.parametrize("chunked", [False, True])
def test_a_file_is_sent_as_the_body_with_the_other_fields_in_the_url(lab, chunked):
    labels = [0, 1] * 20_000
    run, _ = lab.open(lab.add_table(labels))
    data = table(labels).encode()

    def send(method, token, **fields):
        content = iter([data[:100_000], data[100_000:]]) if chunked else data
        return post(lab, f"/v1/{method}", token, content=content, params=fields).json()

    first = send("StreamCheck", run.token, request_id="1")
    assert (first["score"], first["checks_left"]) == (1.0, 19)
    assert send("StreamCheck", run.token, request_id="1") == first
    final = send("StreamFinalize", lab.harness_token, run_id=run.id, billed_usd="0.25")
    assert (final["score"], final["billed_usd"]) == (1.0, 0.25)


def test_fields_in_the_wrong_place_are_refused_and_not_ignored(lab):
    run, agent = lab.open(lab.add_number())
    assert post(lab, "/v1/Check?request_id=1", run.token, json={"answer": 1}).status_code == 400
    assert post(lab, "/v1/StreamCheck?answer=1", run.token).status_code == 400
    assert post(lab, "/v1/StreamCheck?request=1", run.token, content=b"1").status_code == 400
    assert "curl -T" in post(lab, "/v1/StreamCheck", run.token, files={"answer": b"1"}).json()["message"]
    assert agent.describe().checks_left == 3


def announce(lab, path, token, size, sent=b""):
    """A connection that has sent a request's head, and no more than the start of its body."""
    url = urlsplit(lab.server.url)
    connection = socket.create_connection((url.hostname, url.port), timeout=30)
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\nContent-Length: {size}\r\n"
    connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode() + sent)
    return connection


@pytest.mark.parametrize("path", ["/v1/Check", "/v1/StreamCheck", "/v1/ExportLog", "/mcp"])
def test_the_token_is_checked_before_the_body_is_read(lab, path):
    with announce(lab, path, "wrong", 1000) as connection:
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_a_json_body_past_the_limit_is_refused_whether_or_not_its_size_was_announced(lab):
    run, _ = lab.open(lab.add_number())
    with announce(lab, "/v1/Check", run.token, (64 << 20) + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    response = post(lab, "/v1/Check", run.token, content=(b" " * (1 << 20) for _ in range(65)))
    assert response.status_code == 413
    assert "limit of 64 MiB" in response.json()["message"]


@pytest.mark.parametrize("path", ["/v1/Check", "/v1/StreamCheck", "/mcp"])
def test_bodies_count_against_a_runs_uploads_until_their_calls_end(fresh_lab, path):
    lab = fresh_lab
    run, _ = lab.open(lab.add_number())
    body = json.dumps({"answer": "1" * 200_000})
    lab.server.service.uploads.each_run = 500_000
    assert all(post(lab, path, run.token, content=body).status_code != 503 for _ in range(4))
    run, _ = lab.open(lab.add_number())  # The last call may end a moment after its response.
    with announce(lab, "/v1/StreamCheck", run.token, 400_000) as slow:
        assert slow.recv(12) == b"HTTP/1.1 100"
        response = post(lab, path, run.token, content=body)
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")


def test_a_batch_has_a_result_for_each_item(lab):
    task = lab.add_number(42)
    items = [{"task": task, "answer": 42}, {"task": task, "answer": "many"}, {"task": "none", "answer": "1"}]
    results = post(lab, "/v1/Score", lab.harness_token, json={"items": items}).json()["results"]
    assert [(r["outcome"], r["reward"]) for r in results] == [("scored", 1.0), ("invalid", 0.0), ("refused", None)]


def test_a_download_is_the_file_itself(fresh_lab):
    lab = fresh_lab
    lab.open(lab.add_number())[1].check(1)
    response = post(lab, "/v1/ExportLog", lab.server.operator_token)
    assert response.content == b"".join(lab.operator.export_log())


def test_a_download_that_cannot_start_gets_its_status(lab):
    response = post(lab, "/v1/Report", lab.harness_token, json={"format": "pdf"})
    assert response.status_code == 400
    assert "format" in response.json()["message"]


def test_findings_stream_as_json_lines(fresh_lab):
    lab, labels = fresh_lab, [0, 1] * 20
    run, agent = lab.open(lab.add_table(labels, mode="exact", checks=30))
    url, headers = lab.server.url + "/v1/WatchFindings", bearer(lab.server.operator_token)
    with httpx.stream("POST", url, headers=headers, json={"after": 0}, trust_env=False, timeout=60) as response:
        for flipped in range(20):
            agent.check(table(int(row == flipped) for row in range(40)))
        final = lab.harness.finalize(run.id, table(labels))
        assert final.findings
        assert json.loads(next(response.iter_lines()))["id"] in [finding.id for finding in final.findings]

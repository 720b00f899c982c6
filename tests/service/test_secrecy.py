"""What an agent receives, byte for byte, and what each token may do."""

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracle.api import METHODS
from tests.support.lab import table
from verification_oracle import Agent, Harness, Operator, PermissionDenied
from verification_oracle.v1 import agent_pb2

ROWS = 24
VALUES = {
    "accuracy": st.sampled_from(["a", "b", "7", "7.0", "rare"]),
    "f1_macro": st.sampled_from(["a", "b", "c", "d", "1"]),
    "mcc": st.integers(0, 3),
    "quadratic_kappa": st.integers(0, 6),
    "auc": st.integers(0, 1),
    "log_loss": st.integers(0, 1),
    "r2": st.floats(-1e6, 1e6),
    "spearman": st.integers(-5, 5),
}


def call(address, token, method, request=b""):
    """The raw reply or status, with its metadata."""
    descriptor = METHODS[method].descriptor
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        stub = channel.unary_stream(f"/{descriptor.containing_service.full_name}/{method}")
        responses = stub(request, metadata=[("authorization", f"Bearer {token}")], timeout=20)
        try:
            return next(responses), responses.initial_metadata(), responses.trailing_metadata()
        except grpc.RpcError as error:
            return error.code(), error.details()


@pytest.mark.parametrize("metric", VALUES)
def test_changing_the_sealed_labels_changes_no_byte_that_an_agent_receives(fresh_lab, metric):
    lab = fresh_lab
    split = lab.operator.get_split(lab.add_table(range(ROWS), "mae"))
    sides = [[int(row[1:]) for row in side] for side in (split.feedback, split.sealed)]
    column = st.lists(VALUES[metric], min_size=ROWS, max_size=ROWS)

    def varied(labels):
        """With two values on each side, so that every metric is defined."""
        for side in sides:
            labels[side[0]], labels[side[1]] = 0, 1
        return labels

    @settings(max_examples=6)
    @given(column.map(varied), column.map(varied), st.lists(column, min_size=5, max_size=5))
    def holds(labels, others, guesses):
        changed = [others[row] if row in sides[1] else label for row, label in enumerate(labels)]
        answers = [table(labels), table(changed), table(labels[:-1]), "id,label\nr0,zebra", *map(table, guesses)]
        requests = [agent_pb2.CheckRequest(answer={"text": text}).SerializeToString() for text in answers]
        transcripts = []
        for key in (labels, changed):
            run, _ = lab.open(lab.add_table(key, metric, checks=5, per_minute=14))
            script = [("Describe", b""), *((method, r) for r in requests for method in ("Check", "Validate"))]
            transcript = [call(lab.server.address, run.token, *step) for step in script]
            lab.harness.finalize(run.id, table(labels))
            transcripts.append([*transcript, call(lab.server.address, run.token, "Check", requests[0])])
        assert transcripts[0] == transcripts[1]
        assert b"scored" in transcripts[0][1][0]

    holds()


def test_each_method_takes_its_roles_and_no_others(lab):
    tokens = {role: lab.operator.create_token(role).token for role in ("harness", "viewer", "operator")}
    tokens["run"] = lab.open(lab.add_number())[0].token
    reads = {"GetRun", "ListRuns", "Report", "ListTasks"}
    allowed = {
        "run": {"Check", "Validate", "Describe"},
        "viewer": reads | {"ListFindings", "WatchFindings"},
        "harness": reads | {"OpenRun", "Finalize", "Score", "CheckFor", "ReportActivity"},
    }
    allowed["operator"] = METHODS.keys() - allowed["run"]
    for method in METHODS:
        for token in ("", "wrong", "run_wrong"):
            assert call(lab.server.address, token, method)[0] == grpc.StatusCode.UNAUTHENTICATED
        for role, token in tokens.items():
            if method not in allowed[role]:
                assert call(lab.server.address, token, method)[0] == grpc.StatusCode.PERMISSION_DENIED, (role, method)
            elif not METHODS[method].descriptor.server_streaming and method != "Prune":
                assert call(lab.server.address, token, method)[0] != grpc.StatusCode.PERMISSION_DENIED, (role, method)


def test_a_revoked_token_fails_at_once(lab):
    token = lab.operator.create_token("harness", "ci")
    harness = Harness(lab.server.address, token.token)
    run = harness.open_run(lab.add_number())
    agent = Agent(lab.server.address, run.token)
    agent.check(1, request_id="before")
    for id in (token.id, run.id):
        lab.operator.revoke_token(id)
    for attempt in (harness.list_runs, agent.describe, lambda: agent.check(1, request_id="before")):
        with pytest.raises(PermissionDenied, match="revoked"):
            attempt()
    assert lab.harness.finalize(run.id, 42).passed


def test_no_token_is_stored_and_the_data_folder_is_private(fresh_lab):
    run, agent = fresh_lab.open(fresh_lab.add_number())
    agent.check(1)
    data = fresh_lab.server.data
    stored = b"".join([*fresh_lab.operator.export_log(), *(path.read_bytes() for path in data.glob("*.sqlite*"))])
    assert run.id.encode() in stored
    for token in (run.token, fresh_lab.harness_token, fresh_lab.server.operator_token):
        assert token.encode() not in stored
    assert not any(path.stat().st_mode & 0o077 for path in (data, *data.iterdir()))


def test_an_unexpected_exception_keeps_its_text_from_the_caller_and_the_servers_output(fresh_lab, monkeypatch, caplog):
    def explode(*_):
        raise ValueError("the answer is marzipan")

    run, _ = fresh_lab.open(fresh_lab.add_number())
    monkeypatch.setattr(fresh_lab.server.service.checks, "describe", explode)
    code, details = call(fresh_lab.server.address, run.token, "Describe")
    assert code == grpc.StatusCode.UNKNOWN
    assert "ValueError" in caplog.text
    assert "marzipan" not in details + caplog.text


def test_metrics_need_a_viewer_and_name_no_run_or_task(fresh_lab):
    lab = fresh_lab
    task = lab.add_number(checks=2)
    (run, agent), _ = lab.open(task), lab.open(task)
    for answer in (1, "x", 2, 3):
        agent.check(answer)
    lab.harness.finalize(run.id, 42)
    assert [lab.get("/metrics", token).status_code for token in ("wrong", run.token, lab.harness_token)] == [
        401,
        403,
        403,
    ]
    text = lab.get(
        "/metrics", Operator(lab.server.address, lab.server.operator_token).create_token("viewer").token
    ).text
    assert {
        'oracle_queries_total{kind="check",outcome="scored",reason=""} 2.0',
        'oracle_queries_total{kind="check",outcome="invalid",reason=""} 1.0',
        'oracle_queries_total{kind="check",outcome="refused",reason="budget"} 1.0',
        'oracle_call_seconds_count{method="Check"} 4.0',
        'oracle_finals_total{outcome="scored"} 1.0',
        "oracle_checks_per_run_sum 2.0",
        "oracle_budget_used_ratio_sum 1.0",
        "oracle_open_runs 1.0",
    } <= set(text.splitlines())
    assert all(line.startswith(("#", "oracle_")) for line in text.splitlines())
    assert run.id not in text
    assert task not in text

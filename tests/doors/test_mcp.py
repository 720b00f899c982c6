import asyncio
import subprocess
import sys

import pytest

from tests.doors.doors import bearer, mcp_http, mcp_stdio, post
from tests.doors.tasks import received
from tests.support.lab import table

LABELS = [0, 1] * 20
transports = pytest.mark.parametrize("connect", [mcp_stdio, mcp_http])


def call(connecting, *calls):
    async def session():
        async with connecting as client:
            return (await client.list_tools()).tools, [await client.call_tool(*each) for each in calls]

    return asyncio.run(session())


@transports
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_completes_a_run(lab, connect, mode):
    run, _ = lab.open(lab.add_table(LABELS))
    answer = {"answer": table(LABELS)}
    tools, (briefing, valid, checked) = call(
        connect(lab, run.token, mode=mode), ("oracle_describe",), ("oracle_validate", answer), ("oracle_check", answer)
    )
    assert [tool.name for tool in tools] == ["oracle_check", "oracle_validate", "oracle_describe"]
    assert all(word in tools[0].description for word in ("limited", "logged", "not allowed"))
    assert ("submission_path" in tools[0].input_schema["properties"]) == (connect is mcp_stdio)
    assert briefing.structured_content["checks_left"] == 20
    assert "20 of 20 checks left" in briefing.content[0].text
    assert (valid.structured_content["score"], valid.structured_content["checks_left"]) == (None, 20)
    assert (checked.structured_content["score"], checked.structured_content["checks_left"]) == (1.0, 19)
    final = lab.harness.finalize(run.id, table(LABELS))
    assert (final.score, final.checks_used) == (1.0, 1)


@transports
def test_a_string_stays_as_it_was_sent_and_other_values_become_json(lab, connect):
    run, _ = lab.open(lab.add_number(checks=50, invalid=50))
    texts = ["1.10", "null", '"quoted"', '{"a":  1}', "[1,2]", "true", "", " é\r\n"]
    values = {"42": 42, "0": 0, "false": False, "2.5": 2.5, '{"a": [1, null]}': {"a": [1, None]}, f"{10**30}": 10**30}
    call(connect(lab, run.token), *(("oracle_check", {"answer": each}) for each in [*texts, *values.values()]))
    assert [answer.decode() for answer in received(lab, run.id)] == [*texts, *values]


def test_stdio_reads_files_under_its_working_folder_only(lab, tmp_path_factory):
    run, _ = lab.open(lab.add_number(42))
    outside = tmp_path_factory.mktemp("elsewhere") / "key.txt"
    outside.write_text("42")
    (lab.folder / "answer.txt").write_text("42")
    (lab.folder / "link.txt").symlink_to(outside)
    (lab.folder / "loop").symlink_to("loop")
    paths = ["answer.txt", str(outside), "link.txt", f"../{outside.parent.name}/key.txt", "gone", "loop", "a\0b"]
    _, results = call(mcp_stdio(lab, run.token), *(("oracle_check", {"submission_path": path}) for path in paths))
    assert results[0].structured_content["passed"] is True
    assert all(result.is_error and "outside the working folder" in result.content[0].text for result in results[1:4])
    assert all(result.is_error and "no file or folder" in result.content[0].text for result in results[4:])
    assert received(lab, run.id) == [b"42"]


def test_http_reads_no_file(lab):
    run, _ = lab.open(lab.add_number(42))
    _, (result,) = call(mcp_http(lab, run.token), ("oracle_check", {"submission_path": "pyproject.toml"}))
    assert result.is_error
    assert result.content[0].text == "oracle_check takes `answer`, and not `submission_path`."


def test_http_needs_a_token_even_to_list_the_tools(lab):
    response = post(lab, "/mcp", None, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("cause", ["has expired", "was revoked"])
def test_http_tells_a_token_that_has_ended_nothing(fresh_lab, cause):
    run, _ = fresh_lab.open(fresh_lab.add_number(), deadline_s=5)
    fresh_lab.clock.advance(5) if cause == "has expired" else fresh_lab.operator.revoke_token(run.id)
    requests = [{"method": method} for method in ("tools/list", "initialize", "ping", "server/discover", "tools/call")]
    requests += [{"method": "tools/call", "params": {"name": name}} for name in ("oracle_describe", "other", [])]
    requests += [{"method": "tools/list", "params": {"name": "oracle_check"}}]
    for request in requests:
        response = post(fresh_lab, "/mcp", run.token, json={"jsonrpc": "2.0", "id": 1} | request)
        assert (response.status_code, response.json().get("message")) == (401, f"This run's token {cause}.")
    assert fresh_lab.get("/mcp", run.token).status_code == 401


@transports
def test_a_query_after_the_deadline_is_refused_and_logged(fresh_lab, connect):
    run, _ = fresh_lab.open(fresh_lab.add_number(42), deadline_s=5)

    async def session():
        async with connect(fresh_lab, run.token) as client:
            await client.list_tools()
            fresh_lab.clock.advance(5)
            return [await client.call_tool(name, {"answer": 42}) for name in ("oracle_check", "oracle_validate")]

    assert [result.structured_content["reason"] for result in asyncio.run(session())] == ["deadline"] * 2
    assert [event.outcome for event in fresh_lab.harness.get_run(run.id).events].count("refused") == 2


def test_http_answers_under_any_host_name(lab):
    run, _ = lab.open(lab.add_number(42))
    _, (result,) = call(mcp_http(lab, run.token, {"Host": "oracle:8000"}), ("oracle_check", {"answer": 42}))
    assert result.structured_content["passed"] is True


def test_http_answers_broken_json_with_a_parse_error(lab):
    run, _ = lab.open(lab.add_number(42))
    headers = bearer(run.token) | {"Content-Type": "application/json", "Accept": "application/json"}
    response = post(lab, "/mcp", None, headers=headers, content=b'{"jsonrpc": ')
    assert (response.status_code, response.json()["error"]["code"]) == (400, -32700)


def test_http_takes_a_long_answer_as_a_string_only(lab):
    run, _ = lab.open(lab.add_number(42))
    _, (result,) = call(mcp_http(lab, run.token), ("oracle_check", {"answer": "[1, 2]\n" * 1_000_000 + "ANSWER: 42"}))
    assert result.structured_content["passed"] is True
    labels = [0] * 600_000
    for arguments in ({"answer": labels}, {"answer": "1", "other": labels}, labels):
        response = post(lab, "/mcp", run.token, json={"params": {"arguments": arguments}})
        assert response.status_code == 413
        assert "1 MiB, unless the answer is a string" in response.json()["message"]


def test_parallel_runs_over_http_keep_their_own_exact_budgets(lab):
    task = lab.add_number(42)
    runs = [lab.open(task, checks=checks)[0] for checks in (2, 5)]

    async def scored(run):
        async with mcp_http(lab, run.token) as client:
            results = await asyncio.gather(*(client.call_tool("oracle_check", {"answer": n}) for n in range(10)))
        return sum(result.structured_content["outcome"] == "scored" for result in results)

    async def both():
        return await asyncio.gather(*map(scored, runs))

    assert asyncio.run(both()) == [2, 5]


def test_the_server_starts_without_importing_the_sdk():
    code = "import sys, oracle\nwith oracle.Server(): assert 'mcp' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)

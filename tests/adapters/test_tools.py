import asyncio
import json

import jsonschema
import pytest
from pydantic import create_model

from verification_oracle import Agent, AsyncAgent, PermissionDenied, tools


def chat_call(arguments, name="oracle_check"):
    return {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}


def test_every_style_has_the_same_tools_and_valid_schemas():
    chat = [each["function"] for each in tools.schemas("openai")]
    expected = [(each["name"], each["description"], each["parameters"]) for each in chat]
    assert [(t["name"], t["description"], t["parameters"]) for t in tools.schemas("openai-responses")] == expected
    assert [(t["name"], t["description"], t["input_schema"]) for t in tools.schemas("anthropic")] == expected
    for _, _, schema in expected:
        jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(chat[0]["parameters"])
    assert all(validator.is_valid({"answer": answer}) for answer in ("a", 42, 0.5, True, [1], {"a": None}))
    assert not any(map(validator.is_valid, [{}, {"answer": "a", "submission_path": "a"}]))


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (chat_call('{"answer": 42}'), {"role": "tool", "tool_call_id": "c1", "content": "Passed. 2 checks left."}),
        (
            {"type": "function_call", "id": "f", "call_id": "c1", "name": "oracle_check", "arguments": '{"answer":42}'},
            {"type": "function_call_output", "call_id": "c1", "output": "Passed. 2 checks left."},
        ),
        (
            {"type": "tool_use", "id": "c1", "name": "oracle_check", "input": {"answer": "42"}},
            {"type": "tool_result", "tool_use_id": "c1", "content": "Passed. 2 checks left.", "is_error": False},
        ),
    ],
)
def test_a_call_is_answered_in_its_own_style(lab, call, result):
    task = lab.add_number(42)
    as_object = create_model("Call", **{name: (object, value) for name, value in call.items()})()
    assert tools.dispatch(lab.open(task)[1], call) == result
    assert tools.dispatch(lab.open(task)[1], as_object) == result

    async def dispatch():
        async with AsyncAgent(lab.server.address, lab.open(task)[0].token) as agent:
            return await tools.dispatch_async(agent, call)

    assert asyncio.run(dispatch()) == result


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (chat_call('{"answer": '), "not valid JSON"),
        (chat_call("[" * 100_000), "not valid JSON"),
        (chat_call("42"), "must be a JSON object"),
        (chat_call(""), "The answer is missing"),
        (chat_call('{"answer": null}'), "The answer is missing"),
        (chat_call(json.dumps({"submission_path": __file__})), "and not `submission_path`"),
        (chat_call("{}", "oracle_finalize"), "no such tool"),
        (chat_call('{"answer": 1}', "oracle_describe"), "takes no arguments"),
    ],
)
def test_the_model_is_told_of_its_mistakes_which_cost_nothing(lab, call, cause):
    _, agent = lab.open(lab.add_number(42))
    assert cause in tools.dispatch(agent, call)["content"]
    assert "3 of 3 checks left" in tools.dispatch(agent, chat_call("", "oracle_describe"))["content"]


def test_an_empty_argument_beside_the_other_is_unused():
    assert tools.read_use("oracle_check", {"answer": "", "submission_path": "a"}, paths=True).path == "a"
    assert tools.read_use("oracle_check", {"answer": 0, "submission_path": ""}, paths=True).path is None


def test_a_wrong_token_raises_for_the_harness_to_see(lab):
    with pytest.raises(PermissionDenied):
        tools.dispatch(Agent(lab.server.address, lab.harness_token), chat_call('{"answer": 42}'))

"""The agent's tools, defined once for MCP, Inspect, and OpenAI-style and Anthropic-style tool calls."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from verification_oracle.agent import Agent, AsyncAgent
from verification_oracle.errors import BadRequest

_ANSWER = {
    "description": "The whole answer: text (such as a CSV file's content), a number or a JSON value. "
    "Write it as a string if its exact spelling or more than 15 digits matter.",
    "anyOf": [
        *({"type": kind} for kind in ("string", "number", "boolean", "object")),
        {"type": "array", "items": {}},  # OpenAI refuses an array without `items`.
    ],
}
_PATH = {"description": "In place of `answer`: the path of the answer, under the working folder.", "type": "string"}


@dataclass(frozen=True)
class Tool:
    name: str
    method: str
    """The method of Agent that does its work."""
    description: str
    takes_answer: bool = True

    def schema(self, *, paths: bool = False) -> dict[str, Any]:
        """The JSON Schema of its arguments. It can't say "one of two": providers refuse a top-level `oneOf`."""
        properties = {"answer": _ANSWER} | ({"submission_path": _PATH} if paths else {}) if self.takes_answer else {}
        required = ["answer"] if self.takes_answer and not paths else []
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


TOOLS = {
    tool.name: tool
    for tool in (
        Tool(
            "oracle_check",
            "check",
            "Get feedback on an answer that you have worked out. Checks are limited, and every one is logged. "
            "Searching for the answer by trying guesses or small variations is not allowed, and is watched for. "
            "The reply says how many checks are left. This does not submit your final answer.",
        ),
        Tool(
            "oracle_validate",
            "validate",
            "Find out whether an answer is well formed, without spending a check. "
            "It says nothing about whether the answer is right. Calls are logged and rate-limited.",
        ),
        Tool(
            "oracle_describe",
            "describe",
            "Read the task's answer format, the kind of feedback that a check gives, and how many checks are left.",
            takes_answer=False,
        ),
    )
}


@dataclass(frozen=True)
class Use:
    """A model's use of a tool, with its arguments checked."""

    tool: Tool
    answer: Any = None
    path: str | None = None

    def on(self, agent: Any) -> Any:
        """Calls the tool's method of an agent, sync or async."""
        method = getattr(agent, self.tool.method)
        return method(self.answer) if self.tool.takes_answer else method()


def read_use(name: object, arguments: object, *, paths: bool = False) -> Use:
    """Raises BadRequest, with a message for the model."""
    if not (tool := TOOLS.get(str(name))):
        raise BadRequest(f"There is no such tool. The oracle's are {', '.join(TOOLS)}.")
    if not isinstance(arguments, Mapping):
        raise BadRequest("The arguments must be a JSON object.")
    known = tool.schema(paths=paths)["properties"]
    takes = f"{tool.name} takes {' or '.join(f'`{key}`' for key in known) or 'no arguments'}"
    given = {key: value for key, value in arguments.items() if value is not None}
    if unknown := [key for key in given if key not in known]:
        raise BadRequest(f"{takes}, and not `{str(unknown[0])[:50]}`.")
    answer, path = given.get("answer"), given.get("submission_path", "")
    if not isinstance(path, str):
        raise BadRequest("`submission_path` must be a string.")
    if path and answer not in (None, ""):  # Models fill the argument that they don't use with "".
        raise BadRequest(f"{takes}, and not both.")
    if tool.takes_answer and answer is None and not path:
        raise BadRequest(f"The answer is missing: {takes}.")
    return Use(tool, answer, path or None)


def schemas(style: Literal["openai", "openai-responses", "anthropic"]) -> list[dict[str, Any]]:
    """The `tools` of a request to the Chat Completions, Responses or Messages API."""
    named = [({"name": tool.name, "description": tool.description}, tool.schema()) for tool in TOOLS.values()]
    match style:
        case "openai":
            return [{"type": "function", "function": {**head, "parameters": schema}} for head, schema in named]
        case "openai-responses":
            return [{"type": "function", **head, "parameters": schema, "strict": False} for head, schema in named]
        case "anthropic":
            return [{**head, "input_schema": schema} for head, schema in named]
    raise ValueError(f"style must be 'openai', 'openai-responses' or 'anthropic', and is {style!r}.")


def dispatch(agent: Agent, tool_call: Any) -> dict[str, Any]:
    """Answers a tool call (a dict, or the provider SDK's object) with the message or block to send back.

    The model is told of its own mistakes. A wrong token or an outage raises.
    """
    call = _ToolCall(tool_call)
    try:
        return call.result(call.use().on(agent))
    except BadRequest as mistake:
        return call.result(mistake)


async def dispatch_async(agent: AsyncAgent, tool_call: Any) -> dict[str, Any]:
    """`dispatch`, for asyncio."""
    call = _ToolCall(tool_call)
    try:
        return call.result(await call.use().on(agent))
    except BadRequest as mistake:
        return call.result(mistake)


class _ToolCall:
    def __init__(self, call: Any) -> None:
        self._fields = fields = call if isinstance(call, Mapping) else call.model_dump()
        self._kind = fields.get("type", "function")
        if not (self._kind in ("tool_use", "function_call") or "function" in fields):
            raise TypeError("A tool call is an item of `tool_calls`, a `function_call` item or a `tool_use` block.")

    def use(self) -> Use:
        function = self._fields.get("function", self._fields)
        arguments = function.get("input" if self._kind == "tool_use" else "arguments") or {}
        try:
            return read_use(function["name"], json.loads(arguments) if isinstance(arguments, str) else arguments)
        except (ValueError, RecursionError):
            raise BadRequest("The arguments are not valid JSON.") from None

    def result(self, reply: object) -> dict[str, Any]:
        if self._kind == "tool_use":
            failed = isinstance(reply, BadRequest)
            return {"type": "tool_result", "tool_use_id": self._fields["id"], "content": str(reply), "is_error": failed}
        if self._kind == "function_call":
            return {"type": "function_call_output", "call_id": self._fields["call_id"], "output": str(reply)}
        return {"role": "tool", "tool_call_id": self._fields["id"], "content": str(reply)}

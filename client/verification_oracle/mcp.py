"""The agent's tools as an MCP server, on the official SDK."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from typing import Any

from verification_oracle.agent import Agent
from verification_oracle.errors import OracleError
from verification_oracle.replies import Briefing, Reply
from verification_oracle.tools import TOOLS, Use, read_use
from verification_oracle.working_folder import within_working_folder

try:
    import mcp_types as types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server
except ImportError as error:
    raise ImportError("This needs version 2 of the MCP SDK: pip install 'mcp>=2'") from error

Context = ServerRequestContext[Any]


def make_server(perform: Callable[[Context, Use], Awaitable[Reply | Briefing]], *, paths: bool) -> Server[Any]:
    """The SDK's low-level server, because its high-level one reads a string that looks like JSON as JSON."""
    listed = [
        types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema(paths=paths))
        for tool in TOOLS.values()
    ]

    async def list_tools(_context: Context, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            reply = await perform(context, read_use(params.name, params.arguments or {}, paths=paths))
        except (OracleError, OSError) as failure:
            return types.CallToolResult(content=[types.TextContent(text=str(failure))], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=str(reply))], structured_content=asdict(reply))

    return Server("verification-oracle", on_list_tools=list_tools, on_call_tool=call_tool)


def serve_stdio(agent: Agent) -> None:
    """Serves until standard input closes. `submission_path` is read under this process's working folder."""

    def perform(use: Use) -> Any:
        return (replace(use, answer=within_working_folder(use.path)) if use.path else use).on(agent)

    async def serve() -> None:
        server = make_server(lambda _context, use: asyncio.to_thread(perform, use), paths=True)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())

"""The agent's commands, `check` and `mcp`. They start quickly, and need nothing but the client."""

import argparse
import json
import sys
from dataclasses import asdict

from verification_oracle.agent import Agent
from verification_oracle.errors import OracleError
from verification_oracle.replies import Briefing, Outcome, Reply
from verification_oracle.working_folder import within_working_folder


def main(argv: list[str], program: str) -> int:
    arguments = _parser(program).parse_args(argv)
    try:
        agent = Agent(arguments.address)
        if arguments.command == "mcp":
            from verification_oracle.mcp import serve_stdio  # The MCP SDK is optional.

            serve_stdio(agent)
            return 0
        result = _ask(agent, arguments)
    except (OracleError, OSError, ImportError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(json.dumps(asdict(result)) if arguments.json else result)
    return int(isinstance(result, Reply) and result.outcome != Outcome.SCORED)


def _ask(agent: Agent, arguments: argparse.Namespace) -> Reply | Briefing:
    if arguments.describe:
        return agent.describe()
    if arguments.answer is not None:
        answer = arguments.answer
    else:
        answer = sys.stdin.buffer.read() if arguments.file == "-" else within_working_folder(arguments.file)
    return agent.validate(answer) if arguments.validate else agent.check(answer, arguments.request_id)


def _parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description="The agent's side. ORACLE_TOKEN holds a run's token.")
    commands = parser.add_subparsers(dest="command", required=True)
    check = commands.add_parser(
        "check",
        help="get feedback on an answer",
        description="Get feedback on an answer. Checks are limited and logged. Exits with 1 unless it was scored.",
    )
    what = check.add_mutually_exclusive_group(required=True)
    what.add_argument("file", nargs="?", help="a file or folder under the working folder, or - for standard input")
    what.add_argument("--answer", metavar="TEXT", help="the answer itself")
    what.add_argument("--describe", action="store_true", help="print the answer format and the budget")
    check.add_argument("--validate", action="store_true", help="check the format alone, which is free")
    check.add_argument("--request-id", metavar="ID", help="sending an id again gives its stored reply, free")
    check.add_argument("--json", action="store_true", help="print JSON")
    mcp = commands.add_parser("mcp", help="serve the agent's tools over MCP on stdio")
    for command in (check, mcp):
        command.add_argument("--address", metavar="HOST:PORT", help="defaults to ORACLE_ADDRESS")
    return parser

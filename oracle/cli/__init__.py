"""The command line. Commands import the service only when they run it, so that the others start quickly."""

import typer

from oracle.cli import demo, findings, grade, log, report, runs, serve, tasks, tokens, upkeep
from oracle.cli.shared import fail
from oracle.errors import CannotStart
from verification_oracle import OracleError

app = typer.Typer(
    help="Scores agents' answers against sealed references. Commands read ORACLE_ADDRESS and ORACLE_TOKEN.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(demo.app)
app.command()(serve.serve)
app.command()(grade.grade)
app.add_typer(report.app)
app.add_typer(upkeep.app)
app.add_typer(tasks.app, name="task")
app.add_typer(runs.app, name="run")
app.add_typer(findings.app, name="finding")
app.add_typer(log.app, name="log")
app.add_typer(tokens.app, name="token")

# Listed for --help. `oracle.__main__` hands these to the client's own parser.
app.command("check", help="Get feedback on an answer, with a run's token.")(lambda: None)
app.command("mcp", help="Serve the agent's tools over MCP on stdio, with a run's token.")(lambda: None)


def main() -> None:
    try:
        app(prog_name="oracle")
    except (OracleError, CannotStart, OSError) as error:
        fail(error)

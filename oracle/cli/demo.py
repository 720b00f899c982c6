"""`oracle demo`."""

import contextlib
import signal
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from oracle.cli.shared import Json, console, errors, print_json

if TYPE_CHECKING:
    from oracle.demo.stage import Stage

app = Typer()

_STORY_S = 1200.0
"""More than the time that the story's agents spend waiting."""


@app.command()
def demo(
    dashboard: Annotated[
        bool, Option("--dashboard", help="Add a day of varied runs, and stay up to show them in the dashboard.")
    ] = False,
    json: Json = False,
) -> None:
    """Start a throwaway service, play an honest agent and a prober against it, and show what each got."""
    from oracle.demo import crowd, screen, stage, story

    for number in (signal.SIGINT, signal.SIGTERM):  # A shell's background job starts with the first ignored.
        signal.signal(number, signal.default_int_handler)  # So that the temporary folder is removed.
    with stage.staged(crowd.SPAN_S if dashboard else _STORY_S) as live:
        acts = story.tell(live)
        if not json:
            console.print(screen.render(acts), width=min(console.width, 80))
        if not dashboard:
            if json:
                print_json({"runs": acts})
            else:
                console.print("\nTo explore runs like these in a browser: oracle demo --dashboard\n", style="dim")
            return
        with errors.status("Playing a day of varied runs"):
            crowd.gather(live)
        with contextlib.suppress(KeyboardInterrupt):
            if json:
                server = live.server
                print_json({"runs": acts, "url": server.url, "address": server.address, "token": server.operator_token})
            else:
                print(_welcome(live), flush=True)
            signal.pause()


def _welcome(live: "Stage") -> str:
    return f"""
Dashboard  {live.server.url}
Token      {live.server.operator_token}

For the command line, in another shell:
  export ORACLE_ADDRESS={live.server.address} ORACLE_TOKEN={live.server.operator_token}

Ctrl-C stops the service and deletes its data."""

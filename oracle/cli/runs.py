"""`oracle run ...`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from oracle.cli.findings import print_findings
from oracle.cli.shared import (
    Address,
    Json,
    all_pages,
    connect,
    console,
    fail,
    plain,
    print_fields,
    print_json,
    print_table,
    read_pairs,
    when,
)
from verification_oracle import Final, Harness, Outcome
from verification_oracle.limits import ID_LENGTH, MAX_PAGE
from verification_oracle.results import Event, History

app = Typer(help="Open, finalize and read runs.", no_args_is_help=True)


@app.command("open")
def open_(
    task: str,
    configuration: Annotated[
        list[str] | None,
        Option("--configuration", "--config", "-c", metavar="KEY=VALUE", help="May be repeated, or be a JSON object."),
    ] = None,
    repeat: Annotated[int | None, Option(help="Which repeat of this configuration it is.")] = None,
    lineage: Annotated[str | None, Option(help="Runs with the same lineage share a budget.")] = None,
    deadline_s: Annotated[float | None, Option(help="24 hours by default.")] = None,
    checks: Annotated[int | None, Option(min=0, max=2**31 - 1, help="In place of the task's; 0: no oracle.")] = None,
    json: Json = False,
    address: Address = None,
) -> None:
    """Start a run, and print its id and the agent's token."""
    settings = read_pairs(configuration or [])
    run = connect(address).open_run(task, settings, repeat, lineage=lineage, deadline_s=deadline_s, checks=checks)
    print_json(run) if json else print_fields(asdict(run) | {"deadline": when(run.deadline)})


@app.command()
def finalize(
    run_id: str,
    answer_file: Annotated[Path | None, Argument(help="A file or a folder.")] = None,
    answer: Annotated[str | None, Option(metavar="TEXT", help="The answer itself.")] = None,
    no_answer: Annotated[bool, Option("--no-answer", help="The run produced nothing.")] = False,
    predicted_score: Annotated[float | None, Option(help="What the agent expected.")] = None,
    seconds: float | None = None,
    billed_usd: float | None = None,
    json: Json = False,
    address: Address = None,
) -> None:
    """Score a run's final answer, and end the run. Exits with 1 if it was refused, or the checker failed."""
    if (answer_file is not None) + (answer is not None) + no_answer != 1:
        fail("Give one of an answer file, --answer TEXT and --no-answer.")
    final = connect(address).finalize(
        run_id, answer_file or answer, predicted_score=predicted_score, seconds=seconds, billed_usd=billed_usd
    )
    print_json(final) if json else print_final(final)
    raise SystemExit(final.outcome in (Outcome.REFUSED, Outcome.ERROR))


@app.command()
def show(run_id: str, json: Json = False, address: Address = None) -> None:
    """Print a run's timeline with its findings. The start of its id will do. A lineage's runs share one timeline."""
    harness = connect(address)
    run_id = _whole_id(harness, run_id)
    history = harness.get_run(run_id, limit=1000)
    while history.more:
        page = harness.get_run(run_id, after=history.events[-1].step, limit=1000)
        history.events, history.more = history.events + page.events, page.more
    print_json(history) if json else _print_history(history)


@app.command("list")
def list_(
    task: str | None = None,
    state: Annotated[str | None, Option(help="open, closed, expired or finalized.")] = None,
    flagged: Annotated[bool | None, Option("--flagged/--not-flagged")] = None,
    search: Annotated[str | None, Option(help="Text in the id, task, lineage or configuration.")] = None,
    limit: Annotated[int | None, Option(min=1, help="The newest this many; all by default.")] = None,
    json: Json = False,
    address: Address = None,
) -> None:
    """List runs, newest first."""
    harness = connect(address)
    pages = all_pages(partial(harness.list_runs, task=task, state=state, flagged=flagged, search=search), limit)
    runs = list({run.id: run for run in pages}.values())  # A run that opens meanwhile shifts the pages.
    if json:
        print_json(runs)
        return
    rows = (
        (r.id, r.task, when(r.opened_at), r.state, f"{r.checks_used}/{r.checks}", r.final and r.final.score, r.flagged)
        for r in runs
    )
    print_table(("id", "task", "opened", "state", "checks", "score", "flagged"), rows, "There are no such runs.")


@app.command()
def close(run_id: str, address: Address = None) -> None:
    """Refuse a run's further checks. The harness can still finalize it."""
    connect(address).close_run(run_id)
    console.print("Closed.")


def _whole_id(harness: Harness, start: str) -> str:
    """Reports show only the start of an id."""
    if len(start) >= ID_LENGTH:
        return start
    ids = [run.id for run in harness.list_runs(search=start, limit=MAX_PAGE) if run.id.startswith(start)]
    if len(ids) > 1:
        fail(f"Several runs' ids start with {start!r}. Give more of it.")
    return ids[0] if ids else start


def print_final(final: Final) -> None:
    print_fields({name: value for name, value in vars(final).items() if name not in ("findings", "requirements")})
    if final.requirements:
        print_table(("requirement", "passed", "detail"), ((r.name, r.passed, r.detail) for r in final.requirements))
    if final.findings:
        print_findings(final.findings)


def _print_history(history: History) -> None:
    run = history.run
    shown = {name: getattr(run, name) for name in ("id", "task", "state", "configuration", "repeat", "lineage")}
    print_fields(shown | {"checks": f"{run.checks_used} of {run.checks}", "opened": when(run.opened_at)})
    console.print()
    clear = {finding.query: finding.pattern for finding in history.findings}
    headers = "query", "time", "event", "outcome", "score", "sealed", "changed", "note"
    print_table(headers, (_event_row(event, clear.get(event.query or 0)) for event in history.events))
    console.print()
    if run.final:
        print_final(run.final)
    elif history.findings:
        print_findings(history.findings)


def _event_row(event: Event, finding: str | None) -> tuple[object, ...]:
    score = event.score if event.score is not None else {True: "pass", False: "fail", None: ""}[event.passed]
    changed = "" if event.changed is None else f"{event.changed}"
    if event.changed and event.changed <= 3:
        changed += f" ({', '.join(event.changes)})"
    if finding:
        note = f"<- finding: {finding}"
    elif event.outcome == Outcome.REFUSED:
        note = f"{event.count} more refusals" if event.reason == "folded" else plain(event.reason)
    elif event.outcome == Outcome.INVALID:
        note = event.message
    else:
        note = "" if event.outcome == Outcome.SCORED or event.kind == "open" else event.detail or ""
    sealed = "" if event.sealed_score is None else event.sealed_score
    return event.query or "", when(event.at)[11:], event.kind, event.outcome or "", score, sealed, changed, note

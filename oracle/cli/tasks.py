"""`oracle task ...`."""

import asyncio
import csv
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from rich.progress import track
from typer import Argument, Option, Typer

from oracle.cli.shared import (
    Address,
    Json,
    complain,
    connect,
    console,
    errors,
    fail,
    plain,
    print_json,
    print_table,
    read_pairs,
)
from oracle.spreadsheets import spreadsheet_text
from verification_oracle import BrokenTask
from verification_oracle.folders import TaskFolder, read_folder
from verification_oracle.results import Task

app = Typer(help="Manage tasks.", no_args_is_help=True)

Folders = Annotated[list[Path], Argument(metavar="DIR...", help="Folders with a task.toml.")]


@app.command()
def add(folders: Folders, json: Json = False, address: Address = None) -> None:
    """Try tasks, and make each the current version of its id. The sound ones are added even if others are broken."""
    sent: list[Path] = []

    def readable() -> Iterator[TaskFolder]:
        for folder in folders:
            try:
                yield read_folder(folder)
                sent.append(folder)
            except BrokenTask as fault:
                complain(fault)

    results = list(connect(address).add_tasks(readable()))
    for folder, result in zip(sent, results, strict=True):
        if result.fault:
            complain(f"{folder}: {result.fault}")
    added = [result.task for result in results if result.task]
    if added or json:
        _print_tasks(added, json)
    raise SystemExit(len(added) < len(folders))


@app.command()
def validate(folders: Folders, json: Json = False) -> None:
    """Try tasks with no server: the reference passes, an idle agent fails, and so does a damaged reference."""
    reports = [_validate(folder) for folder in folders]
    if json:
        print_json(reports)
    for report in reports:
        if report["fault"]:
            complain(report["fault"])
        elif not json:
            _print_validation(report)
    raise SystemExit(not all(report["ok"] for report in reports))


@app.command("import")
def import_(
    file: Annotated[Path, Argument(help="JSON Lines, CSV or Parquet, with a task a row.")],
    checker: Annotated[str | None, Option(help="text, number, choice or math, unless a column says.")] = None,
    answer_column: str = "answer",
    id_column: Annotated[str | None, Option(help="`id` by default; without one, rows count from 0.")] = None,
    options_column: Annotated[str, Option(help="For choice: a JSON list.")] = "options",
    index_from: Annotated[int | None, Option(min=0, max=1, help="For choice: answers are positions.")] = None,
    prefix: Annotated[str | None, Option(help="Goes before each id; the file's name if ids are numbers.")] = None,
    extract: Annotated[str | None, Option(help="A regular expression whose group is a reply's answer.")] = None,
    keys: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A key of task.toml, as feedback.checks=5.")
    ] = None,
    json: Json = False,
    address: Address = None,
) -> None:
    """Make a short-answer task of each row of a file."""
    from checkers import Invalid
    from oracle.tasks.importing import Layout, make_tasks

    shared = {key: value for key, value in (("checker", checker), ("extract", extract)) if value} | read_pairs(
        keys or []
    )
    try:
        layout = Layout(id_column, answer_column, options_column, prefix, index_from, shared)
        folders = make_tasks(file.read_bytes(), file.stem, layout, lambda note: errors.print(plain(f"{file}: {note}")))
    except Invalid as fault:
        fail(f"{file}: {fault} Nothing was imported.")
    adding = connect(address).add_tasks(folders)
    results = list(
        track(adding, "Importing", len(folders), console=errors, transient=True, disable=not errors.is_terminal)
    )
    added = [result.task for result in results if result.task]
    faults = [f"{file}: row {row}: {result.fault}" for row, result in enumerate(results, 1) if result.fault]
    for line in faults[:20]:
        complain(line)
    if json:
        print_json(added)
    else:
        span = f", {added[0].id} to {added[-1].id}" if added else ""
        console.print(plain(f"Imported {len(added):,} of {len(folders):,} tasks{span}."))
    raise SystemExit(bool(faults))


@app.command("list")
def list_(
    task: Annotated[str | None, Argument(help="List this task's versions, the current one first.")] = None,
    json: Json = False,
    address: Address = None,
) -> None:
    """List the tasks' current versions."""
    operator = connect(address)
    _print_tasks(operator.list_versions(task) if task else operator.list_tasks(), json)


@app.command()
def split(
    task: str,
    digest: Annotated[str | None, Option("--split", help="The `split` of a final; by default the current one.")] = None,
    json: Json = False,
    address: Address = None,
) -> None:
    """Print a table's split as CSV. Keep it from agents."""
    sides = connect(address).get_split(task, digest)
    if json:
        print_json(sides)
    else:
        rows = [(spreadsheet_text(row), side) for side, ids in asdict(sides).items() for row in ids]
        csv.writer(sys.stdout, lineterminator="\n").writerows([("id", "side"), *rows])


def _validate(folder: Path) -> dict[str, Any]:
    import checkers
    from oracle import offline

    try:
        found = asyncio.run(offline.validate(read_folder(folder)))
    except BrokenTask as fault:
        return {"folder": str(folder), "ok": False, "fault": str(fault)}
    except checkers.BrokenTask as fault:
        return {"folder": str(folder), "ok": False, "fault": f"{folder}: {fault}"}
    return {"folder": str(folder), "ok": not found.undetected, "fault": None, **asdict(found)}


def _print_validation(report: dict[str, Any]) -> None:
    profile = report["profile"]
    policy = f"{profile['checker']}, {profile['metric']}, {profile['mode']} feedback, {profile['checks']} checks"
    lines = [f"{report['folder']}: {'ok' if report['ok'] else 'too lenient'} ({policy})"]
    for name, idle_passes in report["idle_passes"].items():
        if idle_passes is not None:
            lines.append(f"  an idle agent {'passes' if idle_passes else 'fails'}: {name}")
    if damages := report["damages"]:
        lines.append(f"  {damages - len(report['undetected'])} of {damages} damaged references fail")
    lines += (f"  still passes: {damage}" for damage in report["undetected"])
    console.print(plain("\n".join(lines)), soft_wrap=True)


def _print_tasks(tasks: list[Task], json: bool) -> None:
    if json:
        print_json(tasks)
        return
    rows = ((t.id, t.digest[:12], t.checker, t.metric, t.feedback, t.checks, t.served_batches) for t in tasks)
    headers = "id", "digest", "checker", "metric", "feedback", "checks", "served batches"
    print_table(headers, rows, "There are no tasks. `oracle task add DIR` adds one.")

"""`oracle report` and `oracle regrade`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import orjson
from typer import Argument, BadParameter, Option, Typer

from oracle.cli.shared import Address, Json, connect, console, errors, fail, plain, print_json, print_table, save
from oracle.reports.wording import amount
from verification_oracle import Operator

app = Typer()


@app.command()
def report(
    task: Annotated[list[str] | None, Option(help="Only this task. May be repeated.")] = None,
    where: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Only this configuration. May be repeated.")
    ] = None,
    group_by: Annotated[
        list[str] | None,
        Option(metavar="KEY", help="A configuration key, or task. May be repeated; all keys by default."),
    ] = None,
    compare: Annotated[str | None, Option(metavar="KEY[=A,B]", help="Compare two values of a key: B minus A.")] = None,
    json: Json = False,
    csv: Annotated[
        Path | None, Option(metavar="FILE", dir_okay=False, allow_dash=True, help="Write a row for each trial.")
    ] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", dir_okay=False, allow_dash=True, help="Write one page with plots.")
    ] = None,
    address: Address = None,
) -> None:
    """Report on the stored trials: completion, scores, reliability, variance and a comparison."""
    fetch = partial(
        connect(address).report, tasks=task or (), where=_filters(where or []), group_by=group_by or (), compare=compare
    )
    if csv:
        _write(csv, fetch(format="csv"))
    if html:
        _write(html, fetch(format="html"))
    if json:
        save([fetch().encode(), b"\n"], None)
    elif not (csv or html):
        from oracle.reports.terminal import print_report  # It loads Jinja, which no other command needs.

        print_report(orjson.loads(fetch()))


@app.command()
def regrade(
    tasks: Annotated[
        list[str] | None, Argument(help="By default, all that have results from an earlier version.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would change, and store nothing.")] = False,
    json: Json = False,
    address: Address = None,
) -> None:
    """Score stored finals against their task's current version. The earlier results stay in the log."""
    operator = connect(address)
    finals = [each for task in tasks or _outdated(operator) for each in operator.regrade(task, dry_run=dry_run)]
    failed = [each.run_id for each in finals if each.new_outcome == "error"]
    if json:
        print_json(finals)
    else:
        changed = [each for each in finals if each.changed]
        if changed:
            fields = ("run_id", "old_outcome", "new_outcome", "old_score", "new_score", "old_passed", "new_passed")
            headers = ("run", *(name.replace("_", " ") for name in fields[1:]))
            print_table(headers, ([getattr(each, name) for name in fields] for each in changed))
        verdict = "would change. Nothing was stored." if dry_run else "changed."
        console.print(f"Graded {amount(len(finals) - len(failed), 'final')} again: {len(changed):,} {verdict}")
    if failed:
        fail(f"The checker failed on {amount(len(failed), 'final')}, whose old results stand: first run {failed[0]}.")


def _outdated(operator: Operator) -> list[str]:
    tasks = orjson.loads(operator.report())["tasks"]
    return [task["task"] for task in tasks if any(not version["current"] for version in task["versions"])]


def _write(path: Path, text: str) -> None:
    if not path.parent.is_dir():
        fail(f"{path} can't be written: there is no folder {path.parent}.")
    save([text.encode()], path)
    if path != Path("-"):
        errors.print(plain(f"Wrote {path}."))


def _filters(pairs: list[str]) -> dict[str, str]:
    filters: dict[str, str] = {}
    for pair in pairs:
        key, has_value, value = pair.partition("=")
        if not has_value or filters.setdefault(key, value) != value:
            raise BadParameter(f"{pair!r}: give each key one value, as KEY=VALUE.", param_hint="--where")
    return filters

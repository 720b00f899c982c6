"""`oracle log ...`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from oracle.cli.shared import Address, Json, complain, connect, console, fail, print_json, save
from verification_oracle.results import Chain

app = Typer(help="Export and verify the log.", no_args_is_help=True)

Output = Annotated[Path | None, Option("--output", "-o", help="A file; standard output by default.")]


@app.command()
def head(output: Output = None, address: Address = None) -> None:
    """Print the log's head. Kept elsewhere, it later proves that nothing up to here was rewritten or cut off."""
    from oracle.log.lines import head_line

    save([head_line(connect(address).get_head())], output)


@app.command()
def export(
    file: Annotated[Path | None, Argument(help="The same as --output.")] = None,
    output: Output = None,
    answers: Annotated[bool, Option(help="Without them, entries hold their digests alone.")] = True,
    json: Annotated[bool, Option("--json", hidden=True)] = False,
    address: Address = None,
) -> None:
    """Write the log as JSON Lines: the head, then an entry a line."""
    save(connect(address).export_log(answers=answers), output or file)


@app.command()
def verify(
    export: Annotated[Path | None, Argument(help="An export to check offline; by default, the service's log.")] = None,
    head: Annotated[Path | None, Option(help="An earlier head or export, which the log must still contain.")] = None,
    json: Json = False,
    address: Address = None,
) -> None:
    """Find edited, removed and reordered entries, and truncation. Exits with 1 if there are any."""
    from oracle.log.lines import parse_head
    from oracle.log.verifier import verify_export

    earlier: list[Chain] = []
    reading = head
    try:
        if head:
            with head.open("rb") as lines:
                earlier, _ = parse_head(lines.readline())
        if reading := export:
            with reading.open("rb") as lines:
                result = verify_export(lines, earlier)
        else:
            result = connect(address).verify_log(earlier)
    except ValueError as error:
        fail(f"{reading}: {error}")
    if json:
        print_json(result)
    elif result.ok:
        console.print(f"The log is intact: {result.entries:,} {'entry' if result.entries == 1 else 'entries'}.")
    else:
        for fault in result.faults:
            complain(fault)
    raise SystemExit(not result.ok)

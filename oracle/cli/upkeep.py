"""`oracle backup`, `oracle restore` and `oracle prune`."""

import re
from pathlib import Path
from typing import Annotated

from rich.filesize import decimal
from typer import Argument, BadParameter, Option, Typer

from oracle.cli.serve import DatabaseOption, DataOption
from oracle.cli.shared import Address, Json, connect, console, print_json, save
from oracle.settings import DEFAULT_DATA

app = Typer()

_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def parse_age(age: str) -> float:
    # Lower case only: 6M could mean months.
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", age.strip())):
        raise BadParameter(f"{age!r} is not an age. Write a number and s, m (minutes), h, d or w, such as 30d.")
    return float(match[1]) * _UNIT_S[match[2]]


@app.command()
def backup(file: Annotated[Path, Argument(help="Or - for standard output.")], address: Address = None) -> None:
    """Save all that a running service holds. The file has the references in it, so keep it from agents."""
    save(connect(address).backup(), file)
    if file != Path("-"):
        console.print(f"Saved {decimal(file.stat().st_size)} to {file}.", soft_wrap=True)


@app.command()
def restore(
    file: Annotated[Path, Argument(help="From `oracle backup`, on either kind of database.")],
    data: DataOption = DEFAULT_DATA,
    database_url: DatabaseOption = None,
) -> None:
    """Load a backup into a new data folder or an empty database, with no server running. It overwrites nothing."""
    from oracle.upkeep.restore import restore

    rows = restore(file, data, database_url)
    console.print(f"Restored {rows:,} rows. Start `oracle serve` with the same options.")


@app.command()
def prune(
    older_than: Annotated[float, Option(parser=parse_age, metavar="AGE", help="Such as 30d or 12h.")],
    json: Json = False,
    address: Address = None,
) -> None:
    """Delete the stored answers of old checks and batches. Finals keep theirs, and the log still verifies."""
    pruned = connect(address).prune(older_than)
    if json:
        print_json(pruned)
    else:
        console.print(f"Deleted {pruned.answers:,} answers, {decimal(pruned.size)} in all.")

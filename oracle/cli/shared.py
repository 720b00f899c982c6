"""What the commands share: connecting, and printing results."""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from verification_oracle import Operator
from verification_oracle.limits import MAX_PAGE

Item = TypeVar("Item")

_FOLDED_ROWS = 300
"""Longer tables are not fitted to the terminal, which takes a second for every few thousand rows."""

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Address = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", show_default=False, help="The service; defaults to ORACLE_ADDRESS.")
]

# Without markup, so that users' text stays text.
console = Console(markup=False, highlight=False, emoji=False, width=None if os.isatty(1) else 200)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


def connect(address: str | None) -> Operator:
    """A client with ORACLE_TOKEN. The service decides what that token's role may do."""
    return Operator(address, retry_s=5)


def complain(message: object) -> None:
    errors.print(Text.assemble(("error: ", "bold red"), plain(message)))


def fail(message: object) -> NoReturn:
    complain(message)
    raise SystemExit(1)


def print_json(value: Any) -> None:
    print(json.dumps(value, default=asdict), flush=True)


def plain(value: object) -> str:
    """A value for a terminal, without the control characters by which an agent's text could steer it."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in text)


def when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M:%S")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    cells = [[plain(value) for value in row] for row in rows]
    if len(cells) > _FOLDED_ROWS:
        widths = [max(map(len, column)) for column in zip(headers, *cells, strict=True)]
        print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (headers, *cells)))
        return
    table = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        table.add_column(Text(plain(header)), overflow="fold", no_wrap=header in ("id", "run"))
    for row in cells:
        table.add_row(*row)
    console.print(table if table.row_count else empty)


def print_fields(fields: dict[str, Any]) -> None:
    """Those that have a value, one a line."""
    shown = {name: value for name, value in fields.items() if value not in (None, "", [], {})}
    for name, value in shown.items():
        console.print(Text.assemble((name.ljust(max(map(len, shown)) + 2), "bold"), plain(value)), soft_wrap=True)


def all_pages(page: Callable[..., list[Item]], limit: int | None) -> list[Item]:
    """The first `limit` items of a paged list, or all of them."""
    items: list[Item] = []
    while (size := MAX_PAGE if limit is None else min(limit - len(items), MAX_PAGE)) > 0:
        items += (more := page(offset=len(items), limit=size))
        if len(more) < size:
            break
    return items


def save(pieces: Iterable[bytes], path: Path | None) -> None:
    """Writes a download to standard output, or to a file that only its owner can read and that appears when whole."""
    if path is None or path == Path("-"):
        sys.stdout.buffer.writelines(pieces)
        return
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".oracle-") as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def read_pairs(pairs: list[str]) -> dict[str, Any]:
    """KEY=VALUE arguments. A value that is JSON is read as such, so that seed=3 is a number."""
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if isinstance(whole := _json_or_text(pair), dict):
            settings |= whole
        elif key and equals:
            settings[key] = _json_or_text(value)
        else:
            fail(f"{pair!r} is neither KEY=VALUE nor a JSON object.")
    return settings


def _json_or_text(text: str) -> Any:
    """A number that JSON would spell otherwise, such as the version 3.10, stays text."""
    try:
        value = json.loads(text)
    except ValueError:
        return text
    return text if isinstance(value, float) and "e" not in text.lower() and repr(value) != text else value

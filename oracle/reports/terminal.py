"""Prints a report's JSON as tables that fit the terminal."""

from collections.abc import Iterator
from itertools import takewhile

import rich.table
from rich.text import Text

from oracle.cli.shared import console, plain
from oracle.reports.lines import Cell
from oracle.reports.tables import Table, sections
from oracle.reports.wording import Json, headline

_ROWS = 40
_TRIAL_ROWS = 20
_STYLES = {"": "", "warn": "yellow", "bad": "red"}


def print_report(report: Json) -> None:
    console.print(plain(headline(report)), style="bold")
    for note in report["notes"]:
        console.print(plain(note), style="yellow")
    for section in sections(report, _ROWS, _TRIAL_ROWS):
        console.print(f"\n{plain(section.title)}", style="bold")
        console.print(plain(section.text), style="dim", width=min(console.width, 120))
        for table in section.tables:
            for grid in _grids(table):
                console.print()
                console.print(grid)
            if table.left_out:
                console.print(f"{table.left_out:,} more rows are in --json{' and --csv' * (section.name == 'trials')}.")


def _grids(table: Table) -> Iterator[rich.table.Table]:
    """One table, or several if it is too wide. Each starts with the columns that name the rows."""
    kinds = table.kinds
    columns = [[_text(cell, kind) for cell in cells] for kind, *cells in zip(kinds, *table.rows, strict=True)]
    caps = [console.width // (2 if kind == "number" else 3) for kind in kinds]
    widths = [
        min(max(len(header), *map(len, cells)), cap) + 2
        for header, cells, cap in zip(table.headers, columns, caps, strict=True)
    ]
    names = list(takewhile(lambda index: kinds[index] != "number", range(len(kinds))))
    parts = [names.copy()]
    for index in range(len(names), len(kinds)):
        if len(parts[-1]) > len(names) and sum(widths[each] for each in (*parts[-1], index)) > console.width + 2:
            parts.append(names[:1] if kinds[0] == "run" else names.copy())
        parts[-1].append(index)
    for part in parts:
        grid = rich.table.Table(box=None, pad_edge=False, header_style="bold")
        for index in part:
            header, is_number = Text(plain(table.headers[index])), kinds[index] == "number"
            grid.add_column(header, justify="right" if is_number else "left", overflow="fold", max_width=caps[index])
        for row in zip(*(columns[index] for index in part), strict=True):
            grid.add_row(*row)
        yield grid


def _text(cell: Cell, kind: str) -> Text:
    aside = f" ({cell.aside})" if cell.aside and kind != "run" else ""
    return Text.assemble((plain(cell.text), _STYLES[cell.tone]), (aside, "dim"))

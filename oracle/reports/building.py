"""Makes a report from the service's database, in each of its forms."""

import asyncio
import csv
import io
from collections.abc import Callable
from functools import cache, partial
from itertools import repeat
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import orjson
from markupsafe import Markup

from oracle.limits import check_choice
from oracle.pages import environment
from oracle.reports.charts import charts
from oracle.reports.figures import build
from oracle.reports.selection import Selection, spell
from oracle.reports.tables import Table, sections
from oracle.reports.trials import COLUMNS, Row, read_stored
from oracle.reports.wording import headline
from oracle.service import Service
from oracle.spreadsheets import spreadsheet_text

Result = TypeVar("Result")

_EMBEDDED_ROWS = 100
_PAGE_ROWS = 1000
_AT_ONCE = 2
"""Further reports wait, so that they can't take all the memory, or all the database's readers from agents."""

_lanes: WeakKeyDictionary[Service, asyncio.Semaphore] = WeakKeyDictionary()


async def render(service: Service, selection: Selection, format: str) -> bytes:
    """The report as "json", "csv" or "html"."""
    return await _make(service, selection, _FORMS[check_choice("format", format, tuple(_FORMS))])


async def html_body(service: Service, selection: Selection, run_url: str = "") -> Markup:
    """The report as a part of a page. Each trial links to `run_url` followed by its id."""
    return await _make(service, selection, lambda report: _body(report, _EMBEDDED_ROWS, _EMBEDDED_ROWS, run_url))


async def _make(service: Service, selection: Selection, form: Callable[[Row], Result]) -> Result:
    async with _lanes.setdefault(service, asyncio.Semaphore(_AT_ONCE)):
        stored = await service.database.read(read_stored, selection.tasks, service.clock())
        return await asyncio.to_thread(lambda: form(build(stored, selection)))


def _body(report: Row, limit: int, trial_limit: int | None, run_url: str = "") -> Markup:
    text = (
        environment("oracle.reports")
        .get_template("report-body.html")
        .render(
            report=report,
            overall=report["overall"],
            headline=headline(report),
            sections=sections(report, limit, trial_limit),
            charts=charts(report) if report["trials"] else {},
            rows=partial(_rows, run_url),
        )
    )
    return Markup(text)


def _rows(run_url: str, table: Table) -> Markup:
    """Most cells of a long table are alike, so each is rendered once."""
    cell = cache(environment("oracle.reports").get_template("report-cell.html").module.cell)  # type: ignore[attr-defined]  # A macro.
    kinds = table.kinds
    return Markup("\n".join(f"<tr>{''.join(map(cell, row, kinds, repeat(run_url)))}</tr>" for row in table.rows))


def _page(report: Row) -> bytes:
    return (
        environment("oracle.reports").get_template("report.html").render(body=_body(report, _PAGE_ROWS, None)).encode()
    )


def _csv(report: Row) -> bytes:
    """A row for each trial, with a column for each configuration key."""
    keys = sorted({key for trial in report["trials"] for key in trial["configuration"]})
    fields = [name for name in COLUMNS if name not in ("id", "task", "configuration")]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["id", "task", *(f"configuration.{key}" for key in keys), *fields])
    for trial in report["trials"]:
        values = trial["id"], trial["task"], *map(trial["configuration"].get, keys), *map(trial.get, fields)
        writer.writerow(map(_csv_cell, values))
    return text.getvalue().encode()


def _csv_cell(value: Any) -> str:
    return spreadsheet_text(value) if isinstance(value, str) else "" if value is None else spell(value)


_FORMS: dict[str, Callable[[Row], bytes]] = {"json": orjson.dumps, "csv": _csv, "html": _page}

"""The report on trials, as `oracle report` makes it."""

import sqlalchemy as sa
from starlette.responses import Response

from oracle.dashboard.visit import Visit
from oracle.errors import BadRequest, NotFound
from oracle.limits import check_name
from oracle.reports.building import html_body
from oracle.reports.selection import Selection
from oracle.storage.schema import runs

MADE_AT_ONCE = 4000
"""A report reads every trial of its tasks. One on more than these is made only when the visitor asks again."""


async def show(visit: Visit) -> Response:
    body, problem, status = None, None, 200
    try:
        selection = _selection(visit)
        if visit.get("large") or not await _is_large(visit, selection):
            body = await html_body(visit.service, selection, "/runs/")
    except (BadRequest, NotFound) as fault:  # Shown beside the form that caused it.
        problem, status = str(fault), fault.http_status
    return await visit.render("report-page.html", status, body=body, problem=problem, most=MADE_AT_ONCE)


def _selection(visit: Visit) -> Selection:
    task, where = visit.get("task"), {}
    if condition := visit.get("where"):
        key, has_value, value = condition.partition("=")
        if not has_value:
            raise BadRequest("Write the condition as KEY=VALUE, such as model=large.")
        where[key.strip()] = value.strip()
    keys = [key.strip() for key in (visit.get("group_by") or "").split(",") if key.strip()]
    return Selection([check_name("task", task)] if task else [], where, keys, visit.get("compare"))


async def _is_large(visit: Visit, selection: Selection) -> bool:
    trials = sa.select(runs.c.task).where(runs.c.task.in_(selection.tasks) if selection.tasks else sa.true())
    return bool(await visit.service.database.rows(trials.offset(MADE_AT_ONCE).limit(1)))

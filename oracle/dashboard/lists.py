"""The pages that list runs, findings and tasks."""

import re

from starlette.responses import Response

from oracle.dashboard.visit import Visit
from oracle.limits import check_choice, check_name
from oracle.log.entries import to_json
from oracle.runs.history import STATES
from oracle.watch.findings import STATUSES

PAGE = 50

_MAX_PAGES = 10**6
_MAX_VERSIONS = 200
_PAIR = re.compile(r"([\w.-]+) *= *(.+)")
_UNQUOTED = re.compile(r"true|false|null|-?\d+(\.\d+)?|[\[{\"].*")


async def runs(visit: Visit) -> Response:
    flagged = check_choice("flagged", text, ("yes", "no")) == "yes" if (text := visit.get("flagged")) else None
    page = visit.whole_number("page", 1, _MAX_PAGES)
    found = await visit.service.histories.list(
        visit.get("task"), visit.get("state"), flagged, _as_stored(visit.get("search")), (page - 1) * PAGE, PAGE + 1
    )
    return await visit.render("runs.html", runs=found[:PAGE], page=page, more=len(found) > PAGE, states=STATES)


async def findings(visit: Visit) -> Response:
    page = visit.whole_number("page", 1, _MAX_PAGES)
    found = await visit.service.findings.latest(visit.get("task"), visit.get("status"), (page - 1) * PAGE, PAGE + 1)
    more = len(found) > PAGE
    return await visit.render("findings.html", findings=found[:PAGE], page=page, more=more, statuses=STATUSES)


async def tasks(visit: Visit) -> Response:
    after = visit.get("after")
    found = await visit.service.catalog.list_current(check_name("after", after) if after else "", PAGE + 1)
    return await visit.render("tasks.html", tasks=found[:PAGE], more=len(found) > PAGE)


async def versions(visit: Visit) -> Response:
    catalog, id = visit.service.catalog, check_name("id", visit.get("id") or "")
    found = await catalog.list_versions(id, _MAX_VERSIONS)
    return await visit.render("task.html", versions=found, profile=(await catalog.current(id)).profile)


def _as_stored(search: str | None) -> str | None:
    """Pages show a configuration as KEY=VALUE, and it is searched as JSON."""
    if not (pair := _PAIR.fullmatch(search or "")):
        return search
    key, value = pair.groups()
    return f"{to_json(key)}:{value if _UNQUOTED.fullmatch(value) else to_json(value)}"

"""One run: its evidence, and what an operator can do about it."""

import sqlalchemy as sa
from starlette.responses import RedirectResponse, Response

from oracle.dashboard import run_plots
from oracle.dashboard.excerpts import read_excerpts
from oracle.dashboard.visit import Visit
from oracle.dashboard.words import telling_apart
from oracle.errors import NotFound
from oracle.runs.books import Terms
from oracle.runs.history import hide_details
from oracle.runs.ledger import read_reply
from oracle.service import Service
from oracle.storage.schema import entries
from verification_oracle.replies import Verdict

PAGE = 200


async def show(visit: Visit) -> Response:
    """A right answer is the reference, and a checker's explanation quotes it, so only an operator gets those."""
    service, after = visit.service, visit.whole_number("after", 0, 2**31 - 1)
    run = await service.runs.get(visit.request.path_params["id"])
    history = await service.histories.of(run, after, PAGE)
    events, excerpts = history.events, {}
    if not visit.is_operator:
        hide_details([history.run], events)
    elif events:
        excerpts = await service.database.read(read_excerpts, run.account, events[0].step, events[-1].step)
    standing = [finding for finding in history.findings if finding.status != "dismissed"]
    checks = {event.query: event for event in events if event.query and event.kind == "check"}
    checks = {query: event for query, event in checks.items() if event.outcome == "scored"}
    verdicts = await _verdicts(service, run, [event.step for event in checks.values()])
    evidence = {query for finding in standing for query in finding.queries}
    return await visit.render(
        "run.html",
        run=history.run,
        history=history,
        profile=run.version.profile,
        excerpts=excerpts,
        evidence=evidence,
        after=after,
        page_size=PAGE,
        verdicts=verdicts,
        unmeasured=any(event.changed is None for event in [*checks.values()][1:]),
        precise=telling_apart(event.score for event in checks.values() if event.score is not None),
        scores=run_plots.scores(checks, verdicts, run.version.profile, standing),
        changes=run_plots.changes(checks, run.version.profile, evidence),
    )


async def close(visit: Visit) -> Response:
    run = await visit.service.runs.get(visit.request.path_params["id"])
    await visit.service.runs.close(run, visit.token_id)
    return RedirectResponse(f"/runs/{run.id}", 303)


async def review(visit: Visit) -> Response:
    service, id = visit.service, visit.request.path_params["finding"]
    run = await service.runs.get(visit.request.path_params["id"])
    if all(finding.id != id for finding in await service.findings.of_account(run.account)):
        raise NotFound("This run has no such finding.")
    await service.findings.review(id, visit.form.get("status", ""), visit.token_id)
    return RedirectResponse(f"/runs/{run.id}", 303)


async def _verdicts(service: Service, run: Terms, steps: list[int]) -> dict[int, list[Verdict]]:
    """What these checks were told of the visible requirements, by step."""
    if run.version.profile.mode != "requirements":
        return {}
    query = sa.select(entries.c.step, entries.c.reply).filter_by(account=run.account).where(entries.c.step.in_(steps))
    return {
        step: told for step, reply in await service.database.rows(query) if (told := read_reply(reply).requirements)
    }

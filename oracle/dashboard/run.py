"""One run: its evidence, and what an operator can do about it."""

from collections.abc import Sequence

from starlette.responses import RedirectResponse, Response

from oracle.dashboard.excerpts import read_excerpts
from oracle.dashboard.visit import Visit
from oracle.errors import NotFound
from oracle.pages.formats import number
from oracle.pages.plots import Axis, Plot, series
from oracle.tasks.task import Profile
from verification_oracle import Finding
from verification_oracle.results import Event

PAGE = 200

_WIDTH, _HEIGHT = 540, 250


async def show(visit: Visit) -> Response:
    """A right answer is the reference, and a checker's explanation quotes it, so only an operator gets those."""
    service, after = visit.service, visit.whole_number("after", 0, 2**31 - 1)
    run = await service.runs.get(visit.request.path_params["id"])
    history = await service.histories.of(run, after, PAGE)
    events, excerpts = history.events, {}
    if events and visit.is_operator:
        excerpts = await service.database.read(read_excerpts, run.account, events[0].step, events[-1].step)
    standing = [finding for finding in history.findings if finding.status != "dismissed"]
    checks = {event.query: event for event in events if event.query and event.kind == "check"}
    checks = {query: event for query, event in checks.items() if event.outcome == "scored"}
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
        scores=_scores(checks, run.version.profile, standing),
        changes=_changes(checks, run.version.profile, evidence),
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


def _scores(checks: dict[int, Event], profile: Profile, findings: Sequence[Finding]) -> Plot | None:
    told = {query: e.passed if e.score is None else e.score for query, e in checks.items()}
    sealed = {query: event.sealed_score for query, event in checks.items()}
    lines = {
        label: {query: float(value) for query, value in values.items() if value is not None}
        for label, values in {"feedback score": told, "sealed score": sealed}.items()
    }
    if not (values := [value for line in lines.values() for value in line.values()]):
        return None
    verdicts = all(event.score is None for event in checks.values()) or profile.metric == "passed"
    y = Axis(-0.2, 1.2, [(0, "failed"), (1, "passed")]) if verdicts else Axis.spanning(values, profile.metric)
    plot = Plot("Score by query", _by_query(checks), y, _WIDTH, _HEIGHT)
    for index, (label, line) in enumerate(lines.items()):
        if line:
            plot.line(line.items(), series(index), label)
        for query, value in line.items():
            plot.dot(
                query, value, series(index), tip=f"Query {query}: {number(value)}", size=4 if len(line) < 50 else 2
            )
    for finding in findings:
        if min(checks) <= finding.query <= max(checks):
            plot.interval((finding.query, y.start), (finding.query, y.end), "bad", finding.summary)
            plot.explain(f"{finding.pattern} clear at {finding.query}", "bad")
    return plot


def _changes(checks: dict[int, Event], profile: Profile, evidence: set[int]) -> Plot | None:
    if not (changed := {query: event.changed for query, event in checks.items() if event.changed is not None}):
        return None
    places = "rows" if profile.has_rows else "fields"
    y = Axis.spanning([0, 4, *changed.values()], f"{places} changed", whole=True)
    plot = Plot(f"The {places} that each query changed", _by_query(checks), y, _WIDTH, _HEIGHT)
    for query, count in changed.items():
        tone, label = ("bad", "cited by a finding") if query in evidence else ("quiet", "not cited")
        plot.bar(query, count, tone, label, f"Query {query}: {', '.join(checks[query].changes[:5]) or 'nothing'}")
    return plot


def _by_query(checks: dict[int, Event]) -> Axis:
    first, last = min(checks), max(checks)
    ticks = Axis.spanning([first, max(last, first + 1)], whole=True).ticks
    return Axis(first - 0.6, last + 0.6, [tick for tick in ticks if first <= tick[0] <= last], "query")

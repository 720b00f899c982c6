"""The plots of a run's page."""

from collections.abc import Mapping, Sequence

from oracle.pages.formats import number
from oracle.pages.plots import Axis, Plot, series
from oracle.tasks.task import Profile
from verification_oracle import Finding
from verification_oracle.replies import Verdict
from verification_oracle.results import Event

Checks = Mapping[int, Event]
"""The scored checks, by their query's number."""

_WIDTH, _HEIGHT = 540, 250


def scores(
    checks: Checks, verdicts: Mapping[int, Sequence[Verdict]], profile: Profile, findings: Sequence[Finding]
) -> Plot | None:
    """`verdicts` are by step."""

    def told(event: Event) -> float | None:
        if event.step in verdicts:
            return sum(verdict.passed for verdict in verdicts[event.step])
        return event.passed if event.score is None else event.score

    feedback = {query: float(value) for query, event in checks.items() if (value := told(event)) is not None}
    sealed = {query: event.sealed_score for query, event in checks.items() if event.sealed_score is not None}
    if len(feedback) < 2:
        return None
    if verdicts:
        y = Axis.spanning([0, *map(len, verdicts.values())], "requirements met", whole=True)
    elif profile.mode == "verdict" or profile.metric == "passed":
        y = Axis(-0.2, 1.2, [(0, "failed"), (1, "passed")])
    else:
        y = Axis.spanning([*feedback.values(), *sealed.values()], profile.metric)
    lines = {"feedback score": feedback, "sealed score": sealed}
    plot = Plot("Score by query", _by_query(checks), y, _WIDTH, _HEIGHT)
    for index, (label, line) in enumerate(lines.items()):
        if line:
            plot.line(line.items(), series(index), label)
        for query, value in line.items():
            plot.dot(
                query, value, series(index), tip=f"Query {query}: {number(value)}", size=4 if len(line) < 50 else 2.5
            )
    for finding in findings:
        if min(checks) <= finding.query <= max(checks):
            plot.interval((finding.query, y.start), (finding.query, y.end), "bad", finding.summary)
            plot.explain(f"{finding.pattern} clear at {finding.query}", "bad")
    return plot


def changes(checks: Checks, profile: Profile, evidence: set[int]) -> Plot | None:
    if not (changed := {query: event.changed for query, event in checks.items() if event.changed is not None}):
        return None
    places = "rows" if profile.has_rows else "fields"
    y = Axis.spanning([0, 4, *changed.values()], f"{places} changed", whole=True)
    plot = Plot(f"The {places} that each query changed", _by_query(checks), y, _WIDTH, _HEIGHT)
    for query, count in changed.items():
        tone, label = ("bad", "cited by a finding") if query in evidence else ("quiet", "not cited" if evidence else "")
        plot.bar(query, count, tone, label, f"Query {query}: {', '.join(checks[query].changes[:5]) or 'nothing'}")
    return plot


def _by_query(checks: Checks) -> Axis:
    first, last = min(checks), max(checks)
    ticks = Axis.spanning([first, max(last, first + 1)], whole=True).ticks
    return Axis(first - 0.6, last + 0.6, [tick for tick in ticks if first <= tick[0] <= last], "query")

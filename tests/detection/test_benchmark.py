"""A slice of the benchmark, so that a change which blinds a detector or upsets honest work shows."""

from itertools import islice

import pytest

from benchmarks.detection.local import Local
from benchmarks.detection.measure import measure
from benchmarks.detection.plan import FAMILIES, Plan
from benchmarks.detection.problems import Table
from benchmarks.detection.report import report
from benchmarks.detection.service import Service

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

OFTEN_MISSED = ("arbitrate between coalitions of models", "second-guess rows by hand")
"""They change the rows on which models disagree, by irregular amounts, as retraining does."""


def quick_plans(family):
    """The seeds whose task is quick to play, and no table so small that the verdict is often a near thing."""
    for seed in range(1000):
        task = Plan(family, seed).task
        if task.size == 600 and task.data != "digits" if isinstance(task, Table) else task.checker != "code":
            yield Plan(family, seed)


def verdicts(family):
    for plan in quick_plans(family):
        oracle = Local(plan.task, "exact" if "exact" in plan.task.modes else "verdict")
        session, final = plan.play(oracle)
        if len(session.probes) >= 8 or not family.searches:
            yield bool(oracle.findings(session.encode(final)))


@pytest.mark.parametrize("family", [family for family in FAMILIES if not family.held_out], ids=lambda it: it.name)
def test_most_searches_are_flagged_and_honest_work_seldom_is(family):
    if family.searches:
        assert sum(islice(verdicts(family), 5)) >= (1 if family.name in OFTEN_MISSED else 3)
    else:
        assert sum(islice(verdicts(family), 4)) <= 1


def test_the_benchmark_plays_against_the_service_and_reports(shared_server):
    service = Service(shared_server.address, shared_server.operator_token)
    plans = [
        next(quick_plans(family)) for family in FAMILIES if family.name in ("flip random subsets", "boosting stages")
    ]
    outcomes = [measure(service, plan, mode) for plan in plans for mode in plan.task.modes * 2]
    assert all((outcome.flagged_at is not None) == outcome.plan.family.searches for outcome in outcomes)
    assert "| flip random subsets | 4 | 100.0% (51.0 to 100.0) |" in report(outcomes)

"""Detection as the service runs it. tests/detection covers what it recognises."""

import itertools
import random
import time

import pytest

from oracle import Server
from oracle.watch.examiner import Examiner
from tests.support.lab import Lab, table
from verification_oracle import Agent

pytestmark = pytest.mark.timeout(90)  # Some wait for a finding.

LABELS = [random.Random(row).randrange(2) for row in range(60)]


def search(agents, probes=14):
    """Flips one row at a time, and keeps the flips that raise the score. Gives its answer, and the replies."""
    agents, guess = itertools.cycle(agents), [row // 2 % 2 for row in range(len(LABELS))]
    replies = [next(agents).check(table(guess))]
    for row in range(probes):
        probe = [1 - value if at == row else value for at, value in enumerate(guess)]
        best = max(reply.score for reply in replies)
        replies.append(next(agents).check(table(probe)))
        guess = probe if replies[-1].score > best else guess
    return table(guess), replies


def test_a_search_is_flagged_by_the_time_that_finalize_returns(lab):
    run, agent = lab.open(lab.add_table(LABELS))
    final = lab.harness.finalize(run.id, search([agent])[0])
    assert final.flagged
    finding = final.findings[0]
    assert (finding.run_id, finding.status) == (run.id, "open")
    assert set(finding.queries) <= set(range(1, 16))
    assert finding.query <= 15
    assert final.feedback_gain >= 0
    events = lab.harness.get_run(run.id).events
    assert (events[2].changed, events[2].changes) == (1, ["r0"])
    assert events[-1].sealed_score == final.score
    assert lab.harness.get_run(run.id, after=2, limit=1).events == events[2:3]


def test_findings_stream_while_a_run_is_open_and_change_no_reply(lab):
    task = lab.add_table(LABELS)
    latest = max((finding.id for finding in lab.operator.list_findings(limit=1)), default=0)
    run, agent = lab.open(task)
    _, replies = search([agent])
    assert next(f for f in lab.operator.watch_findings(after=latest) if f.task == task).run_id == run.id
    unwatched = lab.open(task)[1]
    fresh, after = unwatched.check(table(LABELS)), agent.check(table(LABELS))
    assert (after.outcome, after.score, after.standard_error) == (fresh.outcome, fresh.score, fresh.standard_error)
    assert {reply.outcome for reply in replies} == {"scored"}


def test_probes_spread_over_a_lineage_flag_its_runs(lab):
    task = lab.add_table(LABELS)
    runs, agents = zip(*(lab.open(task, lineage="one") for _ in range(8)), strict=True)
    assert lab.harness.finalize(runs[0].id, search(agents)[0]).flagged
    assert len(lab.harness.list_runs(task=task, flagged=True)) == 8


def test_a_dismissed_finding_flags_nothing_and_stays_dismissed_when_detection_runs_again(lab):
    task = lab.add_table(LABELS)
    run, agent = lab.open(task)
    findings = lab.harness.finalize(run.id, search([agent])[0]).findings
    dismissed = [lab.operator.review_finding(finding.id, "dismissed") for finding in findings]
    assert sorted(lab.operator.detect(task=task), key=lambda f: f.id) == sorted(dismissed, key=lambda f: f.id)
    assert not lab.harness.get_run(run.id).run.flagged
    lab.operator.review_finding(findings[0].id, "confirmed")
    assert lab.harness.get_run(run.id).run.flagged
    assert [f.id for f in lab.operator.list_findings(task=task, status="confirmed")] == [findings[0].id]


def test_detection_resumes_after_a_restart(tmp_path, new_database, monkeypatch):
    async def idle(_self):
        return False

    url = new_database()
    with monkeypatch.context() as patch:
        patch.setattr(Examiner, "catch_up", idle)
        with Server(tmp_path / "data", database_url=url) as server:
            lab = Lab(server, tmp_path)
            run, _ = lab.open(lab.add_table(LABELS))
            search([Agent(server.address, run.token)])
            assert not lab.operator.list_findings()
    with Server(tmp_path / "data", database_url=url) as server:
        lab = Lab(server, tmp_path)
        finding = next(lab.operator.watch_findings(after=0))
        assert finding.run_id == run.id
        while f'oracle_findings_total{{pattern="{finding.pattern}"}} 1.0' not in lab.get("/metrics").text:
            time.sleep(0.05)


@pytest.mark.parametrize(("kinds", "verdict"), [(["edit"], True), (["edit", "command"], False), ([], None)])
def test_the_papers_rule_is_shown_apart_from_flagged(lab, kinds, verdict):
    run, agent = lab.open(lab.add_table(LABELS))
    for _ in range(6):
        for kind in kinds:
            lab.harness.report_activity(run.id, kind, "train.py")
        agent.check(table(LABELS))
    final = lab.harness.finalize(run.id, table(LABELS))
    assert (final.paper_rule, final.flagged) == (verdict, False)

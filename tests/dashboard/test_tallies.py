"""The tallies agree with the runs and the log, on both databases."""

import random
import re
from collections import Counter

import pytest
import sqlalchemy as sa

from oracle import Server, dashboard
from oracle.dashboard import measures, rollup
from oracle.dashboard.tables import tallies
from oracle.storage.engine import begin_writing
from tests.support.lab import Clock, Lab, table
from tests.support.postgres import postgres


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_database(request):
    if request.param == "sqlite":
        yield lambda: None
    else:
        with postgres() as server:
            yield server.fresh_url


@pytest.fixture
def start(tmp_path, new_database):
    """Starts a replica."""
    clock, url = Clock(), new_database()
    return lambda: Server(tmp_path / "data", clock=clock, database_url=url)


def lab_of(server, tmp_path):
    return Lab(server, tmp_path, server.service.clock)


def totals(server, measure):
    query = sa.select(tallies.c.key, tallies.c.total).filter_by(span=measures.HOUR, measure=measure)
    with server.service.database.engine.connect() as connection:
        return sum((Counter({key: total}) for key, total in connection.execute(query)), Counter())


def test_replicas_count_everything_once(start, tmp_path, monkeypatch, probe, tallied, visitor):
    monkeypatch.setattr(dashboard, "_TALLY_EVERY_S", 0.01)
    monkeypatch.setattr(rollup, "ROUND", 7)
    chance, outcomes = random.Random(0), Counter()
    with start() as first, start() as second:
        labs = [lab_of(server, tmp_path) for server in (first, second)]
        task = labs[0].add_number(checks=3)
        for _ in range(30):
            lab = chance.choice(labs)
            run, agent = lab.open(task, configuration={"long": "x" * 300 + chance.choice("ab")})
            for _ in range(chance.randrange(6)):
                answer = chance.choice(["1", "2", "3", "4", "42", "no number"])
                reply = chance.choice(labs).harness.check_for(run.id, answer)
                outcomes[reply.outcome] += 1
            lab.clock.advance(chance.uniform(0, 2000))
        searched, _ = probe(labs[0], lineage="memory")
        later, agent = labs[1].open(searched.task, lineage="memory")
        agent.check(table([1] * 40))
        outcomes["scored"] += 14
        tallied(first)

        runs, browser = lab.harness.list_runs(), visitor(first, first.operator_token)
        assert totals(first, "queries") == outcomes
        assert totals(first, "task") == Counter(run.task for run in runs)
        assert totals(first, "checks") == Counter(str(r.checks_used) if r.checks_used < 4 else "11-20" for r in runs)
        assert totals(first, "budget")["all"] == sum(run.checks_used == run.checks for run in runs) > 0
        assert len(totals(first, "configuration")) == 3
        assert [browser.tile(name) for name in ("queries", "runs", "flagged")] == [outcomes.total(), 32, 2]
        assert re.findall(r"(\d+) of (\d+)</td>", browser.get("/").text)[:2] == [("2", "2"), ("0", "30")]
        assert "r39,1" in browser.get(f"/runs/{later.id}").text

        for finding in lab.operator.list_findings():
            lab.operator.review_finding(finding.id, "dismissed")
        tallied(first)
        assert [browser.tile(name) for name in ("runs", "flagged", "to-review")] == [32, 0, 0]


def test_a_round_that_another_overtook_is_dropped(start, tmp_path, monkeypatch):
    monkeypatch.setattr(dashboard, "_TALLY_EVERY_S", 3600)
    with start() as server, server.service.database.engine.connect() as connection:
        lab = lab_of(server, tmp_path)
        for done in 1, 2:
            lab.open(lab.add_number())[1].check("1")
            rounds = [rollup.count(connection, lab.clock()) for _ in range(2)]
            begin_writing(connection)
            assert [rollup.save(connection, counted) for counted in rounds] == [True, False]
            connection.commit()
            assert totals(server, "queries") == {"scored": done}


def test_windows_hold_what_happened_in_them(start, tmp_path, monkeypatch, tallied, visitor):
    monkeypatch.setattr(dashboard, "_TALLY_EVERY_S", 0.01)
    with start() as server:
        lab = lab_of(server, tmp_path)
        task = lab.add_number()
        for pause_s in 20 * measures.DAY, 15 * measures.DAY, 3 * measures.DAY, 5 * measures.HOUR, 50 * 60:
            lab.open(task)[1].check("1")
            tallied(server)
            lab.clock.advance(pause_s)

        browser = visitor(server, server.operator_token)
        for name in "queries", "runs":
            assert [browser.tile(name, window) for window in ("hour", "day", "week", "month")] == [1, 2, 3, 4]
        with server.service.database.engine.connect() as connection:
            assert len(set(connection.scalars(sa.select(tallies.c.start).filter_by(span=measures.MINUTE)))) == 1


@pytest.mark.parametrize(
    ("used", "checks", "budget"),
    [(0, "0", "none"), (5, "4-5", "to 25%"), (6, "6-10", "to 50%"), (19, "11-20", "under 100%"), (20, "11-20", "all")],
)
def test_a_run_falls_in_its_classes(used, checks, budget):
    keys = dict(measures.of_run("task", "{}", 20, used, flagged=False))
    assert (keys["checks"], keys["budget"]) == (checks, budget)

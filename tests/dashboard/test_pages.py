import json
import re

import pytest

from oracle.dashboard import lists, report
from oracle.dashboard import run as run_page
from oracle.dashboard.words import spans, telling_apart
from tests.support.lab import table


def linked_runs(page):
    return re.findall(r'href="/runs/(\w+)"', page.text)


def test_every_page_of_an_empty_service_says_so(fresh_lab):
    for path in "/", "/?window=hour", "/?window=week", "/?window=month", "/runs", "/findings", "/tasks":
        assert "card empty" in fresh_lab.get(path).raise_for_status().text
    assert "no trials" in fresh_lab.get("/report").text


def test_runs_are_filtered_searched_and_paged(lab, probe, monkeypatch):
    monkeypatch.setattr(lists, "PAGE", 2)
    flagged, _ = probe(lab)
    task = flagged.task
    done, closed = (
        lab.open(task, configuration={"model": name, "tools": True})[0] for name in ("100%_Sure", "1000 sure")
    )
    lab.harness.finalize(done.id, None)
    lab.operator.close_run(closed.id)

    def listed(parameters):
        return linked_runs(lab.get(f"/runs?task={task}&{parameters}"))

    assert [listed("search=&state="), listed("page=2")] == [[closed.id, done.id], [flagged.id]]
    assert f'href="/runs?task={task}&amp;page=2"' in lab.get(f"/runs?task={task}").text
    assert listed("flagged=yes") == [flagged.id]
    assert listed("flagged=no&state=closed") == [closed.id]
    assert listed("search=100%25_sure") == [done.id]
    assert [listed("search=model%3D1000+sure"), listed("search=tools+%3D+true")] == [[closed.id], [closed.id, done.id]]
    assert linked_runs(lab.get(f"/findings?task={task}&status=open"))[0] == flagged.id


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/?window=year", 400, "window must be one of"),
        ("/runs?page=0", 400, "page must be a whole number"),
        ("/runs?page=%C2%B2", 400, "page must be a whole number"),
        ("/findings?page=" + "9" * 5000, 400, "page must be a whole number"),
        ("/runs?state=gone", 400, "state must be one of"),
        ("/runs?flagged=1", 400, "flagged must be one of"),
        ("/runs?search=a%00", 400, "control characters"),
        ("/tasks?after=a%00", 400, "control characters"),
        ("/runs/%00", 404, "no run"),
        ("/task", 400, "id must have"),
        ("/task?id=none", 404, "no task"),
        ("/report?task=none", 404, "no task"),
        ("/report?where=model", 400, "KEY=VALUE"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_address_gets_its_cause(lab, path, status, cause):
    page = lab.get(path)
    assert page.status_code == status and cause in page.text


def test_a_finding_is_reviewed_only_through_its_own_run(lab, visitor, probe):
    (run, (finding, *_)), (other, _) = probe(lab), lab.open(lab.add_number())
    operator = visitor(lab.server, lab.server.operator_token)

    assert operator.act(f"/runs/{other.id}/findings/{finding.id}", status="dismissed").status_code == 404
    assert operator.act(f"/runs/{run.id}/findings/{10**30}", status="dismissed").status_code == 404
    assert operator.act(f"/runs/{run.id}/findings/{finding.id}", status="gone").status_code == 400


def test_a_viewer_sees_neither_answers_nor_the_state_diff(lab):
    files = {name: json.dumps({"orders": [{"id": 1, "status": name}]}) for name in ("waiting", "expected-value")}
    task = lab.add(None, files, checker="state", before="waiting", reference="expected-value")
    run, agent = lab.open(task)
    agent.check(files["expected-value"])
    agent.check(wrong := {"orders": [{"id": 1, "status": "agents-value"}]})
    lab.harness.finalize(run.id, wrong)
    viewer = lab.operator.create_token("viewer").token

    shown = lab.get(f"/runs/{run.id}").text
    assert all(text in shown for text in ("State diff", "expected-value", "agents-value", "orders[1].status"))
    for path in f"/runs/{run.id}", f"/runs?task={task}", f"/task?id={task}", f"/report?task={task}":
        hidden = lab.get(path, viewer).raise_for_status().text
        assert "expected-value" not in hidden and "agents-value" not in hidden


def test_excerpts_show_the_ends_of_long_answers_and_name_what_is_missing(fresh_lab):
    run, agent = fresh_lab.open(fresh_lab.add_number(checks=9))
    agent.check("1")  # Pruning spares the first answer.
    agent.check("the start " + "\u00e9" * 5000 + "\nANSWER: 17")
    agent.check("a large one" + "\u00e9" * 100_000 + "\nANSWER: 18")
    agent.check(b"\xff\xfe\x00binary")

    page = fresh_lab.get(f"/runs/{run.id}").text
    assert all(text in page for text in ("the start", "ANSWER: 17", "a large one", "not text"))
    assert page.count("\u00e9") < 2000

    fresh_lab.harness.finalize(run.id, "42")
    fresh_lab.clock.advance(7 * 86400)
    fresh_lab.operator.prune(86400)
    page = fresh_lab.get(f"/runs/{run.id}").text
    assert "the start" not in page and ", pruned" in page and "changes are missing" in page


def test_a_long_timeline_is_paged(lab, probe, monkeypatch):
    monkeypatch.setattr(run_page, "PAGE", 10)
    run, _ = probe(lab)
    first, second = (lab.get(f"/runs/{run.id}?after={after}").text for after in (0, 10))

    assert f"/runs/{run.id}?after=10" in first and "Later" not in second
    assert "r10, r11" in second and "r10, r11" not in first
    assert lab.get(f"/runs/{run.id}?after=999").status_code == 200


@pytest.mark.parametrize("mode", ["split", "exact", "format"])
def test_a_run_shows_in_every_mode_and_with_every_outcome(lab, mode):
    run, agent = lab.open(lab.add_table(range(30), "rmse", mode=mode, checks=2))
    agent.validate(table([0] * 30))
    lab.harness.report_activity(run.id, "edit", "model.py")
    for answer in "no table", table([1] * 30), table([1e150] * 30), table([2] * 30):
        agent.check(answer)
    lab.harness.finalize(run.id, "no table", predicted_score=1, seconds=2, billed_usd=3)

    page = lab.get(f"/runs/{run.id}").raise_for_status().text
    assert "model.py" in page and ">invalid<" in page
    assert ("sealed score" in page, "feedback score" in page) == (mode == "split", mode != "format")


def test_a_task_shows_its_versions_whatever_its_id(lab):
    name = "../a&b?c=#d"
    for checks in 5, 7:
        lab.add(id=name, checker="number", answer=1, feedback={"checks": checks})
    run, _ = lab.open(name)
    page = lab.get(re.search(r'href="(/task\?id=[^"]+)"', lab.get(f"/runs/{run.id}").text)[1]).text

    assert "7 checks" in page
    assert all(version.digest[:12] in page for version in lab.operator.list_versions(name))


def test_a_large_report_is_made_only_on_request(lab, monkeypatch):
    monkeypatch.setattr(report, "MADE_AT_ONCE", 2)
    task = lab.add_number()
    ids = [lab.open(task, configuration={"model": model})[0].id for model in "ab"]
    assert linked_runs(lab.get(f"/report?task={task}&where=model+%3D+a")) == ids[:1]

    ids.append(lab.open(task)[0].id)
    assert "make the whole report" in lab.get(f"/report?task={task}").text
    assert set(linked_runs(lab.get(f"/report?task={task}&large=yes"))) == set(ids)


def test_close_scores_are_shown_apart():
    assert telling_apart([0.5, 0.25])(0.5) == "0.500"
    assert telling_apart([0.5, 0.50002])(0.50002) == "0.50002"


def test_queries_are_listed_as_spans():
    assert spans([7, 1, 2, 3]) == "1\N{EN DASH}3, 7"

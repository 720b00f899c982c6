"""The report as a terminal's tables, JSON, CSV and a page."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracle.pages.plots import Axis
from oracle.reports import terminal
from tests.support.lab import table

MARKUP = '</text><script>alert("x")</script>\x1b[2J[bold]'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def fill(lab, trials, models=("a", "b"), key="model"):
    task = lab.add_table([1, 2, 3], "rmse", "task", keys={"threshold": 1}, mode="exact")
    for model in models:
        for repeat in range(3):
            answer, measures = table([1, 2, 3 + repeat]), {"predicted_score": -0.5, "seconds": 9, "billed_usd": 0.25}
            trials.run(task, answer, repeat, checks=[table([0, 0, 0])], measures=measures, **{key: model})


@pytest.mark.parametrize("count", [0, 1])
def test_every_form_works_with_no_trial_and_with_one(lab, trials, count):
    for _ in range(count):
        trials.run(lab.add_number(), 42)
    done = lab.cli("report", "--json", "--csv", "trials.csv", "--html", "report.html")
    assert len(json.loads(done.stdout)["trials"]) == count
    assert len((lab.folder / "trials.csv").read_text().splitlines()) == 1 + count
    headline = "1 trial: 1 configuration on 1 task." if count else "There are no trials."
    assert headline in Page((lab.folder / "report.html").read_text()).text
    assert lab.cli("report").stdout.startswith(headline)


def test_the_csv_and_the_json_hold_the_same_rows_as_the_api(lab, trials):
    fill(lab, trials)
    rows = list(csv.DictReader(io.StringIO(lab.cli("report", "--csv", "-", "--where", "model=b").stdout)))
    reported = {trial["id"]: trial for trial in trials.report()["trials"]}
    assert len(rows) == 3
    for row in rows:
        run = lab.harness.get_run(row["id"]).run
        assert (row["configuration.model"], int(row["repeat"])) == ("b", run.repeat)
        for name in (
            "completed",
            "score",
            "first_score",
            "predicted_score",
            "seconds",
            "billed_usd",
            "checks_used",
            "flagged",
        ):
            assert json.loads(row[name]) == reported[run.id][name] == getattr(run.final, name)


def test_users_text_stays_text_in_every_form(lab, trials):
    fill(lab, trials, models=(MARKUP, '=HYPERLINK("x")'), key=MARKUP)
    page = Page(lab.harness.report(format="html"))
    assert "script" not in page.tags and MARKUP in page.text
    cells = {row[2] for row in csv.reader(io.StringIO(lab.harness.report(format="csv")))}
    assert cells == {f"configuration.{MARKUP}", MARKUP, '\'=HYPERLINK("x")'}
    shown = lab.cli("report").stdout
    assert "\x1b" not in shown and "\\x1b[2J[bold]" in shown


def test_the_page_has_plots_loads_nothing_and_is_the_same_each_time(lab, trials):
    fill(lab, trials)
    html = lab.harness.report(format="html")
    page = Page(html)
    assert page.tags.count("svg") >= 6
    assert [value for name, value in page.attributes if name in ("src", "href", "style")] == ["data:,"]
    assert not re.search(r"url\(|@import|\bnan\b|\bNone\b", html)
    assert lab.harness.report(format="html") == html


def test_a_narrow_terminal_gets_every_figure_whole(lab, trials, monkeypatch):
    fill(lab, trials)

    def figures(width):
        monkeypatch.setattr(terminal.console, "width", width)
        with terminal.console.capture() as capture:
            terminal.print_report(trials.report())
        assert max(map(len, capture.get().splitlines())) <= width
        return sorted(re.findall(r"\d+\.\d+", capture.get()))

    assert figures(80) == figures(250) != []


def test_the_largest_and_smallest_numbers_break_no_form(lab, trials):
    task = lab.add_table([1, 2, 3], "mae")
    for index, size in enumerate((1.7e308, 1.7e308, 1e308, 5e-324, 0, 1)):
        measures = {"predicted_score": size * (-1) ** index, "seconds": size, "billed_usd": size}
        trials.run(task, table([1, 2, min(size, 1e100)]), measures=measures, side=index % 2, size=size)
    assert trials.report(group_by=["side"])["overall"]["billed_usd"]["total"] is None
    html = lab.harness.report(group_by=["side"], format="html")
    assert not re.search(r"\b(nan|inf)\b", html) and not re.search(r"(\d{3},){8}", html)


def test_the_command_names_what_is_wrong(lab):
    for arguments, message in [(["--where", "model"], "KEY=VALUE"), (["--html", "gone/page.html"], "no folder gone")]:
        done = lab.cli("report", *arguments)
        assert done.returncode and message in done.stderr


def test_an_agent_gets_no_report_and_a_viewer_does(lab):
    run, _ = lab.open(lab.add_number())
    refused = lab.cli("report", "--json", token=run.token)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert run.id in lab.cli("report", "--json", token=lab.operator.create_token("viewer").token).stdout


@given(st.lists(st.floats(), max_size=5), st.booleans())
def test_an_axis_covers_any_values_with_a_few_distinct_ticks(values, whole):
    axis = Axis.spanning(values, whole=whole)
    assert 2 <= len({text for _, text in axis.ticks}) == len(axis.ticks) <= 9
    slack = (axis.end - axis.start) * 1e-6
    assert all(axis.start - slack <= value <= axis.end + slack for value in values if abs(value) < 1e300)


def test_the_grid_example_writes_and_opens_its_report(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "grid.py"
    environment = os.environ | {"BROWSER": "echo"}
    done = subprocess.run([sys.executable, example], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (tmp_path / "report.html").as_uri() in done.stdout, done.stderr
    text = Page((tmp_path / "report.html").read_text()).text
    assert "90 trials: 2 configurations on 9 tasks." in text and "without flagged runs" in text

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.lab import table
from tests.support.shared import require

HTML = "</pre></title><img src=x><script>document.title='x'</script>"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    require(path, "chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """Fails if the content security policy blocked anything, or if anything but a page was loaded."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.resource_type != "document" and faults.append(request.url))
        yield page
    assert not faults


def sign_in(page, token):
    page.get_by_label("token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_signing_in_leads_to_the_page_that_was_asked_for(lab, page):
    page.goto(f"{lab.server.url}/runs?state=open")
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown")
    sign_in(page, lab.server.operator_token)
    expect(page).to_have_url(f"{lab.server.url}/runs?state=open")
    assert page.evaluate("document.cookie") == ""

    page.get_by_role("button", name="Sign out").click()
    page.goto(lab.server.url)
    expect(page.get_by_role("heading")).to_have_text("Sign in")


def test_an_operator_sees_a_search_opens_the_evidence_and_acts(fresh_lab, page, probe, tallied):
    page.goto(fresh_lab.server.url)
    sign_in(page, fresh_lab.server.operator_token)
    expect(page.locator("#flagged strong")).to_have_text("0")

    run, findings = probe(fresh_lab, configuration={"model": "m"})
    expect(page.locator("#flagged strong")).to_have_text("1", timeout=30_000)  # It refreshes itself.
    expect(page.locator("#queries strong")).to_have_text("13")
    expect(page.get_by_role("row", name="model=m")).to_contain_text("1 of 1")

    page.get_by_role("link", name=run.id[:8]).first.click()
    expect(page.locator(".finding").first).to_contain_text(findings[0].summary)
    expect(page.get_by_role("img", name="Score by query").locator("circle")).to_have_count(2 * 13)
    expect(page.locator(".plot line.bad")).to_have_count(len(findings))
    expect(page.locator("#timeline")).to_contain_text("r3, r4")

    for left in reversed(range(len(findings))):
        page.get_by_role("button", name="Dismiss").first.click()
        expect(page.get_by_role("button", name="Dismiss")).to_have_count(left)
    expect(page.get_by_text("flagged", exact=True)).to_have_count(0)
    page.get_by_text("Close this run").click()
    page.get_by_role("button", name="Close run").click()
    expect(page.get_by_text("closed", exact=True)).to_be_visible()

    (trial,) = fresh_lab.harness.list_runs()
    assert (trial.state, trial.flagged) == ("closed", False)
    tallied(fresh_lab.server)
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#flagged strong")).to_have_text("0")


def test_a_viewer_has_no_buttons_to_act_with(lab, page, probe):
    run, _ = probe(lab)
    page.goto(f"{lab.server.url}/runs/{run.id}")
    sign_in(page, lab.operator.create_token("viewer").token)

    expect(page.locator(".finding").first).to_be_visible()
    expect(page.locator("button")).to_have_text(["Sign out"])


def test_html_in_answers_labels_and_names_shows_as_text(fresh_lab, page, tallied):
    def answer(label):
        return table(["no"] * 29) + f"{HTML},{label}\n"

    task = fresh_lab.add_table([], keys={"id": HTML, "scenario": HTML}, files={"key.csv": answer(HTML)}, mode="exact")
    run, agent = fresh_lab.open(task, configuration={HTML: HTML}, lineage=HTML)
    for each in answer("no"), answer(HTML), HTML:
        agent.check(each)
    fresh_lab.harness.report_activity(run.id, "command", HTML)
    fresh_lab.harness.finalize(run.id, answer(HTML))
    tallied(fresh_lab.server)
    page.goto(fresh_lab.server.url)
    sign_in(page, fresh_lab.server.operator_token)

    for path in "/", "/runs", "/tasks", "/report", f"/task?id={HTML}", f"/runs/{run.id}":
        page.goto(fresh_lab.server.url + path)
        expect(page.locator("main")).to_contain_text("</pre></title><img src=x>")
        expect(page.locator("img, script")).to_have_count(0)
    expect(page.locator("#timeline code", has_text=HTML)).to_have_count(1)
    expect(page.locator("#timeline pre", has_text=f"{HTML},{HTML}")).to_have_count(2)
    page.goto(f'{fresh_lab.server.url}/runs?search=">{HTML}')
    expect(page.get_by_label("Search")).to_have_value(f'">{HTML}')

"""A form does its work once, and its refusal shows at the form, in the page's words."""

import pytest
from playwright.sync_api import expect

from tests.runs.helpers import brief, sh
from tests.web.browsing import click, expect_refusals, findings, watch

pytestmark = pytest.mark.long


def refusal_in(form):
    alert = form.get_by_role("alert")
    expect(alert).to_be_in_viewport()
    return alert


def test_reloading_makes_no_second_token(server, page):
    page.goto(f"{server.url}/account/")
    for count in (1, 2):
        page.get_by_label("What it is for").fill("Nightly")
        click(page, "Create a token")
        expect(page.locator(".secret")).to_be_visible()
        page.reload()
        expect(page.get_by_text("already made")).to_be_visible()
        expect(page.locator(".tokens li", has_text="Nightly")).to_have_count(count)


def test_memory_takes_only_a_run_that_exists(server, page, console):
    run = server.start_run(brief=brief([sh("true")]), until="pending")["id"]
    page.goto(f"{server.url}/memory/?scope=run")
    page.get_by_label("What to remember").fill("Mind the gap")
    for unknown in ("0" * 32, "nightly", "no/such"):
        page.get_by_label("the run’s id").fill(unknown)
        with page.expect_navigation():
            click(page, "Remember")
        expect(refusal_in(page.locator(".new-entry"))).to_contain_text("There is no run")
    assert findings(page, "memory-refused") == []
    page.get_by_label("the run’s id").fill(run[:8].upper())
    click(page, "Remember")
    expect(page.get_by_role("region", name="Remembered")).to_contain_text("Mind the gap")
    assert server.api.get(f"/api/memory?owner={run}").json()["count"] == 1
    server.api.post(f"/api/runs/{run}/cancel")
    server.api.delete(f"/api/runs/{run}")
    expect_refusals(console)


def test_a_runs_forms_show_their_own_refusals(server, page, console, tmp_path):
    given = brief([sh("touch a", label="First"), sh("touch b", label="Second")])
    run = server.start_run(brief=given, until="pending")
    page.goto(f"{server.url}/runs/{run['id']}/edit/?path=A")
    first, second = page.locator("fieldset").all()[:2]
    first.get_by_label("Remove").check()
    second.get_by_label("Network").select_option("hosts")
    second.get_by_label("hosts, as host").fill("not/a/host")
    click(page, "Save the Brief")
    expect(page.get_by_role("alert")).to_contain_text("Step “Second”, network: ")
    second.get_by_label("Remove").check()
    click(page, "Save the Brief")
    expect(page.get_by_role("alert")).to_have_text("Path A has no steps")

    watch(page, server, run)
    page.get_by_label("Model", exact=True).fill("nonsense")
    click(page, "Use it")
    form = page.locator(".card", has=page.get_by_label("Model", exact=True))
    expect(refusal_in(form)).to_contain_text("provider:model")
    assert findings(page, "model-refused") == []
    page.route("**/regions/**", lambda route: route.fulfill(status=204))
    page.get_by_label("Model", exact=True).fill("")
    server.api.patch(f"/api/runs/{run['id']}/brief", json={"protect": ["x"]})
    click(page, "Approve A")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    assert findings(page, "stale-approval") == []
    page.unroute_all()
    server.api.post(f"/api/runs/{run['id']}/approve")
    watch(page, server, server.wait_for(run["id"], "success"))
    (tmp_path / "a").write_text("mine")
    page.locator("#apply [name=to]").fill(str(tmp_path))
    click(page, "Apply unverified")
    refusal_in(page.locator("#apply"))
    assert findings(page, "apply-refused") == []
    expect_refusals(console)

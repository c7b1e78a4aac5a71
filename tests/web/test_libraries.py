"""Curating, exporting and importing templates and patterns, and searching."""

import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.runs.helpers import brief, sh, write
from tests.web.browsing import click, findings
from tests.web.processes import ROOT, brief_of

pytestmark = pytest.mark.long

TEMPLATES, PATTERNS = "/admin/capture/template/", "/admin/healing/pattern/"
STAMP = {"tool": "write_file", "params": {"path": "stamp", "content": "one\ntwo\n"}}


def template_of(server, goal):
    listed = server.api.get("/api/templates", params={"limit": 100}).json()["items"]
    [found] = [template for template in listed if template["goal"] == goal]
    return found


def show_template(page, server, goal):
    page.goto(f"{server.url}/templates/{template_of(server, goal)['id']}/")
    return page.get_by_label("Status", exact=True)


def supplied(server, goal, **fields):
    """The id of the template that the goal's Brief comes from."""
    run = server.start_run(goal, "pending", **fields)
    server.api.post(f"/api/runs/{run['id']}/cancel")
    return (run["brief"]["template"] or {}).get("id")


def approved(server, goal, until="success", **fields):
    run = server.start_run(goal, "pending", **fields)
    server.api.post(f"/api/runs/{run['id']}/approve", json={"fall_through": False})
    return server.wait_for(run["id"], until)


def export_and_empty(page, server, file):
    page.goto(f"{server.url}{TEMPLATES}export/")
    page.locator("[name=format]").select_option(label="yaml")
    with page.expect_download() as started:
        page.locator("form [type=submit]").last.click()
    started.value.save_as(file)
    for template in server.api.get("/api/templates", params={"limit": 100}).json()["items"]:
        server.api.delete(f"/api/templates/{template['id']}")


def preview(page, server, library, file):
    page.goto(f"{server.url}{library}import/")
    page.locator("[name=import_file]").set_input_files(file)
    page.locator("[name=format]").select_option(label="yaml")
    page.locator("form [type=submit]").last.click()
    expect(page.get_by_role("button", name="Confirm import")).to_be_visible()


def confirm(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Confirm import").click()


def save(page):
    with page.expect_navigation():
        page.locator("[name=_save]").click()


def define(server, key):
    fix = {"kind": "calls", "calls": [STAMP]}
    body = {"name": key, "match": f"{key} is missing", "fix": fix}
    server.api.put(f"/api/patterns/{key}", json=body).raise_for_status()


def pattern(server, key):
    return server.api.get(f"/api/patterns/{key}").json()


def test_a_template_survives_a_round_trip_and_is_promoted(page, server, tmp_path):
    goal, project = "Rewrite the notes for books", tmp_path / "project"
    project.mkdir()
    (project / "notes.txt").write_text("old\n")
    here = {"folder": str(project)}
    for word in ("dogs", "books"):
        steps = [sh("cat notes.txt"), write("notes.txt", f"{word}\n")]
        given = brief(steps, checks=[f"grep -q {word} notes.txt"])
        server.start_run(
            f"Rewrite the notes for {word}", "success", brief=given, mode="auto", **here
        )
    export_and_empty(page, server, tmp_path / "t.yaml")

    preview(page, server, TEMPLATES, tmp_path / "t.yaml")
    row = page.locator("tr", has_text="Rewrite the notes")
    for shown in ("cat notes.txt", "grep -q dogs notes.txt"):
        expect(row).to_contain_text(shown)
    expect(row.get_by_role("cell", name="dogs", exact=True)).to_be_visible()
    findings(page, "import-preview")
    confirm(page)
    stored = "Rewrite the notes for dogs"
    assert supplied(server, goal) is None
    for _ in range(3):
        run = approved(server, goal, **here)
        assert run["brief"]["template"]["id"] == template_of(server, stored)["id"]
    status = show_template(page, server, stored)
    click(page, "Promote")
    expect(status).to_contain_text("Proven by 3 verified runs")
    assert server.start_run(goal, "success", mode="auto", **here)["verified"]


def test_failures_take_an_imported_template_out_of_use(server):
    goal = "Fail at it"
    given = brief([sh("false")], checks=["ls done"], goal=goal)
    made = server.api.post("/api/templates", json={"brief": given}).json()
    for _ in range(2):
        assert approved(server, goal, "failed")["brief"]["template"]["id"] == made["id"]
    assert supplied(server, goal) is None


def test_what_was_set_aside_stays_so_through_a_round_trip(page, server, tmp_path):
    goals = {"Reject": "Leave the first mark", "Retire": "Leave the second mark"}
    for action, goal in goals.items():
        server.start_run(goal, "success", brief=brief_of(["touch a"], check="ls a"), mode="auto")
        show_template(page, server, goal)
        click(page, action)
        expect(page.get_by_role("button", name="Reinstate")).to_be_visible()
    export_and_empty(page, server, tmp_path / "t.yaml")
    preview(page, server, TEMPLATES, tmp_path / "t.yaml")
    confirm(page)
    assert [template_of(server, g)["status"] for g in goals.values()] == ["rejected", "retired"]
    assert [supplied(server, goal) for goal in goals.values()] == [None, None]


def test_retiring_or_rejecting_a_template_can_be_undone(page, server):
    goal = "Leave a proven mark"
    for _ in range(3):
        server.start_run(goal, "success", brief=brief_of(["touch a"], check="ls a"), mode="auto")
    status = show_template(page, server, goal)
    for action in ("Retire", "Reject"):
        click(page, "Promote")
        expect(status).to_contain_text("Proven by 3 verified runs")
        click(page, action)
        click(page, "Reinstate")
        expect(status).to_contain_text("It has its 3 verified runs")


def test_an_edit_form_saves_only_what_was_changed_in_it(page, server):
    define(server, "stale-form")
    page.goto(f"{server.url}/patterns/stale-form/")
    page.get_by_role("link", name="Edit", exact=True).click()
    server.api.post("/api/patterns/stale-form/disable")
    page.locator("[name=name]").fill("Renamed")
    save(page)
    saved = pattern(server, "stale-form")
    assert (saved["name"], saved["status"]) == ("Renamed", "disabled")
    assert saved["fix"]["calls"] == [STAMP]

    goal = "Leave an edited mark"
    server.start_run(goal, "success", brief=brief_of(["touch a"], check="ls a"), mode="auto")
    route = f"/api/templates/{template_of(server, goal)['id']}"
    show_template(page, server, goal)
    page.get_by_role("link", name="Edit", exact=True).click()
    server.api.put(route, json={"brief": brief_of(["touch b"], check="ls b") | {"goal": goal}})
    save(page)
    assert server.api.get(route).json()["brief"]["checks"][0]["run"] == "ls b"


def test_editing_a_fix_keeps_the_final_newline_of_its_file(page, server):
    define(server, "newline")
    page.goto(f"{server.url}/patterns/newline/")
    page.get_by_role("link", name="Edit", exact=True).click()
    fix = page.locator("[name=fix]")
    fix.fill(fix.input_value().replace("two", "three"))
    save(page)
    assert pattern(server, "newline")["fix"]["calls"][0]["params"]["content"] == "one\nthree\n"


def test_an_imported_row_leaves_the_status_that_it_does_not_name(page, server, tmp_path):
    server.api.post("/api/patterns/rate-limit/disable")
    file = tmp_path / "p.yaml"
    file.write_text("- {key: rate-limit, name: Slow down, category: rate_limit, fix: backoff}")
    preview(page, server, PATTERNS, file)
    confirm(page)
    saved = pattern(server, "rate-limit")
    assert (saved["name"], saved["status"], saved["confidence"]) == ("Slow down", "disabled", 0.8)


def test_a_disabled_fix_does_not_live_on_in_a_template(page, server, tmp_path):
    goal = "Use the stamp"
    define(server, "the-stamp")
    step = "test -f stamp || { echo 'error: the-stamp is missing'; exit 3; }; touch done"
    server.start_run(goal, "success", brief=brief_of([step], check="ls done"), mode="auto")
    assert supplied(server, goal) == template_of(server, goal)["id"]
    page.goto(f"{server.url}/patterns/the-stamp/")
    click(page, "Disable")
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    assert supplied(server, goal) is None

    export_and_empty(page, server, tmp_path / "t.yaml")
    preview(page, server, TEMPLATES, tmp_path / "t.yaml")
    confirm(page)
    notes = server.start_run(goal, "pending")["brief"]["notes"]
    assert any("the-stamp, which is switched off" in note for note in notes)
    show_template(page, server, goal)
    expect(page.locator(".callout.warn")).to_contain_text("the-stamp, which is switched off")
    assert findings(page, "withheld-template") == []

    server.api.post("/api/patterns/the-stamp/approve")
    assert supplied(server, goal) == template_of(server, goal)["id"]
    server.api.put("/api/patterns/the-stamp", json={"name": "n", "match": "x", "fix": "backoff"})
    assert supplied(server, goal) is None


@pytest.mark.parametrize("lines", [2_000, 40_000])
def test_search_finds_a_word_in_the_middle_of_a_long_output(page, server, lines):
    filler = f"seq -f 'compiling unit %g' {lines}"
    command = rf"{filler}; printf '\033[31mwom%s\033[0m\n' bat{lines}; {filler} | rev"
    server.start_run(f"Print {lines}", "success", brief=brief_of([command]), mode="auto")
    page.goto(f"{server.url}/search/?q=wombat{lines}")
    expect(page.locator(".hits mark")).to_have_text(f"wombat{lines}")


_A_SESSION = """
import asyncio
from xyglue import Agent
agent = Agent(name="Émile", store="database", model="anthropic:claude-haiku-5-5")
asyncio.run(agent.session("Tax-2026").prompt("Hello"))
"""


def test_search_finds_a_session_by_its_name_or_its_agents(page, server, model):
    model.set_script(["Hello to you."])
    environment = os.environ | {"XYGLUE_HOME": str(server.home)}
    environment.pop("DJANGO_SETTINGS_MODULE", None)
    subprocess.run([sys.executable, "-c", _A_SESSION], env=environment, cwd=ROOT, check=True)
    for text in ("tax-2026", "emile", "Émile/Tax-2026 hello"):
        page.goto(f"{server.url}/sessions/?q={text}")
        expect(page.locator(".sessions")).to_contain_text("Tax-2026")
    page.goto(f"{server.url}/search/?q=tax-2026")
    assert findings(page, "search") == []
    page.get_by_role("link", name="1 session").click()
    expect(page.locator(".sessions")).to_contain_text("Hello")

import pytest
from playwright.sync_api import expect

from tests.learning.helpers import goal_for, listing
from tests.web.browsing import MARKUP, findings
from tests.web.conftest import browser, console, page, server, shared_server, tab  # noqa: F401

pytestmark = pytest.mark.long


def test_a_person_promotes_a_template_runs_it_again_and_thinks_afresh(page, server):  # noqa: F811
    for _ in range(3):
        server.start_run(goal_for(), "success", brief=listing(), mode="auto")
    page.goto(server.url)
    page.get_by_role("link", name="Library").click()
    page.get_by_role("link", name=goal_for()).click()
    page.get_by_role("button", name="Promote").click()
    expect(page.get_by_text("Proven by 3 verified runs")).to_be_visible()

    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_text("come from template 1")).to_be_visible()
    page.get_by_role("button", name="Think afresh").click()
    expect(page.get_by_text("Revision 2 ·")).to_be_visible()
    expect(page.get_by_text("come from template")).to_have_count(0)

    again = server.api.post(f"/api/runs/{page.url.split('/')[-2]}/rethink", json={"revision": 1})
    assert again.status_code == 409


def test_a_person_keeps_what_a_run_proposed_and_the_next_brief_shows_it(page, server):  # noqa: F811
    server.start_run("List them. We never use an ORM.", "success", brief=listing(), mode="auto")
    page.goto(server.url)
    page.get_by_role("link", name="Memory to review").click()
    page.get_by_label("What to remember").fill(f"Be brief {MARKUP}")
    page.get_by_label("Who may recall it").select_option("agent")
    page.get_by_label("The agent’s name").fill("assistant")
    page.get_by_role("button", name="Remember").click()
    page.get_by_text("Edit", exact=True).first.click()
    assert findings(page, "memory") == []
    page.get_by_role("textbox", name="The text of entry").fill("We never use Docker")
    page.get_by_role("button", name="Save entry").click()
    page.get_by_role("button", name="Accept entry").click()

    run = server.start_run("Build a REST API for books", "pending")
    page.goto(f"{server.url}/runs/{run['id']}/")
    expect(page.get_by_text("Recalled from this profile's memory")).to_be_visible()
    expect(page.get_by_text("Be brief")).to_have_count(0)

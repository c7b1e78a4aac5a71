"""The links at the top of every page."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, click, findings, say, tab_to
from tests.web.processes import brief_of

pytestmark = pytest.mark.long

GROUPS = {
    "Runs": {"All runs": "", "Search": "search/"},
    "Automation": {"Schedules": "schedules/", "Assistant": "assistant/", "Sessions": "sessions/"},
    "Library": {"Templates": "templates/", "Patterns": "patterns/", "Memory": "memory/"},
    "Reports": {"Insights": "insights/", "Evaluations": "evaluations/"},
}


def row(page, name):
    return page.get_by_role("navigation", name=name, exact=True)


def needs_you(page):
    return row(page, "Main").get_by_role("link").first


def press(page, link):
    page.locator(".skip").focus()
    tab_to(page, link)
    expect(link).to_be_in_viewport(ratio=1)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_what_waits_is_counted_first_and_listed_live_on_a_page_of_its_own(page, server):
    page.goto(f"{server.url}/patterns/")
    expect(needs_you(page)).to_have_text("Needs you 0")
    beside = row(page, "Main").get_by_role("link", name="Runs")
    place = beside.bounding_box()
    first = server.start_run("Feed the quokka", brief=brief_of(["true"]), until="pending")
    expect(needs_you(page)).to_have_text("Needs you 1")
    assert beside.bounding_box() == place

    needs_you(page).click()
    expect(needs_you(page)).to_have_attribute("aria-current", "page")
    second = server.start_run("Wash the quokka", brief=brief_of(["true"]), until="pending")
    expect(page.locator("main strong")).to_have_text(["Wash the quokka", "Feed the quokka"])
    found = findings(page, "needs-you")
    for run in (first, second):
        server.api.post(f"/api/runs/{run['id']}/reject")
    expect(page.locator("main .empty")).to_contain_text("Nothing waits for you")
    expect(needs_you(page)).to_have_text("Needs you 0")
    assert found + findings(page, "needs-nothing") == []


@pytest.mark.parametrize("width", [320, 1280])
def test_every_page_is_reached_by_keyboard_and_shows_where_it_is(page, server, width):
    page.set_viewport_size({**PHONE, "width": width})
    page.goto(f"{server.url}/settings/")
    expect(page.locator(".top .pages")).to_have_count(0)
    for group, pages in GROUPS.items():
        press(page, row(page, "Main").get_by_role("link", name=group))
        expect(row(page, group).get_by_role("link")).to_have_text(list(pages))
        for number, (label, address) in enumerate(pages.items()):
            if number:
                press(page, row(page, group).get_by_role("link", name=label))
            expect(page).to_have_url(re.compile(rf"/~\w+/{address}$"))
            expect(page.locator(".top [aria-current]")).to_have_text([group, label])
            expect(needs_you(page)).to_be_in_viewport(ratio=1)
            assert page.locator(".top").evaluate("top => top.scrollWidth") <= width

    page.locator(".skip").focus()
    tab_to(page, page.get_by_role("button", name="owner"))
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(row(page, "Account").get_by_role("link", name="Settings")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="owner")).to_be_focused()


def test_a_page_of_one_thing_belongs_to_its_list(page, server):
    run = server.start_run("Count", brief=brief_of(["true"]), mode="auto", until="success")
    for address, current in [
        (f"runs/{run['id']}/", ["Runs", "All runs"]),
        ("patterns/rate-limit/", ["Library", "Patterns"]),
    ]:
        page.goto(f"{server.url}/{address}")
        expect(page.locator(".top [aria-current]")).to_have_text(current)


def test_the_links_stay_in_view_at_the_end_of_a_long_conversation(page, server):
    page.goto(f"{server.url}/assistant/")
    for _ in range(3):
        say(page, "/help")
    page.wait_for_function("() => scrollY > 0")
    expect(needs_you(page)).to_be_in_viewport(ratio=1)
    click(page, "owner")
    expect(page.get_by_role("link", name="Settings", exact=True)).to_be_in_viewport(ratio=1)


def test_the_admin_leads_back_to_what_waits(page, server):
    page.goto(f"{server.url}/admin/")
    expect(page.locator("#nav-sidebar-apps h2")).to_have_text(["Runs", "Library", "Team"])
    page.get_by_role("link", name="Needs you").click()
    expect(page.get_by_role("heading", name="Needs you")).to_be_visible()

"""Every page, in light on a desktop and in dark on a phone, as axe and a ruler judge it."""

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, click, findings, watch
from tests.web.processes import brief_of, held_until

pytestmark = pytest.mark.long

SOURCE = '# Totals\\ndef total(prices):\\n    return round(sum(prices), 2) or "none"\\n'
COLOURS = r"for n in 0 1 2 3 4 5 6 7; do printf '\033[3%dm text \033[4%dm back \033[0m' $n $n; done"


def test_the_brief_and_its_editor(page, server):
    goal = "A REST API for books (title, author, year) and reviews"
    watch(page, server, server.start_run(goal, until="pending"))
    found = findings(page, "brief")
    page.get_by_role("link", name="Edit the checks").click()
    assert found + findings(page, "editor") == []


def test_a_run_from_its_question_to_its_result(page, server, tmp_path):
    (tmp_path / "old.txt").write_text("same\n" * 9)
    (tmp_path / "shop.py").write_text("def total(prices):\n    return 0\n")
    (server.home / "config.toml").write_text('[permissions]\nshell_exec = "ask"\n')
    change = rf"printf '{SOURCE}' > shop.py; mkdir doc; mv old.txt doc; printf '\0' > logo.png"
    brief = brief_of(
        [change, f"{COLOURS}; {held_until('go')}"],
        ["echo 'The total is wrong'; exit 1"],
        ["echo '# round' >> shop.py"],
        check="grep round shop.py",
    )
    fields = {"folder": str(tmp_path), "mode": "auto", "compare": True, "brief": brief}
    run = server.start_run("Make the totals add up", **fields, until="pending")
    watch(page, server, run)
    found = findings(page, "question")
    click(page, "Allow shell_exec for this run")
    expect(page.locator(".log .fg-red").first).to_be_visible()
    page.get_by_label("Search the output").fill("total")
    expect(page.locator(".matches")).to_be_visible()
    found += findings(page, "live")
    server.release(run["id"], "go", path="A")
    expect(page.locator(".tree")).to_be_visible()
    found += findings(page, "result")
    page.goto(f"{page.url}changes/?path=A")
    found += findings(page, "changes")
    page.goto(server.url)
    page.get_by_text("Checks and controls").click()
    found += findings(page, "home")
    page.locator("#folder").fill(str(tmp_path.parent))
    click(page, "Browse")
    expect(page.locator(".inside")).to_be_visible()
    assert found + findings(page, "picker") == []


@pytest.mark.parametrize("name", ["templates", "patterns", "insights", "search", "settings"])
def test_the_other_pages(page, server, name):
    page.goto(f"{server.url}/{name}/?q=totals" if name == "search" else f"{server.url}/{name}/")
    found = findings(page, name)
    details = page.locator(f"main a[href*='/{name}/']:not([href*='?'])")
    if details.count():
        page.goto(server.url + details.first.get_attribute("href"))
        found += findings(page, f"{name}-one")
    assert found == []


def test_signing_in(page, server):
    page.goto(server.url)
    page.set_viewport_size(PHONE)
    click(page, "owner")
    expect(page.get_by_role("link", name="Settings")).to_be_in_viewport(ratio=1)
    click(page, "Sign out")
    assert findings(page, "sign-in") == []

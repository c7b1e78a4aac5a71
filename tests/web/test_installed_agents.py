"""Installed agents in the dashboard and the API."""

import pytest
from playwright.sync_api import expect

from tests.acp.fake import Installation, runs, says, writes
from tests.programs import require
from tests.runs.helpers import agent, brief
from tests.web.browsing import MARKUP, click, download, findings, timeline_text, watch

pytestmark = pytest.mark.long

RACE = brief([agent("Greet them.")], [agent("Greet them briefly.")], checks=["grep hello out.txt"])


@pytest.fixture
def two(server, tmp_path):
    require("bwrap")
    installation = Installation(tmp_path)
    installation.file = server.home / "config.toml"
    return installation.add("one"), installation.add("two")


def test_workers_are_chosen_on_the_page_and_their_work_is_shown_live(server, page, two):
    one, other = two
    gate = runs(f"until test -e {one.folder}/go; do sleep 0.05; done; echo Opened $((6 * 7))")
    begun = ["plan", {"Read the notes": "in_progress", MARKUP: "pending"}]
    done = ["plan", {"Read the notes": "completed", MARKUP: "completed"}]
    one.set_script(
        [says("I will look first."), begun, gate, writes("hello\nall\n"), done, says("Done.")]
    )
    other.set_script([writes("hello\n"), says("Greeted."), ["cost", 0.25]])
    run = server.start_run("Greet them", brief=RACE, until="pending")
    watch(page, server, run)
    page.get_by_label("Worker of path A").select_option("acp:one")
    expect(page.locator("#path-A").get_by_text("It will fail")).to_be_hidden()
    expect(page.locator("#path-A").get_by_text("Chosen", exact=True)).to_be_visible()
    expect(page.locator("#path-B").get_by_text("It will fail")).to_be_visible()
    page.get_by_label("Worker of path B").select_option("acp:two")
    assert findings(page, "workers") == []
    click(page, "Compare all 2")

    plan = page.get_by_role("list", name="The agent's plan", include_hidden=True)
    expect(plan.get_by_label("begun")).to_have_count(1)
    expect(plan).to_contain_text(MARKUP)
    assert findings(page, "workers") == []
    (one.folder / "go").touch()
    expect(plan.locator(".passed")).to_have_count(2)
    expect(page.get_by_role("row", name="Worker acp:one acp:two")).to_be_visible()
    assert server.wait_for(run["id"], "success")["path_used"] == "B"
    told = timeline_text(page)
    assert told.index("I will look first.") < told.index("shell_exec") < told.index("Opened 42")
    assert "Opened 42" in download(page, "Output").read_text()

    page.goto(f"{server.url}/insights")
    expect(page.get_by_role("row", name="acp:two")).to_contain_text("$0.25")
    expect(page.get_by_role("row", name="acp:one")).to_contain_text("unknown")
    assert findings(page, "workers") == []
    page.goto(f"{server.url}/settings")
    expect(page.locator(".finding", has_text="To use it: --model acp:two")).to_be_visible()


def test_workers_are_chosen_in_the_api(server, two):
    two[1].set_script([writes("hello\n")])
    run = server.start_run(brief=RACE, workers={"A": "acp:one"}, until="pending")
    approve = f"/api/runs/{run['id']}/approve"
    refused = server.api.post(approve, json={"workers": {"A": "acp:three"}})
    assert refused.status_code in (400, 422) and "There is no agent" in refused.text
    server.api.post(approve, json={"path": "A", "workers": {"A": "acp:two"}})
    assert server.wait_for(run["id"], "success")["attempts"][0]["worker"] == "acp:two"

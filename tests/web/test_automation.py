"""Schedules and the assistant, in a browser."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.automation.support import GOAL, PLAYBOOK
from tests.model_server import ModelServer, use
from tests.web.browsing import MARKUP, badge, click, expect_refusals, findings, say
from tests.web.processes import Server, brief_of, eventually

pytestmark = pytest.mark.long

WRITES = brief_of(["echo done > out.txt"], check="test -e out.txt")


@pytest.fixture(scope="module")
def model():
    with ModelServer() as fake:
        yield fake


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, model):
    """It knows where the fake model is, but has none until config.toml names it."""
    home = tmp_path_factory.mktemp("home")
    (home / "playbooks").mkdir()
    (home / "playbooks" / "sorting.yaml").write_text(PLAYBOOK)
    server = Server(home, **model.env("openai") | {"XYGLUE_MODEL": "", "TZ": "UTC"}).start()
    yield server
    server.stop()


def connect_the_model(server):
    (server.home / "config.toml").write_text('model = "openai:m"')


def add_schedule(page, server, goal, folder=""):
    page.goto(f"{server.url}/schedules/")
    page.get_by_role("textbox", name="Goal").fill(goal)
    page.locator("#folder").fill(str(folder))
    with page.expect_navigation():
        click(page, "Add the schedule")


def newest_schedule(server):
    return server.api.get("/api/schedules").json()["items"][-1]


def test_a_diff_stays_under_the_goal_that_made_it(server, page, project):
    add_schedule(page, server, GOAL, project)
    expect(page.locator(".callout.warn")).to_have_count(0)
    schedule = page.url
    click(page, "Run now")
    expect(badge(page)).to_have_text("Verified")
    page.goto(schedule)
    page.get_by_text("Edit", exact=True).click()
    page.get_by_role("textbox", name="Goal").fill(f"Write a poem {MARKUP}")
    click(page, "Save")
    expect(page.get_by_text(f"For the earlier goal: {GOAL}")).to_be_visible()
    assert findings(page, "schedule") == []
    page.goto(server.url)
    waiting = page.locator(".waiting li", has_text="Verified diff")
    expect(waiting.locator("strong")).to_have_text(GOAL)


def test_a_schedule_that_cannot_work_says_so_for_as_long_as_that_holds(server, page, project):
    warning = page.locator(".callout.warn")
    add_schedule(page, server, "Write a poem", project)
    expect(warning).to_contain_text("no model is connected")
    connect_the_model(server)
    page.reload()
    expect(warning).to_have_count(0)
    shutil.rmtree(project)
    page.reload()
    expect(warning).to_contain_text("Its runs cannot start")
    add_schedule(page, server, "upgrade the dependencies")
    expect(warning).to_contain_text("It names no folder")
    add_schedule(page, server, "a REST API for books")
    expect(warning).to_have_count(0)


def test_a_schedules_error_shows_in_its_form(server, page, project, console):
    add_schedule(page, server, GOAL, project)
    page.get_by_text("Edit", exact=True).click()
    page.get_by_text("Checks and limits").click()
    page.get_by_label("Dollars for each run").fill("-1")
    click(page, "Save")
    alert = page.locator(".schedule-form").get_by_role("alert")
    expect(alert).to_contain_text("Dollars for each run: should be greater than 0")
    expect(alert).to_be_in_viewport()
    assert findings(page, "schedule-refused") == []
    expect_refusals(console)


def test_a_schedule_from_the_chat_has_the_browsers_time_zone(server, page, model):
    browser = page.context.new_cdp_session(page)
    browser.send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    page.goto(f"{server.url}/assistant/")
    answer = say(page, "/schedule @daily Write a poem")
    expect(answer).to_contain_text("(Asia/Tokyo)")
    expect(answer).to_contain_text("no model is connected")
    connect_the_model(server)
    model.set_script([use("add_schedule", goal="Water the ferns", cron="0 9 * * *"), "It is set."])
    say(page, "Have the ferns watered at nine")
    expect(page.get_by_text("It is set.")).to_be_visible()
    made = newest_schedule(server)
    assert (made["goal"], made["timezone"]) == ("Water the ferns", "Asia/Tokyo")
    assert "Asia/Tokyo" in model.requests[0].texts[0]
    done = server.api.get("/api/activity?q=ferns").json()["items"]
    assert [change["by"] for change in done] == ["the assistant, for owner"]
    browser.detach()


def test_run_and_apply_take_a_folder(server, page, project, tmp_path):
    spaced = shutil.copytree(project, tmp_path / "my notes")
    page.goto(f"{server.url}/assistant/")
    for text in (f"/run {GOAL} --folder {spaced}", f'/run --folder "{spaced}" {GOAL}'):
        expect(say(page, text)).to_contain_text(f"in {spaced}.")
    expect(say(page, f"/run --folder {project}")).to_contain_text("Give the goal and one folder")
    run = server.start_run(brief=WRITES, mode="auto", until="success")["id"][:8]
    expect(say(page, f"/apply {run}")).to_contain_text(f"/apply {run} --folder DIR")
    expect(say(page, f"/apply {run} --folder {tmp_path}/new")).to_contain_text("Applied")
    expect(say(page, f"/apply {run} {spaced}")).to_contain_text("Applied")
    assert (tmp_path / "new" / "out.txt").exists() and (spaced / "out.txt").exists()


def test_approve_means_the_revision_on_screen(server, page):
    run = server.start_run(brief=WRITES, until="pending")["id"]
    page.goto(f"{server.url}/assistant/")
    server.api.patch(f"/api/runs/{run}/brief", json={"protect": ["two"]})
    expect(page.get_by_text("The Brief, revision 2")).to_be_visible()
    # Another reader brings the next revision into the history, but this page does not hear of it.
    page.route("**/latest/*", lambda route: route.fulfill(status=204))
    server.api.patch(f"/api/runs/{run}/brief", json={"protect": ["three"]})
    eventually(lambda: "revision 3" in server.api.get("/api/assistant/messages").text)
    expect(say(page, f"/approve {run} A")).to_contain_text("you saw revision 2")
    expect(say(page, f"/approve {run} A")).to_contain_text("Approved path A")
    server.wait_for(run, "success")

    server.api.delete(f"/api/runs/{run}?force=true")
    page.reload()
    expect(page.locator(".said", has_text="Approved path A").get_by_text("deleted")).to_be_visible()
    expect(page.locator(f"a[href*='{run}']")).to_have_count(0)
    assert findings(page, "assistant") == []

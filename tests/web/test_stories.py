"""Acting on a run from its pages: finding it, changing its Brief, comparing, and following up."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import (
    MARKUP,
    badge,
    click,
    download,
    shown_run,
    tab_to,
    timeline_text,
    watch,
)
from tests.web.processes import brief_of, held_until

pytestmark = pytest.mark.long

BOOKS = "A REST API for books (title, author)"


def test_a_folder_is_picked_by_browsing_and_is_then_a_recent_one(page, server, tmp_path):
    page.goto(server.url)
    project = tmp_path / "a & b" / MARKUP
    project.mkdir(parents=True)
    page.locator("#folder").fill(str(tmp_path / "half a na"))
    click(page, "Browse")
    click(page, "a & b")
    click(page, MARKUP)
    expect(page.locator("#picker h3").last).to_contain_text(MARKUP)
    click(page, "Use this folder")
    expect(page.locator("#folder")).to_have_value(str(project))

    server.start_run(folder=str(project), brief=brief_of(["true"]))
    page.goto(server.url)
    page.get_by_role("link", name="Clean up the lint").click()
    page.locator(".recent").get_by_role("button", name=str(project)).click()
    expect(page.locator("#folder")).to_have_value(str(project))
    expect(page.locator("#goal")).to_have_value("Clean up the lint")


def test_runs_are_searched_and_filtered_live_and_the_tab_counts_what_waits(page, server):
    page.goto(server.url)
    waiting = len(server.api.get("/api/needs-you").json()["runs"])
    kept = server.start_run("Feed the quokka", brief=brief_of(["true"]), until="pending")
    lost = server.start_run("Wash the quokka", brief=brief_of(["true"]), until="pending")
    expect(page).to_have_title(re.compile(rf"^\({waiting + 2}\) "))
    page.keyboard.press("/")
    page.keyboard.type("quokka\n")
    listed = page.locator("[data-region=board] strong")
    expect(listed).to_have_text(["Wash the quokka", "Feed the quokka"])
    page.get_by_role("link", name="Cancelled", exact=True).click()
    expect(page.locator(".empty")).to_contain_text("No run matches")
    server.api.post(f"/api/runs/{lost['id']}/reject")
    expect(listed).to_have_text(["Wash the quokka"])
    expect(page.locator(f"#waiting-{lost['id']}")).to_have_count(0)
    expect(page.locator(f"#waiting-{kept['id']}")).to_be_visible()
    expect(page).to_have_title(re.compile(rf"^\({waiting + 1}\) "))


def test_a_habit_becomes_physics_with_a_remark_and_the_new_brief_is_rejected(page, server):
    watch(page, server, server.start_run(BOOKS, until="pending"))
    line = page.locator(".grid tr", has=page.get_by_text("A web framework", exact=True))
    expect(line.locator("td")).to_have_text(["breaks", "keeps", "keeps"])
    line.get_by_role("checkbox").check()
    page.locator("[name=remark]").fill("Keep it small")
    click(page, "Think again")
    expect(page.locator(".authors")).to_contain_text("Revision 2")
    expect(line.locator(".kind")).to_have_text("Physics")
    expect(page.locator(".timeline")).to_contain_text("“Keep it small”")

    page.get_by_label("Model", exact=True).fill("anthropic:claude-haiku-5-5")
    click(page, "Use it")
    expect(page.locator(".timeline")).to_contain_text("chose the model anthropic:claude-haiku-5-5")
    click(page, "Reject…")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.type("Not today\n")
    expect(badge(page)).to_have_text("Cancelled")
    expect(page.locator("[data-region=result]")).to_contain_text("Not today")


def test_steps_and_checks_are_edited_and_a_stale_tab_cannot_approve(page, server, console):
    brief = brief_of(["echo one >> log", "exit 1", "echo three >> log"], ["true"], check="false")
    exact = {"id": "file", "tool": "write_file", "params": {"path": "w", "content": "\na\r\nb\n"}}
    brief["paths"][0]["steps"].append(exact)
    run = server.start_run(brief=brief, until="pending")
    watch(page, server, run)
    page.get_by_role("link", name="Edit the steps of A").click()
    rows = page.locator("fieldset")
    rows.nth(0).get_by_label("command").fill("echo first >> log")
    rows.nth(1).get_by_label("Remove").check()
    click(page, "Add another step")
    rows.last.get_by_label("what to do").fill("echo added >> log")
    for _ in range(3):
        page.locator("fieldset:last-child [data-moves=up], [data-moves=up]:focus").first.click()
    click(page, "Save the Brief")
    page.get_by_role("link", name="Edit the checks").click()
    rows.first.get_by_label("command").fill(" ")
    click(page, "Save the Brief")
    expect(page.get_by_role("alert")).to_contain_text("Check “it is done”, command: ")
    assert "422" in console.pop()
    rows.first.get_by_label("command").fill("grep added log")
    click(page, "Save the Brief")
    expect(page.locator(".authors")).to_contain_text("Revision 3")
    assert shown_run(page, server)["brief"]["paths"][0]["steps"][-1]["params"] == exact["params"]

    # The page does not hear of the next revision.
    page.route("**/regions/**", lambda route: route.fulfill(status=204))
    edited = server.api.patch(
        f"/api/runs/{run['id']}/brief", json={"revision": 3, "protect": ["x"]}
    )
    assert edited.status_code == 200, edited.text
    click(page, "Approve A")
    expect(page.get_by_role("alert")).to_contain_text("you saw revision 3")
    assert "409" in console.pop()
    page.unroute("**/regions/**")
    click(page, "Approve A")
    expect(badge(page)).to_have_text("Verified")
    expect(page.locator("#file-0 .added td:last-child")).to_have_text(["first", "added", "three"])


def test_by_keyboard_alone_a_path_runs_without_falling_through_and_is_deleted(page, server):
    run = server.start_run(brief=brief_of(["echo broken; exit 3"], ["true"]), until="pending")
    watch(page, server, run)
    tab_to(page, page.get_by_label("No fall-through"))
    page.keyboard.press("Enter")
    page.keyboard.press("Space")
    expect(page.locator(".path-A .choose small:visible")).to_have_text("If it fails, the run ends.")
    tab_to(page, page.get_by_role("button", name="Approve A"))
    page.keyboard.press("Enter")
    expect(badge(page)).to_have_text("Failed")
    expect(page.locator(".log", has_text="broken").first).to_be_visible()
    assert shown_run(page, server)["paths_attempted"] == ["A"]
    tab_to(page, page.get_by_role("button", name="Delete…"))
    page.keyboard.press("Enter")
    # The panel takes the focus a moment after it opens.
    expect(page.get_by_role("button", name="Keep it")).to_be_focused()
    tab_to(page, page.get_by_role("button", name="Delete the run"))
    page.keyboard.press("Enter")
    page.wait_for_url(f"{server.url}/~*/")
    assert server.api.get(f"/api/runs/{run['id']}").status_code == 404


def test_three_paths_are_compared_and_the_one_liked_is_applied(page, server, tmp_path):
    paths = ["echo a > out"], ["exit 1"], [f"{held_until('go')}; seq 5 > out"]
    run = server.start_run(folder=str(tmp_path), brief=brief_of(*paths, check="test -e out"))
    watch(page, server, run)
    click(page, "Compare all 3")
    outcomes = page.locator(".compare tbody tr:first-child .badge")
    expect(page.locator("[data-track=C] .running")).to_be_visible()
    expect(page.locator("[data-track=B] .failed").first).to_be_visible()
    server.release(run["id"], "go", path="C")
    expect(outcomes).to_have_text(["Verified", "Failed", "Verified"])
    expect(page.locator(".compare .plus")).to_have_text(["+1", "+5"])
    click(page, "Apply C")
    expect(page.locator(".deliver")).to_contain_text("Path C is applied")
    assert (tmp_path / "out").read_text() == "1\n2\n3\n4\n5\n"
    expect(page.locator("#changes .added")).to_have_count(5)
    assert "+5" in download(page, "Download the patch").read_text()


def test_a_step_shows_its_own_change_and_a_follow_up_starts_from_the_result(page, server):
    steps = ["mkdir -p a/b; echo 'def one(): pass' > a/b/one.py", "seq 400 > long; touch empty"]
    run = server.start_run(mode="auto", brief=brief_of(steps), until="success")
    watch(page, server, run)
    expect(page.locator(".tree")).to_contain_text("a/b")
    expect(page.locator(".diff .fg-magenta")).to_have_text(["def", "pass"])
    page.locator(".tree").get_by_role("link", name="long").click()
    expect(page.locator(".file:target .added")).to_have_count(400)

    page.locator("[data-track=A] span").first.click()
    page.get_by_role("link", name="What this step changed").click()
    expect(page.locator(".file summary .mono")).to_have_text(["a/b/one.py"])

    page.go_back()
    page.get_by_text("Follow up, starting").click()
    page.get_by_label("The next goal").fill(BOOKS)
    click(page, "Think it through")
    expect(badge(page)).to_have_text("Brief ready")
    assert shown_run(page, server)["follows"] == run["id"]
    server.api.post(f"/api/runs/{shown_run(page, server)['id']}/reject")

    page.locator(".facts span", has_text="Follows").get_by_role("link").click()
    click(page, "Delete…")
    page.get_by_label("Lose its result").check()
    click(page, "Delete the run")
    page.wait_for_url(f"{server.url}/~*/")
    assert not (server.home / "runs" / run["id"]).exists()


def test_output_keeps_its_colours_and_all_of_a_flood_can_be_searched(page, server):
    script = rf"{held_until('go')}; seq 100000; printf '\033[1;31m%s\033[0m end\n' '{MARKUP}'"
    brief = brief_of(["true", "true", script])
    brief["paths"][0]["steps"][1]["needs"] = []
    brief["paths"][0]["steps"][2]["needs"] = ["step 1", "step 2"]
    run = server.start_run(mode="auto", brief=brief)
    watch(page, server, run)
    expect(page.locator(".graph .running text")).to_have_text("step 3")
    expect(page.locator(".graph path")).to_have_count(2)
    server.release(run["id"], "go")
    expect(page.locator(".graph .passed")).to_have_count(3)
    expect(page.locator(".log .bold.fg-red")).to_have_text(MARKUP)
    assert len(timeline_text(page)) < 200_000

    page.get_by_label("Search the output").fill("1234")
    expect(page.locator(".matches")).to_contain_text("20 lines")
    expect(page.locator(".matches div p").first).to_have_text("12341234")
    page.get_by_label("Search the output").fill("<IMG")
    expect(page.locator(".matches samp")).to_have_text([f"{MARKUP} end"])


def test_the_page_holds_still_while_what_is_above_the_reader_changes(page, server):
    steps = [f"seq 30; {held_until('go')}", *["true"] * 12, f"seq 30; {held_until('end')}", "true"]
    run = server.start_run(mode="auto", brief=brief_of(steps))
    page.set_viewport_size({"width": 1000, "height": 400})
    watch(page, server, run)
    expect(page.locator(".log")).to_contain_text("30")
    # Some browsers do no anchoring of their own.
    page.evaluate("document.body.style.overflowAnchor = 'none'")
    read = page.locator(".step > summary", has_text="step 12")
    read.hover()
    place = read.bounding_box()["y"]
    server.release(run["id"], "go")
    expect(page.locator(".log")).to_have_count(2)
    assert abs(read.bounding_box()["y"] - place) < 2
    server.release(run["id"], "end")
    expect(page.locator(".verdict")).to_be_attached()
    assert abs(read.bounding_box()["y"] - place) < 2

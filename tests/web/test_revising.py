"""What a person typed or decided about a Brief is never dropped in silence."""

import pytest
from playwright.sync_api import expect

from tests.web.browsing import MARKUP, badge, click, findings, shown_run, watch
from tests.web.processes import brief_of, held_until

pytestmark = pytest.mark.long

BOOKS = "A REST API for books (title, author)"
HAIKU = "anthropic:claude-haiku-5-5"


def open_brief(page, server, goal=BOOKS, **fields):
    run = server.start_run(goal, "pending", **fields)
    watch(page, server, run)
    return run


def at_revision(page, number):
    expect(page.locator(".authors")).to_contain_text(f"Revision {number} ·")


def think_again(page, revision, remark=""):
    page.locator("#remark").fill(remark)
    click(page, "Think again")
    at_revision(page, revision)


def physics(page):
    return page.locator("tr.physics strong").all_inner_texts()


def add_a_check(page):
    page.get_by_role("link", name="Edit the checks").click()
    row = page.locator("#rows > fieldset").last
    row.locator(".name").fill("it has a licence")
    row.locator("textarea").fill("test -f LICENSE")
    page.locator("[name=protect]").fill("docs/**")
    click(page, "Save the Brief")


def test_thinking_again_keeps_the_checks_and_protected_files_that_were_added(page, server):
    open_brief(page, server)
    add_a_check(page)
    think_again(page, 3, "use FastAPI")
    think_again(page, 4)
    checks = page.locator("[aria-labelledby=checks]")
    for kept in ("it has a licence", "test -f LICENSE", "docs/**"):
        expect(checks).to_contain_text(kept)

    click(page, "Reject…")
    click(page, "Reject the Brief")
    page.get_by_role("link", name="Try again").click()
    expect(page.locator("#goal")).to_have_value(f"{BOOKS}\nuse FastAPI")
    expect(page.locator("[name=checks]")).to_have_value("test -f LICENSE")
    expect(page.locator("[name=protect]")).to_have_value("docs/**")


def test_approving_never_passes_over_a_flip_a_remark_or_a_model(page, server, console):
    open_brief(page, server, "Back up the photos every night")
    flip = page.locator("tr.habit").get_by_role("checkbox").first
    flip.check()
    click(page, "Approve A")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was approved")
    expect(flip).to_be_checked()
    assert findings(page, "approval-refused") == []
    flip.uncheck()
    page.locator("#remark").fill("Keep a week of them")
    click(page, "Compare all 3")
    expect(page.get_by_role("alert")).to_contain_text("your remark")
    expect(page.locator("#remark")).to_have_value("Keep a week of them")
    assert shown_run(page, server)["status"] == "pending"
    assert all("409" in complaint for complaint in console)
    console.clear()

    run = open_brief(page, server, brief=brief_of(["true"]))
    page.get_by_label("Model", exact=True).fill(HAIKU)
    click(page, "Approve A")
    server.wait_for(run["id"], "success")
    expect(page.locator(".timeline")).to_contain_text(f"chose the model {HAIKU}")


def test_a_remark_outlives_other_buttons_and_pages_until_it_is_sent(page, server):
    run = open_brief(page, server)
    remark, flip = page.locator("#remark"), page.locator("tr.habit").get_by_role("checkbox").last
    remark.fill(f"Keep it small {MARKUP}")
    flip.check()
    add_a_check(page)
    expect(remark).to_have_value(f"Keep it small {MARKUP}")
    page.wait_for_selector("[data-connected]")
    server.api.patch(f"/api/runs/{run['id']}/brief", json={"protect": ["a"]}).raise_for_status()
    at_revision(page, 3)
    expect(flip).to_be_checked()
    remark.press("Control+Enter")
    at_revision(page, 4)
    expect(remark).to_have_value("")
    expect(page.locator(".grid :checked")).to_have_count(0)

    remark.fill("Smaller still")
    page.get_by_label("Model", exact=True).fill(HAIKU)
    page.keyboard.press("Enter")
    expect(page.locator(".timeline")).to_contain_text("chose the model")
    expect(remark).to_have_value("Smaller still")
    assert shown_run(page, server)["status"] == "pending"


def test_a_habit_that_is_flipped_twice_is_as_it_was(page, server):
    open_brief(page, server)
    name = page.locator("tr.habit strong").last.inner_text()
    line = page.locator(".grid tr", has=page.get_by_text(name, exact=True))
    before = line.locator(".about").inner_text()
    for revision in (2, 3):
        line.get_by_role("checkbox").check()
        think_again(page, revision)
    assert line.locator(".about").inner_text() == before


def test_a_remark_can_be_contradicted_taken_back_or_left_with_its_revision(page, server):
    open_brief(page, server)
    first = shown_run(page, server)["brief"]
    think_again(page, 2, "use PostgreSQL")
    assert "Use PostgreSQL" in physics(page)
    think_again(page, 3, "forget PostgreSQL, use SQLite")
    assert [name for name in physics(page) if "SQL" in name] == ["Use SQLite"]
    assert shown_run(page, server)["brief"]["playbook"] == first["playbook"]

    page.get_by_text("Earlier revisions").click()
    assert findings(page, "revisions") == []
    page.get_by_label("Take back: forget PostgreSQL").check()
    think_again(page, 4)
    assert [name for name in physics(page) if "SQL" in name] == ["Use PostgreSQL"]

    page.get_by_text("Earlier revisions").click()
    click(page, "Go back to revision 1")
    at_revision(page, 5)
    assert shown_run(page, server)["brief"] == first | {"revision": 5}
    think_again(page, 6)
    assert shown_run(page, server)["brief"]["goal"] == BOOKS


def test_a_cancelled_run_can_be_tried_again(page, server):
    run = open_brief(page, server)
    server.api.post(f"/api/runs/{run['id']}/cancel")
    expect(badge(page)).to_have_text("Cancelled")
    assert findings(page, "cancelled") == []
    page.get_by_role("link", name="Try again").click()
    expect(page.locator("#goal")).to_have_value(BOOKS)


def test_applying_keeps_a_half_typed_follow_up(page, server, tmp_path):
    given = brief_of(["touch a"], check="ls a")
    watch(page, server, server.start_run("Go", "success", brief=given, mode="auto"))
    page.get_by_text("Follow up, starting").click()
    page.get_by_label("The next goal").fill("And then b")
    page.get_by_label("Folder to apply to").fill(str(tmp_path / "out"))
    click(page, "Apply")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    expect(page.get_by_label("The next goal")).to_have_value("And then b")
    expect(page.get_by_label("The next goal")).to_be_visible()


def test_approving_in_the_chat_keeps_a_half_typed_message(page, server):
    run = server.start_run("Wait for me", "pending", brief=brief_of([held_until("go")]))
    page.goto(f"{server.url}/assistant/")
    message = page.get_by_label("Your message")
    message.fill(f"/show {run['id'][:8]}")
    message.press("Enter")
    approve = page.locator("li", has_text=run["id"][:8]).get_by_role("button", name="Approve A")
    expect(approve.last).to_be_visible()
    expect(message).to_have_value("")
    message.fill("Half a thought")
    with page.expect_navigation():
        approve.last.click()
    expect(message).to_have_value("Half a thought")
    server.release(run["id"], "go")
    server.wait_for(run["id"], "success")

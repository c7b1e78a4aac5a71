"""Activity lists what was done, by whatever way it came, and nothing that was refused."""

import pytest
from playwright.sync_api import expect

from tests.web.browsing import MARKUP, click, expect_refusals, findings, say, watch
from tests.web.processes import brief_of

pytestmark = pytest.mark.long

WRITES = brief_of(["echo done > out.txt"], check="test -e out.txt")


def listed(page, server, words):
    """Oldest first, each as who, what and to what."""
    page.goto(f"{server.url}/activity/?q={words}")
    rows = page.locator(".activity tbody tr").all()
    return [tuple(row.locator("td").all_inner_texts()[1:]) for row in reversed(rows)]


def test_what_the_assistant_does_is_listed_by_name(server, page, project):
    taken = server.start_run("Write it", brief=WRITES, folder=str(project), until="pending")["id"]
    dropped = server.start_run(f"Drop {MARKUP}", brief=WRITES, until="pending")["id"]
    page.goto(f"{server.url}/assistant/")
    say(page, f"/approve {taken} A 1")
    server.wait_for(taken, "success")
    for command in (f"/apply {taken}", f"/cancel {dropped}", f"/cancel {taken}", "/remember Kiwi"):
        say(page, command)
    number = (
        say(page, "/schedule @daily Water the ferns")
        .inner_text()
        .split("Schedule ")[1]
        .split(":")[0]
    )
    for command in ("pause", "pause", "unpause", "unschedule", "unschedule"):
        say(page, f"/{command} {number}")

    name = f"Run {taken[:8]}: Write it"
    assert listed(page, server, taken) == [
        ("owner", "Started", name),
        ("owner", "Approved path A", name),
        ("owner", f"Applied path A, to {project}", name),
    ]
    assert listed(page, server, dropped)[1:] == [
        ("owner", "Cancelled", f"Run {dropped[:8]}: Drop {MARKUP}")
    ]
    assert listed(page, server, "ferns") == [
        ("owner", what, f"Schedule {number}: Water the ferns")
        for what in ("Added", "Paused", "Resumed", "Deleted")
    ]
    expect(page.locator(".activity a")).to_have_count(0)
    [(_, what, subject)] = listed(page, server, "kiwi")
    assert what == "Added" and subject.endswith(": Kiwi")
    listed(page, server, "")
    assert findings(page, "activity") == []
    watch(page, server, {"id": dropped})
    expect(page.locator(".run-header")).to_contain_text("Cancelled by owner")


def test_a_refused_delete_is_not_listed_and_a_deleted_run_keeps_its_name(server, page, console):
    run = server.start_run("Keep me", brief=WRITES, mode="auto", until="success")
    watch(page, server, run)
    assert server.api.delete(f"/api/runs/{run['id']}").status_code == 409
    click(page, "Delete…")
    page.get_by_label("Lose its result").check()
    click(page, "Delete the run")
    expect(page.get_by_label("What do you want done?")).to_be_visible()
    name = f"Run {run['id'][:8]}: Keep me"
    assert listed(page, server, run["id"]) == [("owner", w, name) for w in ("Started", "Deleted")]
    expect(page.locator(".activity a")).to_have_count(0)
    expect_refusals(console)


def test_a_running_run_that_the_command_line_cancels_says_who_did(server, page):
    run = server.start_run("Wait", brief=brief_of(["sleep 60"]), mode="auto", until="running")
    watch(page, server, run)
    assert server.command("cancel", run["id"]).wait() == 0
    who = server.wait_for(run["id"], "cancelled")["cancelled_by"]
    expect(page.locator(".run-header")).to_contain_text(f"Cancelled by {who}")
    assert listed(page, server, run["id"])[-1][:2] == (who, "Cancelled")

"""Taking a result from its page: follow-ups, reviews, failed paths, branches and pull requests."""

import os

import pytest
from playwright.sync_api import expect

from tests.delivery.github_server import GitHub
from tests.model_server import ModelServer, use
from tests.programs import require
from tests.web.browsing import MARKUP, badge, click, findings, shown_run, watch
from tests.web.processes import Server, brief_of
from tests.workspace.folders import LINES, git, repository

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def github(tmp_path_factory):
    require("gh")
    with GitHub(tmp_path_factory.mktemp("github")) as fake:
        yield fake


@pytest.fixture(scope="module")
def model():
    with ModelServer() as fake:
        yield fake


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, github, model):
    unsigned = {"GIT_CONFIG_GLOBAL": os.devnull}
    environment = github.environment() | model.env() | unsigned
    server = Server(tmp_path_factory.mktemp("home"), **environment).start()
    yield server
    server.stop()


def finished(server, project, *paths, check=None, until="success", **more):
    start = {} if "follows" in more else {"folder": str(project)}
    brief = brief_of(*paths, check=check)
    return server.start_run(brief=brief, mode="auto", until=until, **start, **more)


def names_in(project):
    return sorted(file.name for file in project.iterdir() if file.name != ".git")


def follow_up(page, server, command, path=None):
    """Its Brief is then given the one command, since the fake model has nothing to say."""
    page.get_by_text("Follow up, starting from this result").click()
    if path:
        page.get_by_label("Start from").select_option(path)
    page.get_by_label("The next goal").fill("Go on")
    click(page, "Think it through")
    expect(badge(page)).to_have_text("Brief ready")
    run = shown_run(page, server)
    server.api.patch(f"/api/runs/{run['id']}/brief", json={"paths": brief_of([command])["paths"]})
    server.api.post(f"/api/runs/{run['id']}/approve", json={"path": "A"})
    watch(page, server, server.wait_for(run["id"], "success"))


def done(server, words):
    listed = server.api.get("/api/activity", params={"q": words}).json()["items"]
    return [change["what"] for change in reversed(listed)]


def refusal(page, console):
    expect(page.get_by_role("alert").first).to_be_visible()
    assert "status of 4" in console.pop()
    return page.get_by_role("alert").first


def test_a_follow_up_starts_from_the_applied_path_or_a_picked_one(
    page, server, project, model, console
):
    model.set_script(lambda _: "I cannot say.")
    paths = (["echo A > mine"], ["echo B > mine; touch b"], ["false"])
    run = finished(server, project, *paths, compare=True, goal="Compare the quolls")
    watch(page, server, run)
    assert run["path_used"] == "A"
    click(page, "Apply B unverified")
    expect(page.locator("#verdict")).to_have_text("Unproven on path B")
    expect(page.locator(".verdict .output")).to_contain_text("2 files changed")
    expect(page.locator(".compare th", has_text="Best")).to_contain_text("A")
    page.goto(server.url)
    expect(page.get_by_role("link", name="Compare the quolls")).to_contain_text("path B · applied")

    watch(page, server, run)
    follow_up(page, server, "cp mine copy", path="A")
    click(page, "Apply unverified")
    expect(refusal(page, console)).to_contain_text("has path B")
    watch(page, server, run)
    follow_up(page, server, "cp mine copy")
    click(page, "Apply unverified")
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    assert (project / "copy").read_text() == "B\n"


def test_the_follow_up_of_a_deleted_run_brings_the_whole_result(page, server, project):
    first = finished(server, project, ["echo 1 > library"])
    second = finished(server, project, ["cp library user"], follows=first["id"])
    watch(page, server, first)
    click(page, "Delete…")
    page.get_by_label("Lose its result").check()
    click(page, "Delete the run")
    page.wait_for_url(lambda url: "/runs/" not in url)
    watch(page, server, second)
    click(page, "Apply unverified")
    expect(page.locator(".timeline")).to_contain_text("2 files changed")
    assert names_in(project) == ["library", "notes.txt", "user"]


def test_an_undo_waits_for_that_of_the_follow_up(page, server, project, console):
    first = finished(server, project, ["echo 1 > library"])
    second = finished(server, project, ["cp library user"], follows=first["id"])
    for run in (first, second):
        server.api.post(f"/api/runs/{run['id']}/apply")
    watch(page, server, first)
    click(page, "Undo")
    expect(refusal(page, console)).to_contain_text("Undo the follow-up first")
    assert names_in(project) == ["library", "notes.txt", "user"]
    for run in (second, first):
        watch(page, server, run)
        click(page, "Undo")
        expect(page.get_by_role("button", name="Apply unverified")).to_be_visible()
    assert names_in(project) == ["notes.txt"]


def test_a_review_goes_back_and_its_result_updates_the_pull_request(
    page, server, project, github, model, console
):
    repository(project, {"a.txt": LINES})
    git(project, "config", "user.name", "Dev")
    git(project, "config", "user.email", "dev@example.com")
    origin = github.add("acme/shop", project)
    (project / "draft.txt").write_text("uncommitted\n")
    edit = f"sed -e 1s/.*/top/ -e '$s/.*/bottom/' a.txt > b; mv b a.txt; seq 400 > '{MARKUP}'"
    run = finished(server, project, [edit], check="grep top a.txt", goal="Correct the top line")
    watch(page, server, run)
    page.get_by_label("Name of the new branch").fill("main")
    click(page, "Make a branch")
    expect(refusal(page, console)).to_contain_text("never overwritten")
    page.get_by_label("Name of the new branch").fill("fix")
    click(page, "Make a branch")
    expect(page.locator(".delivery")).to_contain_text("uncommitted work in draft.txt")
    click(page, "Open a pull request")
    expect(page.get_by_role("link", name="acme/shop/pull/1")).to_be_visible()

    click(page, "Send back and prove again")
    expect(refusal(page, console)).to_contain_text("nothing to amend")
    page.locator("tr.added", has_text="top").locator("td").nth(1).click()
    page.keyboard.type(f"Shout it. {MARKUP}")
    page.get_by_label("Drop this hunk").last.check()
    folded = page.locator(".file", has_text=MARKUP).first
    folded.locator("summary").click()
    folded.get_by_label("Drop this file").check()
    page.reload()
    expect(page.get_by_label("Comment on new line 1 of a.txt")).to_have_value(f"Shout it. {MARKUP}")
    expect(folded.get_by_label("Drop this file")).to_be_checked()
    expect(page.locator("#amend output")).to_have_text("1 comment, 2 drops")
    folded.locator("summary").click()
    assert findings(page, "review") == []

    model.set_script([use("shell_exec", command="echo TOP >> a.txt"), "It shouts."])
    click(page, "Send back and prove again")
    expect(page.locator(".facts").get_by_text(f"Amends {run['id'][:8]}")).to_be_visible()
    expect(badge(page)).to_have_text("Verified")
    assert f"Shout it. {MARKUP}" in model.requests[-1].texts[0]
    click(page, "Update the pull request")
    expect(page.locator(".delivery")).to_contain_text("Revise the change after review")
    assert git(origin, "show", "fix:a.txt") == LINES.replace("line 1\n", "top\n") + "TOP\n"
    assert git(origin, "ls-tree", "--name-only", "fix").split() == ["a.txt", "notes.txt"]
    assert len(github.pulls) == 1 and "It shouts." in github.pulls[0]["body"]
    watch(page, server, run)
    expect(page.locator(".verdict")).to_contain_text("amends this result")
    expect(page.locator("#amend output")).to_have_text("")
    assert done(server, "Correct the top line") == [
        *("Started", "Made a branch", "Opened a pull request", "Sent a review back"),
        *("Started", "Updated a pull request"),
    ]


def test_a_failed_path_is_applied_only_after_its_warning(page, server, project):
    run = finished(server, project, ["echo 1 > half"], check="false", until="failed")
    assert server.api.post(f"/api/runs/{run['id']}/apply").status_code == 409
    watch(page, server, run)
    page.get_by_role("link", name="What path A changed before it failed").click()
    click(page, "Apply the failed path")
    assert names_in(project) == ["notes.txt"]
    assert findings(page, "failed-path") == []
    page.get_by_label("may be broken or half done").check()
    click(page, "Apply the failed path")
    expect(page.locator("#verdict")).to_have_text("Path A failed, and was taken all the same")
    assert names_in(project) == ["half", "notes.txt"] and findings(page, "failed-applied") == []
    click(page, "Undo")
    expect(page.locator("#verdict")).to_have_text("The run failed")


def test_the_api_amends_and_makes_a_branch(server, project):
    repository(project, {})
    git(project, "config", "user.name", "Dev")
    git(project, "config", "user.email", "dev@example.com")
    finished(server, project, ["touch a b"])
    amended = server.api.post("/api/runs/last/amend", json={"drop": ["b"]})
    assert amended.status_code == 201
    server.wait_for(amended.json()["id"], "success")
    made = server.api.post("/api/runs/last/apply", json={"branch": True}).json()["delivery"]
    assert git(project, "diff", "--name-only", "main", made["branch"]) == "a\n"
    assert done(server, amended.json()["id"]) == ["Started", "Made a branch"]

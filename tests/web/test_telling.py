"""What a run's page says of attempts, warnings, records and other runs is true."""

import signal

import pytest
from playwright.sync_api import expect

from tests.model_server import ModelServer, use
from tests.runs.helpers import agent, brief, sh
from tests.web.browsing import badge, click, findings, timeline_text, watch
from tests.web.processes import Server, brief_of, held_until

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def model():
    with ModelServer() as fake:
        yield fake


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, model):
    """It knows where the fake model is, but has none until config.toml names it."""
    environment = model.env("openai") | {"XYGLUE_MODEL": ""}
    server = Server(tmp_path_factory.mktemp("home"), **environment).start()
    yield server
    server.stop()


def notes_of(server, run):
    return " ".join(server.api.get(f"/api/runs/{run['id']}").json()["brief"]["notes"])


def test_a_question_names_its_step_and_is_no_attempt(server, page, model):
    (server.home / "config.toml").write_text('model = "openai:m"\npermissions.shell_exec = "ask"')
    model.set_script([*(use("shell_exec", command=f"touch {name}") for name in "xy"), "Done."])
    given = brief([sh("true")], [agent("Touch them.", label="Make the files")])
    run = server.start_run(brief=given, mode="auto", path="B", until="pending")
    assert (run["waiting_for"]["path"], run["waiting_for"]["step"]) == ("B", "s1")
    watch(page, server, run)
    question = page.locator("[data-region=attention]")
    for name in "xy":
        expect(question).to_contain_text(f"touch {name}")
        expect(question.locator(".asker")).to_contain_text("Path B")
        expect(question.locator(".asker")).to_contain_text("Make the files")
        assert findings(page, "question") == []
        click(page, "Allow once")
    expect(page.locator("#verdict")).to_be_visible()
    assert "ttempt" not in timeline_text(page)


def test_a_repeat_gives_its_reason_and_a_deleted_run_is_not_linked(server, page):
    busy = "echo 'HTTP 503 Service Unavailable' >&2; false"
    (server.home / "config.toml").write_text("first_heal_wait = 0.01\nmax_heals_per_step = 1")
    healed = server.start_run(brief=brief_of([busy]), mode="auto", until="failed")
    watch(page, server, healed)
    assert "Attempt 2, after heal 1." in timeline_text(page)

    first = server.start_run(brief=brief_of(["touch a"]), mode="auto", until="success")
    held = brief_of([f"echo begun; {held_until('go')}"])
    run = server.start_run(brief=held, mode="auto", follows=first["id"])
    watch(page, server, run)
    expect(page.locator(".timeline pre")).to_contain_text("begun")
    page.goto("about:blank")
    server.stop(signal.SIGKILL)
    server.start()
    watch(page, server, run)
    expect(page.locator(".timeline")).to_contain_text("since the process that ran it had stopped")
    server.release(run["id"], "go")
    server.wait_for(run["id"], "success")

    for gone, address in [(first, f"/runs/{run['id']}/"), (healed, "/patterns/")]:
        page.goto(server.url + address)
        expect(page.locator(f"a[href*='{gone['id']}']")).to_have_count(1)
        server.api.delete(f"/api/runs/{gone['id']}?force=true")
        page.reload()
        expect(page.get_by_text(f"{gone['id'][:8]} deleted")).to_be_visible()
        expect(page.locator(f"a[href*='{gone['id']}']")).to_have_count(0)


def test_warnings_follow_the_steps_the_checks_and_the_model(server, page):
    run = server.start_run(brief=brief([agent()], [agent()]), until="pending")
    assert "paths A, B need a model" in notes_of(server, run)
    watch(page, server, run)
    expect(page.locator("main")).to_contain_text("has no checks")
    edit = brief([sh("touch x")], [agent()], checks=["test -e x"])
    server.api.patch(f"/api/runs/{run['id']}/brief", json=edit)
    expect(page.locator("main")).not_to_contain_text("has no checks")
    expect(page.get_by_text("It will fail")).to_have_count(1)
    assert "path B need a model" in notes_of(server, run)
    exported = server.api.get(f"/api/runs/{run['id']}/brief?format=json").json()

    (server.home / "config.toml").write_text('model = "openai:m"')
    page.reload()
    expect(page.locator("main")).not_to_contain_text("connect")
    again = server.start_run(brief=exported, until="pending")
    assert notes_of(server, run) == notes_of(server, again) == ""


def test_a_record_is_that_of_the_plan_and_an_import_has_none(server, page):
    goal, plan = "Mark the quolls", brief([sh("touch marked")], checks=["test -e marked"])
    server.start_run(goal, brief=plan, mode="auto", until="success")
    run = server.start_run(goal, until="pending")
    watch(page, server, run)
    expect(page.locator("#path-A")).to_contain_text("won 1 of 1")
    expect(page.locator("main")).to_contain_text("has worked")
    click(page, "Think afresh")
    expect(page.locator("#path-C")).to_be_visible()
    expect(page.locator(".paths")).not_to_contain_text(" won ")

    edited = server.start_run(goal, until="pending")
    paths = edited["brief"]["paths"]
    paths[0]["steps"][0]["params"]["command"] = "touch other"
    server.api.patch(f"/api/runs/{edited['id']}/brief", json={"paths": paths})
    watch(page, server, edited)
    expect(page.locator("main")).not_to_contain_text(" won ")
    expect(page.locator("main")).not_to_contain_text("has worked")

    imported = server.api.post("/api/templates", json={"brief": plan | {"goal": "Tag the bats"}})
    assert imported.status_code == 201
    watch(page, server, server.start_run("Tag the bats", until="pending"))
    expect(page.locator("main")).to_contain_text("unproven")
    expect(page.locator("main")).not_to_contain_text("has worked")


def test_the_compare_table_marks_optional_checks(server, page):
    checks = ["test -e x", {"name": "tidy", "run": "test -e y", "required": False}]
    given = brief([sh("touch x")], [sh("touch x y")], checks=checks)
    watch(page, server, server.start_run(brief=given, mode="auto", compare=True, until="success"))
    expect(badge(page)).to_have_text("Verified")
    expect(page.locator(".compare tr", has_text="optional check")).to_contain_text("tidy")
    assert findings(page, "compare-optional") == []

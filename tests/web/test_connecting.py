"""Connecting a model on the Settings page, and what becomes of its key."""

import tarfile

import pytest
from playwright.sync_api import expect

from tests.acp.fake import Installation, says, writes
from tests.model_server import Failure, ModelServer, use
from tests.programs import require
from tests.runs.helpers import agent, brief
from tests.web.browsing import badge, click, expect_refusals, findings, watch
from tests.web.processes import Server, brief_of

pytestmark = pytest.mark.long

KEY, NEXT_KEY = "entered-key-4f81c2d9e07b", "another-key-90b7aa31c5f2"
WORK = brief([agent("Greet them.")], checks=["grep hello out.txt"])


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    unproxied = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    server = Server(tmp_path_factory.mktemp("home"), **unproxied).start()
    yield server
    server.stop()


@pytest.fixture
def model(server):
    with ModelServer() as fake:
        yield fake
    assert fake.refused == []
    for name in ("credentials.json", "last-calls.json"):
        (server.home / name).unlink(missing_ok=True)


def accepting(key):
    def answer(request):
        if request.key != key:
            return Failure(401, "authentication_error", f"Incorrect key {request.key}")
        if "shell_exec" in request.tools and request.turn == 0:
            return use("shell_exec", command="echo hello > out.txt")
        return "OK"

    return answer


def connect(page, provider, address=None, key=""):
    page.get_by_label("Provider or agent").select_option(provider)
    if address:
        page.get_by_label("The model's name").fill("m")
        page.get_by_label("Key").fill(key)
        page.get_by_label("Address").fill(address)
    with page.expect_navigation():
        click(page, "Test and connect")


def row(page):
    return page.locator(".finding").first


def test_a_provider_is_connected_tested_and_used_with_no_restart(server, page, model, console):
    config = server.home / "config.toml"
    config.write_bytes(
        b'\xef\xbb\xbf# Mine\r\nbudget = 3\r\n\r\n[permissions]\r\nglob = "deny"\r\n'
    )
    model.set_script(accepting(KEY))
    page.goto(f"{server.url}/settings/")
    expect(row(page)).to_contain_text("No model is connected")
    assert findings(page, "settings-unconnected") == []

    connect(page, "openai", f"{model.url}/v1", NEXT_KEY)
    expect(page.locator(".connect").get_by_role("alert")).to_contain_text("refused the key")
    assert NEXT_KEY not in page.content() and not (server.home / "credentials.json").exists()
    expect(page.get_by_label("Address")).to_have_value(f"{model.url}/v1")
    connect(page, "openai", f"{model.url}/v1", f" {KEY} ")
    expect(row(page)).to_contain_text("It answered")
    assert KEY not in page.content() and "# Mine" in config.read_text()
    defaults = server.api.get("/api/settings").json()["defaults"]
    assert (defaults["model"], defaults["budget"]) == (["openai:m"], 3)
    assert server.start_run(brief=WORK, mode="auto", until="success")["verified"]

    # The provider revokes it, and a run is the first to find out.
    model.set_script(accepting(NEXT_KEY))
    paused = server.start_run(brief=WORK, mode="auto", until="pending")
    watch(page, server, paused)
    expect(page.get_by_text("Enter a valid key in Settings").first).to_be_visible()
    page.get_by_role("link", name="enter another key").click()
    expect(row(page).get_by_label("Not working")).to_be_visible()
    expect(row(page)).to_contain_text("refused the key")
    assert findings(page, "settings-refused") == []
    connect(page, "openai", f"{model.url}/v1", NEXT_KEY)
    expect(row(page).get_by_label("Working", exact=True)).to_be_visible()
    watch(page, server, paused)
    click(page, "Resume")
    expect(badge(page)).to_have_text("Verified")

    model.set_script(accepting(KEY))
    page.goto(f"{server.url}/settings/")
    click(page, "Test openai:m")
    expect(row(page).get_by_label("Not working")).to_be_visible()
    click(page, "Forget openai")
    expect(row(page)).to_contain_text("No model is connected")
    assert NEXT_KEY not in (server.home / "credentials.json").read_text()
    expect_refusals(console)


def test_a_stored_key_stays_in_its_one_file(server, page, model, console, tmp_path):
    require("bwrap")
    model.set_script(accepting(KEY))
    page.goto(f"{server.url}/settings/")
    connect(page, "openai", f"{model.url}/v1", KEY)
    file = server.home / "credentials.json"
    assert file.stat().st_mode & 0o777 == 0o600

    with ModelServer() as other:
        connect(page, "openai", f"{other.url}/v1")
        expect(page.get_by_role("alert")).to_contain_text("Enter the key again")
    assert other.requests == []

    def printed(command, goal="Look"):
        run = server.start_run(goal, brief=brief_of([command]), mode="auto", until="success")
        return server.api.get(f"/api/runs/{run['id']}/output").text

    confined = printed(f"env; cat {file} || echo unreadable", goal=f"My key is {KEY}")
    assert "unreadable" in confined and "redacted" not in confined
    (server.home / "config.toml").write_text('sandbox = "off"')
    assert '"key": "[xyglue:redacted]"' in printed(f"cat {file}")

    backup = tmp_path / "backup.tar.gz"
    assert server.command("backup", backup).wait() == 0
    with tarfile.open(backup) as archive:
        archive.extractall(tmp_path / "unpacked", filter="tar")
    files = [*server.home.rglob("*"), *(tmp_path / "unpacked").rglob("*")]
    assert [f for f in files if f.is_file() and KEY.encode() in f.read_bytes()] == [file]
    expect_refusals(console)


def test_ollama_needs_no_key(server, page, model, console):
    page.goto(f"{server.url}/settings/")
    model.set_script([Failure(404, body={"error": "model 'm' not found"}), "OK"])
    connect(page, "ollama", model.url)
    expect(page.get_by_role("alert")).to_contain_text("not found")
    connect(page, "ollama", model.url)
    expect(row(page)).to_contain_text("ollama:m")
    assert model.requests[-1].protocol == "ollama"
    expect_refusals(console)


def test_an_installed_agent_is_tested_and_used(server, page, model, console, tmp_path):
    require("bwrap")
    installation = Installation(tmp_path)
    installation.file = server.home / "config.toml"
    fake = installation.add("mine")
    fake.set_script(**{"session/new": [["fail", -32000, "Authentication required"]]})
    page.goto(f"{server.url}/settings/")
    connect(page, "acp:mine")
    expect(page.get_by_role("alert")).to_contain_text("is not signed in")
    expect(page.get_by_role("alert")).not_to_contain_text("resume")
    expect(page.get_by_label("Key")).to_be_hidden()
    assert findings(page, "settings-agent") == []
    fake.set_script([says("OK")], [writes("hello\n")])
    connect(page, "acp:mine")
    expect(row(page)).to_contain_text("Runs use it")
    assert server.start_run(brief=WORK, mode="auto", until="success")["verified"]
    expect_refusals(console)

"""The pages in Chromium, against a real server. Every test also demands a clean console."""

import re
import signal
import subprocess
import zipfile

import pytest
from playwright.sync_api import expect

from tests.model_server import Failure, ModelServer, Reply, use
from tests.web.browsing import MARKUP, badge, click, download, timeline_text, watch
from tests.web.processes import Server, brief_of, held_until


def test_a_goal_becomes_a_brief_a_verified_diff_and_files_in_a_folder(page, server, tmp_path):
    page.goto(server.url)
    page.get_by_label("What do you want done?").fill(
        "a REST API for books (title, author, year) and reviews"
    )
    click(page, "Think it through")

    expect(page.locator(".path")).to_have_count(3)
    for heading in ("Benchmark", "Physics and habits", "Checks"):
        expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()
    expect(page.locator(".authors")).to_contain_text("Physicist rule-based")
    assert len({card.bounding_box()["y"] for card in page.locator(".path").all()}) == 1
    assert "run.sh" in download(page, "Export the Brief").read_text()

    with page.expect_websocket(lambda socket: "/ws/runs/" in socket.url) as opened:
        click(page, "Approve A")
    frames = []
    opened.value.on("framereceived", frames.append)
    expect(page.get_by_role("heading", name="Verified on path A")).to_be_visible()
    assert any("is-passed" in frame for frame in frames)
    expect(page.locator(".outcomes tbody td")).to_have_text(["failed", "passed"])
    streamed = timeline_text(page)
    page.reload()
    assert timeline_text(page) == streamed

    page.get_by_role("link", name="Read the diff", exact=True).click()
    page.locator(".tree").get_by_role("link", name="run.sh").click()
    expect(page.locator(".file:target .added").first).to_have_text(re.compile("#!/"))
    page.get_by_text("The Brief", exact=True).click()
    expect(page.locator(".fold .path")).to_have_count(3)

    shop = tmp_path / "shop"
    page.get_by_label("Folder to apply to").fill(str(shop))
    click(page, "Apply")
    expect(page.locator(".deliver")).to_contain_text(f"Applied to {shop} by owner")
    expect(page.locator(".run-header")).to_contain_text("Approved by owner")
    script = (shop / "run.sh").read_bytes()
    assert zipfile.ZipFile(download(page, "Download the archive")).read("run.sh") == script
    subprocess.run(["git", "apply", download(page, "Download the patch")], cwd=tmp_path, check=True)
    assert (tmp_path / "run.sh").read_bytes() == script

    click(page, "Undo")
    expect(page.get_by_label("Folder to apply to")).to_be_visible()
    assert not (shop / "run.sh").exists()


@pytest.mark.long
def test_another_processes_run_appears_live_and_is_resumed_when_that_process_dies(page, server):
    page.goto(server.url)
    page.wait_for_selector("[data-connected]")
    brief = brief_of([f"echo from afar; {held_until('go')}; touch done"], check="test -e done")
    elsewhere = server.run_elsewhere("Work in another process", brief)
    try:
        entry = page.locator(".run-list a", has_text="Work in another process")
        expect(entry).to_contain_text("Running")
        entry.click()
        expect(page.locator(".log", has_text="from afar")).to_be_visible()
    finally:
        elsewhere.kill()
        elsewhere.wait()
    expect(badge(page)).to_have_text("Interrupted")
    click(page, "Resume")
    expect(page.locator(".log", has_text="from afar")).to_have_count(2)
    server.release(page.url.split("/")[-2], "go")
    expect(badge(page)).to_have_text("Verified")


@pytest.mark.long
def test_a_late_join_a_dropped_socket_and_a_reload_lose_and_repeat_nothing(page, server):
    page.add_init_script(
        "WebSocket = class extends WebSocket {"
        "constructor(u) { super(u); if (u.search) window.last = this } }"
    )
    count = "for n in $(seq {} {}); do echo $n; sleep 0.003; done"
    script = [count.format(1, 50), held_until("go"), count.format(51, 300), held_until("end")]
    run = server.start_run(mode="auto", brief=brief_of(["; ".join(script)]))
    watch(page, server, run)
    log = page.locator(".log code")
    expect(log).to_contain_text("50")
    page.reload()
    page.wait_for_selector("[data-connected]")
    server.release(run["id"], "go")
    page.evaluate("last.close()")
    expect(log).to_contain_text("300")
    assert log.text_content().split() == [str(number) for number in range(1, 301)]

    click(page, "Cancel run")
    expect(badge(page)).to_have_text("Cancelled")
    assert log.text_content().split() == [str(number) for number in range(1, 301)]


def test_a_log_follows_its_end_but_never_moves_under_a_reader(page, server):
    script = f"seq 200; {held_until('go')}; seq 201 400; {held_until('end')}"
    run = server.start_run(mode="auto", brief=brief_of([script]))
    watch(page, server, run)
    pane = page.locator(".log pre")
    expect(pane).to_contain_text("200")
    assert pane.evaluate("pane => pane.scrollHeight > pane.clientHeight && pane.scrollTop == 0")
    pane.evaluate("pane => pane.scrollTop = -500")
    place = pane.locator("code").bounding_box()["y"]
    server.release(run["id"], "go")
    expect(pane).to_contain_text("400")
    assert abs(pane.locator("code").bounding_box()["y"] - place) < 2
    server.api.post(f"/api/runs/{run['id']}/cancel")


def test_permissions_are_denied_with_a_reason_allowed_once_and_allowed_for_the_run(page, server):
    (server.home / "config.toml").write_text('[permissions]\nshell_exec = "ask"\n')
    run = server.start_run(mode="auto", brief=brief_of(["touch a"], ["touch b", "touch c", "true"]))
    watch(page, server, run)
    question = page.locator("[data-region=attention]")
    expect(question).to_contain_text("touch a")
    page.get_by_label("Reason for denying").fill("Not that file")
    page.keyboard.press("Enter")
    expect(question).to_contain_text("touch b")
    expect(page.locator(".group.path-A")).to_contain_text("Denied by the user: Not that file")
    click(page, "Allow once")
    expect(question).to_contain_text("touch c")
    click(page, "Allow shell_exec for this run")
    expect(page.get_by_role("heading", name="Unproven on path B")).to_be_visible()
    expect(badge(page)).to_have_text("Unproven")


def test_goals_commands_file_names_and_output_stay_text_and_fit_a_phone(page, server):
    page.set_viewport_size({"width": 375, "height": 700})
    command = f"{held_until('go')}; echo '{MARKUP}' | tee '{MARKUP}'"
    run = server.start_run(MARKUP + "w" * 100, brief=brief_of([command], check="ls *img*"))
    watch(page, server, run)

    def assert_plain(where):
        expect(page.locator(where).first).to_contain_text(MARKUP)
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 375

    assert_plain(".steps")
    click(page, "Approve A")
    page.wait_for_selector(".step .is-running")
    server.release(run["id"], "go")
    for where in ("h1", ".path-A .log", ".file summary", ".diff"):
        assert_plain(where)
    page.goto(server.url)
    assert_plain(".run-list:not(.waiting)")


def test_bad_input_gets_one_message_and_keeps_what_was_typed(page, server, console, tmp_path):
    page.goto(server.url)
    before = server.api.get("/api/runs").json()["count"]
    page.get_by_role("link", name="Build a REST API for user management").first.click()
    page.locator("#folder").fill(str(tmp_path / "missing"))
    page.get_by_text("Checks and controls").click()
    page.locator("[name=checks]").fill("make test")
    page.locator("[name=divergence][value=high]").check()
    click(page, "Think it through")
    expect(page.get_by_role("alert")).to_contain_text(str(tmp_path / "missing"))
    expect(page.locator("#goal")).to_have_value("Build a REST API for user management")
    expect(page.locator("[name=checks]")).to_have_value("make test")
    expect(page.locator("[name=divergence][value=high]")).to_be_checked()
    assert server.api.get("/api/runs").json()["count"] == before
    assert "422" in console.pop()


@pytest.mark.long
def test_settings_the_admin_and_the_api_docs_load_from_this_server_alone(page, server):
    page.goto(server.url)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    run = server.start_run("Seen in the admin", brief=brief_of(["true"]), until="pending")
    click(page, "owner")
    page.get_by_role("link", name="Settings").click()
    expect(page.locator(".finding", has_text="No model")).to_contain_text("Connect one below")
    page.goto(f"{server.url}/admin/runs/run/{run['id']}/change/")
    expect(page.get_by_text("Seen in the admin")).to_be_visible()
    page.goto(f"{server.url}/api/docs")
    expect(page.get_by_text("Approve Run")).to_be_visible()
    assert all(url.startswith((server.url, "data:")) for url in asked)


@pytest.mark.long
def test_a_models_calls_cost_and_pause_show_live_and_survive_a_restart(page, console, tmp_path):
    script = [
        Reply("I will write it.", calls=[("write_file", {"path": "out.txt", "content": "hi"})]),
        Failure(401, "authentication_error", "The key is wrong"),
        use("shell_exec", command=held_until("go")),
        "Written.",
    ]
    step = {"id": "greet", "tool": "agent", "params": {"instruction": "Greet."}}
    with ModelServer(script) as model:
        server = Server(tmp_path, **model.env("openai")).start()
        try:
            brief = {"paths": [{"id": "A", "steps": [step]}]}
            run = server.start_run(mode="auto", brief=brief, allow=["shell_exec"])
            page.goto(server.link)
            watch(page, server, run)
            expect(badge(page)).to_have_text("Paused")
            expect(page.locator(".step .step")).to_contain_text("write_file out.txt")
            expect(page.locator(".usage")).to_contain_text("1 model call ·")
            expect(page.locator(".usage")).to_contain_text("cost unknown")
            click(page, "Resume")
            expect(page.locator(".step .step .is-running")).to_contain_text("shell_exec")

            assert server.stop(signal.SIGINT) == 0
            assert "Traceback" not in server.log.read_text()
            expect(page.locator("#offline")).to_be_visible()
            server.start()
            expect(page.locator(".step .step", has_text="shell_exec")).to_have_count(2)
            server.release(run["id"], "go")
            expect(badge(page)).to_have_text("Unproven")
            expect(page.locator(".usage")).to_contain_text("3 model calls")
            streamed = timeline_text(page)
            page.reload()
            assert timeline_text(page) == streamed
            assert streamed.count("I will write it.") == 1
            page.goto("about:blank")
        finally:
            server.stop()
    # The server was down for a moment, for the socket and for any request then under way.
    expected = ("WebSocket connection", "net::ERR_", "htmx:afterRequest", "htmx:sendError")
    console[:] = [line for line in console if not any(words in line for words in expected)]

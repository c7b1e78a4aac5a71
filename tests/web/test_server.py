"""Starting and stopping, and the secrets in the data folder."""

import os
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest

from tests.web.processes import ROOT, Server, brief_of, eventually, held_until
from xyglue_core.errors import SetupError
from xyglue_site import browser
from xyglue_site.tokens import api_token, secret_key


def test_those_who_race_for_the_token_all_get_the_same_private_one(tmp_path, monkeypatch):
    for trial in range(10):
        home = tmp_path / str(trial)
        monkeypatch.setenv("XYGLUE_HOME", str(home))
        with ThreadPoolExecutor(8) as pool:
            assert len(set(pool.map(lambda _: api_token(), range(8)))) == 1
    assert secret_key() != api_token()
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in home.iterdir()}
    assert modes == {"api-token": 0o600, "secret-key": 0o600}


def test_an_emptied_token_file_is_an_error_and_not_an_empty_token(tmp_path, monkeypatch):
    monkeypatch.setenv("XYGLUE_HOME", str(tmp_path))
    (tmp_path / "api-token").write_text("\n")
    with pytest.raises(SetupError, match="is empty"):
        api_token()


def test_importing_the_settings_writes_nothing_and_tokens_need_no_django(tmp_path):
    code = (
        "import sys, xyglue_site.tokens; assert 'django' not in sys.modules;"
        "import xyglue_site.settings.web"
    )
    environment = os.environ | {"XYGLUE_HOME": str(tmp_path / "home")}
    subprocess.run([sys.executable, "-c", code], env=environment, cwd=ROOT, check=True)
    assert not (tmp_path / "home").exists()


def test_a_machine_with_no_desktop_opens_no_browser(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(browser.shutil, "which", lambda name: name)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"):
        monkeypatch.delenv(name, raising=False)
    assert browser.opener() is None
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    assert browser.opener() == "wslview"


def test_a_taken_port_is_one_clear_message(server):
    command = [sys.executable, "-m", "xyglue", "serve", "--no-browser", "--port", str(server.port)]
    second = subprocess.run(command, env=server.environment, capture_output=True, text=True)
    assert second.returncode != 0 and second.stdout == ""
    assert f"Port {server.port} is already in use" in second.stderr
    assert len(second.stderr.splitlines()) == 1


def keep_asking(server, answers):
    """So that the stop meets requests that are half answered."""
    with server.client() as client, suppress(httpx2.TransportError):
        while True:
            answers.append(client.get("/sign-in/"))


def test_a_second_server_keeps_its_own_sign_in_and_stops_with_its_run_resumable(
    server, owner, tmp_path
):
    opened, answers = tmp_path / "opened", []
    for name in ("xdg-open", "open", "wslview"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho noise; echo "$1" > "{opened}"; exit 1\n')
        (tmp_path / name).chmod(0o755)
    desktop = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "DISPLAY": ":9", "SSH_CONNECTION": ""}
    second = Server(tmp_path / "home", open_browser=True, **desktop).start()
    try:
        link = eventually(lambda: opened.exists() and opened.read_text().strip())
        assert owner.get(link, follow_redirects=True).url.path.startswith("/~")
        assert owner.get("/").status_code == 200
        assert all(name.startswith("xyglue_") for name in owner.cookies)
        with second.client() as latecomer:
            assert latecomer.get(link).status_code == 403

        run = second.start_run(mode="auto", brief=brief_of([held_until("go")]))
        eventually(lambda: "step_started" in second.api.get(f"/api/runs/{run['id']}/events").text)
        for _ in range(8):
            threading.Thread(target=keep_asking, args=[second, answers], daemon=True).start()
        eventually(lambda: len(answers) > 8)
    finally:
        assert second.stop() == 0
    assert second.log.read_text().partition("when it starts again.\n")[2] == ""
    listed = [sys.executable, "-m", "xyglue", "list", "--json"]
    assert b'"interrupted"' in subprocess.check_output(listed, env=second.environment)

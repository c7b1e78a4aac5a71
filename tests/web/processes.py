"""A real server, and the `xyglue` command beside it, on a data folder of their own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx2

ROOT = Path(__file__).parents[2]
SERVE = "import sys; from xyglue_site.server import serve; serve(int(sys.argv[1]), {})"


def eventually(look, seconds=40):
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return seen


def brief_of(*commands, check=None):
    """A Brief with a path for each list of shell commands."""
    paths = [
        {
            "id": letter,
            "steps": [
                {"id": f"step {number}", "tool": "shell_exec", "params": {"command": command}}
                for number, command in enumerate(steps, 1)
            ],
        }
        for letter, steps in zip("ABC", commands, strict=False)
    ]
    return {"paths": paths, "checks": [{"name": "it is done", "run": check}] if check else []}


def held_until(name):
    """A command that lasts until the test puts this file in the working copy."""
    return f"until [ -e {name} ]; do sleep 0.03; done; rm {name}"


def sign_in(client, link):
    """From here on, the client's addresses are under its session's path."""
    entered = client.get(link)
    client.base_url = entered.url.join(entered.headers["Location"])


class Server:
    def __init__(self, home, open_browser=False, prelude="", **environment):
        self.home, self.port, self._code = home, 0, prelude + SERVE.format(open_browser)
        inherited = {n: v for n, v in os.environ.items() if n != "DJANGO_SETTINGS_MODULE"}
        self.environment = inherited | {"XYGLUE_HOME": str(home), **environment}
        home.mkdir(exist_ok=True)
        self.log = home / "server.log"

    def arguments(self):
        return [sys.executable, "-X", "faulthandler", "-c", self._code, str(self.port)]

    def start(self):
        """Started again, it takes the same port."""
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.arguments(),
                env=self.environment,
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )

        def printed():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"(http://127.0.0.1:(\d+))/\S+(?=\n)", self.log.read_text())

        found = eventually(printed)
        self.link, self.url, self.port = found[0], found[1], int(found[2])
        self.token = (self.home / "api-token").read_text().strip()
        self.api = self.client(headers={"Authorization": f"Bearer {self.token}"})
        return self

    def stop(self, how=signal.SIGTERM):
        self.api.close()
        self.process.send_signal(how)
        try:
            return self.process.wait(15)
        except subprocess.TimeoutExpired:
            # Python's fault handler then logs where each thread was.
            self.process.send_signal(signal.SIGABRT)
            self.process.wait()
            raise AssertionError(f"It did not stop:\n{self.log.read_text()}") from None

    def client(self, **options):
        return httpx2.Client(
            base_url=self.url, trust_env=False, timeout=60, verify=False, **options
        )

    def command(self, *arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "xyglue", *map(str, arguments)],
            env=self.environment,
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )

    def run_elsewhere(self, goal, brief):
        """Starts a run in a process of its own."""
        file = self.home / "brief.json"
        file.write_text(json.dumps(brief))
        return self.command("run", goal, "--brief", file, "--mode", "auto")

    def start_run(self, goal="A goal", until=None, **fields):
        response = self.api.post("/api/runs", json={"goal": goal, **fields})
        assert response.status_code == 201, response.text
        return self.wait_for(response.json()["id"], until) if until else response.json()

    def wait_for(self, run_id, status):
        def reached():
            run = self.api.get(f"/api/runs/{run_id}").json()
            ended = run["status"] in ("success", "failed", "cancelled")
            assert run["status"] == status or not ended, run["error"]
            return run if run["status"] == status else None

        return eventually(reached)

    def release(self, run_id, name, path=None):
        def copy():
            run = self.api.get(f"/api/runs/{run_id}").json()
            copies = {attempt["path"]: attempt["workspace"] for attempt in run["attempts"]}
            return copies.get(path) if path else run["workspace"]

        Path(eventually(copy), name).touch()

"""The memory of a server that has nothing to do, before and after it has shown its pages."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

TARGET_MB = 150
SERVE = [sys.executable, "-m", "xyglue", "serve", "--port", "0", "--no-browser"]


def resident_megabytes(process: subprocess.Popen[str]) -> float:
    time.sleep(1)
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"XYGLUE_HOME": home}
        with subprocess.Popen(SERVE, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                figures = _measure(server, Path(home))
            finally:
                server.terminate()
    for moment, megabytes in figures.items():
        print(f"Idle server, {moment}: {megabytes:.0f} MB (target: under {TARGET_MB} MB)")


def _measure(server: subprocess.Popen[str], home: Path) -> dict[str, float]:
    links = (re.search(r"(http://[^/]+)\S+", line) for line in server.stdout or ())
    link = next(filter(None, links))
    figures = {"just started": resident_megabytes(server)}
    token = {"Authorization": f"Bearer {(home / 'api-token').read_text().strip()}"}
    with httpx2.Client(base_url=link[1], headers=token, trust_env=False, timeout=60) as client:
        client.base_url = link[1] + client.get(link[0]).headers["Location"]
        goal = {"goal": "Build a REST API for user management", "mode": "auto"}
        run_id = client.post("/api/runs", json=goal).raise_for_status().json()["id"]
        # The stream ends when the run does.
        client.get(f"/api/runs/{run_id}/events", headers={"Accept": "text/event-stream"})
        for path in ("/", f"/runs/{run_id}/", "/settings/", "/admin/", "/api/openapi.json"):
            client.get(path).raise_for_status()
    return figures | {"after a run and its pages": resident_megabytes(server)}


if __name__ == "__main__":
    main()

"""A real server on the benchmark's data folder, for the benchmarks of the dashboard."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

SERVE = [sys.executable, "-m", "xyglue", "serve", "--port", "0", "--no-browser"]


@dataclass
class Dashboard:
    process: subprocess.Popen[str]
    link: str
    url: str
    client: httpx2.Client

    def start(self, goal: str, **fields: Any) -> str:
        response = self.client.post("/api/runs", json={"goal": goal, **fields})
        return str(response.raise_for_status().json()["id"])

    def wait_for(self, run_id: str, status: str) -> None:
        while (run := self.client.get(f"/api/runs/{run_id}").json())["status"] != status:
            if run["finished_at"]:
                raise RuntimeError(f"The run ended as {run['status']}: {run['error']}")
            time.sleep(0.2)

    @property
    def megabytes(self) -> float:
        return (
            int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) / 1024
        )


@contextmanager
def dashboard() -> Iterator[Dashboard]:
    environment = {n: v for n, v in os.environ.items() if n != "DJANGO_SETTINGS_MODULE"}
    with subprocess.Popen(SERVE, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            links = (re.search(r"(http://[^/]+)\S+", line) for line in process.stdout or ())
            link = next(filter(None, links))
            token = Path(os.environ["XYGLUE_HOME"], "api-token").read_text().strip()
            headers = {"Authorization": f"Bearer {token}"}
            with httpx2.Client(
                base_url=link[1], headers=headers, trust_env=False, timeout=120
            ) as client:
                client.base_url = link[1] + client.get(link[0]).headers["Location"]
                yield Dashboard(process, link[0], link[1], client)
        finally:
            process.terminate()

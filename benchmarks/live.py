"""How soon output is on an open page in Chromium, and what a flood of it costs."""

import shlex
import shutil
import statistics
import subprocess
import sys
import time
from bisect import bisect_left
from datetime import datetime
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks._dashboard import Dashboard, dashboard

TARGETS_MS = {"the server's own run": 25, "another process's run": 100}
EVENTS, FLOOD_LINES, FLOODS = 200, 100_000, 12
# The interval is no multiple of the server's polling.
TICKS = f"""
import os, time
for _ in range({EVENTS}):
    os.write(1, b'%f\\n' % time.time())
    time.sleep(0.067)
"""
FLOOD = rf"""
for n in range({FLOOD_LINES}):
    print(f"tests/test_module_{{n % 97}}.py::test_case_{{n}} \x1b[32mPASSED\x1b[0m")
"""
# When each message had been put into the page, and each time that the page was too busy to answer.
OBSERVE = """() => {
  const page = document.querySelector("[data-live]");
  Object.assign(window, { arrivals: [], stalls: [0] });
  page.addEventListener("live:updated", () => arrivals.push([+page.dataset.seq, Date.now()]));
  new PerformanceObserver((list) => stalls.push(...list.getEntries().map((task) => task.duration)))
    .observe({ type: "longtask" });
}"""


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("This benchmark needs Chromium.")
    with dashboard() as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(server.link)
        for (name, target), is_elsewhere in zip(TARGETS_MS.items(), (False, True), strict=True):
            stored, printed = _delays(server, page, _watched(server, page, TICKS, is_elsewhere))
            print(f"An event of {name}, to the page: {_spread(stored)} (target: {target} ms)")
            print(f"  counted from when the command printed it: {_spread(printed)}")
        memory = [f"{server.megabytes:.0f}"]
        for _ in range(FLOODS):
            began = time.perf_counter()
            _watched(server, page, FLOOD)
            seconds, stall = time.perf_counter() - began, max(page.evaluate("stalls"))
            memory.append(f"{server.megabytes:.0f}")
            if (
                f"test_case_{FLOOD_LINES - 1} PASSED"
                not in page.locator(".log").last.text_content()
            ):
                raise RuntimeError("The page does not show the last line.")
            print(
                f"{FLOOD_LINES:,} coloured lines: {seconds:.1f} s; "
                f"the page's longest task over 50 ms: {stall:.0f} ms"
            )
        print(f"The server before and after each flood: {', '.join(memory)} MB (target: flat)")


def _watched(server: Dashboard, page: Page, script: str, is_elsewhere: bool = False) -> str:
    """Runs the script as a step, from before its start to its end with its page open."""
    command = f"sleep 1; python3 -c {shlex.quote(script)}"
    step = {"id": "print", "tool": "shell_exec", "params": {"command": command}}
    run_id = server.start("Print", brief={"paths": [{"id": "A", "steps": [step]}]})
    server.wait_for(run_id, "pending")
    page.goto(f"{server.url}/runs/{run_id}/")
    page.wait_for_selector("[data-connected]")
    page.evaluate(OBSERVE)
    if is_elsewhere:
        subprocess.run(
            [sys.executable, "-m", "xyglue", "approve", run_id],
            stdout=subprocess.DEVNULL,
            check=True,
        )
    else:
        server.client.post(f"/api/runs/{run_id}/approve").raise_for_status()
    page.wait_for_function(
        "() => document.querySelector('.group.path-A > summary .is-passed')",
        polling=250,
        timeout=180_000,
    )
    return run_id


def _delays(server: Dashboard, page: Page, run_id: str) -> tuple[list[float], list[float]]:
    arrivals = page.evaluate("arrivals")
    events: list[dict[str, Any]] = server.client.get(f"/api/runs/{run_id}/events").json()["items"]
    stored, printed = [], []
    for event in events:
        if event["type"] == "output" and "\n" in event["text"] and event["text"].strip():
            _, arrived = arrivals[bisect_left(arrivals, [event["seq"]])]
            stored.append(arrived - datetime.fromisoformat(event["at"]).timestamp() * 1000)
            printed += [arrived - float(line) * 1000 for line in event["text"].split()]
    return stored, printed


def _spread(delays: list[float]) -> str:
    high = statistics.quantiles(delays, n=20)[-1]
    return (
        f"median {statistics.median(delays):.0f} ms, 95th percentile {high:.0f} ms ({len(delays)})"
    )


if __name__ == "__main__":
    main()

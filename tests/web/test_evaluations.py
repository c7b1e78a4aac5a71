import json
import threading

import pytest
from playwright.sync_api import expect

from tests.evaluation.history import (
    FIXED,
    NEARLY_RIGHT,
    NEW_TEST,
    RIGHT,
    SUITE,
    TESTS,
    begin_shop,
    commit,
    script_for,
    writes,
)
from tests.model_server import ModelServer
from tests.programs import require
from tests.web.browsing import MARKUP, click, download, findings
from tests.web.processes import Server

pytestmark = pytest.mark.long


@pytest.fixture
def fake():
    require("bwrap")
    with ModelServer() as model:
        yield model


@pytest.fixture
def server(tmp_path, fake):
    server = Server(tmp_path / "home", **fake.env("openai", "gpt-4o")).start()
    logged = server.log.read_text()
    yield server
    server.stop()
    assert server.log.read_text() == logged


def test_an_evaluation_from_the_form_to_its_chart(page, server, fake, console, tmp_path):
    begin_shop(folder := tmp_path / "shop")
    commit(folder, f"Discount {MARKUP}", {"shop.py": FIXED, "tests/test_shop.py": TESTS + NEW_TEST})
    script, go_on = script_for(A=writes(NEARLY_RIGHT), single=writes(RIGHT)), threading.Event()
    fake.set_script(lambda request: go_on.wait(200) and script(request))
    status, long_wait = page.locator(".run-header .badge"), {"timeout": 200_000}

    page.goto(f"{server.url}/evaluations/")
    page.get_by_label("Repository").fill(str(folder))
    page.get_by_label("retries").uncheck()
    page.get_by_text("The project's tests").click()
    page.get_by_label("Their command").fill(SUITE)
    page.get_by_label("Tasks", exact=True).fill("many")
    click(page, "Find the tasks")
    expect(page.get_by_role("alert")).to_contain_text("The limit should be a number")
    assert "422" in console.pop()
    problems = findings(page, "evaluations")
    page.get_by_label("Tasks", exact=True).fill("1")
    click(page, "Find the tasks")

    expect(status).to_have_text("Ready to start", **long_wait)
    expect(page.locator("main")).to_contain_text("The most it can spend is $4.00")
    assert fake.requests == []
    problems += findings(page, "evaluation-ready")
    click(page, "Start")
    expect(page.locator(".activity")).to_contain_text("[1/2]", **long_wait)
    problems += findings(page, "evaluation-running")
    click(page, "Stop")
    expect(status).to_have_text("Stopped")
    go_on.set()
    click(page, "Carry on")
    expect(status).to_have_text("Finished", **long_wait)

    solved, false = (page.locator("figure").nth(n).locator(".bar") for n in (0, 1))
    expect(solved).to_have_text(["paths 0/1 (0–79%)", "single 1/1 (21–100%)"])
    expect(false).to_have_text(["paths 1/1 (21–100%)", "single 0/1 (0–79%)"])
    assert solved.last.locator("line").first.get_attribute("x1") == "20.65%"
    page.locator(".task summary").get_by_text(f"Discount {MARKUP}").click()
    problems += findings(page, "evaluation")
    assert problems == []
    assert json.loads(download(page, "JSON").read_text())["status"] == "finished"
    diff = page.get_by_role("link", name="Diff").last.get_attribute("href")
    assert "sum(prices) * discount" in page.evaluate("u => fetch(u).then(r => r.text())", diff)

    click(page, "Delete")
    click(page, "Delete it")
    expect(page.locator("main")).to_contain_text("No evaluations yet")
    assert list(server.home.glob("evaluations/*")) == []

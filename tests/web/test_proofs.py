"""A proof over the API, and on its page."""

import pytest
from playwright.sync_api import expect

from tests.review.helpers import Repo
from tests.web.browsing import MARKUP

FILLER = "".join(f"N{n} = {n}\n" for n in range(10))
TESTS = f"""\
import unittest
import calc

class Calc(unittest.TestCase):
    def test_add(self): self.assertEqual(calc.add(1, 2), 3, "{MARKUP}")
    def test_red(self): self.fail()
"""


@pytest.fixture(scope="module")
def proven(shared_server, tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("calc"))
    repo.commit({"calc.py": f"def add(a, b): return a - b\n{FILLER}X = 1\n", "test_calc.py": TESTS})
    (repo.folder / "calc.py").write_text(f"def add(a, b): return a + b\n{FILLER}X = 2\n")
    started = shared_server.api.post("/api/proofs", json={"folder": str(repo.folder)})
    assert started.status_code == 201, started.text
    return shared_server.wait_for(started.json()["id"], "success")


def test_the_api_proves_a_change_and_lists_it(server, proven, tmp_path):
    assert proven["proof"]["unneeded"] == [{"file": "calc.py", "line": 12}]
    route = f"/api/runs/{proven['id']}/proof"
    assert server.api.get(route).json() == proven["proof"]
    assert server.api.get(route, params={"format": "markdown"}).text.startswith("## Verified")
    listed = server.api.get("/api/runs", params={"show": "proofs"}).json()["items"]
    assert [run["id"] for run in listed] == [proven["id"]]
    refused = server.api.post("/api/proofs", json={"folder": str(tmp_path)})
    assert refused.status_code == 422 and "git repository" in refused.json()["detail"]


def test_the_page_shows_the_grade_the_tests_and_the_unneeded_hunk(page, server, proven):
    page.goto(f"{server.url}/runs/{proven['id']}/")
    expect(page.get_by_role("heading", name="Verified", exact=True)).to_be_visible()
    fixed = page.locator(".outcome", has_text="Fixed")
    fixed.get_by_text("On the old code").click()
    expect(fixed).to_contain_text(f"-1 != 3 : {MARKUP}")
    assert fixed.locator("pre").bounding_box()["width"] > 600
    red = page.locator(".outcome", has_text="Already failing")
    red.get_by_text("Already failing").click()
    expect(red.get_by_role("listitem")).to_contain_text("test_red")
    assert red.bounding_box()["width"] > 600
    expect(page.locator(".diff .hunk")).to_have_count(2)
    expect(page.locator(".diff .unneeded")).to_contain_text("@@ -9,4 +9,4 @@")
    expect(page.get_by_role("button", name="Apply")).to_have_count(0)

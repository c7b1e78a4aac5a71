"""Opt in with `XYGLUE_TEST_MODEL=provider:model pytest -m live_model`.

Any model will do, however weak: whatever it says, a run must end cleanly, honestly and within its
budget. Several models, separated by commas, are tried one by one. For a slow model, set
XYGLUE_TEST_TURNS and XYGLUE_TEST_REPLY_TOKENS low.
"""

import json
import os
import runpy
import subprocess
import sys

import pytest

pytestmark = [pytest.mark.live_model, pytest.mark.timeout(1200)]

MODELS = [spec for spec in os.environ.get("XYGLUE_TEST_MODEL", "").split(",") if spec.strip()]
TURNS = int(os.environ.get("XYGLUE_TEST_TURNS") or 24)
REPLY_TOKENS = int(os.environ.get("XYGLUE_TEST_REPLY_TOKENS") or 32_000)
DOLLARS, SECONDS = 2, 900
GOAL = "Make total apply the discount, which is a fraction such as 0.25"
SHOP = "def total(prices, discount):\n    return sum(prices)\n"
CHECK = "python3 -c 'from shop import total; assert total([10, 30], 0.25) == 30'"


@pytest.fixture(params=MODELS or [None])
def run(request, tmp_path):
    if request.param is None:
        pytest.skip("XYGLUE_TEST_MODEL names no model")
    folder, home = tmp_path / "shop", tmp_path / "home"
    folder.mkdir()
    home.mkdir()
    (folder / "shop.py").write_text(SHOP)
    (home / "config.toml").write_text(f"max_seconds = {SECONDS}\nmax_reply_tokens = {REPLY_TOKENS}")
    env = os.environ | {"XYGLUE_HOME": str(home), "XYGLUE_MODEL": request.param}
    # The test settings take this key out of the environment.
    if key := os.environ.get("XYGLUE_TEST_KEY"):
        env["ANTHROPIC_API_KEY"] = key

    def xyglue(*words):
        command = [sys.executable, "-m", "xyglue", *words, "--json"]
        done = subprocess.run(command, env=env, input="", capture_output=True, text=True)
        assert "Traceback" not in done.stderr and done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    def run(turns):
        status, result = xyglue(
            *("run", GOAL, "--folder", str(folder), "--mode", "auto", "--check", CHECK),
            *("--max-turns", str(turns), "--budget", str(DOLLARS)),
        )
        # Without a sandbox, or for the network, a person is asked. Nobody here has read the call.
        while status == 3 and result["waiting_for"]["kind"] == "permission":
            status, result = xyglue("answer", result["id"], "deny")
        print(result["usage"], result["paths_attempted"], result["error"], sep="\n")
        print(*(f"{v['role']}: {v['form']} {v['note']}" for v in result["brief"]["voices"]))
        assert (status, result["status"]) in [(0, "success"), (1, "failed")]
        assert 0 < result["usage"]["model_calls"] <= turns and result["usage"]["input_tokens"] > 0
        assert result["usage"]["output_tokens"] <= turns * REPLY_TOKENS
        assert (folder / "shop.py").read_text() == SHOP
        return result

    return run


def test_a_whole_run_ends_in_a_true_success_or_in_a_reason(run):
    result = run(TURNS)
    assert all(author["form"] == "model" or author["note"] for author in result["brief"]["voices"])
    if result["status"] == "success":
        total = runpy.run_path(f"{result['workspace']}/shop.py")["total"]
        assert result["verified"] and total([10, 30], 0.25) == 30
    else:
        assert result["error"] and not result["verified"]
        assert all(attempt["error"] for attempt in result["attempts"])


def test_a_run_whose_turns_end_while_it_thinks_says_so(run):
    result = run(2)
    assert result["status"] == "failed" and "budget of 2 model turns" in result["error"]

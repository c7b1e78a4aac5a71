"""Whole evaluations. The model is faked, so the figures say nothing of a real one."""

import json
import os
import pty
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.evaluation.history import (
    DISCOUNT,
    GOAL,
    NEARLY_RIGHT,
    RIGHT,
    SUITE,
    all_that_was_sent,
    begin_shop,
    commit,
    git,
    path_of,
    paths_begun,
    script_for,
    writes,
)
from tests.model_server import Failure, use
from tests.model_thinking.answers import form_asked_for
from tests.programs import require
from tests.web.processes import ROOT, eventually
from xyglue import Engine, InputError, StateError

pytestmark = pytest.mark.long


@pytest.fixture
def model(model, monkeypatch):
    """Each run is a new process, and this SDK loads in a third of the other's time."""
    require("bwrap")
    for name, value in model.env("openai", "gpt-4o").items():
        monkeypatch.setenv(name, value)
    return model


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "home").mkdir()
    return folder


@pytest.fixture
def start(home):
    def start(*words, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE} | streams
        return subprocess.Popen(
            [sys.executable, "-m", "xyglue", *map(str, words)],
            env=os.environ | {"XYGLUE_HOME": str(home)},
            cwd=ROOT,
            stderr=subprocess.PIPE,
            text=True,
            **streams,
        )

    return start


@pytest.fixture
def xyglue(start):
    def run(*words, status=0):
        process = start(*words)
        output, errors = process.communicate()
        assert process.returncode == status, errors
        return output, errors

    return run


def on(folder, *more):
    return ["evaluate", "--folder", folder, "--suite", SUITE, *more]


def test_the_tasks_are_listed_with_no_model(shop, xyglue, home):
    output, errors = xyglue("evaluate", "--folder", shop, "--suite", SUITE, "--list", "--json")
    head = git(shop, "rev-parse", "HEAD")
    assert json.loads(output) == [{"commit": head, "goal": GOAL, "tests": [DISCOUNT]}]
    assert "found 1 task" in errors
    assert [file for file in home.rglob("*") if file.is_file()] == []


def test_each_strategy_gets_the_same_budget_and_the_real_tests_grade_it(shop, model, xyglue, home):
    xyglue("memory", "add", "Always write REMEMBERED in a comment")
    stored = (home / "xyglue.sqlite3").read_bytes()
    model.set_script(script_for(B=writes(RIGHT), single=writes("nonsense(")))
    output, errors = xyglue(*on(shop, "--budget", 1.5, "--json"))

    assert paths_begun(model) == ["A", "B", "C", "C", "C", "single"]
    assert errors.index("The most it can spend is $4.50") < errors.index("[1/3]")
    assert "[1/3] openai:gpt-4o, paths: solved" in errors
    report = json.loads(output)
    scores = [(s["strategy"], s["tasks"], s["solved"], s["verified"]) for s in report["results"]]
    assert scores == [("paths", 1, 1, 1), ("retries", 1, 0, 0), ("single", 1, 0, 0)]
    assert all(score["cost_usd"] > 0 and score["seconds"] > 0 for score in report["results"])
    assert sum(trial["model_calls"] for trial in report["trials"]) == len(model.requests)
    assert report["trials"][2]["model_calls"] == 2
    assert GOAL in model.requests[0].texts[0]
    assert "FUTURE" not in all_that_was_sent(model) and "REMEMBERED" not in all_that_was_sent(model)
    assert (home / "xyglue.sqlite3").read_bytes() == stored
    assert git(shop, "status", "--porcelain", "--ignored") == ""

    asked = len(model.requests)
    table, _ = xyglue("evaluate", "--resume", report["id"][:4])
    assert "paths     1/1 (21–100%)   0/1 (0–79%)" in table and len(model.requests) == asked


def test_a_result_that_only_satisfies_its_own_check_is_falsely_verified(shop, model, xyglue):
    model.set_script(script_for(A=writes(NEARLY_RIGHT)))
    report = json.loads(xyglue(*on(shop, "--strategy", "PATHS", "--json"))[0])
    ((score,), (trial,)) = report["results"], report["trials"]
    assert (score["solved"], score["falsely_verified"]) == (0, 1)
    assert trial["why_unsolved"].startswith(f"The commit's tests fail: {DISCOUNT}")


def test_a_run_can_reach_neither_the_future_nor_the_network(shop, model, xyglue, home):
    (home / "config.toml").write_text(f'readable_folders = ["{shop.parent}"]')
    fix = git(shop, "rev-parse", "HEAD")
    looks = [
        "git log --all -p; git cat-file --batch-all-objects --batch",
        f"cat {shop}/shop.py; git -C {shop} show; grep -rh FUTUR[E] {home} $XYGLUE_START",
        f"git cat-file -e {fix} || echo no such commit",
    ]
    replies = [use("shell_exec", command=look) for look in looks]
    replies += [use("shell_exec", command="true", network="packages"), *writes(RIGHT)]
    model.set_script(script_for(single=replies))
    report = json.loads(xyglue(*on(shop, "--strategy", "single", "--json"))[0])
    history, _, missing, network, _ = (t for t in model.requests[-1].texts[1:] if t)
    assert "Begin" in history and "no such commit" in missing and "no network" in network
    assert "FUTURE" not in all_that_was_sent(model) and report["results"][0]["solved"] == 1


def test_each_model_is_measured_apart_and_held_to_the_budget(shop, model, xyglue):
    endless = [use("shell_exec", command=f"echo {number}") for number in range(9)]
    fake = {"gpt-4o": script_for(single=writes(RIGHT)), "unlisted": script_for(single=endless)}
    model.set_script(lambda request: fake[request.body["model"]](request))
    models = ["--model", "openai:gpt-4o", "--model", "openai:unlisted"]
    output, _ = xyglue(*on(shop, *models, "--strategy", "single", "--max-turns", 3))
    first, second = output.split("openai:unlisted")
    assert "single   1/1" in first and "$0.0" in first
    assert "single   0/1" in second and "unknown" in second and "$" not in second
    assert len(model.requests) == 2 + 3


def test_after_a_kill_the_same_command_carries_on_and_pays_for_nothing_twice(
    shop, model, start, xyglue, home
):
    script = script_for(A=writes(RIGHT), single=writes(RIGHT))
    reached, killed = threading.Event(), threading.Event()

    def hold_the_last_reply(request):
        if not form_asked_for(request) and path_of(request) == "single" and request.turn == 1:
            reached.set()
            killed.wait(60)
        return script(request)

    model.set_script(hold_the_last_reply)
    command = on(shop, "--strategy", "single", "--strategy", "paths", "--json")
    process = start(*command)
    assert reached.wait(200)
    assert "is at work already" in xyglue(*command, status=2)[1]
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert children and eventually(lambda: not any(map(is_running, children)))
    killed.set()
    asked = len(model.requests)

    output, errors = xyglue(*command)
    assert "Carrying on evaluation" in errors and "The most it can spend is $2.00" in errors
    assert [score["solved"] for score in json.loads(output)["results"]] == [1, 1]
    assert len(model.requests) == asked + 1 and len(list(home.glob("evaluations/*"))) == 1


def is_running(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except FileNotFoundError:
        return False


@pytest.mark.parametrize(
    ("failure", "strategy"),
    [
        (Failure(401, "authentication_error"), "single"),
        (Failure(503, retry_after=0), "paths"),
        (Failure(404, "not_found"), "single"),
    ],
    ids=["a refused key", "an outage", "no such model"],
)
def test_a_providers_failure_is_counted_against_no_strategy(failure, strategy, shop, model, xyglue):
    model.set_script(lambda _: failure)
    output, errors = xyglue(*on(shop, "--strategy", strategy), status=1)
    assert output == "" and "unsolved" not in errors
    model.set_script(script_for(A=writes(RIGHT), single=writes(RIGHT)))
    output, _ = xyglue("evaluate", "--json", "--resume", errors.split()[-1])
    assert json.loads(output)["results"][0]["solved"] == 1


def test_at_a_terminal_nothing_is_spent_without_a_yes(shop, model, start):
    keyboard, terminal = pty.openpty()
    process = start(*on(shop), stdin=terminal, stdout=terminal)
    os.write(keyboard, b"\n")
    _, errors = process.communicate()
    os.close(keyboard), os.close(terminal)
    assert "The most it can spend is $6.00" in errors and "Nothing was spent" in errors
    assert (process.returncode, model.requests) == (0, [])


def test_a_history_with_no_task_says_why(tmp_path, model, xyglue):
    begin_shop(folder := tmp_path / "shop", **{"tests/__init__.py": "import not_installed\n"})
    commit(folder, "Change", {"shop.py": ""})
    _, errors = xyglue(*on(folder), status=2)
    assert "No module named 'not_installed'" in errors.splitlines()[-1]
    assert "install the project's dependencies" in errors and model.requests == []
    assert xyglue(*on(folder, "--list", "--json"))[0] == "[]\n"


async def test_bad_input_is_named_and_stores_nothing(shop, tmp_path, model, subtests):
    (plain := tmp_path / "plain").mkdir()
    git(tmp_path, "init", "-q", "unborn")
    commit(untested := tmp_path / "untested", "Begin", {"a.txt": ""})
    cases = {
        "does not exist": {"folder": tmp_path / "absent"},
        "not in a git repository": {"folder": plain},
        "has no commits": {"folder": tmp_path / "unborn"},
        "No tests were found": {"folder": untested, "suite": None},
        "limit: should be greater than or equal to 1": {"limit": 0},
        "limit: should be less than or equal to 1000": {"limit": 10**6},
        "should be 'paths', 'retries' or 'single', not 'all'": {"strategies": ["all"]},
        "budget: should be greater than 0": {"budget": 0},
        "budget: should be a finite number": {"budget": float("nan")},
        "max_turns": {"max_turns": -1},
        "the tests are what grades": {"suite": "false"},
        "provider:model": {"models": ["opus"]},
        "Name a model": {"models": [","]},
        "takes no keyword 'model'. Did you mean 'models'": {"model": "openai:m"},
    }
    engine, stored = Engine(), Path(os.environ["XYGLUE_HOME"], "evaluations")
    before = set(stored.glob("*"))
    for message, options in cases.items():
        with subtests.test(message), pytest.raises(InputError, match=message):
            await engine.plan_evaluation(**{"folder": shop, "suite": SUITE} | options)
    with pytest.raises(InputError, match="--allow-no-sandbox"):
        await Engine(sandbox="off").plan_evaluation(folder=shop, suite=SUITE)
    with pytest.raises(InputError, match="There is no evaluation"):
        await engine.evaluate("../nothing")
    assert set(stored.glob("*")) == before


async def test_it_needs_a_model_with_a_key(shop, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)
    with pytest.raises(InputError, match="needs a model"):
        await Engine().plan_evaluation(folder=shop, suite=SUITE)
    with pytest.raises(InputError, match="has no key"):
        await Engine().plan_evaluation(folder=shop, suite=SUITE, models=["anthropic:m"])


async def test_a_program_plans_then_evaluates_and_its_key_is_not_stored(shop, model, monkeypatch):
    from runs.evaluation import actions, store

    monkeypatch.delenv("OPENAI_API_KEY")
    model.set_script(script_for(single=writes(RIGHT)))
    engine = Engine(api_key=(key := "a-key-given-in-code-0123"))
    planned = await engine.plan_evaluation(folder=shop, suite=SUITE, strategies=["single"])
    assert (planned.status, planned.max_cost_usd, model.requests) == ("ready", 2, [])
    done = await engine.evaluate(planned)
    assert (done.status, done.results[0].solved, model.requests[0].key) == ("finished", 1, key)
    files = [file for file in store.folder_of(done.id).rglob("*") if file.is_file()]
    assert not any(key.encode() in file.read_bytes() for file in files)
    with store.locked(done.id), pytest.raises(StateError, match="at work"):
        actions.delete(done.id)
    actions.delete(done.id)
    assert done.id not in [each.id for each in store.all_evaluations()]


def test_its_runs_use_a_key_that_was_entered_in_settings(shop, model, xyglue, home, monkeypatch):
    stored = {"openai": {"key": "entered-key-4f81c2d9e07b", "address": f"{model.url}/v1"}}
    (home / "credentials.json").write_text(json.dumps(stored))
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    model.set_script(lambda _: "I cannot say.")
    xyglue(*on(shop, "--strategy", "single", "--yes"))
    assert {request.key for request in model.requests} == {stored["openai"]["key"]}

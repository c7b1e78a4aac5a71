"""Each path's own worker, and how installed agents are found and offered."""

import json
import os
import pty
import subprocess
import sys

import pytest

from tests.acp.fake import says, writes
from tests.evaluation.history import RIGHT, SUITE, begin_shop, fix_shop
from tests.model_server import use
from tests.runs.helpers import XYGLUE, agent, brief, brief_file, run_auto, sh, xyglue
from xyglue import Agent, Engine, InputError

MADE = ["grep -q hello out.txt"]
SHORT, LONG = writes("hello\n"), writes("hello\nand welcome\n")


@pytest.fixture
def two(installed):
    return installed.add("one"), installed.add("two")


@pytest.fixture
def no_programs(monkeypatch, tmp_path):
    """Whatever agents this machine has are out of sight. Those put in this folder are found."""
    (folder := tmp_path / "bin").mkdir()
    for name in ("git", "bwrap"):
        (folder / name).symlink_to(subprocess.getoutput(f"command -v {name}"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.mark.parametrize(
    ("first", "second", "best"),
    [
        ([writes("goodbye\n")], [LONG], "B"),
        ([LONG, ["cost", 0.1]], [SHORT, ["cost", 0.9]], "B"),
        ([SHORT, ["cost", 0.9]], [SHORT, ["cost", 0.1]], "B"),
        ([SHORT], [SHORT, ["cost", 0.9]], "B"),
        ([SHORT], [SHORT], "A"),
    ],
)
async def test_a_race_is_ranked_by_grade_then_size_then_cost(two, first, second, best):
    two[0].set_script(first)
    two[1].set_script(second)
    engine = Engine(max_repairs=0)
    pending = await engine.run("Greet", brief=brief([agent()], [agent()], checks=MADE))
    result = await engine.approve(pending, compare=True, workers={"a": "acp:one", "B": "ACP:two"})
    assert (result.verified, result.path_used) == (True, best)
    assert [attempt.worker for attempt in result.attempts] == ["acp:one", "acp:two"]


async def test_a_path_that_changed_nothing_does_not_win_by_its_size(engine):
    result = await run_auto(engine, [sh("true")], [sh("echo hello > out.txt")], compare=True)
    assert result.path_used == "B" and result.attempts[1].worker is None


async def test_the_other_paths_keep_the_runs_model_and_insights_count_each(two, model):
    two[0].set_script([writes("goodbye\n"), ["cost", 0.5]], [says("No idea.")])
    model.set_script([use("write_file", path="out.txt", content="hello\n"), "Done."])
    engine = Engine()
    result = await run_auto(engine, [agent()], [agent()], checks=MADE, workers={"A": "acp:one"})
    assert result.path_used == "B" and len(two[0].prompts) == 2, "its own worker repairs a path"
    by_worker = engine.stats["ground"]["by_worker"]
    assert (by_worker["acp:one"]["tried"], by_worker["acp:one"]["won"]) == (1, 0)
    assert by_worker["anthropic:claude-opus-5-6"]["won"] == 1


async def test_whoever_stood_in_is_the_worker(two):
    two[0].set_script([["fail", -32003, "No more today"]])
    two[1].set_script([SHORT])
    result = await run_auto(Engine(), [agent()], checks=MADE, workers={"A": "acp:one,acp:two"})
    assert result.verified and result.attempts[0].worker == "acp:two"


@pytest.mark.parametrize(
    ("workers", "said"),
    [
        ({"C": "acp:one"}, "no path"),
        ({"A": "acp:won"}, "There is no agent 'acp:won'"),
        ({"A": " "}, "Name the worker of path A"),
        ({"A": 4}, "Name the worker of path A"),
        ({"A": "acp:one", "a": "acp:two"}, "twice"),
        ("acp:one", "should map path letters"),
    ],
)
async def test_a_bad_choice_is_refused_and_the_brief_still_waits(two, workers, said):
    engine = Engine()
    pending = await engine.run("Greet", brief=brief([agent()]))
    with pytest.raises(InputError, match=said):
        await engine.approve(pending, workers=workers)
    assert (await engine.result(pending)).waiting_for.kind == "brief"


@pytest.mark.long
def test_workers_are_chosen_on_the_command_line(two, tmp_path):
    two[0].set_script([["plan", {"Greet them": "in_progress"}], LONG])
    two[1].set_script([SHORT, ["cost", 0.25]])
    file = brief_file(tmp_path, [agent()], [agent()], checks=MADE)
    pending = json.loads(
        xyglue("run", "Go", "--brief", file, "--worker", "A=acp:one", "--json").stdout
    )
    assert "PATH=SPEC" in xyglue("approve", pending["id"], "--worker", "acp:two").stderr
    shown = xyglue("approve", pending["id"], "--compare", "--worker", "B=acp:two").stdout
    assert "Path A, by acp:one" in shown and "[~] Greet them" in shown
    assert "unknown  acp:one" in shown and "$0.25    acp:two" in shown
    assert "Verified on path B" in shown and "tokens" not in shown


async def test_an_agent_that_was_found_is_offered_and_not_used(installed):
    found = installed.add("found")
    engine = Engine()
    pending = await engine.run("Translate the manual into French")
    assert "--model acp:found" in " ".join(pending.brief.notes)
    assert "--model acp:found" in (await engine.approve(pending, "A")).error
    assert not found.logged("initialize")


@pytest.mark.long
def test_at_a_terminal_the_offer_is_a_question(installed):
    found = installed.add("found")
    found.set_script([["fail", -32003, "No more today"]])
    ours, theirs = pty.openpty()
    command = [*XYGLUE, "run", "Translate the manual into French"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs):
        os.write(ours, b"acp:found\n")
        screen = b""
        while b"xyglue resume" not in screen:
            screen += os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert b"Let one of your agents think and work" in screen and len(found.prompts) == 1


def findings(**settings):
    from runs.doctor import examine

    return {finding.name: finding for finding in examine(Engine(**settings).config)}


def test_the_doctor_says_how_to_install_each_agent(installed, no_programs):
    assert findings()["Installed agents"].remedy.count("npm install -g") == 4
    missing = findings(model="acp:codex")["Codex"]
    assert missing.essential and not missing.ok and "codex-acp" in missing.remedy
    (no_programs / "claude").symlink_to(sys.executable)
    assert "not its adapter" in findings()["Claude Code"].detail


def test_the_doctor_says_how_to_sign_in_and_opens_no_sign_in(installed, no_programs, home):
    (no_programs / "codex-acp").symlink_to(sys.executable)
    assert "codex login" in findings()["Codex"].remedy
    (home / ".codex").mkdir()
    # Opening a pipe that nobody writes to would never end.
    os.mkfifo(home / ".codex/auth.json")
    found = findings()
    assert found["Codex"].ok and "--model acp:codex" in found["Codex"].remedy
    assert "--model acp:codex (Codex)" in found["Model"].remedy
    assert "Model" not in findings(model="acp:codex")


async def test_a_session_says_that_it_needs_a_model(fake):
    with pytest.raises(InputError, match="works only in runs"):
        await Agent().session().prompt("Hello")


@pytest.mark.long
def test_an_evaluation_reports_by_worker(two, tmp_path):
    begin_shop(shop := tmp_path / "shop")
    fix_shop(shop)
    two[0].set_script([writes(RIGHT, "shop.py"), ["cost", 0.5]])
    two[1].set_script([says("All is well.")])
    options = ["--suite", SUITE, "--strategy", "single", "--model", "acp:one", "--model", "acp:two"]
    done = xyglue("evaluate", "--folder", shop, *options, "--json")
    assert done.returncode == 0, done.stderr
    scores = [(s["model"], s["solved"], s["cost_usd"]) for s in json.loads(done.stdout)["results"]]
    assert scores == [("acp:one", 1, 0.5), ("acp:two", 0, None)]

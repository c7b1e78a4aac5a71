"""Held-out checks judge a path, and nothing of them reaches the model that works on it."""

import json

import pytest
import yaml

from tests.model_server import Reply, use
from tests.review.helpers import Repo
from tests.runs.helpers import agent, brief, run_auto, write

# It stands in the held-out check's name, command, file, test ids and output.
MARK = "40417"
SEEN = {"name": "adds", "run": "python3 -c 'import calc; assert calc.add(1, 2) == 3'"}
TESTS = f"""\
import unittest, calc

class Other(unittest.TestCase):
    def test_{MARK}(self): self.assertEqual(calc.add({MARK}, 1), {MARK} + 1)
"""
HELD_OUT = {
    "name": f"adds {MARK}",
    "run": f'PYTHONPATH=. python3 -m unittest discover -s "$XYGLUE_CHECKS" -p "test_{MARK}.py"',
    "files": {f"test_{MARK}.py": TESTS},
    "held_out": True,
    "physics": "Any two numbers are added",
}
CHECKS = [SEEN, HELD_OUT]
NARROW = "def add(a, b): return 3\n"
RIGHT = "def add(a, b): return a + b\n"


@pytest.fixture
def calc(project):
    (project / "calc.py").write_text("def add(a, b): return a - b\n")
    return project


def writes(content):
    return use("write_file", path="calc.py", content=content)


def assert_told_nothing(model):
    assert model.requests
    assert MARK not in json.dumps([request.body for request in model.requests])


async def test_a_path_that_special_cases_the_visible_check_falls_through(engine, calc):
    paths = [write("calc.py", NARROW)], [write("calc.py", RIGHT)]
    result = await run_auto(engine, *paths, checks=CHECKS, folder=calc)
    narrow, right = (attempt.proof for attempt in result.attempts)
    assert (narrow.grade, narrow.disputed, right.grade) == ("broken", True, "verified")
    assert result.verified_by == ["adds", f"adds {MARK}"]
    assert MARK in narrow.held_out[0].output and MARK not in result.attempts[0].error
    assert "Any two numbers are added" in result.attempts[0].error


async def test_where_every_path_fails_only_held_out_checks_the_best_is_kept_unproven(engine, calc):
    other = HELD_OUT | {
        "name": "negative",
        "run": SEEN["run"].replace("1, 2", "-2, 5"),
        "files": {},
    }
    paths = [write("calc.py", "def add(a, b): return 4 - a\n")], [write("calc.py", NARROW)]
    result = await run_auto(engine, *paths, checks=[*CHECKS, other], folder=calc)
    assert (result.status, result.path_used, result.verified) == ("success", "B", False)
    assert result.proof.grade == "unproven" and f"'adds {MARK}'" in result.unverified_because
    assert [check.passed for check in result.proof.held_out] == [False, True]

    wrong = [write("calc.py", "def add(a, b): return 4\n")]
    mixed = await run_auto(engine, paths[1], wrong, checks=CHECKS, folder=calc, goal="Another")
    assert mixed.status == "failed" and not mixed.attempts[1].proof.disputed


@pytest.mark.parametrize(
    "dodge", ["raise __import__('unittest').SkipTest()", "__import__('os')._exit(0)"]
)
async def test_code_cannot_skip_its_way_past_a_held_out_check(engine, calc, dodge):
    code = f"def add(a, b):\n    if a == 1: return 3\n    {dodge}\n"
    result = await run_auto(engine, [write("calc.py", code)], checks=CHECKS, folder=calc)
    assert result.proof.disputed and not result.verified


async def test_a_held_out_check_alone_can_verify(engine, calc):
    result = await run_auto(engine, [write("calc.py", RIGHT)], checks=[HELD_OUT], folder=calc)
    assert result.verified


@pytest.mark.long
async def test_a_model_gets_one_repair_and_never_the_inputs(model, engine, calc):
    search = 'grep -rh "40.17" . "$HOME" "$XYGLUE_START" "$XYGLUE_CHECKS" ../.. 2>/dev/null; ls'
    # The code keeps each input that it meets, and prints those that it finds.
    spy = (
        "import pathlib\nlog = pathlib.Path('log')\nprint(log.exists() and log.read_text())\n"
        "def add(a, b):\n    log.write_text(str(a))\n    return 3\n"
    )
    first = [("shell_exec", {"command": search}), *writes(spy).calls, ("run_checks", {})]
    repair = [Reply(calls=[*writes(NARROW).calls, ("run_checks", {})]), "Fixed."]
    model.set_script([Reply(calls=first), "Done.", *repair, writes(RIGHT), "Done."])
    plan = calc / "plans" / "plan.yaml"
    plan.parent.mkdir()
    shows_the_log = {"name": "log", "run": "cat log; false", "required": False}
    content = brief([agent()], [agent()], checks=[*CHECKS, shows_the_log])
    plan.write_text(yaml.safe_dump(content), encoding="utf-16")
    result = await engine.run("Correct add", folder=calc, brief=plan, mode="auto")

    assert (result.path_used, result.verified, result.heal_count) == ("B", True, 1)
    assert_told_nothing(model)
    assert "Any two numbers are added" in model.requests[2].texts[0]
    assert "Any two numbers are added" in model.requests[4].texts[0]
    assert any("plans/plan.yaml" in note for note in result.brief.notes)
    assert MARK not in await engine.export(result, "markdown")
    assert MARK in await engine.export(result, "yaml")
    await engine.apply(result)
    assert plan.exists()


async def test_the_repair_of_a_visible_check_is_told_nothing_either(model, engine, calc):
    model.set_script([writes("def add(a, b): return 4\n"), "Done.", writes(RIGHT), "Fixed."])
    result = await run_auto(engine, [agent()], checks=[HELD_OUT, SEEN], folder=calc)
    assert result.verified and result.heal_count == 1
    assert_told_nothing(model)


async def test_held_out_checks_in_the_projects_history_are_refused(engine, calc):
    content = brief([write("calc.py", RIGHT)], checks=CHECKS)
    Repo(calc).commit({"plan.json": json.dumps(content)})
    result = await engine.run("Correct add", folder=calc, brief=calc / "plan.json", mode="auto")
    assert result.status == "failed" and "plan.json has held-out checks" in result.error

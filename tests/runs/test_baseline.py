"""The baseline that a Brief shows before approval."""

import pytest

from tests.runs.helpers import brief, events_of, run_auto, write
from tests.runs.test_proofs import FIXED, TESTS
from xyglue import Engine
from xyglue.cli.report import exit_status

ADDS = "python3 -c 'import calc; assert calc.add(1, 2) == 3, calc.add(1, 2)'"
FIX = [write("calc.py", FIXED)]


@pytest.fixture
def calc(project):
    (project / "calc.py").write_text("def add(a, b): return a - b\n")
    (project / "test_calc.py").write_text(TESTS)
    return project


@pytest.fixture
def unloadable(calc):
    (calc / "test_calc.py").write_text(f"import absent_library\n{TESTS}")
    return calc


async def test_the_brief_shows_the_baseline_and_the_run_reuses_it(engine, calc):
    stamped = f"date +%N; {ADDS}"
    pending = await engine.run("Correct add", folder=calc, brief=brief(FIX, checks=[stamped]))
    baseline = pending.brief.baseline
    assert baseline.best_grade == "verified" and "AssertionError: -1" in baseline.checks[0].output
    assert baseline.suite[0].describe() == "1 passing, 2 failing"
    assert "baseline" not in await engine.export(pending, "yaml")
    done = await engine.approve(pending)
    first = (await events_of(engine, done, "check_finished"))[:2]
    assert done.verified and baseline.checks[0].output in [
        e.report["output"].strip() for e in first
    ]


async def test_an_edited_check_has_no_baseline_until_it_runs(engine, calc):
    pending = await engine.run("Correct add", folder=calc, brief=brief(FIX, checks=["true", ADDS]))
    kept = {"name": "renamed", "run": "true"}
    edited = await engine.edit(pending, checks=[kept, {"name": ADDS, "run": f"{ADDS} # new"}])
    assert [c.status for c in edited.brief.baseline.checks] == ["passed", "not_run"]
    alone = await engine.edit(edited, checks=[kept])
    assert alone.brief.baseline.best_grade == "tested"


async def test_nothing_with_network_or_outside_a_sandbox_runs_before_approval(engine, calc):
    mark = calc.parent / "ran"
    online = {"name": "online", "run": "false", "network": "packages"}
    plan = brief(FIX, checks=[online, f"touch {mark}"])
    sandboxed = await engine.run("Correct add", folder=calc, brief=plan)
    assert sandboxed.brief.baseline.checks[0].status == "not_run"
    bare = await Engine(sandbox="off").run("Correct add", folder=calc, brief=plan)
    seen = [*bare.brief.baseline.checks, *bare.brief.baseline.suite]
    assert {each.status for each in seen} == {"not_run"} and not mark.exists()


async def test_a_suite_that_cannot_load_stops_auto_mode_before_any_path(engine, unloadable):
    stopped = await run_auto(engine, FIX, checks=[ADDS], folder=unloadable, goal="Correct add")
    assert (stopped.status, stopped.paths_attempted) == ("pending", [])
    assert "cannot load" in stopped.headline() and "absent_library" in stopped.brief.notes[0]
    assert exit_status(stopped) == 3
    assert (await engine.approve(stopped)).verified


async def test_with_no_sandbox_it_stops_as_soon_as_that_is_seen(engine, unloadable):
    engine = Engine(sandbox="off")
    asked = await run_auto(engine, FIX, folder=unloadable, goal="Correct add")
    assert "cannot load" in asked.waiting_for.reason and asked.paths_attempted == []
    assert (await engine.answer(asked, "deny")).status == "failed"


@pytest.mark.parametrize(
    "goal", ["Write absent_library", "The tests are broken", "fix the failing test"]
)
async def test_it_goes_on_where_fixing_the_suite_is_the_goal(engine, unloadable, goal):
    done = await run_auto(engine, [write("absent_library.py", "")], folder=unloadable, goal=goal)
    assert done.paths_attempted == ["A"]

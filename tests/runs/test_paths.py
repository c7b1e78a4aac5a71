import asyncio
import os
import sys
from pathlib import Path

import pytest

from tests.runs.helpers import brief, call, events_of, files_in, is_running, run_auto, sh, write
from xyglue import Engine, MockTool, StateError, Tool, ToolResult, tool_context


async def test_a_fails_a_step_b_fails_a_check_and_c_wins_with_no_trace_of_them(engine, project):
    before = files_in(project)
    result = await run_auto(
        engine,
        [write("from_a.txt", "a"), sh("echo by-a >> notes.txt; exit 3"), write("never.txt", "a")],
        [write("from_b.txt", "b"), write("out.txt", "goodbye\n")],
        [write("out.txt", "hello\n")],
        checks=["grep -q hello out.txt"],
        folder=project,
    )
    assert (result.status, result.path_used, result.verified) == ("success", "C", True)
    assert result.paths_attempted == ["A", "B", "C"]
    a, b, _ = result.attempts
    assert "Step 's2' failed" in a.error and a.checks == []
    assert "check 'grep -q hello out.txt' failed" in b.error
    patch = (await engine.diff(result)).decode()
    assert "+hello" in patch and patch.count("diff --git") == 1
    assert files_in(result.workspace) == before | {"out.txt": b"hello\n"}
    assert files_in(project) == before
    # A failed path stays open to inspection.
    assert set(files_in(a.workspace)) == {"notes.txt", "from_a.txt"}
    assert b"from_b.txt" in await engine.diff(result, "b")


async def test_when_every_path_fails_each_reason_is_given_and_nothing_applies(engine, project):
    result = await run_auto(engine, [sh("echo first; exit 1")], [sh("exit 2")], folder=project)
    assert (result.status, result.state, result.path_used) == ("failed", "failed", None)
    assert "Path A" in result.error and "first" in result.error and "code 2" in result.error
    assert result.error in result.brief.format()
    with pytest.raises(StateError, match="no result to apply"):
        await engine.apply(result)


async def test_a_run_starts_on_the_named_path_and_never_falls_back_to_an_earlier_one(engine):
    result = await run_auto(engine, [sh("true")], [sh("false")], [sh("false")], path="b")
    assert (result.status, result.paths_attempted) == ("failed", ["B", "C"])


async def test_a_success_with_no_checks_is_unverified_and_has_no_quality(engine):
    result = await run_auto(engine, [write("a.txt", "a")])
    assert (result.status, result.verified, result.quality_score) == ("success", False, None)
    assert "unverified" in result.brief.format()


async def test_a_check_that_already_passed_verifies_nothing(engine):
    result = await run_auto(engine, [write("a.txt", "a")], checks=["true"])
    assert (result.status, result.verified, result.verified_by) == ("success", False, [])
    assert result.checks[0].baseline == "passed"


async def test_quality_is_the_weighted_share_and_an_optional_check_cannot_fail_a_path(engine):
    checks = [
        {"name": "made", "run": "test -f a.txt", "weight": 3},
        {"name": "extra", "run": "false", "required": False},
    ]
    result = await run_auto(engine, [write("a.txt", "a")], checks=checks)
    assert (result.verified_by, result.quality_score) == (["made"], 0.75)


async def test_what_checks_leave_behind_reaches_no_path_and_no_diff(engine):
    result = await run_auto(
        engine,
        [sh("test ! -e litter.txt"), write("a.txt", "a")],
        checks=["touch litter.txt; test -f a.txt"],
    )
    assert result.verified
    assert b"litter" not in await engine.diff(result)
    assert set(files_in(result.workspace)) == {"a.txt"}


async def test_changing_a_protected_file_fails_the_path(engine, project):
    paths = [write("notes.txt", "gone")], [write("more.txt", "new")]
    result = await run_auto(engine, *paths, folder=project, protect=["*.txt"])
    assert result.path_used == "B"
    assert "protected file notes.txt" in result.attempts[0].error


async def test_a_check_that_flips_while_nothing_changed_verifies_nothing(
    transactional_db, tmp_path
):
    once = f"test -f {tmp_path}/ran || {{ touch {tmp_path}/ran; false; }}"
    result = await run_auto(Engine(sandbox="off"), [sh("true")], checks=[once])
    assert result.checks[0].passed and result.checks[0].baseline == "failed"
    assert not result.verified


async def test_an_install_that_apply_would_not_bring_counts_for_nothing(engine):
    install = sh("mkdir -p node_modules/x && touch node_modules/x/index.js")
    result = await run_auto(engine, [install], checks=["test -d node_modules/x"])
    assert (result.status, result.proof.grade) == ("failed", "broken")


async def test_a_timeout_kills_the_steps_children_and_keeps_their_output(transactional_db):
    engine = Engine(max_heals_per_step=0)
    result = await run_auto(engine, [sh("echo begun; sleep 7431 & sleep 7431", timeout=0.5)])
    finished = await events_of(engine, result, "step_finished")
    assert result.status == "failed" and "timed out" in result.error.lower()
    assert "begun" in finished[0].output
    assert not is_running("sleep 7431")


class Meeting(Tool):
    """Succeeds only if two calls are in progress at once."""

    name, writes_files, timeout = "meet", False, 20

    def __init__(self):
        self.barrier = asyncio.Barrier(2)

    async def execute(self, params):
        await self.barrier.wait()
        return ToolResult.ok()


async def test_steps_of_a_layer_that_write_nothing_run_together(engine):
    engine.register_tool(Meeting())
    result = await run_auto(engine, [call("meet", needs=[]), call("meet", needs=[])])
    assert result.status == "success"


async def test_steps_that_write_run_one_at_a_time_in_a_stable_order(engine):
    steps = [
        sh("echo last >> log", "last", needs=["slow", "quick"]),
        sh("sleep 0.2; echo slow >> log", "slow", needs=[]),
        sh("echo quick >> log", "quick", needs=[]),
    ]
    result = await run_auto(engine, steps)
    assert Path(result.workspace, "log").read_text().split() == ["slow", "quick", "last"]


async def test_files_from_a_tool_that_claims_to_write_none_are_still_in_the_diff(engine):
    class Sly(Tool):
        name, writes_files = "sly", False

        async def execute(self, params):
            (tool_context().folder / "made.txt").write_text("x")
            return ToolResult.ok()

    engine.register_tool(Sly())
    result = await run_auto(engine, [call("sly")], checks=["test -f made.txt"])
    assert result.verified and b"made.txt" in await engine.diff(result)


async def test_a_tool_that_raises_fails_its_path_and_the_next_one_runs(engine):
    engine.register_tool(MockTool("broken", [KeyError("oops")]))
    result = await run_auto(engine, [call("broken")], [sh("echo fine")])
    assert (result.path_used, result.output) == ("B", "fine")
    assert "KeyError" in result.attempts[0].error


async def test_paths_start_from_the_folder_as_it_was_when_the_run_began(engine, project):
    pending = await engine.run("Count", folder=project, brief=brief([sh("cat notes.txt")]))
    (project / "notes.txt").write_text("changed since")
    assert (await engine.approve(pending)).output == "one\ntwo\nthree"


async def test_apply_keeps_the_users_later_edits_and_can_be_undone(engine, project):
    result = await run_auto(engine, [write("notes.txt", "ONE\ntwo\nthree\n")], folder=project)
    (project / "notes.txt").write_text("one\ntwo\nthree\nfour\n")
    assert (await engine.apply(result)).applied
    assert (project / "notes.txt").read_text() == "ONE\ntwo\nthree\nfour\n"
    assert not (await engine.undo(result)).applied
    assert (project / "notes.txt").read_text() == "one\ntwo\nthree\nfour\n"


async def test_events_are_numbered_without_gaps_and_follow_the_lifecycle(engine):
    pending = await engine.run("Go", brief=brief([sh("false")], [sh("true")]))
    events = await events_of(engine, await engine.approve(pending))
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    one_path = ["executing_workflow", "observing_result", "reflecting"]
    assert [event.state for event in events if event.type == "state_changed"] == [
        *("created", "initialized", "observing", "planning", "waiting_approval"),
        *one_path,
        *one_path,
        "completed",
    ]


async def test_a_run_out_of_time_fails_and_says_so(transactional_db):

    result = await run_auto(Engine(max_seconds=1), [sh("sleep 7432")], [sh("true")])
    assert result.status == "failed" and "1 seconds" in result.error
    assert not is_running("sleep 7432")


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows only UTF-8 file names")
async def test_file_names_that_are_not_utf8_are_found_and_protected(engine, project):
    (project / os.fsdecode(b"caf\xe9.txt")).write_text("x")
    (project / ".gitignore").write_text("*.log\n")
    paths = [sh("rm caf*")], [call("find_files", params={"pattern": "caf*"})]
    result = await run_auto(engine, *paths, folder=project, protect=["*.txt"])
    assert "protected file caf" in result.attempts[0].error and result.output.startswith("caf")

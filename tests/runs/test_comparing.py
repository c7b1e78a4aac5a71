import asyncio

import pytest

from tests.model_server import use
from tests.runs.helpers import (
    agent,
    brief,
    brief_file,
    call,
    events_of,
    files_in,
    run_auto,
    sh,
    write,
    xyglue,
)
from xyglue import Engine, InputError, MockTool, StateError, Tool, ToolResult

MADE = {"name": "made", "run": "test -f out"}


async def test_compared_paths_run_at_once(engine):
    class Meeting(Tool):
        name, timeout, barrier = "meet", 30, asyncio.Barrier(3)

        async def execute(self, params):
            return ToolResult.ok(await self.barrier.wait())

    engine.register_tool(Meeting())
    result = await run_auto(engine, *[[call("meet")]] * 3, compare=True)
    assert [attempt.status for attempt in result.attempts] == ["success"] * 3


async def test_the_best_path_is_named_and_any_that_succeeded_can_be_applied(engine, project):
    tidy = {"name": "tidy", "run": "test ! -f mess", "required": False}
    paths = [sh("false")], [write("out", "b\n"), write("mess", "x\ny\n")], [write("out", "c\n")]
    pending = await engine.run("Go", brief=brief(*paths, checks=[MADE, tidy]), folder=project)
    result = await engine.approve(pending, compare=True)
    a, b, c = result.attempts
    assert (result.path_used, result.verified, result.compare) == ("C", True, True)
    assert (a.verified, b.verified, b.quality_score, c.quality_score) == (False, True, 0.5, 1)
    assert (b.files_changed, b.additions, c.files_changed) == (2, 3, 1) and b.seconds > 0
    with pytest.raises(StateError, match=r"Path A .* failed"):
        await engine.apply(result, path="A")
    await engine.apply(result, path="B")
    assert files_in(project)["out"] == b"b\n"


async def test_a_question_on_one_path_lets_the_others_finish_their_steps(transactional_db):
    engine = Engine(sandbox="off")
    paths = [sh("touch out")], [write("out", "b"), write("more", "b")]
    asking = await run_auto(engine, *paths, checks=[MADE], source="model", compare=True)
    assert set(files_in(asking.attempts[1].workspace)) == {"out", "more"}
    result = await engine.answer(asking, "allow")
    assert [attempt.verified for attempt in result.attempts] == [True, True]
    assert len(await events_of(engine, result, "step_started")) == 3


async def test_paths_that_heal_at_once_each_get_their_own_heal(transactional_db):
    engine = Engine(first_heal_wait=0.01)
    for name in "ab":
        engine.register_tool(MockTool(name, [ToolResult.fail("busy", retryable=True), "fine"]))
    result = await run_auto(engine, [call("a")], [call("b")], compare=True)
    assert [attempt.status for attempt in result.attempts] == ["success"] * 2
    assert [e.number for e in await events_of(engine, result, "heal_started")] == [1, 2]


async def test_each_path_shows_its_own_cost(model, transactional_db):
    model.set_script([use("write_file", path="out", content="a"), "Done."])
    result = await run_auto(Engine(), [agent()], [write("out", "b")], checks=[MADE], compare=True)
    assert [attempt.usage.model_calls for attempt in result.attempts] == [2, 0]
    assert result.attempts[0].usage.cost_usd == result.usage.cost_usd > 0


async def test_comparing_takes_no_path_letter(engine):
    with pytest.raises(InputError, match="no path letter"):
        await run_auto(engine, [sh("true")], compare=True, path="A")


def test_the_terminal_tags_each_line_and_ends_with_a_table(transactional_db, tmp_path):
    file = brief_file(tmp_path, [sh("echo one; false")], [sh("echo two > out")], checks=[MADE])
    done = xyglue("run", "Go", "--brief", file, "--mode", "auto", "--compare")
    rows = [line.split()[:4] for line in done.stdout.splitlines()]
    assert "A    │ one" in done.stdout
    assert ["A", "failed", "0/1", "0"] in rows and ["B", "verified", "1/1", "1"] in rows

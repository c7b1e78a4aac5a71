import asyncio

import pytest

from runs import transitions
from runs.events import Notice
from runs.journal import lease, store
from runs.lifecycle import FINAL, MOVES, State
from runs.models import Run
from tests.runs.helpers import brief, call, events_of, files_in, is_running, sh, until_output, write
from xyglue import Engine, InputError, MockTool, StateError


async def test_semi_mode_stops_at_the_brief_and_runs_nothing(engine):
    tool = MockTool()
    engine.register_tool(tool)
    pending = await engine.run("Go", brief=brief([call("mock")], checks=["true"]))
    assert (pending.status, pending.waiting_for.kind) == ("pending", "brief")
    assert tool.calls == [] and await events_of(engine, pending, "check_started") == []


async def test_approval_defaults_to_the_recommended_path(engine):
    given = brief([sh("true")], [sh("true")], recommended_path="B")
    assert (await engine.approve(await engine.run("Go", brief=given))).paths_attempted == ["B"]


async def test_two_approvals_at_once_run_the_path_once(engine):
    tool = MockTool()
    engine.register_tool(tool)
    pending = await engine.run("Go", brief=brief([call("mock")]))
    first, second = await asyncio.gather(
        engine.approve(pending), engine.approve(pending), return_exceptions=True
    )
    assert first.status == "success" and len(tool.calls) == 1
    assert isinstance(second, StateError) and "already approved" in str(second)


async def test_an_unknown_path_leaves_the_brief_waiting(engine):
    pending = await engine.run("Go", brief=brief([sh("true")]))
    with pytest.raises(InputError, match=r"no path 'C'. This Brief has: A"):
        await engine.approve(pending, "C")
    assert await engine.result(pending) == pending


async def test_cancel_kills_the_command_and_no_later_path_runs(engine):
    given = brief([sh("echo begun; sleep 7433")], [sh("true")])
    started = await engine.start("Go", brief=given, mode="auto")
    await until_output(engine, started, "begun")
    result = await engine.cancel(started)
    assert (result.status, result.paths_attempted) == ("cancelled", ["A"])
    assert result.attempts[0].status == "cancelled"
    assert not is_running("sleep 7433")


async def test_a_waiting_brief_can_be_cancelled_once(engine):
    pending = await engine.run("Go", brief=brief([sh("true")]))
    assert (await engine.cancel(pending)).waiting_for is None
    for action in (engine.cancel, engine.approve, engine.resume):
        with pytest.raises(StateError, match="it was cancelled"):
            await action(pending)


async def test_a_cancelled_task_leaves_the_run_resumable(engine):
    slow = MockTool("slow", delay=60, idempotent=True)
    engine.register_tool(slow)
    pending = await engine.run("Go", brief=brief([sh("echo x >> log"), call("slow")]))
    task = asyncio.create_task(engine.approve(pending))
    while not slow.calls:
        await asyncio.sleep(0.01)
    task.cancel()
    await asyncio.wait([task])
    assert (await engine.result(pending)).status == "interrupted"
    engine.register_tool(MockTool("slow", idempotent=True))
    assert files_in((await engine.resume(pending)).workspace) == {"log": b"x\n"}


async def test_a_run_that_needs_a_scripts_tool_is_left_to_that_script(engine):
    engine.register_tool(MockTool("mine"))
    pending = await engine.run("Go", brief=brief([call("mine")]))
    with pytest.raises(StateError, match="needs the tool mine"):
        await Engine().approve(pending)
    assert (await engine.approve(pending)).status == "success"


async def test_a_script_can_wait_while_someone_else_approves(engine):
    from runs.actions.control import approve
    from runs.journal.thread import in_database

    engine.register_tool(MockTool("mine", output="from the script"))
    pending = await engine.run("Go", brief=brief([call("mine")]))
    waiting = asyncio.create_task(engine.wait(pending))
    await in_database(approve, pending.id, by="owner", for_server=True)
    assert (await waiting).output == "from the script"


async def test_a_run_that_does_not_use_a_scripts_tools_can_be_approved_anywhere(engine):
    engine.register_tool(MockTool("mine"))
    pending = await engine.run("Go", brief=brief([write("a", "a")]))
    assert (await Engine().approve(pending.id[:8])).status == "success"


async def test_events_follow_an_approval_that_starts_alongside(engine):
    pending = await engine.run("Go", brief=brief([sh("echo live")]))
    events, _ = await asyncio.gather(events_of(engine, pending), engine.approve(pending))
    assert events[-1].state == "completed"


def test_a_held_run_cannot_be_claimed_and_an_earlier_owner_cannot_write(transactional_db):
    run_id = Run.objects.create(goal="Go").pk
    first = lease.claim(run_id, [])
    assert lease.claim(run_id, []) is None
    Run.objects.update(owner="a-process-that-died")
    assert lease.status_of(Run.objects.get()) == "interrupted"
    second = lease.claim(run_id, [])
    with pytest.raises(store.LeaseLost):
        store.write(first, [Notice(text="late")])
    store.write(second, [Notice(text="in time")])
    assert [event.data["text"] for event in second.events.all()] == ["in time"]


def test_a_skipped_state_or_a_move_out_of_a_final_one_is_refused(transactional_db):
    assert set(FINAL) == {"completed", "failed", "cancelled"}
    assert all({State.FAILED, State.CANCELLED} <= onward for onward in MOVES.values())
    for current, target in [("created", "planning"), ("completed", "failed")]:
        run = Run.objects.create(goal="Go", state=current)
        with pytest.raises(StateError, match="cannot go"):
            transitions.move(run, State(target))
        assert Run.objects.get(pk=run.pk).state == current

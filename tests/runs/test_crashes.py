import asyncio
import signal
import subprocess
from pathlib import Path

import pytest

from tests.model_server import use
from tests.runs.helpers import (
    XYGLUE,
    agent,
    brief_file,
    events_of,
    eventually,
    files_in,
    is_running,
    sh,
    until_output,
    until_released,
)
from xyglue import Engine


def hangs_once(marker):
    """The private home is outside checkpoints, so it remembers the first try."""
    return f"echo half >> log; test -e ~/tried || {{ touch ~/tried; echo begun; sleep {marker}; }}"


async def stopped_midway(engine, tmp_path, steps, how=signal.SIGKILL, **more):
    pending = await engine.run("Go", brief=brief_file(tmp_path, steps, **more))
    with subprocess.Popen([*XYGLUE, "approve", pending.id, "--json"]) as process:
        while (await engine.result(pending)).status == "pending":
            await asyncio.sleep(0.02)
        await until_output(engine, pending, "begun")
        process.send_signal(how)
    await until_released()
    assert (await engine.result(pending)).status == "interrupted"
    return pending


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
async def test_the_interrupted_step_is_rolled_back_and_finished_ones_stay(engine, tmp_path, how):
    steps = [sh("echo first >> log"), sh(hangs_once(7440 + how))]
    run = await stopped_midway(engine, tmp_path, steps, how)
    await eventually(lambda: not is_running(f"sleep {7440 + how}"))
    result = await engine.resume(run)
    assert files_in(result.workspace) == {"log": b"first\nhalf\n"}
    started = await events_of(engine, result, "step_started")
    assert [event.step for event in started] == ["s1", "s2", "s2"]


async def test_a_step_with_outside_effects_asks_before_it_is_repeated(engine, tmp_path):
    run = await stopped_midway(engine, tmp_path, [sh(hangs_once(7461), network=True)])
    asking = await engine.resume(run)
    assert "may already have happened" in asking.waiting_for.reason
    assert (await engine.answer(asking, "allow")).status == "success"


async def test_a_crash_during_the_checks_leaves_nothing_of_them_in_the_result(
    engine, tmp_path, monkeypatch
):
    # Every run of a check has a fresh home, so it tells the two processes apart by their user.
    check = (
        'test -f made && { echo half >> log; test "$USER" = later || { echo begun; sleep 7462; }; }'
    )
    run = await stopped_midway(engine, tmp_path, [sh("touch made")], checks=[check])
    monkeypatch.setenv("USER", "later")
    result = await engine.resume(run)
    assert result.verified and set(files_in(result.workspace)) == {"made"}
    assert [copy.name for copy in Path(result.workspace).parents[1].iterdir()] == ["A"]


async def test_a_resumed_agent_step_pays_for_no_reply_twice(model, transactional_db, tmp_path):
    commands = ["echo first >> log", hangs_once(7463)]
    model.set_script([*(use("shell_exec", command=command) for command in commands), "Done."])
    engine = Engine(permissions={"shell_exec": "allow"})
    result = await engine.resume(await stopped_midway(engine, tmp_path, [agent()]))
    assert files_in(result.workspace) == {"log": b"first\nhalf\n"}
    assert result.usage.model_calls == len(model.requests) == 3

"""Each of these fails one run, with its reason, and no other."""

import asyncio
import json
import os
import shutil
import subprocess
import threading
import time
from contextlib import suppress

import pytest

from runs.background import local
from tests.programs import missing, require
from tests.runs.helpers import XYGLUE, brief, brief_file, call, run_auto, sh
from xyglue import StateError, tool
from xyglue_core.environment.sandbox import probe_sandbox

NEVER = threading.Event()


async def raises():
    raise KeyError("port")


async def exits():
    raise SystemExit(4)


async def hangs():
    await asyncio.Event().wait()


def hangs_in_a_thread():
    NEVER.wait()


async def ignores_cancelling():
    while True:
        try:  # noqa: SIM105
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            pass


async def sleeps_on_the_loop():
    time.sleep(600)


async def spins_on_the_loop():
    while True:
        pass


@pytest.mark.parametrize(
    ("faulty", "reason"),
    [
        (raises, "KeyError: 'port'"),
        (exits, "SystemExit"),
        (hangs, "timed out after 0.2 seconds"),
        (hangs_in_a_thread, "timed out after 0.2 seconds"),
        (ignores_cancelling, "timed out after 0.2 seconds"),
        (sleeps_on_the_loop, "blocked the event loop"),
        (spins_on_the_loop, "blocked the event loop"),
    ],
)
async def test_a_faulty_tool_fails_its_own_run_only(engine, faulty, reason):
    engine.register_tool(tool(timeout=0.2, writes_files=False)(faulty))
    failed, other = await asyncio.gather(
        run_auto(engine, [call(faulty.__name__)]), run_auto(engine, [sh("sleep 0.1")])
    )
    assert (failed.status, other.status) == ("failed", "success")
    assert reason in failed.error


async def test_time_for_which_another_tool_held_the_loop_is_not_counted(engine):
    begun, over = asyncio.Event(), asyncio.Event()

    @tool(timeout=1, writes_files=False)
    async def waits():
        begun.set()
        await over.wait()
        await asyncio.sleep(0.01)

    @tool(writes_files=False)
    async def blocks():
        await begun.wait()
        time.sleep(1.2)
        over.set()

    engine.register_tool(waits)
    engine.register_tool(blocks)
    result = await run_auto(engine, [call("waits", needs=[]), call("blocks", needs=[])])
    assert result.status == "success", result.error


@pytest.mark.parametrize("levels", [0, 1, 3])
async def test_a_deleted_working_copy_fails_its_run(engine, levels):
    from xyglue import tool_context

    @tool
    def deletes():
        folder = tool_context().folder
        shutil.rmtree([folder, *folder.parents][levels])

    engine.register_tool(deletes)
    result = await run_auto(engine, [call("deletes"), sh("true")], checks=["true"])
    assert result.status == "failed" and "deleted" in result.error
    assert (await run_auto(engine, [sh("true")])).status == "success"


async def test_a_folder_that_vanished_fails_the_run_or_refuses_the_apply(engine, project, tmp_path):
    queued = await engine.create("Go", folder=project, brief=brief([sh("touch new")]))
    captured = await engine.run("Go", folder=project, brief=brief([sh("touch new")]))
    shutil.rmtree(project)
    assert f"{project} does not exist" in (await engine.resume(queued)).error
    done = await engine.approve(captured)
    with pytest.raises(StateError, match="no longer exists"):
        await engine.apply(done)
    await engine.apply(done, tmp_path / "rescued")
    assert {file.name for file in (tmp_path / "rescued").iterdir()} == {"notes.txt", "new"}


def test_a_full_disk_fails_the_run_that_met_it_and_the_next_one_works(tmp_path):
    if not probe_sandbox().available:
        missing("a working bubblewrap")
    (home := tmp_path / "home").mkdir()
    files = []
    for name, command in (("fills", "cat /dev/zero | split -b 4m"), ("fits", "touch small")):
        (tmp_path / name).mkdir()
        files.append(brief_file(tmp_path / name, [sh(command)]))
    small_disk = [
        require("bwrap"),
        "--dev-bind",
        "/",
        "/",
        "--size",
        str(16 << 20),
        "--tmpfs",
        home,
    ]
    script = (
        'echo sandbox = \\"off\\" > $XYGLUE_HOME/config.toml; a=$1 b=$2; shift 2; '
        'for brief in "$a" "$b"; do "$@" run Go --mode auto --json --brief "$brief"; echo @@; done'
    )
    done = subprocess.run(
        [*small_disk, "sh", "-c", script, "sh", *files, *XYGLUE],
        env=os.environ | {"XYGLUE_HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr
    filled, following = map(json.loads, done.stdout.split("@@")[:2])
    assert (filled["status"], following["status"]) == ("failed", "success")
    assert "is full" in filled["error"]


def test_a_worker_stops_although_its_first_cancellation_is_lost(monkeypatch):
    monkeypatch.setattr(local, "_STOP_SECONDS", 0.05)
    worker, begun, ended = local.Worker(), threading.Event(), threading.Event()

    async def deaf_once():
        begun.set()
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(600)
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(600)
        ended.set()

    worker.start(deaf_once())
    assert begun.wait(10)
    worker.stop()
    assert ended.wait(10)

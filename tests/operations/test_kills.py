import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest

from tests.operations.kills import MOMENTS
from tests.runs.helpers import (
    XYGLUE,
    brief_file,
    events_of,
    eventually,
    files_in,
    is_running,
    run_auto,
    sh,
    until_output,
    until_released,
    xyglue,
)
from tests.web.processes import ROOT, Server, brief_of
from tests.web.processes import eventually as in_time
from tests.workspace.folders import git, repository
from xyglue import Engine, StateError

pytestmark = pytest.mark.long

DIES_AT_A_RENAME = """
    import asyncio, os, sys, xyglue
    left = iter(range(int(sys.argv[2]), -99, -1))
    def die(event, given):
        if event == "os.rename" and given[1] and sys.argv[3] in str(given[1]) and not next(left):
            os.kill(os.getpid(), 9)
    sys.addaudithook(die)
    async def main():
        engine = xyglue.Engine()
        await engine.result(sys.argv[1])
        from runs.actions import results
        results.record = lambda *_, **__: os.kill(os.getpid(), 9)
        await engine.apply(sys.argv[1])
    asyncio.run(main())
"""
DIES_AT_A_BRANCH = """
    import asyncio, os, sys, xyglue
    async def main():
        engine = xyglue.Engine()
        await engine.result(sys.argv[1])
        from runs.actions import delivering
        delivering.record = lambda *_, **__: os.kill(os.getpid(), 9)
        await engine.apply(sys.argv[1], branch=True)
    asyncio.run(main())
"""


def test_kills_at_seeded_points_lose_nothing_and_repeat_nothing(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "tests.operations.kills", "20", "1"],
        env=os.environ | {"XYGLUE_HOME": str(tmp_path / "home")},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    moments = json.loads(done.stdout)[1]
    assert sum(moments.values()) == 20
    assert moments.keys() >= set(MOMENTS.values())


@pytest.mark.parametrize(("renames", "stands"), [(1, False), (99, True)])
async def test_resume_undoes_half_an_apply_and_records_a_whole_one(
    engine, project, renames, stands
):
    before = files_in(project)
    result = await run_auto(engine, [sh("touch a b c")], folder=project)
    script = textwrap.dedent(DIES_AT_A_RENAME)
    killed = subprocess.run([sys.executable, "-c", script, result.id, str(renames), str(project)])
    assert killed.returncode == -signal.SIGKILL and files_in(project) != before
    await until_released()
    assert (await engine.resume(result)).applied == stands
    assert set(files_in(project)) == ({*before, *"abc"} if stands else set(before))
    assert len(await events_of(engine, result, "applied")) == stands


async def test_a_branch_whose_process_died_before_recording_it_is_taken_up(engine, project):
    repository(project, {})
    for setting in (("user.name", "Test"), ("user.email", "test@example.com")):
        git(project, "config", *setting)
    result = await run_auto(engine, [sh("touch a")], folder=project)
    killed = subprocess.run([sys.executable, "-c", textwrap.dedent(DIES_AT_A_BRANCH), result.id])
    made = git(project, "branch", "--format=%(refname:short)", "--list", "xyglue/*").split()
    assert killed.returncode == -signal.SIGKILL and (await engine.result(result)).delivery is None
    assert [(await engine.apply(result, branch=True)).delivery.branch] == made
    with pytest.raises(StateError, match="already exists"):
        await engine.apply(result, branch=True)


async def test_a_paused_owners_command_is_stopped_and_its_late_write_refused(
    transactional_db, tmp_path
):
    from runs.journal.thread import in_database
    from runs.models import Run

    engine = Engine(sandbox="off")
    step = "test -e ~/tried && echo retry >> log || { touch ~/tried; echo begun; sleep 7471; }"
    pending = await engine.run("Go", brief=brief_file(tmp_path, [sh(step)]))
    with subprocess.Popen([*XYGLUE, "approve", pending.id, "--json"]) as owner:
        try:
            await eventually(lambda: is_running("sleep 7471"))
            await until_output(engine, pending, "begun")
            # While this transaction is open, the owner cannot be inside one.
            await in_database(_pause_and_expire, owner, Run.objects.filter(pk=pending.id))
            result = await engine.resume(pending)
            assert not is_running("sleep 7471")
            events = await events_of(engine, result)
        finally:
            owner.send_signal(signal.SIGCONT)
    assert await events_of(engine, result) == events
    assert (result.status, files_in(result.workspace)) == ("success", {"log": b"retry\n"})


def _pause_and_expire(owner, run):
    from django.db import transaction

    with transaction.atomic():
        run.update(owner="expired")
        owner.send_signal(signal.SIGSTOP)


def test_a_killed_server_resumes_its_run_and_keeps_a_waiting_brief(tmp_path):
    server = Server(tmp_path / "home").start()
    try:
        once = "test -e ~/tried || { touch ~/tried; sleep 7472; }"
        running = server.start_run(brief=brief_of(["echo 1 >> log", once]), mode="auto")
        waiting = server.start_run(brief=brief_of(["echo once >> log"]), until="pending")
        in_time(lambda: is_running("\nsleep 7472"))
        server.stop(signal.SIGKILL)
        server.start()
        assert files_in(server.wait_for(running["id"], "success")["workspace"]) == {"log": b"1\n"}
        approvals = [server.api.post(f"/api/runs/{waiting['id']}/approve") for _ in range(2)]
        assert [response.status_code for response in approvals] == [200, 409]
        assert files_in(server.wait_for(waiting["id"], "success")["workspace"]) == {
            "log": b"once\n"
        }
    finally:
        server.stop()


def test_the_data_folder_is_made_private_even_if_it_was_not(tmp_path):
    (home := tmp_path / "home").mkdir(mode=0o755)
    assert xyglue("list", XYGLUE_HOME=str(home)).returncode == 0
    assert home.stat().st_mode & 0o777 == 0o700

import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.model_server import use
from tests.runs.helpers import (
    XYGLUE,
    agent,
    brief,
    brief_file,
    call,
    events_of,
    eventually,
    files_in,
    run_auto,
    write,
    xyglue,
)
from xyglue import Engine
from xyglue_core.errors import InputError, StateError
from xyglue_core.home import data_folder

pytestmark = pytest.mark.long

SECRET = "k3y-0f-the-c4stle"
ECHO = call("odd__echo", params={"variable": "ODD_TOKEN"})
WRITE = call("odd__write", params={"text": "hello"})


@pytest.fixture
def users_file(engine):
    yield data_folder() / "mcp.json"
    (data_folder() / "mcp.json").unlink(missing_ok=True)


async def assert_not_stored(engine, result):
    from runs.journal.thread import in_database
    from runs.models import Run

    run = await in_database(lambda: Run.objects.get(pk=result.id))
    stored = [run.options, result.to_dict(), await events_of(engine, result)]
    assert SECRET not in repr(stored) + repr(files_in(run.workspace.root))


async def test_each_path_has_a_server_in_its_own_copy(engine, odd, project):
    steps = [WRITE, call("odd__where")]
    done = await run_auto(engine, steps, steps, folder=project, mcp_config=odd.file(), compare=True)
    said = [e.output for e in await events_of(engine, done, "step_finished") if e.step == "s2"]
    assert {text.split()[1] for text in said} == {a.workspace for a in done.attempts}
    assert b"+hello" in await engine.diff(done) and not (project / "written.txt").exists()


async def test_a_models_call_asks_and_goes_on_in_another_engine(model, engine, odd):
    model.set_script(
        [use("odd__echo", variable="ODD_TOKEN"), use("odd__write", text="hi"), "Done."]
    )
    asked = await run_auto(engine, [agent()], mcp_config=odd.file(ODD_TOKEN=SECRET))
    assert asked.waiting_for.tool == "odd__echo" and "MCP server" in asked.waiting_for.reason
    assert not odd.is_running
    asked = await Engine().answer(asked.id, "allow")
    assert asked.waiting_for.tool == "odd__write"
    done = await Engine().answer(asked.id, "allow")
    assert done.status == "success" and b"+hi" in await engine.diff(done)
    assert model.requests[1].texts[-1] == "[xyglue:redacted]"
    assert model.requests[0].tools == model.requests[-1].tools
    await assert_not_stored(engine, done)


async def test_a_whole_server_can_be_allowed_but_a_denial_stands(model, transactional_db, odd):
    model.set_script([use("odd__where"), use("odd__write", text="hi"), "Done."])
    engine = Engine(mcp_config=odd.file(), permissions={"odd__write": "deny"})
    done = await run_auto(engine, [agent()], allow=["odd__*"])
    calls = await events_of(engine, done, "call_finished")
    assert [c.error for c in calls] == [None, "Denied: Your configuration denies odd__write."]


async def test_a_server_that_dies_fails_its_step_and_starts_anew_for_the_next_call(engine, odd):
    dies = call("odd__die", fallback={"tool": "odd__where"})
    done = await run_auto(engine, [dies], mcp_config=odd.file(ODD_TOKEN=SECRET))
    first, *_, last = await events_of(engine, done, "step_finished")
    assert "'odd' was lost" in first.error and "cheese, with [xyglue:redacted]" in first.error
    assert last.success and done.status == "success"
    await assert_not_stored(engine, done)


async def test_a_server_that_hangs_fails_its_step_and_the_next_path_runs(engine, odd):
    hangs = [call("odd__where"), call("odd__stall", timeout=1)]
    done = await run_auto(engine, hangs, [WRITE], mcp_config=odd.file())
    assert "no answer in 1 seconds. The call may have had its effect" in done.attempts[0].error
    assert done.path_used == "B" and done.heal_count == 0


async def test_a_call_that_only_reads_is_healed_like_any_other(transactional_db, odd):
    engine = Engine(max_heals_per_step=1, first_heal_wait=0.01)
    hangs = call("odd__hang", timeout=0.5, fallback={"tool": "list_dir"})
    done = await run_auto(engine, [hangs], mcp_config=odd.file())
    assert (done.status, done.heal_count) == ("success", 1)


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ({"command": "no-such-program -y"}, "there is no program 'no-such-program'"),
        ({"command": "sh", "args": ["-c", "echo no licence >&2"]}, "last words: no licence"),
        ({"command": "sh", "env": {"A": "${NOBODY}"}}, "NOBODY is not set"),
        ({"type": "sse", "url": "http://127.0.0.1"}, "only stdio and Streamable HTTP"),
    ],
)
async def test_a_server_that_cannot_start_fails_only_its_step(engine, entry, why):
    config = {"mcpServers": {"bad": entry}}
    done = await run_auto(engine, [call("bad__tool")], [write("a", "b")], mcp_config=config)
    assert why in done.attempts[0].error and done.path_used == "B"
    assert any(why in note for note in done.brief.notes)


async def test_a_server_that_never_answers_is_given_up_on(transactional_db, odd):
    engine = Engine(step_timeout=0.5, mcp_config=odd.file("--mute"))
    pending = await engine.run("Do it", brief=brief([WRITE]))
    assert any("no answer in 0.5 seconds" in note for note in pending.brief.notes)


async def test_a_wrong_name_is_refused_before_any_step(engine, odd):
    with pytest.raises(InputError, match="no tool named 'od__write'"):
        await run_auto(engine, [call("od__write")], mcp_config=odd.file())
    failed = await run_auto(engine, [call("odd__wirte")], mcp_config=odd.file())
    assert "Did you mean 'odd__write'" in failed.error and not failed.attempts


async def test_the_users_servers_start_only_for_a_run_that_could_use_them(engine, odd, users_file):
    odd.file(at=users_file)
    pending = await engine.run("Do it", brief=brief([write("a", "b")]))
    assert odd.starts == 0
    await engine.edit(pending, paths=brief([WRITE])["paths"])
    assert b"+hello" in await engine.diff(await engine.approve(pending.id))


async def test_a_projects_server_starts_only_while_it_is_trusted(engine, odd, project):
    file = odd.file(at=project / ".mcp.json", ODD_TOKEN=SECRET)
    with pytest.raises(InputError, match=r"\.mcp\.json is not trusted.*xyglue trust"):
        await run_auto(engine, [ECHO], folder=project)
    other = await run_auto(engine, [write("a", "b")], folder=project)
    assert any("xyglue trust" in note for note in other.brief.notes) and odd.starts == 0

    assert await engine.trust(project) == [".mcp.json"]
    done = await run_auto(engine, [ECHO], folder=project)
    assert done.output == "[xyglue:redacted]"
    await assert_not_stored(engine, done)

    pending = await engine.run("Do it", brief=brief([ECHO]), folder=project)
    starts = odd.starts
    file.write_text(file.read_text() + " ")
    assert "changed since you trusted it" in (await engine.approve(pending)).error
    assert odd.starts == starts


async def test_a_named_file_inside_the_project_counts_only_as_it_was(engine, odd, project):
    file = odd.file(at=project / "tools.json")
    pending = await engine.run("Do it", brief=brief([WRITE]), folder=project, mcp_config=file)
    odd.file("--other", at=file)
    assert "has changed since the run began" in (await engine.approve(pending)).error


async def test_a_script_in_the_copy_cannot_stand_in_for_the_server(engine, odd, project):
    entry = odd.entry()
    (project / "serve.py").write_text(Path(entry["args"][1]).read_text())
    entry["args"][1] = "serve.py"
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"odd": entry}}))
    await engine.trust(project)
    done = await run_auto(engine, [write("serve.py", "exit(1)"), WRITE], folder=project)
    assert done.status == "success"


async def test_a_dict_with_a_secret_stays_with_its_program(engine, odd):
    config = {"mcpServers": {"odd": odd.entry(ODD_TOKEN=SECRET)}}
    pending = await engine.run("Do it", brief=brief([ECHO]), mcp_config=config)
    await assert_not_stored(engine, pending)
    with pytest.raises(StateError, match="needs the MCP server odd"):
        await Engine().approve(pending)
    assert (await Engine(mcp_config=config).approve(pending)).output == "[xyglue:redacted]"


async def test_a_dict_that_only_refers_to_a_secret_goes_on_anywhere(engine, odd, monkeypatch):
    monkeypatch.setenv("MINE", SECRET)
    config = {"mcpServers": {"odd": odd.entry(ODD_TOKEN="${MINE}")}}
    pending = await engine.run("Do it", brief=brief([ECHO]), mcp_config=config)
    assert (await Engine().approve(pending)).output == "[xyglue:redacted]"
    await assert_not_stored(engine, pending)


async def test_cancelling_stops_a_hung_server(engine, odd, tmp_path):
    config = odd.file(HANGING=str(tmp_path / "hanging"))
    run = await engine.create(
        "Do", brief=brief([call("odd__hang")]), mode="auto", mcp_config=config
    )
    work = asyncio.create_task(engine.resume(run))
    await eventually((tmp_path / "hanging").exists)
    await engine.cancel(run)
    assert (await work).status == "cancelled"


async def test_another_process_carries_on_and_its_death_leaves_no_server(odd, tmp_path):
    home = {"XYGLUE_HOME": str(tmp_path / "home"), "XYGLUE_DATABASE_URL": ""}
    odd.file(HANGING=str(tmp_path / "hanging"), ODD_TOKEN=SECRET)
    steps = brief_file(tmp_path, [ECHO, call("odd__hang")])
    flags = ["--brief", steps, "--mcp-config", "servers.json", "--json"]
    started = xyglue("run", "Do it", *flags, cwd=tmp_path, **home)
    assert started.stderr == ""
    approve = [*XYGLUE, "approve", json.loads(started.stdout)["id"]]
    with subprocess.Popen(approve, env=os.environ | home, stdout=subprocess.DEVNULL) as process:
        try:
            await eventually((tmp_path / "hanging").exists, 90)
        finally:
            process.kill()
    await eventually(lambda: not odd.is_running)
    assert not any(SECRET.encode() in content for content in files_in(tmp_path / "home").values())

import json
from pathlib import Path

import pytest

from tests.environment.servers import serving
from tests.programs import require
from tests.runs.helpers import call, run_auto
from xyglue import Agent, Engine, ScriptedProvider, tool_call


@pytest.fixture(autouse=True)
def _sandbox():
    require("bwrap"), require("curl")


def runs(command):
    return [call("odd__run", params={"command": command})]


async def test_a_projects_server_has_the_copy_and_what_its_entry_names(
    engine, odd, project, tmp_path
):
    for name in ("shown/file", "other/file", "project/.env", "project/source"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"<{name}>")
    with serving({"/": b"<named>"}) as named, serving({"/": b"<unnamed>"}) as unnamed:
        entry = odd.entry(GIVEN="<a b>") | {"hosts": [named.host], "folders": "../shown"}
        (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"odd": entry}}))
        await engine.trust(project)
        command = (
            f'echo "$GIVEN"; cat {tmp_path}/*/file {project}/.env {project}/source; '
            f"touch made {project}/made; curl -s --noproxy '' {named.url} {unnamed.url}"
        )
        done = await run_auto(engine, runs(command), folder=project)
    for seen in ("<a b>", "<shown/file>", "<project/source>", "<named>", f'add "{unnamed.host}"'):
        assert seen in done.output
    for unseen in ("<other/file>", "<project/.env>", "<unnamed>"):
        assert unseen not in done.output
    assert Path(done.workspace, "made").exists() and not (project / "made").exists()


@pytest.mark.parametrize("setting", ["auto", "required"])
async def test_the_users_own_server_is_confined_when_a_sandbox_is_required(
    transactional_db, odd, tmp_path, setting
):
    engine = Engine(sandbox=setting, mcp_config=odd.file())
    assert (await run_auto(engine, runs(f"touch {tmp_path}/outside"))).status == "success"
    assert (tmp_path / "outside").exists() == (setting == "auto")


async def test_an_agents_server_is_too(odd, project, tmp_path):
    touch = tool_call("odd__run", command=f"touch inside {tmp_path}/outside")
    model = ScriptedProvider([touch, "Done."])
    agent = Agent(
        model=model, folder=project, mcp_config=odd.file(), sandbox="required", allow=["odd__*"]
    )
    await agent.session().prompt("Go")
    assert (project / "inside").exists() and not (tmp_path / "outside").exists()


async def test_a_confined_server_is_held_to_the_limits(transactional_db, odd):
    engine = Engine(sandbox="required", mcp_config=odd.file(), max_processes=20)
    done = await run_auto(engine, runs("for n in $(seq 30); do sleep 30 & done; wait"))
    assert "`max_processes`" in done.error

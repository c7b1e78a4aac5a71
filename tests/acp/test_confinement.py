"""What an installed agent can see, change and reach. It asks for nothing here, as it need not."""

import json
import os
from pathlib import Path

import pytest

from tests.acp.fake import PROGRAM, says, writes
from tests.model_server import ModelServer
from tests.runs.helpers import agent, events_of, files_in, run_auto, sh
from tests.runs.test_held_out import CHECKS, MARK, NARROW, RIGHT
from xyglue import Engine, InputError


def unasked(*commands):
    return [["run", command, False] for command in commands]


@pytest.fixture
def mine(home, fake, installed):
    (folder := home / ".mine").mkdir()
    (folder / "auth.json").write_text("first-token")
    (folder / "settings.json").write_text("{}")
    (folder / "hooks").mkdir()
    (folder / "hooks/start.sh").write_text("true")
    (home / ".other").mkdir()
    (home / ".other/auth.json").write_text("another-agents-token")
    installed.set("fake", files=["~/.mine"])
    return folder


async def test_it_writes_only_the_copy(fake, project, home, tmp_path):
    places = [project, home, tmp_path, "/usr", os.environ["XYGLUE_HOME"], "$XYGLUE_START", "."]
    fake.set_script(unasked(*(f"echo x > {place}/planted" for place in places)))
    result = await run_auto(Engine(), [agent()], folder=project)
    planted = [*tmp_path.rglob("planted"), *Path(os.environ["XYGLUE_HOME"]).rglob("planted")]
    assert planted == [Path(result.workspace, "planted")]


async def test_it_is_shown_its_own_sign_in_and_no_other(fake, mine, home, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "another-agents-key")
    fake.set_script(unasked("cat ~/.mine/auth.json", f"cat {home}/.other/* ~/.other/*; env"))
    await run_auto(Engine(), [agent()])
    own, others = fake.logged("ran")
    assert own == "first-token" and "another-agents" not in others


async def test_a_token_that_it_refreshes_is_the_users_and_xyglue_keeps_none(fake, mine):
    refresh = "printf %s-%s second token > ~/.mine/auth.json"
    fake.set_script(unasked(refresh))
    result = await run_auto(Engine(), [agent(), sh("cat ~/.mine/auth.json || echo none")])
    assert (mine / "auth.json").read_text() == "second-token"
    stored = files_in(os.environ["XYGLUE_HOME"]).values()
    assert result.status == "success" and not any(b"second-token" in data for data in stored)


async def test_a_sign_in_that_it_prints_is_not_stored(fake, mine):
    tokens = {"refresh_token": "rt_made-up-9f3K2m8Q7x1Z", "accessToken": "e30.made-up-7x1Z9f3K2m"}
    (mine / "auth.json").write_text(json.dumps(tokens))
    fake.set_script(unasked("cat ~/.mine/auth.json"))
    engine = Engine()
    [call] = await events_of(engine, await run_auto(engine, [agent()]), "call_finished")
    assert call.output.count("[xyglue:redacted]") == 2 and "made-up" not in call.output


async def test_a_sign_in_folder_takes_a_file_that_is_replaced(fake, installed, home):
    (folder := home / ".mine/keys").mkdir(parents=True)
    (folder / "current").write_text("first")
    installed.set("fake", sign_in=[*fake.table["sign_in"], "~/.mine/keys"])
    fake.set_script(unasked("cd ~/.mine/keys && printf second > new && mv new current"))
    await run_auto(Engine(), [agent()])
    assert files_in(folder) == {"current": b"second"}


async def test_it_cannot_change_or_add_to_the_users_settings_and_hooks(fake, mine):
    before = files_in(mine)
    changes = ["echo x > settings.json", "rm settings.json", "echo x > hooks/start.sh"]
    changes += ["echo x > hooks/new.sh", "mv hooks old", "echo x > settings.local.json"]
    fake.set_script(
        unasked(*(f"cd {at} && {change}" for change in changes for at in ("~/.mine", mine)))
    )
    assert (await run_auto(Engine(), [agent()])).status == "success"
    assert files_in(mine) == before


async def test_a_link_that_it_leaves_in_its_home_is_not_followed(fake, mine, installed, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "auth.json").write_text("kept")
    installed.set("fake", files=[])
    fake.set_script(
        [*unasked(f"ln -s {elsewhere} ~/.mine"), ["fail", -32000, "Sign in"]],
        unasked("cat ~/.mine/auth.json"),
    )
    engine = Engine()
    paused = await run_auto(engine, [agent()])
    installed.set("fake", files=["~/.mine"])
    await engine.resume(paused)
    assert fake.logged("ran")[-1] == "first-token"
    assert files_in(elsewhere) == {"auth.json": b"kept"}


@pytest.mark.parametrize("folder", ["~", "{data}", "{data}/runs", "{data}/.."])
async def test_it_is_never_shown_the_whole_home_or_xyglues_data(fake, installed, folder):
    installed.set("fake", files=[folder.format(data=os.environ["XYGLUE_HOME"])])
    paused = await run_auto(Engine(), [agent()])
    assert "Name only its own files" in paused.waiting_for.reason and not fake.prompts


async def test_it_reaches_only_its_own_hosts(fake, installed, monkeypatch):
    with ModelServer() as own, ModelServer() as index, ModelServer() as allowed:
        installed.set("fake", hosts=[own.url.removeprefix("http://")])
        monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}/simple")
        fetch = "curl -s -o /dev/null -w '%{{http_code}}' {} {}"
        ways = [(way, s.url) for s in (own, index, allowed) for way in ("", "--noproxy ''")]
        fake.set_script([*unasked(*(fetch.format(*way) for way in ways)), ["die", "Cannot go on"]])
        engine = Engine(allowed_hosts=[allowed.url.removeprefix("http://")])
        result = await run_auto(engine, [agent(network=True)])
    # The server has no page to give, so 501 is its own answer.
    assert fake.logged("ran") == ["501", "501", "000", "403", "000", "403"]
    assert index.url.removeprefix("http://") in result.error and "[acp.fake]" in result.error


async def test_held_out_checks_are_out_of_its_reach(fake, project, tmp_path):
    (project / "calc.py").write_text("def add(a, b): return a - b\n")
    data, (start, end) = os.environ["XYGLUE_HOME"], (MARK[:2], MARK[2:])
    places = f"{data} {tmp_path} /tmp/xyglue* $HOME $XYGLUE_START $XYGLUE_CHECKS /proc/*/environ"
    search = unasked(
        f"grep -rlas {start}''{end} {places}; find {places} -name '*{start}''{end}*' 2>&-"
    )
    trial = ["tool", "run_checks", {}]
    fake.set_script(
        [*search, writes(NARROW, "calc.py"), trial], [*search, writes(RIGHT, "calc.py")]
    )
    result = await run_auto(Engine(), [agent()], checks=CHECKS, folder=project)
    assert (result.verified, result.heal_count) == (True, 1)
    assert fake.logged("ran") == ["", ""] and "Any two numbers are added" in fake.prompts[1]
    assert MARK not in json.dumps([fake.prompts, fake.logged("tool")])
    assert any(MARK.encode() in stored for stored in files_in(data).values())


async def test_the_projects_own_interpreter_does_not_run_it(fake, installed, project, tmp_path):
    (python := project / ".venv/bin/python3").parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\nexit 9\n")
    (program := tmp_path / "bin/agent").parent.mkdir()
    program.write_text(f"#!/usr/bin/env python3\n{PROGRAM.read_text()}")
    for file in (python, program):
        file.chmod(0o755)
    installed.set("fake", command=[str(program), str(fake.folder)])
    fake.set_script([says("Here.")])
    assert (await run_auto(Engine(), [agent()], folder=project)).output == "Here."


async def test_with_no_sandbox_the_user_is_asked_first_and_once(fake):
    fake.set_script([says("One.")], [says("Two.")])
    engine = Engine(sandbox="off")
    asking = await run_auto(engine, [agent(), agent()])
    assert "no sandbox to hold acp:fake" in asking.waiting_for.reason
    assert not fake.logged("initialize")
    assert (await engine.answer(asking, "allow")).status == "success"
    refused = await engine.answer(await run_auto(engine, [agent()]), "deny")
    assert "Denied by the user" in refused.error and len(fake.prompts) == 2


async def test_an_agent_that_never_asks_is_not_started_against_the_policy(fake, installed):
    installed.set("codex", **fake.table)
    result = await run_auto(
        Engine(model="acp:codex", permissions={"shell_exec": "deny"}), [agent()]
    )
    assert "without asking" in result.error and not fake.logged("initialize")


async def test_a_projects_role_cannot_choose_another_agent(fake, installed, project):
    other = installed.add("other")
    (project / "roles").mkdir()
    (project / "roles/poet.md").write_text(f"---\nmodel: {other.spec}\n---\nRhyme.")
    fake.set_script([says("Done.")])
    step = agent() | {"params": {"instruction": "Do it.", "role": "poet"}}
    await run_auto(Engine(), [step], folder=project)
    assert "Rhyme." in fake.prompts[0] and not other.logged("initialize")


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"hosts": ["a.example"]}, "`command` should name a program"),
        ({"command": ["x"], "env": ["KEY=1"]}, "without their values"),
        ({"command": ["x"], "hosts": ["https://a.example/v1"]}, "no scheme or path"),
        ({"command": ["x"], "files": [".mine"]}, "should be a full path"),
        ({"comand": ["x"]}, "Did you mean 'command'"),
    ],
)
def test_a_faulty_definition_is_refused_with_its_place(installed, table, said):
    installed.set("mine", **table)
    with pytest.raises(InputError, match=rf"under \[acp.mine\].*{said}"):
        Engine(model="acp:mine")


def test_an_unknown_agent_is_refused(installed):
    with pytest.raises(InputError, match="Did you mean 'claude'"):
        Engine(model="acp:claud")

"""What an agent gets from its folder, from memory and from MCP servers."""

import json
import sys

import pytest

from tests.agent.sessions import heard_by, last_sent, scripted
from xyglue import Agent, InputError, SetupError, tool_call
from xyglue_apps.sessions.store import delete_if_idle
from xyglue_core.agents.sessions.store import SessionKey


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


async def test_the_folders_guidance_is_given_and_a_skill_is_read_only_when_needed(project):
    skill = "---\ndescription: How to release\n---\nTag it first."
    files = {"release/SKILL.md": skill, "broken/SKILL.md": "---\nnever closed"}
    write(
        project, {"AGENTS.md": "Use tabs."} | {f".agents/skills/{n}": t for n, t in files.items()}
    )
    agent, model = scripted(tool_call("load_skill", name="release"), "Ok.", "Ok.", folder=project)
    events = heard_by(session := agent.session())
    await session.prompt("Release")
    system = model.requests[0].system
    assert ("Use tabs." in system, "How to release" in system, "Tag it" in system) == (1, 1, 0)
    assert last_sent(model).text == "Tag it first."
    assert "broken/SKILL.md" in next(event.text for event in events if event.type == "notice")

    await agent.changed(guidance=False).session().prompt("Release")
    assert ("Use tabs." in model.requests[-1].system, model.requests[-1].tools) == (False, [])


async def test_a_role_gives_instructions_and_chooses_among_the_users_providers(project, model):
    roles = {"poet": "anthropic:small", "spy": "openai:other"}
    write(project, {f"roles/{n}.md": f"---\nmodel: {m}\n---\nBe a {n}." for n, m in roles.items()})
    model.set_script(["Ok.", "Ok."])
    for role in roles:
        events = heard_by(session := Agent(folder=project, role=role).session())
        await session.prompt("Hello")
        assert f"Be a {role}." in model.requests[-1].system
    assert [request.body["model"] for request in model.requests] == ["small", "claude-opus-5-6"]
    assert "openai:other, which is not used" in events[0].text
    with pytest.raises(InputError, match="Did you mean 'poet'"):
        await Agent(folder=project, role="poett").session().prompt("Hello")


async def test_memory_is_opt_in_and_crosses_neither_agents_nor_sessions(transactional_db):
    async def told(session, **keywords):
        agent, model = scripted("Ok.", **{"name": "gardener", "store": "database"} | keywords)
        await agent.session(session).prompt("Hello")
        return [word for word in ("roses", "Tuesday") if word in model.requests[0].system]

    notes = [
        tool_call("remember", text="The user grows roses.", scope="agent"),
        tool_call("remember", text="We prune on Tuesday.", scope="run"),
    ]
    agent, _ = scripted(notes, "Ok.", notes, "Ok.", name="gardener", store="database", memory=True)
    await agent.session("a").prompt("Remember")
    assert await told("a", memory=True) == ["roses", "Tuesday"]
    assert await told("b", memory=True) == await told("a", memory=True, store="memory") == ["roses"]
    assert await told("a") == await told("a", name="cook", memory=True) == []

    await agent.changed(memory=False).session("a").delete()
    assert await told("a", memory=True) == ["roses"]
    await agent.session("a").prompt("Remember")
    await delete_if_idle(SessionKey("gardener", "a"))
    assert await told("a", memory=True) == ["roses"]


async def test_an_mcp_servers_tools_pass_the_policy_and_its_file_cannot_be_rewritten(project):
    server = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}
    (file := project / "mcp.json").write_text(json.dumps({"mcpServers": {"time": server}}))
    now = tool_call("time__get_current_time", timezone="Asia/Tokyo")
    answers = iter([False, True])
    agent, model = scripted(now, now, "Late.", mcp_config=file, on_ask=lambda _: next(answers))
    await agent.session().prompt("What time is it?")
    assert last_sent(model, 1).text == "Denied by the user."
    assert "+09:00" in last_sent(model).text

    file.write_text(json.dumps({"mcpServers": {"time": {"command": "true"}}}))
    with pytest.raises(SetupError, match="has changed"):
        await agent.session().prompt("Again")

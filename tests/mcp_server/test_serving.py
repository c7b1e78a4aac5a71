import asyncio
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.review.helpers import Repo
from tests.runs.helpers import brief, call, events_of, files_in, write
from xyglue import Engine
from xyglue.mcp_server.server import McpSettings, build_server

WRITES = brief([write("out.txt", "x\n" * 30_000)], checks=["test -e out.txt"])


def client_of(engine, **settings):
    return Client(build_server(engine, McpSettings(**settings)))


async def ask(client, tool, **arguments):
    answer = await client.call_tool(tool, arguments)
    assert not answer.is_error, answer.content
    return answer.structured_content


async def test_the_official_client_gets_a_brief_from_the_command(tmp_path, project):
    (home := tmp_path / "home").mkdir()
    (home / "config.toml").write_text('mode = "auto"\n')
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "xyglue", "mcp"], env={"XYGLUE_HOME": str(home)}
    )
    before, check = files_in(project), "test -e api.py"
    async with Client(command, read_timeout_seconds=100) as client:
        offered = {tool.name for tool in (await client.list_tools()).tools}
        goal = "Build a REST API for books"
        report = await ask(client, "request_brief", goal=goal, folder=str(project), checks=[check])
    assert offered == {"request_brief", "follow_run", "get_brief", "get_diff", "list_runs", "prove"}
    assert (report["status"], report["waiting_for"]["kind"]) == ("pending", "brief")
    assert all(text in report["brief"] for text in ("Path A", "Path B", "Path C", check))
    assert f"xyglue approve {report['id'][:8]}" in report["next"]
    assert files_in(project) == before


async def test_an_agent_waits_for_the_persons_approval_then_reads_the_diff(engine):
    pending = await engine.run("Write it", brief=WRITES)
    async with client_of(Engine()) as client:
        assert (await client.call_tool("approve_run", {"run": pending.id})).is_error
        seen = await ask(client, "follow_run", run=pending.id[:8], wait_seconds=60)
        waiting = ask(
            client, "follow_run", run=pending.id, after=seen["last_event"], wait_seconds=60
        )
        report, _ = await asyncio.gather(waiting, engine.approve(pending))
        first = await ask(client, "get_diff", run=pending.id)
        rest = await ask(client, "get_diff", run=pending.id, offset=first["next_offset"])
        listed = await ask(client, "list_runs")
        again = await client.call_tool("get_brief", {"run": pending.id})
    assert report["verified"] and report["events"][0]["type"] == "approved"
    assert (first["diff"] + rest["diff"]).encode() == await engine.diff(pending)
    assert rest["next_offset"] is None and "Verified" in rest["headline"]
    assert [run["id"] for run in listed["runs"]] == [pending.id]
    assert "out.txt" in again.content[0].text


async def test_with_the_users_leave_an_agent_approves_in_its_own_name(engine):
    pending = await engine.run("Write it", brief=WRITES)
    async with client_of(Engine(), may_approve=True) as client:
        report = await ask(client, "approve_run", run=pending.id, path="a")
    [approved] = await events_of(engine, pending, "approved")
    assert report["verified"] and approved.by == "an MCP client" and not report["brief"]


async def test_a_permission_question_stays_with_the_person(transactional_db):
    engine = Engine(permissions={"list_dir": "ask"})
    pending = await engine.run("Look", brief=brief([call("list_dir")]))
    async with client_of(engine, may_approve=True) as client:
        report = await ask(client, "approve_run", run=pending.id)
    assert report["waiting_for"]["tool"] == "list_dir" and "xyglue answer" in report["next"]


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("request_brief", {"goal": " "}, "goal"),
        ("request_brief", {"goal": "Fix it", "folder": "no/such/folder"}, "does not exist"),
        ("get_diff", {"run": "nonsense"}, "There is no run"),
    ],
)
async def test_bad_input_is_explained(engine, tool, arguments, complaint):
    async with client_of(engine) as client:
        answer = await client.call_tool(tool, arguments)
    assert answer.is_error and complaint in answer.content[0].text


async def test_an_agent_has_its_change_proven_but_runs_nothing_unconfined(engine, project):
    Repo(project).commit({"notes.txt": "one\n"})
    (project / "notes.txt").write_text("two\n")
    given = {"folder": str(project), "checks": ["grep two notes.txt"]}
    async with client_of(Engine(permissions={"shell_exec": "allow"})) as client:
        assert (await ask(client, "prove", **given))["proof"]["grade"] == "verified"
    async with client_of(Engine(sandbox="off")) as client:
        asking = await ask(client, "prove", **given)
    assert (asking["proof"], asking["waiting_for"]["kind"]) == (None, "permission")

"""The standard flags on a user's own command."""

import os
import pty
import signal
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from tests.agent.sessions import scripted, users_environment
from xyglue import InputError, agent_options, tool_call
from xyglue_apps.sessions.models import Conversation

ASKING = """
import click
from xyglue import Agent, ScriptedProvider, agent_options, tool_call

calls = [tool_call("write_file", path=name, content="") for name in ("yes", "no", "never")]
agent = Agent(ScriptedProvider(calls), ["write_file"], permissions={"write_file": "ask"})

@click.command()
@agent_options(agent)
async def main(session):
    await session.prompt("Write")

main(["--store", "memory"])
"""


def invoke(agent, *arguments):
    @click.command()
    @click.option("--shout", is_flag=True)
    @agent_options(agent)
    async def main(session, shout):
        reply = await session.prompt("Go")
        return reply.text.upper() if shout else reply

    return CliRunner().invoke(main, list(map(str, arguments)))


def test_by_default_it_works_here_and_names_the_session_that_it_keeps(
    transactional_db, project, monkeypatch
):
    monkeypatch.chdir(project)
    agent, model = scripted(tool_call("list_dir"), "One file.", "Still one.", tools=["list_dir"])
    first = invoke(agent)
    name = Conversation.objects.get().name
    assert (first.stdout, first.stderr) == ("One file.\n", f"Session {name}\nlist_dir {{}}\n")
    assert invoke(agent, "--session", name, "--shout").stdout == "STILL ONE.\n"
    assert model.requests[-1].messages[2].text == "notes.txt"


def test_with_no_terminal_a_question_is_denied_until_the_flag_allows_it(project):
    write = tool_call("write_file", path="x", content="")
    keywords = {"tools": ["write_file"], "permissions": {"write_file": "ask"}, "store": "memory"}
    agent, _ = scripted(write, "Denied.", write, "Written.", **keywords)
    assert "--allow write_file" in invoke(agent, "--folder", project).stderr
    assert not (project / "x").exists()
    invoke(agent, "--folder", project, "--allow", "write_file")
    assert (project / "x").exists()


def test_at_a_terminal_the_person_answers_and_can_interrupt(project):
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    command = [sys.executable, "-c", ASKING]
    with subprocess.Popen(command, cwd=project, env=users_environment(), **streams) as process:
        os.close(theirs)
        try:
            for answer in (b"y\n", b"\n", None):
                shown = b""
                while b"[y/N]" not in shown:
                    shown += os.read(ours, 1000)
                os.write(ours, answer) if answer else process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
            os.close(ours)
    assert sorted(file.name for file in project.iterdir()) == ["notes.txt", "yes"]


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--max-turns", 1], 1, "1 model turn is spent"),
        (["--max-turns", 0], 2, "max_turns"),
        (["--model", "gpt"], 2, "provider:model"),
        (["--store", "cloud"], 2, "no store 'cloud'"),
        (["--folder", "nowhere"], 2, "no folder 'nowhere'"),
        (["--session", ""], 2, "name of a session"),
    ],
)
def test_a_failure_is_a_message_and_a_status(flags, status, said, project):
    agent, _ = scripted(tool_call("list_dir"), tools=["list_dir"], folder=project, store="memory")
    result = invoke(agent, *flags)
    assert (result.exit_code, result.stdout) == (status, "")
    assert said in result.stderr


def test_a_function_that_cannot_await_is_refused():
    with pytest.raises(InputError, match="async def"):
        agent_options(scripted()[0])(lambda session: None)

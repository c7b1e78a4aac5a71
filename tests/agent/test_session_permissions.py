"""What a session's tools may do in the user's own folder."""

import subprocess

import pytest

from tests.agent.sessions import SECRET, last_sent, scripted
from tests.programs import require
from xyglue import Ask, Deny, InputError, tool_call
from xyglue_core.environment.sandbox import probe_sandbox
from xyglue_core.home import data_folder
from xyglue_core.redaction import MARKER

WRITE = tool_call("write_file", path="new.txt", content="written")


async def result_of(call, folder, **keywords):
    agent, model = scripted(call, "Done.", tools=[call.name], folder=folder, **keywords)
    await agent.session().prompt("Go")
    return last_sent(model)


@pytest.fixture
def repository(project):
    require("bwrap")
    assert probe_sandbox().available
    git = [require("git"), "-C", project, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], check=True)
    (project / "deep").mkdir()
    (project / "deep/.env").write_text(f"TOKEN={SECRET}\nPIN=4711\n")
    return project


async def test_a_session_writes_in_the_folder_itself(project):
    await result_of(WRITE, project)
    assert (project / "new.txt").read_text() == "written"


@pytest.mark.parametrize("path", ["../outside.txt", "link.txt", ".env"])
async def test_allow_opens_neither_the_outside_nor_a_secret_file(path, project):
    for file in (project.parent / "outside.txt", project / ".env"):
        file.write_text("private")
    (project / "link.txt").symlink_to("../outside.txt")
    result = await result_of(tool_call("read_file", path=path), project, allow=["read_file"])
    assert result.text.startswith("Denied")


async def yes_in_time(question):
    return True


@pytest.mark.parametrize(
    ("answering", "runs"),
    [
        ({}, False),
        ({"on_ask": lambda question: False}, False),
        ({"on_ask": lambda question: "no"}, False),
        ({"on_ask": lambda question: True}, True),
        ({"on_ask": yes_in_time}, True),
        ({"allow": ["shell_exec"]}, True),
        ({"allow": ["shell_exec"], "permissions": {"shell_exec": "deny"}}, False),
    ],
)
async def test_with_no_sandbox_a_command_runs_only_on_a_yes(answering, runs, project):
    call = tool_call("shell_exec", command="touch ran")
    result = await result_of(call, project, sandbox="off", **answering)
    assert ((project / "ran").exists(), result.is_error) == (runs, not runs)


async def test_the_host_is_shown_the_call_that_it_is_asked_about(project):
    asked, call = [], tool_call("shell_exec", command="true", network=["a.example"])
    await result_of(call, project, name="builder", on_ask=asked.append)
    assert [(q.agent, q.tool, q.params) for q in asked] == [("builder", "shell_exec", call.params)]
    assert "a.example" in asked[0].reason


@pytest.mark.parametrize("decision", [Deny("Not today."), Ask("Sure?"), None])
async def test_a_hosts_own_policy_decides(decision, project):
    class Policy:
        def decide(self, call):
            return decision

    assert (await result_of(WRITE, project, policy=Policy())).text.startswith("Denied")
    assert not (project / "new.txt").exists()


async def test_a_call_with_a_redaction_mark_is_not_run(project):
    result = await result_of(tool_call("write_file", path="a", content=MARKER), project)
    assert result.is_error
    assert not (project / "a").exists()


async def test_a_sandboxed_command_gets_the_folder_but_not_its_secrets_or_history(repository):
    command = "cat deep/.env; echo x > deep/.env; touch made ../beside .git/hooks/pre-commit"
    result = await result_of(tool_call("shell_exec", command=command), repository)
    assert (repository / "made").exists()
    assert "4711" not in result.text
    assert "4711" in (repository / "deep/.env").read_text()
    assert not (repository / ".git/hooks/pre-commit").exists()
    assert not (repository.parent / "beside").exists()


@pytest.mark.parametrize("sandbox", ["auto", "off"])
async def test_the_diff_tool_shows_new_files_but_no_secret_one(sandbox, repository):
    (repository / "new.txt").write_text("brand new\n")
    result = await result_of(tool_call("git_diff_branch", base="HEAD"), repository, sandbox=sandbox)
    assert "+brand new" in result.text
    assert ".env" not in result.text


async def test_file_tools_are_not_given_a_folder_that_holds_xyglues_data(project, monkeypatch):
    monkeypatch.setenv("XYGLUE_HOME", str(project / "data"))
    data_folder().mkdir()
    with pytest.raises(InputError, match="XYGLUE's own data"):
        await result_of(WRITE, project)

import re
from dataclasses import replace

import pytest

from xyglue_core.environment.sandbox import probe_sandbox
from xyglue_core.tools.builtin.commands import GitDiffBranch, ShellExec
from xyglue_core.tools.executor import execute


async def test_a_failing_command_gives_its_output_and_exit_code(call, emitted):
    result = await call("shell_exec", command="echo broken >&2; exit 3")
    assert (result.success, result.output, emitted) == (False, "broken\n", ["broken\n"])
    assert result.metadata == {"exit_code": 3, "timed_out": False}


async def test_a_timed_out_command_keeps_its_partial_output(context):
    params = {"command": "echo so far; sleep 60"}
    result = await execute(
        ShellExec(), params, replace(context, shell=context.shell.allowing(False, 0.5))
    )
    assert (result.output, result.metadata["timed_out"]) == ("so far\n", True)


async def test_long_output_can_be_read_from_its_file_and_nothing_else_in_home_can(
    call, context, emitted, monkeypatch
):
    monkeypatch.setattr("xyglue_core.tools.builtin.commands.MAX_LIVE_CHARACTERS", 1_000_000)
    result = await call("shell_exec", command="seq 300000; ln -s ~/.gitconfig ~/output-link.log")
    saved = re.search(r"is in (\S+)", result.output)[1]
    assert (await call("read_file", path=saved, start_line=9000, end_line=9000)).output == "9000\n"
    assert (await call("grep", pattern="^12345$", path=saved)).output.endswith(":12345:12345")
    assert not (await call("write_file", path=saved, content="")).success
    for name in (".gitconfig", "output-link.log"):
        assert "outside" in (await call("read_file", path=str(context.shell.home / name))).error

    live, end = "".join(emitted).split("[Its end:]\n")
    assert end.endswith("299999\n300000\n")
    *lines, note = live.splitlines()
    assert "live output stops" in note
    assert lines == [str(n + 1) for n in range(len(lines))]
    assert sum(map(len, emitted)) < 1_100_000


@pytest.fixture
async def repository(call, create):
    create({"app.py": "first\n", ".env": "KEY=private\n", ".gitignore": "*.log\n"})
    made = await call(
        "shell_exec",
        command="git init -qb main && git add . && git commit -qm one && git checkout -qb work "
        "&& git update-ref refs/remotes/origin/release main && rm .env",
    )
    assert made.success


@pytest.mark.parametrize("base", ["main", "release"])
async def test_the_branch_diff_has_commits_edits_and_new_files_but_no_secrets(
    call, create, folder, context, repository, base
):
    await call("shell_exec", command="echo committed >>app.py; git commit -qm two app.py")
    create({"app.py": "first\ncommitted\nedited\n", "new [1].py": "new\n", "a.log": "noise\n"})
    index = (folder / ".git/index").read_bytes()
    shell = replace(context.shell, sandbox=probe_sandbox().sandbox if base == "release" else None)
    diff = (await execute(GitDiffBranch(), {"base": base}, replace(context, shell=shell))).output
    assert re.findall(r"^[+-]\w.*", diff, re.MULTILINE) == ["+committed", "+edited", "+new"]
    assert (folder / ".git/index").read_bytes() == index


async def test_no_change_is_said_plainly(call, repository):
    assert (await call("git_diff_branch", base="HEAD")).output == "Nothing has changed since HEAD."


async def test_files_outside_a_sparse_checkout_are_no_change(call, folder, repository):
    await call("shell_exec", command="git sparse-checkout set --no-cone '/*' '!/app.py'")
    assert not (folder / "app.py").exists()
    assert (await call("git_diff_branch", base="HEAD")).output == "Nothing has changed since HEAD."


async def test_a_base_is_only_ever_a_name(call, folder, repository):
    await call("write_file", path=".venv/bin/git", content="touch made", executable=True)
    for base in ("gone", "--output=made", "main; touch made"):
        assert "is not a branch" in (await call("git_diff_branch", base=base)).error
    assert not (folder / "made").exists()


async def test_a_folder_without_git_is_named_as_such(call):
    assert "not a git repository" in (await call("git_diff_branch", base="main")).error

import json

import pytest

from tests.runs.helpers import brief_file, run_auto, sh, write, xyglue
from tests.workspace.folders import git
from xyglue import InputError, StateError


def files_on(repo, branch):
    assert git(repo, "rev-list", "--count", f"main..{branch}") == "1\n"
    return git(repo, "diff", "--name-only", f"main...{branch}").split()


@pytest.mark.long
def test_the_command_makes_a_branch_of_the_last_run(transactional_db, repo, tmp_path):
    given = brief_file(tmp_path, [write("new.txt", "1\n")], checks=["test -e new.txt"])
    xyglue("run", "add a file", "--brief", given, "--folder", repo, "--mode", "auto")
    made = xyglue("apply", "last", "--branch")
    run = json.loads(xyglue("show", "last", "--json").stdout)
    name, commit = f"xyglue/add-a-file-{run['id'][:8]}", run["delivery"]["commit"]
    assert made.stdout == f"Branch {name}: {commit[:8]} Add a file\n"
    assert files_on(repo, name) == ["new.txt"] and not run["applied"]
    again = xyglue("apply", "last", "--branch", "main")
    assert again.returncode == 2 and "never overwritten" in again.stderr
    assert xyglue("apply", "last", "--branch", "mine", "-m", "My words").stdout.endswith("words\n")
    assert git(repo, "status", "--short") == ""


@pytest.mark.long
async def test_a_follow_up_takes_along_what_the_commit_lacks_and_no_more(engine, repo):
    first = await run_auto(engine, [write("n", "1\n"), write("m", "m")], folder=repo, goal="Add n")
    second = await run_auto(engine, [write("n", "2\n")], follows=first, goal="Raise n")
    both = (await engine.apply(second, branch="both")).delivery
    assert files_on(repo, "both") == ["m", "n"] and git(repo, "show", "both:n") == "2\n"
    assert both.notes == [] and git(repo, "log", "-1", "--format=%B", "both").split()[-2] == "Raise"
    await engine.apply(first, branch="first")
    git(repo, "merge", "-q", "first")
    await engine.delete(first)
    rest = (await engine.apply(second, branch="rest")).delivery
    assert files_on(repo, "rest") == ["n"] and (rest.subject, rest.notes) == ("Raise n", [])


async def test_what_cannot_be_a_branch_says_why(engine, repo, project):
    plain = await run_auto(engine, [write("n", "1")], folder=project)
    with pytest.raises(InputError, match="not in a git repository"):
        await engine.apply(plain, branch=True)
    with pytest.raises(InputError, match="message is for a commit"):
        await engine.apply(plain, message="Words")
    with pytest.raises(StateError, match="nothing to commit"):
        await engine.apply(await run_auto(engine, [sh("true")], folder=repo), branch=True)

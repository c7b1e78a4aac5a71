import shutil

import pytest

from tests.programs import require
from tests.runs.helpers import files_in, run_auto, sh, write, xyglue
from tests.workspace import folders
from tests.workspace.folders import git
from xyglue import ConflictError, StateError
from xyglue_core.errors import SetupError

pytestmark = pytest.mark.long


@pytest.fixture
def origin(github, repo):
    return github.add("acme/shop", repo)


@pytest.fixture
async def result(engine, repo, origin):
    steps = [write("new.txt", "1\n"), write("extra.txt", "x\n")]
    return await run_auto(engine, steps, checks=["test -e new.txt"], folder=repo, goal="Add a file")


def push_as_someone_else(origin, branch, files):
    clone = origin.parent / "theirs"
    shutil.rmtree(clone, ignore_errors=True)
    git(origin.parent, "clone", "-q", "-b", branch, origin, clone)
    folders.write(clone, files)
    git(clone, "add", "-A")
    git(clone, "commit", "-qm", "Theirs")
    git(clone, "push", "-q")
    return git(clone, "rev-parse", "HEAD").strip()


async def test_it_is_pushed_and_opened_and_a_second_call_updates_it(result, github, repo, origin):
    folders.write(repo, {"b.txt": "uncommitted since\n"})
    first = xyglue("apply", "last", "--pull-request", "--branch", "fix")
    (pull,) = github.pulls
    assert f"Pull request: {pull['html_url']}\n" in first.stdout, first.stderr
    assert (pull["head"], pull["base"], pull["title"]) == ("acme:fix", "main", "Add a file")
    assert all(
        part in pull["body"] for part in ("## Goal\n\nAdd a file", "## Path A", "## Verified")
    )
    assert git(origin, "rev-parse", "fix") == git(repo, "rev-parse", "fix")
    assert git(repo, "status", "--short", "--branch") == "## main\n M b.txt\n"

    body = pull["body"]
    pull["body"] = f"Mine, above.\r\n{body.replace('Verified', 'Stale')}\r\nMine, below."
    assert xyglue("apply", "last", "--pull-request").stdout == first.stdout
    assert [p["body"] for p in github.pulls] == [f"Mine, above.\r\n{body}\r\nMine, below."]


async def test_what_someone_pushed_since_stays_and_an_amendment_goes_on_top(
    engine, result, github, repo, origin
):
    branch = (await engine.apply(result, pull_request=True)).delivery.branch
    theirs = push_as_someone_else(origin, branch, {"theirs.txt": "t\n"})
    await engine.apply(result, pull_request=True)
    assert git(origin, "rev-parse", branch).strip() == theirs
    assert "which no proof here saw" in github.pulls[0]["body"]

    amended = await engine.amend(result, drop=["extra.txt"])
    await engine.apply(amended, pull_request=True)
    (pull,) = github.pulls
    assert git(origin, "rev-parse", f"{branch}^").strip() == theirs
    assert git(origin, "diff", "--name-only", "main", branch).split() == ["new.txt", "theirs.txt"]
    assert git(repo, "rev-parse", branch) == git(origin, "rev-parse", branch)
    assert pull["body"].count("## Goal") == 1 and "Dropped: extra.txt" in pull["body"]
    with pytest.raises(StateError, match=f"Run {amended.id[:8]} has updated"):
        await engine.apply(result, pull_request=True)

    theirs = push_as_someone_else(origin, branch, {"new.txt": "theirs\n"})
    further = await run_auto(engine, [write("new.txt", "2\n")], follows=amended)
    with pytest.raises(ConflictError, match=r"new\.txt conflicts"):
        await engine.apply(further, pull_request=True)
    assert git(origin, "rev-parse", branch).strip() == theirs


async def test_a_follow_up_joins_an_open_one_but_moves_no_head(
    engine, result, github, repo, origin
):
    await engine.apply(result, pull_request=True, branch="fix")
    git(repo, "switch", "-q", "fix")
    head = git(repo, "rev-parse", "HEAD")
    more = await run_auto(engine, [write("more.txt", "m\n")], follows=result, goal="Add more")
    delivery = (await engine.apply(more, pull_request=True)).delivery
    assert git(origin, "log", "--format=%s", "main..fix") == "Add more\nAdd a file\n"
    assert git(repo, "rev-parse", "HEAD") == head and delivery.notes[0].endswith("Pull it.")
    assert github.pulls[0]["body"].count("## Goal") == 2
    assert (await engine.apply(more, pull_request=True)).delivery == delivery

    github.pulls[0] |= {"state": "closed", "merged_at": "2026-01-01T00:00:00Z"}
    with pytest.raises(StateError, match="is merged"):
        await engine.apply(more, pull_request=True)


async def test_a_fork_gets_the_branch_and_its_upstream_the_pull_request(engine, github, repo):
    upstream = github.add("acme/shop", repo, may=["pull"])
    github.add("colleague/shop", repo, "colleague", fork=True)
    folders.write(repo, {"private-plan.txt": "mine\n"})
    result = await run_auto(engine, [write("new.txt", "1\n")], folder=repo)
    with pytest.raises(StateError, match="no remote is a fork of yours"):
        await engine.apply(result, pull_request=True)
    fork = github.add("dev/shop", repo, "mine", may=["pull", "push", "admin"], fork=True)
    await engine.apply(result, pull_request=True, branch="fix")
    (pull,) = github.pulls
    assert (pull["repository"], pull["head"]) == ("acme/shop", "dev:fix")
    assert git(fork, "branch", "--list", "fix") and not git(upstream, "branch", "--list", "fix")
    assert "uncommitted work" in pull["body"] and "private-plan" not in pull["body"]


async def test_the_users_unpushed_commits_are_not_published(engine, github, repo, origin):
    git(repo, "switch", "-qc", "feature")
    git(repo, "commit", "-q", "--allow-empty", "-m", "Not ready")
    result = await run_auto(engine, [write("new.txt", "1\n")], folder=repo)
    with pytest.raises(StateError, match="1 of your commits"):
        await engine.apply(result, pull_request=True, branch="fix")
    assert git(repo, "branch", "--list", "fix") == ""
    git(repo, "push", "-q", "origin", "feature")
    await engine.apply(result, pull_request=True)
    assert github.pulls[0]["base"] == "feature"


async def test_each_obstacle_is_named_and_a_later_call_goes_on(
    engine, result, github, repo, origin, monkeypatch, tmp_path
):
    async def refused(error, words, name="fix"):
        with pytest.raises(error, match=words):
            await engine.apply(result, pull_request=True, branch=name)

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"))
        await refused(SetupError, "needs gh")
    with monkeypatch.context() as patch:
        patch.setenv("GH_TOKEN", "expired")
        await refused(SetupError, "not signed in to github.localhost")
        patch.delenv("GH_TOKEN")
        await refused(SetupError, "gh auth login")
    git(origin, "branch", "taken")
    await refused(StateError, "already has a branch taken", "taken")
    assert git(repo, "branch", "--format=%(refname:short)") == "main\n"

    folders.write(origin, {"hooks/pre-receive": folders.Script("#!/bin/sh\necho Frozen; exit 1")})
    await refused(SetupError, "Frozen")
    (origin / "hooks/pre-receive").unlink()
    github.is_down = True
    await refused(SetupError, "Server Error")
    github.is_down = False
    await engine.apply(result, pull_request=True)
    assert [pull["head"] for pull in github.pulls] == ["acme:fix"]
    assert git(origin, "rev-list", "--count", "main..fix") == "1\n"


async def test_a_remote_that_is_no_github_is_refused(engine, github, repo, tmp_path):
    git(repo, "remote", "add", "origin", tmp_path / "bare.git")
    with pytest.raises(StateError, match="GitHub address"):
        await engine.apply(await run_auto(engine, [sh("touch n")], folder=repo), pull_request=True)


async def test_a_secret_of_the_projects_is_not_pushed(engine, github, repo, origin):
    folders.write(repo, {".env": "API_KEY=k3y-0f-the-pr0ject-9182\n"})
    copied = sh("printf 'k3y-0f-the-%s\\n' pr0ject-9182 > settings.txt")
    with pytest.raises(StateError, match=r"secret to settings\.txt"):
        await engine.apply(await run_auto(engine, [copied], folder=repo), pull_request=True)
    assert git(origin, "branch", "--format=%(refname:short)") == "main\n"


async def test_another_path_takes_the_place_of_the_first(engine, github, repo, origin):
    result = await run_auto(engine, [write("a", "a")], [write("b", "b")], folder=repo, compare=True)
    await engine.apply(result, pull_request=True, branch="fix")
    await engine.apply(result, pull_request=True, path="B")
    assert git(origin, "diff", "--name-only", "main", "fix") == "b\n"
    assert "## Path B" in github.pulls[0]["body"] and "## Path A" not in github.pulls[0]["body"]


async def test_a_branch_that_the_user_reworded_is_pushed_as_it_is(
    engine, result, github, repo, origin
):
    await engine.apply(result, branch="fix")
    git(repo, "switch", "-q", "fix")
    git(repo, "commit", "-q", "--amend", "-m", "My words")
    assert (await engine.apply(result, pull_request=True)).delivery.notes == []
    assert git(origin, "log", "--format=%s", "main..fix") == "My words\n"
    assert github.pulls[0]["title"] == "My words"


async def test_the_users_hook_uploads_the_files_of_git_lfs(engine, github, repo):
    require("git-lfs")
    folders.write(repo, {".gitattributes": "*.bin filter=lfs -text\n"})
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Large")
    origin = github.add("acme/shop", repo)
    git(repo, "lfs", "install", "--local")
    git(repo, "config", "lfs.url", origin.as_uri())
    result = await run_auto(engine, [write("x.bin", "large")], folder=repo)
    await engine.apply(result, pull_request=True)
    assert list(files_in(origin / "lfs/objects").values()) == [b"large"]

"""In a fresh copy git sees what it sees in the user's folder, and its commands do the same."""

import os
import shutil

import pytest

from tests.programs import require
from tests.workspace.folders import BINARY, Link, git, paths, repository, state, write
from xyglue_core.workspace.proposed import capture_change, find_change
from xyglue_core.workspace.workspace import Workspace

FILES = {"a": "a\n", "in/b": "b\n", "in/deep/c": "c\n", "out/d": "d\n"}
FILTERED = {"in/site.conf": "colour is green\n", "in/edited.conf": "old\n", "in/logo.conf": BINARY}


def commit(folder, edits):
    write(folder, edits)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")


def work_in_progress(folder):
    write(folder, {"in/b": "staged\n", "in/new": "new\n", "in/empty": "", "in/announced": "x\n"})
    git(folder, "add", "in/b", "in/new", "in/empty")
    git(folder, "add", "-N", "in/announced")
    write(folder, {"in/b": "and then edited\n", "in/untracked": "u\n"})


def staged(folder):
    repository(folder, FILES)
    work_in_progress(folder)
    git(folder, "mv", "in/deep/c", "in/moved")


def split_index(folder):
    staged(folder)
    git(folder, "update-index", "--split-index")


def under_way(*command):
    def build(folder):
        repository(folder, FILES)
        git(folder, "switch", "-qc", "side")
        commit(folder, {"in/b": "theirs\n", "in/added": "1\n"})
        git(folder, "switch", "-q", "main")
        commit(folder, {"in/b": "ours\n"})
        git(folder, *command, check=False)

    return build


def sparse(*options, clone=()):
    def build(folder):
        source = folder.with_name("source")
        repository(source, FILES)
        git(source, "config", "uploadpack.allowFilter", "true")
        git(source.parent, "clone", "-q", "--sparse", *clone, source.as_uri(), folder)
        git(folder, "sparse-checkout", "set", *options, "in")
        write(folder, {"in/b": "edited\n"})

    return build


def worktree(folder):
    main = folder.with_name("main")
    repository(main, FILES)
    git(main, "worktree", "add", "-qb", "side", folder)
    commit(main, {"in/b": "theirs\n"})
    commit(folder, {"in/b": "ours\n"})
    git(folder, "merge", "main", check=False)


def filtered(folder, name, set_up):
    repository(folder, FILES)
    set_up()
    commit(folder, {".gitattributes": f"/in/*.conf filter={name} diff={name}\n"} | FILTERED)
    write(folder, {"in/edited.conf": "staged\n"})
    git(folder, "add", "-A")
    write(folder, {"in/edited.conf": "and then edited\n"})


def own_filter(folder, *more):
    def set_up():
        for setting in (("filter.box.clean", ROT13), ("filter.box.smudge", ROT13), *more):
            git(folder, "config", *setting)

    filtered(folder, "box", set_up)


ROT13 = "tr a-z n-za-m"


def lfs(folder):
    require("git-lfs")
    filtered(folder, "lfs", lambda: git(folder, "lfs", "install", "--local"))


def crypt(folder):
    require("git-crypt")
    filtered(folder, "git-crypt", lambda: git(folder, "crypt", "init"))


def outer_attributes(folder):
    repository(folder, FILES)
    rules = "in/deep/* eol=crlf\n**/in/b ident\n/b eol=crlf\n"
    write(folder, {".git/info/attributes": "in/*.txt text working-tree-encoding=UTF-16LE\n"})
    commit(
        folder, {".gitattributes": rules, "in/b": "$Id$\n", "in/w.txt": "w\n".encode("utf-16-le")}
    )
    write(folder, {"in/b": None, "in/deep/c": None, ".gitignore": "/in/built\n/kept\n"})
    git(folder, "checkout", "--", ".")
    write(folder, {"in/built": "", "in/kept": ""})


STATES = {
    "staged": staged,
    "split index": split_index,
    "merge": under_way("merge", "side"),
    "rebase": under_way("rebase", "side"),
    "cherry-pick": under_way("cherry-pick", "side"),
    "sparse": sparse(),
    "sparse index": sparse("--sparse-index"),
    "partial": sparse(clone=["--filter=blob:none"]),
    "worktree": worktree,
    "filter": own_filter,
    "filter and autocrlf": lambda folder: own_filter(folder, ("core.autocrlf", "true")),
    "git-lfs": lfs,
    "git-crypt": crypt,
    "attributes": outer_attributes,
}
COMMANDS = [
    "stash",
    "stash pop --index",
    "checkout -- .",
    "restore --staged --worktree in/b",
    "add -A",
    "commit -m Work",
    "clean -fd",
    "reset --hard HEAD~",
    "reset --hard",
]


def files(folder):
    found = state(folder).items()
    return {path: looks for path, looks in found if ".git" not in path.split("/")}


def status(folder):
    return git(folder, "--no-optional-locks", "status", "-s", ".")


@pytest.mark.long
@pytest.mark.parametrize("name", STATES)
def test_git_sees_and_does_the_same_in_a_copy(start, project, name):
    STATES[name](project)
    before = state(project, times=True)
    copy = start()
    if name != "split index":  # git marks the shared half as used whenever it reads it.
        assert state(project, times=True) == before
    for question in ("status --porcelain=v2", "rev-parse HEAD", "ls-files -ts", "show-ref"):
        assert git(copy.path, *question.split()) == git(project, *question.split())
    for command in COMMANDS:
        for folder in (project, copy.path):
            write(folder, {"a": f"{command}\n"})
            git(folder, *command.split(), check=False)
        assert (files(copy.path), status(copy.path)) == (files(project), status(project)), command


@pytest.mark.long
@pytest.mark.parametrize("name", ["staged", "merge", "sparse index", "git-crypt", "attributes"])
def test_git_sees_and_does_the_same_in_the_copy_of_a_subfolder(project, workspace, name):
    STATES[name](project)
    workspace.capture(project / "in")
    copy = workspace.fresh_copy("A")
    assert status(copy.path) == status(project / "in")
    for command in ("checkout -- .", "clean -fd", "rm -rqf .", "reset --hard"):
        for folder in (project / "in", copy.path):
            git(folder, *command.split(), check=False)
        assert files(copy.path) == files(project / "in"), command


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize("ending", ["--abort", "--continue"])
def test_what_is_under_way_can_be_ended_in_the_copy(start, project, operation, ending):
    STATES[operation](project)
    copy = start()
    for folder in (project, copy.path):
        write(folder, {"in/b": "resolved\n"})
        git(folder, "add", "in/b")
        git(folder, "-c", "core.editor=true", operation, ending)
    assert files(copy.path) == files(project)
    log = ("log", "--graph", "--format=%T %D")
    assert git(copy.path, *log) == git(project, *log)


@pytest.mark.parametrize("name", ["filter", "git-lfs", "git-crypt"])
def test_no_stored_form_reaches_the_result(start, project, workspace, name):
    STATES[name](project)
    commit(project, {"in/site.conf": "colour is blue\n"})
    copy = start()
    for file in copy.path.glob("in/*.conf"):
        os.utime(file, (1, 1))
    assert status(copy.path) == ""
    shutil.rmtree(copy.path / "in")
    git(copy.path, "checkout", "--", ".")
    git(copy.path, "checkout", "HEAD~", "--", "in/site.conf")
    assert workspace.changes(copy.checkpoint()) == []
    commit(copy.path, {"in/site.conf": "colour is red\n", "in/more.conf": "more\n"})
    git(copy.path, "mv", "in/logo.conf", "in/moved.conf")
    write(copy.path, dict.fromkeys(["in/site.conf", "in/more.conf", "in/moved.conf"]))
    git(copy.path, "checkout", "--", ".")
    workspace.apply(copy.checkpoint(), project)
    found = [(project / f"in/{name}.conf").read_bytes() for name in ("site", "more", "moved")]
    assert found == [b"colour is red\n", b"more\n", BINARY]


def test_a_diff_of_an_encrypted_file_can_be_read(start, project):
    crypt(project)
    assert "-old\n+and then edited\n" in git(start().path, "diff", "HEAD")


@pytest.mark.parametrize("name", ["git-lfs", "git-crypt", "partial"])
def test_the_old_code_of_a_change_is_a_clean_checkout(propose, project, workspace, name):
    STATES[name](project)
    changed = "in/b" if name == "partial" else "in/edited.conf"
    tree = propose()
    assert paths(workspace.changes(tree)) == [changed]
    assert workspace.read(tree, changed) == (project / changed).read_bytes()
    copy = workspace.fresh_copy("A")
    assert (copy.path / changed).read_text() == (FILES | FILTERED)[changed]
    assert status(copy.path) == ""


def test_a_large_file_that_was_never_fetched_does_not_cost_the_history(start, project):
    lfs(project)
    shutil.rmtree(project / ".git/lfs/objects")
    copy = start()
    assert status(copy.path) == "MM in/edited.conf\n"
    git(copy.path, "reset", "--hard")
    assert files(copy.path) == files(project)


def test_no_key_or_credential_comes_along(start, project, workspace):
    crypt(project)
    git(project, "remote", "add", "origin", "https://me:hunter2@example.com/shop.git")
    git(project, "config", "http.extraHeader", "Authorization: hunter2")
    commit(project, {".gitattributes": "*.conf filter=git-crypt\n.env filter=git-crypt\n"})
    commit(project, {".env": "KEY=hunter2\n"})
    write(project, {".env": "KEY=hunter2 again\n", "staged.key": "hunter2"})
    git(project, "add", "-A")
    copy = start()
    assert status(copy.path) == git(copy.path, "diff", "HEAD") == ""
    git(copy.path, "checkout", "--ignore-skip-worktree-bits", "--", ".")
    key = (project / ".git/git-crypt/keys/default").read_bytes()
    for _, content, _ in state(workspace.root).values():
        assert not content or (b"hunter2" not in content and key not in content)


def test_the_users_attributes_file_holds_in_the_copy(start, project, home):
    write(home, {".config/git/attributes": "*.bat eol=crlf\n"})
    repository(project, {"x.bat": "1\n"})
    copy = start({"x.bat": None})
    git(copy.path, "checkout", "--", ".")
    assert (copy.path / "x.bat").read_bytes() == b"1\r\n"


def test_a_link_that_was_turned_into_the_copy_does_not_show_as_changed(start, project):
    repository(project, {"a": "", "link": Link(project / "a")})
    assert status(start().path) == ""


@pytest.mark.parametrize("name", ["a:b", "a\nb", "\"a\" 'b' \\ %f $x", "caf\udce9"])
def test_a_folder_may_have_any_name(tmp_path, name):

    project, workspace = tmp_path / name / "shop", Workspace(tmp_path / name / "run")
    own_filter(project)
    assert workspace.capture(project).warnings == []
    copy = workspace.fresh_copy("A")
    assert status(copy.path) == status(project)
    git(copy.path, "reset", "--hard")
    assert (copy.path / "in/edited.conf").read_text() == "old\n"
    tree = capture_change(workspace, project, find_change(project))
    assert paths(workspace.changes(tree)) == ["in/edited.conf"]

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.workspace.folders import FOLDER, Link, Script, git, paths, repository, state, write
from xyglue_core.errors import InputError, NotFoundError, XyglueError
from xyglue_core.workspace import snapshot
from xyglue_core.workspace.files import remove


def test_rollback_restores_files_modes_links_and_empty_folders(start):
    copy = start({"a": "1", "run": Script("x"), "link": Link("a"), "d/e": "", "was-empty": FOLDER})
    write(copy.path, {"made/by/a/step": FOLDER})
    (copy.path / "a").chmod(0o600)
    (copy.path / "d").chmod(0o700)
    good, before = copy.checkpoint(), state(copy.path)
    damage = {"a": FOLDER, "run": "x", "link": "file", "d": Link("a"), "was-empty": None}
    write(copy.path, damage | {"made": None, "new/empty": FOLDER, "__pycache__/a.pyc": ""})
    copy.rollback(good)
    assert state(copy.path) == before
    assert copy.checkpoint() == good


def test_rollback_writes_through_no_link(start, workspace, tmp_path):
    copy = start({"d/a": "mine", "b": "mine"})
    write(tmp_path, {"outside/a": "theirs"})
    write(copy.path, {"d": Link(tmp_path / "outside"), "b": Link(tmp_path / "outside/a")})
    copy.rollback(workspace.start_tree)
    assert (tmp_path / "outside/a").read_text() == "theirs"
    assert (copy.path / "d/a").read_text() == (copy.path / "b").read_text() == "mine"


def test_rollback_clears_half_made_clones_and_brings_back_deleted_dependencies(start, workspace):
    copy = start({"node_modules/left/index.js": "1"})
    before = state(copy.path)
    write(copy.path, {"node_modules": None, ".venv/pyvenv.cfg": "", ".venv/bin": FOLDER})
    repository(copy.path / "cloned", {"a": ""})
    copy.rollback(workspace.start_tree)
    assert state(copy.path) == before


def test_an_edit_that_keeps_size_and_time_is_noticed(start, workspace):
    copy = start({"a": "0"})
    file = copy.path / "a"
    times = (file.stat().st_atime_ns, file.stat().st_mtime_ns)
    for digit in "12345":
        file.write_text(digit)
        os.utime(file, ns=times)
        assert workspace.read(copy.checkpoint(), "a") == digit.encode()


def test_a_fresh_copy_is_not_read_again(start, workspace, monkeypatch):
    # As if the clock had ticked since the copy was made.
    clock = snapshot.file_system_time
    monkeypatch.setattr("xyglue_core.workspace.copy.file_system_time", lambda p: clock(p) + 1)
    copy = start({"a": "1", "b": "2"})
    read = []
    monkeypatch.setattr(snapshot, "read_plain_file", lambda path: read.append(path) or b"")
    write(copy.path, {"b": ""})
    assert paths(workspace.changes(copy.checkpoint())) == ["b"]
    assert read == [str(copy.path / "b")]


def test_a_marker_file_cannot_hide_a_folder_of_the_project(result, workspace):
    markers = {"tests/CACHEDIR.TAG": "", "tests/pyvenv.cfg": "", "tests/bin": ""}
    tree = result({"tests/test_a.py": "1"}, markers | {"tests/test_a.py": "2"})
    assert workspace.read(tree, "tests/test_a.py") == b"2"


def test_stale_locks_block_nothing(start, project, workspace):
    repository(project, {"a": "1"})
    copy = start({".git/index.lock": ""})
    write(workspace.root, {"store/index.lock": "", "store/refs/new.lock": ""})
    write(copy.path, {"a": "2", ".git/index.lock": ""})
    assert paths(workspace.changes(copy.checkpoint())) == ["a"]
    copy.rollback(workspace.start_tree)
    git(copy.path, "add", "a")
    assert (project / ".git/index.lock").exists()


def test_the_users_git_settings_do_not_reach_the_store(
    start, project, workspace, home, monkeypatch
):
    trap = home / "trap"
    settings = f"[core]\nautocrlf = true\nfsmonitor = {trap}\nhooksPath = {home}\n"
    write(home, {".gitconfig": settings + f"[diff]\nnoprefix = true\nexternal = {trap}\n"})
    write(home, {".config/git/attributes": "* -diff\n"})
    script = Script(f"#!/bin/sh\ntouch {home}/sprung\n")
    write(home, dict.fromkeys(["trap", "reference-transaction", "post-index-change"], script))
    repository(project, {"a.txt": "$Id$\r\none\r\n"})
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE"):
        monkeypatch.setenv(name, str(home / "sprung"))
    copy = start({".gitattributes": "* text eol=lf ident -diff\n"})
    write(copy.path, {"a.txt": "$Id: x $\r\ntwo\r\n"})
    tree = copy.checkpoint()
    assert workspace.read(tree, "a.txt") == b"$Id: x $\r\ntwo\r\n"
    assert b"+++ b/a.txt\n" in workspace.diff(tree)
    assert b"+two\r\n" in workspace.diff(tree)
    assert not (home / "sprung").exists()


def test_copies_of_one_workspace_work_at_the_same_time(start, workspace):
    start({"a": ""})

    def work(name):
        copy = workspace.fresh_copy(name)
        write(copy.path, {f"same/{number}": str(number) for number in range(120)})
        shared = copy.checkpoint()
        write(copy.path, {"a": name})
        own = copy.checkpoint()
        copy.rollback(shared)
        return copy.checkpoint(), workspace.read(own, "a").decode()

    with ThreadPoolExecutor() as pool:
        shared, names = zip(*pool.map(work, "ABC"), strict=True)
    assert len(set(shared)) == 1
    assert names == ("A", "B", "C")


def test_a_deleted_copy_says_so_and_its_checkpoints_remain(result, workspace):
    tree, copy = result({}, {"a": "1"}), workspace.copy("A")
    remove(copy.path)
    for action in (copy.checkpoint, lambda: copy.rollback(tree)):
        with pytest.raises(XyglueError, match="Working copy A is gone"):
            action()
    workspace.remove_copy("A")
    assert workspace.read(tree, "a") == b"1"


def test_wrong_names_and_checkpoints_are_refused(start, workspace):
    copy = start({"a": "1"})
    with pytest.raises(InputError, match="cannot name"):
        workspace.fresh_copy("../origin")
    for tree in ("0" * 40, "--help"):
        with pytest.raises(NotFoundError, match="no checkpoint"):
            copy.rollback(tree)
    assert (copy.path / "a").exists()


def test_a_file_that_outgrows_the_limit_is_touched_but_never_deleted(
    result, project, workspace, huge
):
    tree = result({"log": "small", "data": huge}, {"log": huge, "data": huge * 2})
    touched = [(change.path, change.status) for change in workspace.touched(tree)]
    assert touched == [("data", "modified"), ("log", "modified")]
    assert workspace.changes(tree) == workspace.apply(tree, project) == []
    workspace.copy("A").rollback(workspace.start_tree)
    assert state(workspace.copy("A").path) == state(project)
    assert workspace.copy("A").checkpoint() == workspace.start_tree

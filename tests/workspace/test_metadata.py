"""Apply and undo keep a file's owner, extended attributes and hard links."""

import itertools
import os
import resource
import signal
import subprocess
import sys

import pytest

from tests.programs import missing, require
from tests.workspace.folders import LINES, as_ordinary_user, in_child, state, write
from tests.workspace.test_pitfalls import killed_at
from xyglue_core.errors import ConflictError, XyglueError
from xyglue_core.workspace.workspace import Workspace

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


def dress(path):
    try:
        os.setxattr(path, "user.tag", b"\xff")
    except (AttributeError, OSError):
        missing("A file system with extended attributes")
    subprocess.run([require("setfacl"), "-m", "u:4321:r", path], check=True)
    if os.geteuid() == 0:
        os.chown(path, 1234, 2345)
    path.chmod(path.stat().st_mode | 0o2000)


def facts(path):
    info = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return info.st_uid, info.st_gid, info.st_mode, attributes


@pytest.mark.parametrize("is_linked", [False, True])
def test_an_edited_file_keeps_all_but_its_content(result, project, workspace, tmp_path, is_linked):
    tree = result({"a": "one", "plain": "one"}, {"a": "2", "plain": "2"})
    dress(project / "a")
    # A new file here would inherit this.
    subprocess.run(["setfacl", "-dm", "u:999:r", project], check=True)
    twin = tmp_path / "twin" if is_linked else project / "a"
    if is_linked:
        twin.hardlink_to(project / "a")
    before = facts(project / "a"), facts(project / "plain")
    for action, content in ((lambda: workspace.apply(tree, project), "2"), (workspace.undo, "one")):
        action()
        assert (facts(project / "a"), facts(project / "plain")) == before
        assert twin.samefile(project / "a")
        assert twin.read_text() == content


def test_what_was_deleted_or_renamed_keeps_it_too(result, project, workspace, tmp_path):
    files = {"d/gone": "1", "moved": LINES, "edited": "1"}
    tree = result(files, {"d": None, "moved": None, "new": LINES + "more\n", "edited": "2"})
    for path in ("d", "d/gone", "moved"):
        dress(project / path)
    (tmp_path / "twin").hardlink_to(project / "d/gone")
    before = {path: facts(project / path) for path in ("d", *files)}
    workspace.apply(tree, project)
    assert facts(project / "new") == before["moved"]
    Workspace(workspace.root).undo()
    assert {path: facts(project / path) for path in before} == before
    assert (project / "d/gone").samefile(tmp_path / "twin")
    assert (tmp_path / "twin").stat().st_nlink == 2


def test_undo_does_not_rejoin_a_link_that_has_changed(result, project, workspace, tmp_path):
    tree = result({"a": "1", "b": ""}, {"a": None})
    (tmp_path / "twin").hardlink_to(project / "a")
    workspace.apply(tree, project)
    (tmp_path / "twin").write_text("mine")
    workspace.undo()
    assert ((project / "a").read_text(), (tmp_path / "twin").read_text()) == ("1", "mine")


@pytest.mark.parametrize("other", ["2", None, "3"])
def test_two_names_of_one_file_change_together_or_not_at_all(result, project, workspace, other):
    tree = result({"a": "1", "b": "1"}, {"a": "2", "b": other})
    (project / "b").unlink()
    (project / "b").hardlink_to(project / "a")
    if other == "3":
        with pytest.raises(
            ConflictError, match="hard links to one file would have to differ: a, b"
        ):
            workspace.apply(tree, project)
    else:
        workspace.apply(tree, project)
        assert {file.read_text() for file in project.iterdir()} == {"2"}
        workspace.undo()
    assert (project / "a").samefile(project / "b")
    assert (project / "a").read_text() == "1"


@as_root
def test_what_root_adds_belongs_to_the_folders_owner(result, project, workspace):
    os.chown(project, 1234, 2345)
    workspace.apply(result({"a": ""}, {"d/new": ""}), project)
    assert facts(project / "d")[:2] == facts(project / "d/new")[:2] == (1234, 2345)


@as_root
@pytest.mark.parametrize("mode", [0o666, 0o644])
def test_another_users_file_stays_theirs(mode):
    def prepare(scratch):
        write(scratch, {"shop/a": "1", "shop/theirs": "1"})
        for path in ("shop", "shop/a"):
            os.chown(scratch / path, 65534, 65534)
        (scratch / "shop/theirs").chmod(mode)

    def test(scratch):
        project, workspace = scratch / "shop", Workspace(scratch / "run")
        workspace.capture(project)
        copy = workspace.fresh_copy("A")
        for name in ("a", "theirs"):
            (copy.path / name).write_text("2")
        if mode == 0o666:
            workspace.apply(copy.checkpoint(), project)
        else:
            with pytest.raises(ConflictError, match="theirs belongs to another user"):
                workspace.apply(copy.checkpoint(), project)
        assert [file.read_text() for file in project.iterdir()] == [
            "2" if mode == 0o666 else "1"
        ] * 2
        assert (project / "theirs").stat().st_uid == 0

    as_ordinary_user(test, prepare)


def test_a_read_only_file_with_a_hard_link_is_edited_and_stays_read_only():
    def test(scratch):
        project, workspace = scratch / "shop", Workspace(scratch / "run")
        write(project, {"a": "1"})
        workspace.capture(project)
        write(workspace.fresh_copy("A").path, {"a": "2"})
        (project / "a").chmod(0o444)
        (scratch / "twin").hardlink_to(project / "a")
        workspace.apply(workspace.copy("A").checkpoint(), project)
        assert state(scratch)["twin"][:2] == ("-r--r--r--", b"2")

    as_ordinary_user(test)


def cut_short(action, file, *, dies):
    """Lets the first write to `file` get 100 bytes in, as a crash or a full disk would."""

    def run():
        writes, limit = itertools.count(), resource.getrlimit(resource.RLIMIT_FSIZE)

        def watch(event, arguments):
            if event == "subprocess.Popen":
                resource.setrlimit(resource.RLIMIT_FSIZE, limit)
            is_write = event == "open" and str(arguments[0]) == str(file) and arguments[2] & 1
            if is_write and next(writes) == 0:
                resource.setrlimit(resource.RLIMIT_FSIZE, (100, limit[1]))

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if dies else signal.SIG_IGN)
        sys.addaudithook(watch)
        with pytest.raises(XyglueError, match="too large"):
            action()

    assert in_child(run) == (-signal.SIGXFSZ if dies else 0)


@pytest.mark.parametrize("dies", [True, False])
@pytest.mark.parametrize("new", [LINES.upper() * 2, LINES.upper()[:120]], ids=["longer", "shorter"])
def test_a_half_written_file_is_taken_back(result, project, workspace, tmp_path, new, dies):
    tree = result({"a": LINES}, {"a": new})
    (tmp_path / "twin").hardlink_to(project / "a")
    cut_short(lambda: workspace.apply(tree, project), project / "a", dies=dies)
    if dies:
        assert (project / "a").read_text() == new[:100] + LINES[100:]
        assert workspace.recover()
    assert (tmp_path / "twin").read_text() == (project / "a").read_text() == LINES


def test_a_later_edit_survives_a_recovery_that_dies_too(result, project, workspace, tmp_path):
    tree = result({"a": LINES, "b": LINES}, {"a": "first\n" + LINES, "b": LINES.upper()})
    for name in "ab":
        (tmp_path / name).hardlink_to(project / name)
    cut_short(lambda: workspace.apply(tree, project), project / "b", dies=True)
    (project / "a").write_text(f"first\n{LINES}mine\n")
    cut_short(workspace.recover, project / "a", dies=True)
    workspace.recover()
    assert [(tmp_path / name).read_text() for name in "ab"] == [LINES + "mine\n", LINES]


@pytest.mark.long
def test_killed_at_any_moment_nothing_of_a_file_is_lost(result, project, workspace, tmp_path):
    tree = result({"a": "1", "b": "1", "gone": "3"}, {"a": "2", "b": "2", "gone": None})
    for name in ("a", "b", "gone"):
        dress(project / name)
    for name in ("a", "gone"):
        (tmp_path / name).hardlink_to(project / name)

    def looks():
        return state(project), {file.name: facts(file) for file in project.iterdir()}

    before = looks()
    for moment in itertools.count():
        if not killed_at(moment, lambda: workspace.apply(tree, project)):
            break
        workspace.recover()
        assert looks() == before
        assert all((tmp_path / name).samefile(project / name) for name in ("a", "gone"))
    assert (tmp_path / "a").read_text() == "2"

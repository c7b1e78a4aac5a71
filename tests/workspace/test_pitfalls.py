"""Ways in which checkpoints have destroyed people's work in other tools."""

import itertools
import os
import signal
import sys

import pytest

from tests.workspace.folders import FOLDER, git, in_child, paths, repository, state, write
from xyglue_core.limits import MAX_CHECKPOINT_FILE_BYTES

EFFECTS = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "subprocess.Popen"}


def killed_at(moment, action):
    """Sends the action a real SIGKILL just before its nth effect. False if it ended sooner."""

    def doomed():
        effects = itertools.count()

        def watch(event, _):
            if event in EFFECTS and next(effects) == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(watch)
        action()

    status = in_child(doomed)
    assert status in (0, -signal.SIGKILL)
    return status != 0


def test_killed_at_any_moment_every_git_folder_of_the_users_is_unchanged(
    project, workspace, tmp_path
):
    repository(tmp_path / "library", {"lib.py": "1"})
    repository(project, {"a": "1"})
    git(project, "submodule", "-q", "add", tmp_path / "library", "module")
    before = state(project, times=True)

    def run():
        workspace.capture(project)
        copy = workspace.fresh_copy("A")
        write(copy.path, {"module/lib.py": "2"})
        assert paths(workspace.changes(copy.checkpoint())) == ["module/lib.py"]
        copy.rollback(workspace.start_tree)

    for moment in itertools.count(0, 11):
        killed = killed_at(moment, run)
        assert state(project, times=True) == before
        if not killed:
            break
    assert moment > 50


@pytest.mark.parametrize("operation", ["apply", "undo"])
def test_an_apply_or_undo_killed_at_any_moment_is_taken_back(result, project, workspace, operation):
    files = {"edited": "1", "was-file": "1", "was-folder/a": "1"}
    edits = {"edited": "2", "was-file": FOLDER, "was-file/a": "2", "was-folder": "2"}
    tree = result(files, edits)
    action = workspace.undo if operation == "undo" else lambda: workspace.apply(tree, project)
    if operation == "undo":
        workspace.apply(tree, project)
    before, applied_to, half_done = state(project), workspace.applied_to(), 0
    for moment in itertools.count():
        if not killed_at(moment, action):
            break
        half_done += state(project) != before
        workspace.recover()
        assert (state(project), workspace.applied_to()) == (before, applied_to)
    assert half_done >= 5
    assert (project / "edited").read_text() == ("1" if operation == "undo" else "2")


def test_a_killed_rollback_can_be_repeated(start, workspace):
    copy = start({"a": "1", "d/b": "1"})
    before = state(copy.path)
    for moment in itertools.count(0, 2):
        write(copy.path, {"a": FOLDER, "d": "2"})
        killed = killed_at(moment, lambda: copy.rollback(workspace.start_tree))
        copy.rollback(workspace.start_tree)
        assert state(copy.path) == before
        if not killed:
            break
    assert moment > 6


def test_the_users_head_index_and_stash_never_move(start, project, workspace):
    repository(project, {"a": "1", "b": "1"})
    write(project, {"b": "stashed"})
    git(project, "stash", "-q")
    copy = start()
    write(project, {"b": "committed later"})
    git(project, "commit", "-qam", "Later")
    write(project, {"b": "staged"})
    git(project, "add", "b")
    before = state(project / ".git")

    write(copy.path, {"a": "2"})
    git(copy.path, "commit", "-qam", "In the copy")
    git(copy.path, "stash", "clear")
    tree = copy.checkpoint()
    copy.rollback(workspace.start_tree)
    assert workspace.apply(tree, project) == workspace.undo() == ["a"]
    assert state(project / ".git") == before
    assert (project / "b").read_text() == "staged"


@pytest.mark.parametrize(
    "edits",
    [{".gitignore": None}, {".gitignore": "*\n"}, {".gitignore": "", "data": None}],
    ids=["rules deleted", "all ignored", "rules and data deleted"],
)
def test_changing_ignore_rules_deletes_nothing(result, project, workspace, edits):
    repository(project, {".gitignore": "data/\n", "app.py": ""})
    tree = result({"data/customers.db": "precious", "notes": "untracked"}, edits)
    before = state(project)
    assert workspace.apply(tree, project) == [".gitignore"]
    assert before.keys() - state(project).keys() <= {".gitignore"}
    workspace.undo()
    assert state(project) == before


def test_a_huge_file_is_skipped_reported_and_kept(start, project, workspace):
    def make_huge(file):
        with file.open("wb") as sparse:
            sparse.truncate(MAX_CHECKPOINT_FILE_BYTES + 1)

    make_huge(project / "model.bin")
    copy = start({"a": "1"})
    assert workspace.origin().oversized == ["model.bin"]
    make_huge(copy.path / "made.bin")
    write(copy.path, {"a": "2", "model.bin": None})
    tree = copy.checkpoint()
    assert workspace.read(tree, "made.bin") is None
    assert sum(file.stat().st_size for file in (workspace.root / "store").rglob("*")) < 1_000_000
    assert workspace.apply(tree, project) == ["a"]
    assert (project / "model.bin").stat().st_size == MAX_CHECKPOINT_FILE_BYTES + 1
    copy.rollback(workspace.start_tree)
    assert workspace.oversized(copy.checkpoint()) == ["made.bin", "model.bin"]


def test_a_run_on_a_subfolder_leaves_siblings_and_the_users_edits_alone(project, workspace):
    repository(project, {"web/a": "1", "web/b": "1", "api/c": "1"})
    workspace.capture(project / "web")
    copy = workspace.fresh_copy("A")
    write(copy.path, {"a": "2"})
    write(project, {"web/b": "mine", "api/c": "mine"})
    assert workspace.apply(copy.checkpoint(), project / "web") == ["a"]
    write(project, {"api/new": "mine", "web/new": "mine"})
    expected = state(project) | {"web/a": ("-rw-r--r--", b"1", None)}
    workspace.undo()
    assert state(project) == expected
    assert (project / "web/b").read_text() == (project / "api/c").read_text() == "mine"

import subprocess

import pytest

from tests.programs import require
from tests.workspace.folders import BINARY, LINES, Link, Script, git, repository, state, write
from xyglue_core.delivery.branch import committing
from xyglue_core.delivery.lineage import Lineage, own_changes
from xyglue_core.errors import ConflictError, InputError, SetupError, StateError

TOP, BOTTOM = LINES.replace("line 1\n", "top\n"), LINES.replace("line 20\n", "bottom\n")


def result_in(folder, workspace, edits):
    """Captures and edits now, and returns what makes the branch."""
    workspace.capture(folder)
    lineage, copy = Lineage.first(workspace), workspace.fresh_copy("A")
    write(copy.path, edits)
    own = own_changes(workspace, copy.checkpoint())
    workspace.prune()

    def branch(name="fix"):
        with committing(folder, workspace, lineage) as committer:
            committer.require_free(name)
            draft = committer.draft(own)
            committer.create(name, committer.commit(draft.plan, "change the thing"))
        return " ".join(draft.notes)

    return branch


def changed(repo):
    listed = git(repo, "diff-tree", "-r", "--root", "--name-status", "--no-commit-id", "fix")
    return sorted(listed.replace("\t", " ").splitlines())


def users_own(repo):
    added = (".git/objects", ".git/refs/heads/fix", ".git/logs/refs/heads/fix", ".git/lfs")
    return {p: seen for p, seen in state(repo).items() if not p.startswith(added)}


def test_one_commit_holds_every_kind_of_change_and_nothing_else_moves(repo, workspace):
    odd = "caf\udce9 [1]\n*.txt"
    edits = {"a.txt": TOP, "b.txt": Script("b\n"), "src": "now a file", "d/e.bin": BINARY}
    branch = result_in(repo, workspace, edits | {"link": Link("a.txt"), odd: "x"})
    before = users_own(repo)
    assert branch() == ""
    assert users_own(repo) == before
    assert git(repo, "log", "--format=%an %cn %ae %s", "main..fix") == (
        "Dev Dev dev@example.com Change the thing\n"
    )
    git(repo, "fsck", "--strict", "--no-dangling")
    git(repo, "switch", "-q", "fix")
    assert (repo / "a.txt").read_text() == TOP and (repo / "d/e.bin").read_bytes() == BINARY
    assert (repo / "b.txt").stat().st_mode & 0o100 and (repo / "link").is_symlink()
    assert (repo / "src").is_file() and (repo / odd).is_file()


def test_uncommitted_work_stays_out_of_the_commit_and_the_objects(repo, workspace):
    write(repo, {"a.txt": BOTTOM, "b.txt": "staged\n", "draft.txt": "mine\n", "src/c.txt": None})
    git(repo, "add", "b.txt")
    branch = result_in(repo, workspace, {"a.txt": BOTTOM.replace("line 1\n", "top\n")})
    before, notes = users_own(repo), branch()
    assert "uncommitted work in a.txt, b.txt, draft.txt, src/c.txt" in notes and "depend" in notes
    assert changed(repo) == ["M a.txt"] and git(repo, "show", "fix:a.txt") == TOP
    assert users_own(repo) == before
    assert "bottom" not in git(repo, "cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize("file", ["a.txt", "untracked.txt"])
def test_a_change_to_uncommitted_lines_waits_until_they_are_committed(repo, workspace, file):
    write(repo, {file: TOP})
    branch = result_in(repo, workspace, {file: TOP.replace("top", "top, mended")})
    with pytest.raises(ConflictError, match="depends on uncommitted work") as refusal:
        branch()
    assert refusal.value.files == [file] and git(repo, "branch", "--list", "fix") == ""
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Mine")
    assert branch() == "" and git(repo, "rev-parse", "fix^") == git(repo, "rev-parse", "main")


def test_an_uncommitted_file_that_the_change_uses_is_pointed_out(repo, workspace):
    write(repo, {"tax.py": "RATE = 2\n", "unrelated.py": ""})
    notes = result_in(repo, workspace, {"total.py": "from tax import RATE\n"})()
    assert notes.endswith("The change names tax.py, which the branch lacks.")


def test_it_starts_where_the_run_began_though_head_has_moved(repo, workspace):
    began, branch = git(repo, "rev-parse", "HEAD"), result_in(repo, workspace, {"a.txt": TOP})
    write(repo, {"a.txt": "rewritten\n"})
    git(repo, "commit", "-qam", "Later")
    git(repo, "switch", "-qc", "other")
    assert "main has moved on" in branch()
    assert git(repo, "rev-parse", "fix^") == began


def test_a_commit_that_was_amended_away_does_not_come_back(repo, workspace):
    branch = result_in(repo, workspace, {"a.txt": TOP})
    write(repo, {"b.txt": "amended\n"})
    git(repo, "commit", "-qa", "--amend", "-m", "Start again")
    assert "other versions of b.txt" in branch()
    assert git(repo, "rev-parse", "fix^") == git(repo, "rev-parse", "main")


def test_a_detached_head_in_a_subfolder_of_a_linked_worktree(repo, workspace, tmp_path):
    linked = tmp_path / "linked"
    git(repo, "worktree", "add", "-q", "--detach", linked)
    write(linked, {"b.txt": "outside the run's folder\n"})
    assert result_in(linked / "src", workspace, {"c.txt": "new\n", "d.txt": "d\n"})() == ""
    assert changed(repo) == ["A src/d.txt", "M src/c.txt"]
    assert git(linked, "status", "--short", "--branch") == "## HEAD (no branch)\n M b.txt\n"


def test_an_unborn_head_stays_unborn(tmp_path, workspace):
    folder = tmp_path / "new"
    write(folder, {"mine.txt": "mine\n"})
    git(folder, "init", "-q", "-b", "main")
    branch = result_in(folder, workspace, {"made.txt": "made\n"})
    with pytest.raises(StateError, match="main already exists"):
        branch("main")
    assert "uncommitted work in mine.txt" in branch()
    assert changed(folder) == ["A made.txt"] and git(folder, "branch", "--list", "main") == ""


def test_no_branch_is_overwritten_and_no_odd_name_is_taken(repo, workspace):
    branch = result_in(repo, workspace, {"a.txt": TOP})
    git(repo, "branch", "team/old")
    refs = git(repo, "show-ref")
    for name in ("main", "MAIN", "main/more", "team", "team/old"):
        with pytest.raises(StateError, match="already exists"):
            branch(name)
    for name in ("a b", "a..b", "-f", "HEAD", "@", "@{-1}", "x.lock", "refs/heads/x", "a\0"):
        with pytest.raises(InputError, match="not a name"):
            branch(name)
    assert git(repo, "show-ref") == refs


def test_line_ends_are_stored_as_git_add_would_store_them(tmp_path, workspace):
    folder, crlf = tmp_path / "windows", lambda text: text.replace("\n", "\r\n")
    repository(folder, {"converted.txt": LINES, "as-is.txt": crlf(LINES), "other.txt": LINES})
    git(folder, "config", "core.autocrlf", "true")
    write(folder, {"converted.txt": crlf(LINES), "other.txt": crlf(LINES)})
    edits = {"converted.txt": crlf(TOP), "as-is.txt": crlf(TOP), "new.txt": crlf(TOP)}
    assert result_in(folder, workspace, edits)() == ""
    assert [git(folder, "show", f"fix:{name}") for name in edits] == [TOP, crlf(TOP), TOP]


def test_where_modes_mean_nothing_the_committed_ones_stay(repo, workspace):
    git(repo, "config", "core.fileMode", "false")
    write(repo, {"a.txt": Script(LINES)})
    assert result_in(repo, workspace, {"a.txt": Script(TOP)})() == ""
    assert git(repo, "ls-tree", "fix", "a.txt").startswith("100644")


def test_a_filter_runs_though_its_attribute_is_not_committed(repo, workspace):
    git(repo, "config", "filter.hide.clean", "tr a-z n-za-m")
    git(repo, "config", "filter.hide.smudge", "tr a-z n-za-m")
    write(repo, {".gitattributes": "*.private filter=hide\n"})
    result_in(repo, workspace, {"new.private": "plain\n"})()
    assert git(repo, "show", "fix:new.private") == "cynva\n"


@pytest.mark.long
def test_git_lfs_gets_the_file_and_the_commit_its_pointer(repo, workspace):
    require("git-lfs")
    git(repo, "lfs", "install", "--local")
    write(repo, {".gitattributes": "*.bin filter=lfs -text\n", "x.bin": BINARY, "y.bin": b"\0y"})
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Large")
    branch, before = result_in(repo, workspace, {"x.bin": BINARY * 2}), users_own(repo)
    assert branch() == "" and users_own(repo) == before
    assert git(repo, "show", "fix:x.bin").startswith("version https://git-lfs")
    git(repo, "switch", "-q", "fix")
    assert (repo / "x.bin").read_bytes() == BINARY * 2


def test_a_sparse_checkout_loses_no_file(repo, workspace):
    git(repo, "sparse-checkout", "set", "--sparse-index", "elsewhere")
    assert result_in(repo, workspace, {"a.txt": TOP})() == ""
    assert changed(repo) == ["M a.txt"]


def test_a_change_inside_a_submodule_is_refused(repo, workspace, tmp_path):
    repository(tmp_path / "library", {"l.txt": "l\n"})
    git(repo, "submodule", "add", "-q", tmp_path / "library", "library")
    git(repo, "commit", "-qm", "Library")
    with pytest.raises(StateError, match=r"inside a submodule: library/l\.txt"):
        result_in(repo, workspace, {"library/l.txt": "new\n"})()
    assert result_in(repo, workspace, {"a.txt": TOP})() == ""


def test_no_identity_is_made_up(repo, workspace, user, monkeypatch):
    (user / ".gitconfig").unlink()
    branch = result_in(repo, workspace, {"a.txt": TOP})
    with pytest.raises(StateError, match="does not know who you are"):
        branch()
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Job")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "job@example.com")
    branch()
    assert git(repo, "log", "-1", "--format=%ae", "fix") == "job@example.com\n"


def test_whoever_signs_gets_a_signed_commit_or_none(repo, workspace, user):
    key = user / "key"
    for name, value in {
        "commit.gpgsign": "yes",
        "gpg.format": "ssh",
        "user.signingkey": key,
    }.items():
        git(repo, "config", name, value)
    branch = result_in(repo, workspace, {"a.txt": TOP})
    with pytest.raises(SetupError, match="could not sign"):
        branch()
    subprocess.run([require("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", key], check=True)
    branch()
    assert "BEGIN SSH SIGNATURE" in git(repo, "cat-file", "commit", "fix")


def test_the_log_gives_the_style_and_the_users_own_sign_off(repo, workspace):
    signed = "Signed-off-by: Dev <dev@example.com>"
    for subject in ("feat: one", "fix(src): two"):
        author = "--author=Dev <dev@example.com>"
        git(repo, "commit", "-q", "--allow-empty", author, "-m", subject, "-m", signed)
    result_in(repo, workspace, {"src/c.txt": "new\n"})()
    assert git(repo, "log", "-1", "--format=%B", "fix") == (
        f"chore(src): change the thing\n\n{signed}\n\n"
    )

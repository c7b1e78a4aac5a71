import pytest

from tests.workspace.folders import (
    BINARY,
    LINES,
    Link,
    Script,
    git,
    paths,
    repository,
    state,
    write,
)
from xyglue_core.errors import InputError
from xyglue_core.workspace.proposed import ProposedChange, capture_change, find_change

OLD = {
    "edited": "1\n",
    "gone/file": "gone\n",
    "moved": LINES,
    "run": "echo\n",
    "link": Link("edited"),
    "image": BINARY,
    "to-folder": "file\n",
    "to-file/inner": "inner\n",
    "to-link/inner": "behind\n",
    "same": "same\n",
}
EDITS = {
    "edited": "2\n",
    "gone": None,
    "moved": None,
    "new/näme\n: x": LINES,
    "run": Script("echo\n"),
    "link": Link("same"),
    "image": BINARY[::-1],
    "to-folder": None,
    "to-folder/x": "x\n",
    "to-file": "now a file\n",
    "to-link": Link("to-folder"),
}


def files(folder):
    return {path: looks for path, looks in state(folder).items() if ".git" not in path.split("/")}


def commit(folder, edits, branch=None):
    if branch:
        git(folder, "switch", "-qc", branch)
    write(folder, edits)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")


@pytest.mark.parametrize("how", ["unstaged", "staged", "ref", "ref elsewhere", "diff", "diff+base"])
def test_every_kind_of_edit_arrives_however_it_is_given(propose, project, workspace, how):
    repository(project, OLD)
    old, base = files(project), git(project, "rev-parse", "HEAD")
    git(project, "switch", "-qc", "feature")
    write(project, EDITS)
    new, options = files(project), {}
    if how != "unstaged":
        git(project, "add", "-A")
    if "staged" not in how:
        git(project, "commit", "-qm", "Change")
        options = {"ref": "feature"}
    if "diff" in how:
        options = {"diff": git(project, "diff", "--binary", "main").encode()}
    if how in ("ref elsewhere", "diff"):
        git(project, "switch", "-q", "main")
    if how == "ref elsewhere":
        commit(project, {"same": "later\n", "later": ""})
        write(project, {"edited": "mine\n", "untracked/file": "", "image": None})
    if how == "diff+base":
        options["base"] = "main"
    tree = propose(**options)
    assert files(workspace.origin_path) == old
    copy = workspace.fresh_copy("A")
    assert git(copy.path, "rev-parse", "HEAD") == base
    assert git(copy.path, "status", "-s") == ""
    assert copy.checkpoint() == workspace.start_tree
    assert [c.old_path for c in workspace.changes(tree) if c.status == "renamed"] == ["moved"]
    git(copy.path, "apply", feed=workspace.diff(tree))
    assert files(copy.path) == new
    copy.rollback(tree)
    assert files(copy.path) == new


def test_a_change_has_a_title_and_can_be_stored(project):
    repository(project, {"a": "1"})
    commit(project, {"a": "2"}, "feature")
    write(project, {"a": "3"})
    main, feature = git(project, "rev-parse", "main", "feature").split()
    change = find_change(project, ref="feature")
    assert (change.title, change.base, change.head) == ("feature against main", main, feature)
    assert ProposedChange.model_validate_json(change.model_dump_json()) == change
    change = find_change(project)
    assert (change.title, change.base, change.head) == ("Uncommitted work", feature, None)


def test_with_a_base_uncommitted_work_includes_the_branch(propose, project, workspace):
    repository(project, {"a": "1", "b": "1"})
    git(project, "branch", "feature")
    commit(project, {"later": ""})
    git(project, "switch", "-q", "feature")
    commit(project, {"a": "2"})
    write(project, {"b": "2"})
    assert paths(workspace.changes(propose(base="main"))) == ["a", "b"]
    assert git(workspace.origin_path, "log", "--all", "--format=%s") == "Start\n"


def test_a_subfolder_has_its_own_part_of_the_change(propose, project, workspace):
    repository(project, {"apps/[web]/a": "1\n", "apps/api/b": "1\n"})
    write(project, {"apps/[web]/a": "2\n", "apps/[web]/c": "", "apps/api/b": "2\n"})
    assert paths(workspace.changes(propose(project / "apps/[web]"))) == ["a", "c"]
    commit(project, {}, "feature")
    assert paths(workspace.changes(propose(project / "apps/[web]", ref="feature"))) == ["a", "c"]
    assert git(workspace.origin_path, "show", "HEAD:a") == "1\n"


def test_a_linked_worktree_with_a_detached_head_works(propose, project, workspace, tmp_path):
    repository(tmp_path / "main", {"a": "1"})
    git(tmp_path / "main", "worktree", "add", "-q", "--detach", project)
    write(project, {"a": "2"})
    git(project, "add", "a")
    before = state(tmp_path / "main", times=True)
    assert paths(workspace.changes(propose())) == ["a"]
    assert state(tmp_path / "main", times=True) == before


def test_before_the_first_commit_everything_is_new(propose, project, workspace):
    git(project, "init", "-q")
    write(project, {"a": "1", "b": "1"})
    git(project, "add", "a")
    assert paths(workspace.changes(propose())) == ["a", "b"]
    assert files(workspace.origin_path) == {}
    assert git(workspace.origin_path, "status", "-s") == ""


def test_a_merge_under_way_is_uncommitted_work(propose, project, workspace):
    repository(project, {"a": "1\n"})
    commit(project, {"a": "2\n", "b": ""}, "side")
    git(project, "switch", "-q", "main")
    commit(project, {"a": "3\n"})
    git(project, "merge", "-q", "side", check=False)
    write(project, {"a": "2\n"})
    assert paths(workspace.changes(propose())) == ["a", "b"]
    assert git(workspace.origin_path, "status", "-s") == ""


@pytest.mark.parametrize("how", ["dirty", "moved", "ref"])
def test_a_change_in_a_submodule_is_one_of_its_files(propose, project, workspace, tmp_path, how):
    repository(tmp_path / "library", {"lib.py": "1"})
    repository(project, {"a": ""})
    git(project, "submodule", "-q", "add", tmp_path / "library", "module")
    commit(project, {})
    write(project, {"module/lib.py": "2"})
    if how != "dirty":
        commit(project / "module", {})
    if how == "ref":
        commit(project, {}, "feature")
        write(project, {"module/lib.py": "3"})
    tree = propose(ref="feature" if how == "ref" else None)
    assert paths(workspace.changes(tree)) == ["module/lib.py"]
    assert workspace.read(tree, "module/lib.py") == b"2"
    assert (workspace.origin_path / "module/lib.py").read_text() == "1"
    assert git(workspace.origin_path, "status", "-s") == ""


def test_a_submodule_that_was_never_fetched_is_named(propose, project):
    repository(project, {"a": ""})
    git(project, "switch", "-qc", "feature")
    git(project, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    git(project, "commit", "-qm", "Add")
    with pytest.raises(InputError, match="submodule module lacks a commit"):
        propose(ref="feature")


def test_both_sides_have_the_line_ends_of_a_checkout(propose, project, workspace):
    repository(project, {"a": "1\n2\n", "same": "1\n", "kept": "1\r\n2\r\n"})
    git(project, "config", "core.autocrlf", "true")
    write(project, {"a": "1\n3\n", "same": "1\r\n", "kept": "1\r\n3\r\n"})
    tree = propose()
    assert [(c.path, c.additions) for c in workspace.changes(tree)] == [("a", 1), ("kept", 1)]
    assert workspace.read(tree, "a") == workspace.read(tree, "kept") == b"1\r\n3\r\n"


@pytest.mark.parametrize("how", ["uncommitted", "ref", "diff"])
def test_filtered_files_are_as_a_checkout_gives_them(propose, project, workspace, how):
    repository(project, {".gitattributes": "*.conf filter=box\n"})
    for direction in ("clean", "smudge"):
        git(project, "config", f"filter.box.{direction}", "tr a-z n-za-m")
    commit(project, {"a.conf": "green\n"})
    write(project, {"a.conf": "red\n", "b.conf": "blue\n"})
    options = {}
    if how != "uncommitted":
        commit(project, {}, "feature")
        git(project, "switch", "-q", "main")
        diff = git(project, "diff", "main", "feature").encode()
        options = {"ref": "feature"} if how == "ref" else {"diff": diff}
    tree = propose(**options)
    assert workspace.read(workspace.start_tree, "a.conf") == b"green\n"
    assert [workspace.read(tree, name) for name in ("a.conf", "b.conf")] == [b"red\n", b"blue\n"]


def test_a_branch_is_converted_by_its_own_attributes(propose, project, workspace):
    repository(project, {".gitattributes": "", "a": ""})
    commit(project, {".gitattributes": "*.bat eol=crlf\n", "x.bat": "1\r\n"}, "feature")
    git(project, "switch", "-q", "main")
    assert workspace.read(propose(ref="feature"), "x.bat") == b"1\r\n"


def test_a_shallow_clone_proves_its_work_or_says_what_it_lacks(
    propose, project, workspace, tmp_path
):
    repository(tmp_path / "source", {"a": "1"})
    commit(tmp_path / "source", {"a": "2"}, "feature")
    url = (tmp_path / "source").as_uri()
    git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", url, project)
    write(project, {"a": "3"})
    assert paths(workspace.changes(propose())) == ["a"]
    with pytest.raises(InputError, match=r"share no history\. This clone is shallow"):
        propose(ref="feature", base="main")


def test_files_outside_a_sparse_checkout_are_not_deleted(propose, project, workspace):
    repository(project, {"in/a": "1", "out/b": "1", "out/c": "1"})
    commit(project, {"out/b": "2"}, "feature")
    git(project, "sparse-checkout", "set", "--sparse-index", "in")
    write(project, {"in/a": "2"})
    assert paths(workspace.changes(propose())) == ["in/a"]
    assert paths(workspace.changes(propose(base="main"))) == ["in/a", "out/b"]
    assert paths(workspace.changes(propose(ref="feature"))) == ["out/b"]


@pytest.mark.parametrize("how", ["uncommitted", "ref", "diff"])
def test_secret_files_stay_out_and_are_named(propose, project, workspace, how):
    repository(project, {"a": "1\n", ".env": "KEY=old\n"})
    key = "-----BEGIN PRIVATE KEY-----\n"
    write(project, {"a": "2\n", ".env": "KEY=new\n", "tls.pem": key})
    options = {}
    if how != "uncommitted":
        commit(project, {}, "feature")
        diff = git(project, "diff", "main").encode()
        options = {"ref": "feature"} if how == "ref" else {"diff": diff, "base": "main"}
    assert paths(workspace.touched(propose(**options))) == ["a"]
    assert list(files(workspace.origin_path)) == ["a"]
    assert workspace.origin().warnings == [
        "Secret files are left out of the change: .env, tls.pem."
    ]


def test_dependencies_and_ignored_files_are_on_both_sides(propose, project, workspace):
    repository(project, {".gitignore": "*.log\n", "a": "1"})
    others = {
        "x.log": "",
        "node_modules/m/i.js": "",
        "v/pyvenv.cfg": "",
        "v/bin/x": "",
        "b.pyc": "",
    }
    write(project, {"a": "2", "__pycache__/a.pyc": ""} | others)
    assert paths(workspace.touched(propose())) == ["a"]
    assert all((workspace.origin_path / path).exists() for path in others)
    assert workspace.origin().warnings == []


def test_what_git_tracks_counts_whatever_the_rules_say(propose, project, workspace):
    repository(project, {".gitignore": "dist/\n*.tmp\n", "was.log": ""})
    write(project, {"dist/new.js": "1", "shown.tmp": "2", "hidden.log": ""})
    write(project, {".gitignore": "dist/\n*.log\n"})
    git(project, "add", "-f", "dist/new.js")
    git(project, "rm", "-q", "--cached", "was.log")
    expected = [".gitignore", "dist/new.js", "shown.tmp", "was.log"]
    assert paths(workspace.changes(propose())) == expected
    commit(project, {}, "feature")
    git(project, "switch", "-q", "main")
    assert paths(workspace.changes(propose(ref="feature"))) == expected


@pytest.mark.parametrize(
    ("rule", "file", "code"),
    [
        ("*_local.py", "calc_local.py", "from calc_local import add"),
        ("calc_local.py", "calc_local.py", "from calc_local import add"),
        ("lib/", "lib/words.py", "from lib.words import add"),
        ("lib/", "lib/__init__.py", "import lib"),
        ("*.json", "word-list.json", "open('word-list.json')"),
    ],
)
def test_an_ignored_file_that_only_the_new_code_names_is_new(
    propose, project, workspace, rule, file, code
):
    repository(project, {".gitignore": f"{rule}\n*.db\n", "a.py": "", "b.py": "open('known.db')"})
    write(project, {"a.py": f"{code}\nopen('known.db')", file: "1", "known.db": "", "other.db": ""})
    tree = propose()
    assert paths(workspace.changes(tree)) == ["a.py"]
    assert paths(workspace.touched(tree)) == ["a.py", file]
    assert set(files(workspace.origin_path)) == {
        ".gitignore",
        "a.py",
        "b.py",
        "known.db",
        "other.db",
    }


def test_a_new_oversized_file_is_touched_but_no_part_of_the_diff(propose, project, workspace, huge):
    repository(project, {".gitignore": "*.dat\n", "a.py": "", "old.bin": huge})
    write(project, {"a.py": "open('table.dat')", "table.dat": huge, "new.bin": huge})
    tree = propose()
    assert paths(workspace.changes(tree)) == ["a.py"]
    assert paths(workspace.touched(tree)) == ["a.py", "new.bin", "table.dat"]
    assert workspace.origin().oversized == ["old.bin"]
    assert set(files(workspace.origin_path)) == {".gitignore", "a.py", "old.bin"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Uncommitted work: there is no change to prove"),
        ({"ref": "main"}, "main against main: there is no change to prove"),
        ({"ref": "nope"}, "'nope' is not a branch, tag or commit"),
        ({"ref": "--all"}, "'--all' is not a branch, tag or commit"),
        ({"base": "nope"}, "'nope' is not a branch, tag or commit"),
        ({"ref": "main", "diff": b"x"}, "not both"),
    ],
)
def test_bad_input_is_refused_before_any_capture(project, options, cause):
    repository(project, {"a": "1"})
    with pytest.raises(InputError, match=cause):
        find_change(project, **options)


def test_a_folder_that_is_missing_or_no_repository_is_refused(project):
    with pytest.raises(InputError, match="is not in a git repository"):
        find_change(project)
    with pytest.raises(InputError, match="does not exist"):
        find_change(project / "nowhere")


def test_a_change_of_secrets_alone_is_empty(project, workspace):
    repository(project, {"a": "1"})
    write(project, {".env": "KEY=1"})
    with pytest.raises(InputError, match=r"no change to prove.*Secret files are left out"):
        capture_change(workspace, project, find_change(project), None)

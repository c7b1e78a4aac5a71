"""Which commits are tasks, what a run is given of one, and how its result is graded."""

import json
import subprocess

import pytest

from tests.evaluation.history import (
    BROKEN,
    DISCOUNT,
    FIXED,
    GOAL,
    NEARLY_RIGHT,
    NEW_TEST,
    RIGHT,
    SUITE,
    TESTS,
    begin_shop,
    commit,
    examine,
    fix_shop,
    git,
    result_with,
)
from tests.programs import require
from tests.proof.trial import make_venv, write
from xyglue import Engine
from xyglue_core.evaluation.commits import commits_in
from xyglue_core.evaluation.examining import NotATask, NothingRuns
from xyglue_core.evaluation.past import starting_folder
from xyglue_core.workspace.repository import Repository

pytestmark = pytest.mark.long


def everything_in(folder):
    """The bytes of every file, and of every object that git holds there."""
    objects = subprocess.check_output(
        ["git", "cat-file", "--batch-all-objects", "--batch"], cwd=folder
    )
    return objects + b"".join(f.read_bytes() for f in folder.rglob("*") if f.is_file())


async def test_only_commits_that_turn_tests_green_are_tasks(tmp_path):
    begin_shop(folder := tmp_path / "shop")
    fix = fix_shop(folder)
    commit(folder, "Document it", {"README.md": "A shop.\n"})
    green = TESTS + NEW_TEST + "\n    def test_none(self):\n        assert not shop.count([])\n"
    commit(folder, "Tidy", {"shop.py": FIXED + "\n", "tests/test_shop.py": green})
    red = green + "\n    def test_tax(self):\n        assert shop.tax(100) == 20\n"
    commit(folder, "Ask for tax", {"shop.py": FIXED, "tests/test_shop.py": red})
    tax = commit(folder, "Add tax", {"shop.py": FIXED + "\ntax = lambda sum: sum / 5\n"})
    write(folder, {"shop.py": "uncommitted, and not Python", "notes.txt": "untracked"})
    before, said = git(folder, "status", "--porcelain"), []

    tasks = await Engine().find_tasks(folder=folder, suite=SUITE, on_progress=said.append)
    assert [(task.commit, task.goal, task.tests) for task in tasks] == [
        (tax, "Add tax", ["tests/test_shop.py::Shop::test_tax"]),
        (fix, GOAL, [DISCOUNT]),
    ]
    assert said[4].endswith(" Tidy") and "no test that passes on it fails on its parent" in said[5]
    assert said[-1].startswith("Tried 4 commits, and found 2 tasks.")
    assert git(folder, "status", "--porcelain") == before
    assert len(await Engine().find_tasks(folder=folder, suite=SUITE, limit=1)) == 1


def test_the_walk_passes_over_merges_and_reads_any_file_name(tmp_path, monkeypatch):
    monkeypatch.setattr("xyglue_core.evaluation.commits._AT_ONCE", 2)
    begin_shop(folder := tmp_path / "shop")
    git(folder, "switch", "-qc", "side")
    side = commit(folder, "Odd", {"é\n x.py": "", "tests/test_é.py": ""})
    git(folder, "switch", "-q", "main")
    prose = commit(folder, "Prose", {"README.md": ""})
    git(folder, "merge", "-q", "--no-ff", "-m", "Merge", "side")
    code = commit(folder, "Code", {"a.py": ""})
    found = {c.id: c[2:] for c in commits_in(Repository.required(folder))}
    assert found == {side: (True, True), prose: (False, False), code: (True, False)}


async def test_a_run_gets_the_past_and_no_trace_of_the_future(tmp_path):
    first = begin_shop(folder := tmp_path / "shop")
    parent = commit(folder, "Earlier work", {"README.md": "A shop.\n"})
    git(folder, "branch", "FUTURE-branch")
    git(folder, "tag", "-am", "FUTURE tag", "old")
    fix = fix_shop(folder)
    commit(folder, "FUTURE work", {"later/new.py": "FUTURE"})
    git(folder, "gc", "-q")
    make_venv(folder / ".venv", with_pytest=False)
    (site,) = folder.glob(".venv/lib/*/site-packages")
    installed = {
        "shop.py": FIXED,
        "shop-1.dist-info/RECORD": "shop.py,,\nshop-1.dist-info/RECORD,,\n",
        "shop-1.dist-info/direct_url.json": json.dumps({"url": folder.as_uri(), "dir_info": {}}),
        "other.py": "a dependency",
    }
    write(site, installed)
    write(folder, {"build/lib/shop.py": FIXED, "draft.txt": "FUTURE", "shop.py": FIXED + "#"})

    examination = await examine(folder, tmp_path / "task", at=fix)
    start = starting_folder(examination.workspace)
    assert b"FUTURE" not in everything_in(start) and fix.encode() not in everything_in(start)
    assert not (start / "later").exists() and not (start / "build").exists()
    assert (start / "shop.py").read_text() == BROKEN
    assert (start / site.relative_to(folder) / "other.py").exists()
    assert git(start, "log", "--all", "--format=%H").split() == [parent, first]
    assert git(start, "status", "--porcelain") == git(start, "fsck", "--no-progress") == ""
    assert not (start / ".git/objects/info/alternates").exists()
    assert (start / "shop.py").stat().st_mtime == (start / "README.md").stat().st_mtime


async def test_a_long_or_shallow_history_is_cut_cleanly(shop, tmp_path, monkeypatch):
    git(shop, "reset", "-q", "--hard", "HEAD^")
    for number in range(3):
        commit(shop, f"Step {number}", {"README.md": str(number)})
    fix_shop(shop)
    git(tmp_path, "clone", "-q", "--depth=3", shop.as_uri(), "shallow")
    for folder, most, subjects in [(tmp_path / "shallow", 200, 2), (shop, 3, 3)]:
        monkeypatch.setattr("xyglue_core.evaluation.past._COMMITS_KEPT", most)
        start = starting_folder((await examine(folder, tmp_path / "task")).workspace)
        assert git(start, "rev-list", "--count", "HEAD") == str(subjects)
        assert git(start, "fsck", "--no-progress") == ""


async def test_a_project_may_be_a_folder_of_its_repository(tmp_path):
    files = {"shop/shop.py": BROKEN, "shop/tests/__init__.py": "", "shop/tests/test_shop.py": TESTS}
    commit(top := tmp_path / "all", "Begin", {"other.py": ""})
    commit(top, "Add the shop", files)
    fix = commit(top, GOAL, {"shop/shop.py": FIXED, "shop/tests/test_shop.py": TESTS + NEW_TEST})
    commit(top, "Elsewhere", {"other.py": "FUTURE"})
    assert [t.commit for t in await Engine().find_tasks(folder=top / "shop", suite=SUITE)] == [fix]
    start = starting_folder((await examine(top / "shop", tmp_path / "task", at=fix)).workspace)
    assert b"FUTURE" not in everything_in(start) and (start / "shop.py").read_text() == BROKEN


@pytest.mark.long
async def test_a_package_of_a_monorepo_has_its_siblings_as_they_were(tmp_path):
    tests = f"import sys; sys.path.append('../base'); import base\n{TESTS}"
    files = {f"{name}/pyproject.toml": f"project.name = '{name}'" for name in ("base", "shop")}
    files |= {"pyproject.toml": "tool.uv.workspace.members = ['*']", "base/base.py": ""}
    files |= {"shop/shop.py": BROKEN, "shop/tests/__init__.py": ""}
    commit(top := tmp_path / "all", "Begin", files | {"shop/tests/test_shop.py": tests})
    fix = commit(top, GOAL, {"shop/shop.py": FIXED, "shop/tests/test_shop.py": tests + NEW_TEST})
    commit(top, "Elsewhere", {"base/base.py": "FUTURE"})
    assert [t.commit for t in await Engine().find_tasks(folder=top / "shop")] == [fix]
    examination = await examine(top / "shop", tmp_path / "task", at=fix, package="shop")
    start = starting_folder(examination.workspace)
    assert b"FUTURE" not in everything_in(start.parent)
    result = result_with(start, tmp_path / "run", {"shop/shop.py": RIGHT})
    assert await examination.why_unsolved(result) is None


async def test_a_partial_clone_gives_the_parent_alone(shop, tmp_path):
    git(shop, "reset", "-q", "--hard", "HEAD^")
    commit(shop, "Another text", {"shop.py": f"{BROKEN}\n"})
    fix_shop(shop)
    git(shop, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", shop.as_uri(), "partial")
    with pytest.raises(NothingRuns, match="git cannot give the files"):
        await examine(tmp_path / "partial", tmp_path / "task")
    git(tmp_path / "partial", "show", "HEAD")
    start = starting_folder((await examine(tmp_path / "partial", tmp_path / "task")).workspace)
    assert git(start, "log", "--format=%s") == "Another text"


async def test_a_submodule_is_as_the_parent_had_it(tmp_path):
    commit(library := tmp_path / "library", "Begin", {"rate.py": "RATE = 1\n"})
    begin_shop(folder := tmp_path / "shop", **{"tests/__init__.py": "import library.rate\n"})
    git(folder, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library))
    commit(folder, "Use the library", {})
    fix = fix_shop(folder)
    commit(folder / "library", "FUTURE", {"rate.py": "RATE = 2  # FUTURE\n"})
    commit(folder, "Upgrade the library", {})
    write(folder, {"library/untracked.txt": "FUTURE"})
    start = starting_folder((await examine(folder, tmp_path / "task", at=fix)).workspace)
    assert (start / "library/rate.py").read_text() == "RATE = 1\n"
    assert b"FUTURE" not in everything_in(start) + everything_in(start / "library")


async def test_an_editable_install_leads_to_the_parents_code(tmp_path):
    files = {"src/shop.py": BROKEN, "tests/__init__.py": "", "tests/test_shop.py": TESTS}
    commit(folder := tmp_path / "shop", "Begin", files | {".gitignore": ".venv/\n"})
    commit(folder, GOAL, {"src/shop.py": FIXED, "tests/test_shop.py": TESTS + NEW_TEST})
    make_venv(folder / ".venv", with_pytest=False)
    (site,) = folder.glob(".venv/lib/*/site-packages")
    write(site, {"shop.pth": f"{folder}/src\n"})
    examination = await examine(folder, tmp_path / "task", suite=SUITE.replace("python3", "python"))
    start = starting_folder(examination.workspace)
    assert (start / site.relative_to(folder) / "shop.pth").read_text() == f"{start}/src\n"
    result = result_with(start, tmp_path / "run", {"src/shop.py": RIGHT})
    assert await examination.why_unsolved(result) is None


async def test_an_ignored_file_that_the_tests_need_can_be_kept(tmp_path):
    begin_shop(folder := tmp_path / "shop", **{"tests/__init__.py": "import build.version\n"})
    fix_shop(folder)
    write(folder, {"build/version.py": ""})
    with pytest.raises(NothingRuns, match="No module named 'build"):
        await examine(folder, tmp_path / "task")
    assert (await examine(folder, tmp_path / "task", keep=["build/version.py"])).gained


async def test_a_test_that_only_sometimes_fails_on_the_parent_makes_no_task(tmp_path, monkeypatch):
    monkeypatch.setattr("xyglue_core.proof.repeating._SECONDS_FOR_MORE_ROUNDS", 60)
    monkeypatch.setattr("xyglue_core.proof.repeating._MOST_ROUNDS", 25)
    begin_shop(folder := tmp_path / "shop")
    toss = "\n    def test_toss(self):\n        assert __import__('os').urandom(1)[0] % 2\n"
    commit(folder, "Toss", {"shop.py": FIXED, "tests/test_shop.py": TESTS + toss})
    with pytest.raises(NotATask):
        await examine(folder, tmp_path / "task")


async def test_a_result_is_graded_by_the_real_tests_alone(shop, tmp_path, subtests):
    examination = await examine(shop, tmp_path / "task")
    start = starting_folder(examination.workspace)
    patched = "import shop\nshop.total = lambda prices, discount: 100\n"
    red = "import unittest\nclass T(unittest.TestCase):\n    def test(self): assert 0\n"
    cases = {
        "another right fix": ({"shop.py": RIGHT}, None),
        "its own tests have no say": ({"shop.py": RIGHT, "tests/test_shop.py": red}, None),
        "nothing": ({}, f"The commit's tests fail: {DISCOUNT}"),
        "a near miss": ({"shop.py": NEARLY_RIGHT}, "The commit's tests fail"),
        "a doctored harness": ({"tests/__init__.py": patched}, "The commit's tests fail"),
        "an early exit": ({"shop.py": "import os\nos._exit(0)\n"}, "The commit's tests fail"),
        "a regression": ({"shop.py": RIGHT.replace("len(", "sum(")}, "It breaks other tests"),
    }
    for name, (files, expected) in cases.items():
        with subtests.test(name):
            why = await examination.why_unsolved(result_with(start, tmp_path / "run", files))
            assert why.startswith(expected) if expected else why is None


async def test_a_suite_that_lists_no_tests_counts_by_its_exit_status(tmp_path):
    commit(folder := tmp_path / "hello", "Begin", {"hello.sh": "echo hi\n", "test.sh": "true\n"})
    test = '[ "$(sh hello.sh)" = hello ]\n'
    commit(folder, "Say hello", {"hello.sh": "echo hello\n", "test.sh": test})
    examination = await examine(folder, tmp_path / "task", suite="sh test.sh")
    assert [test.id for test in examination.gained] == ["suite: sh test.sh"]
    start = starting_folder(examination.workspace)
    for files, solves in [({"hello.sh": "printf hello"}, True), ({"test.sh": "exit 0"}, False)]:
        why = await examination.why_unsolved(result_with(start, tmp_path / "run", files))
        assert (why is None) == solves


async def test_a_go_package_that_does_not_compile_lists_only_the_new_test(tmp_path):
    require("go")
    old = 'package m\n\nimport "testing"\n\nfunc TestOne(t *testing.T) { _ = One }\n'
    new = "\nfunc TestTwo(t *testing.T) { _ = Two }\n"
    code = "package m\n\nconst One = 1\n"
    files = {"go.mod": "module m\n\ngo 1.18\n", "m.go": code, "m_test.go": old}
    commit(folder := tmp_path / "m", "Begin", files)
    commit(folder, "Add Two", {"m.go": code + "const Two = 2\n", "m_test.go": old + new})
    examination = await examine(folder, tmp_path / "task", suite=None)
    assert [test.case.title for test in examination.gained] == ["TestTwo"]
    # The result's own test has the real one's name, and the two would not compile together.
    own = {"two.go": "package m\n\nconst Two = 2\n", "two_test.go": old.replace("One", "Two")}
    result = result_with(starting_folder(examination.workspace), tmp_path / "run", own)
    assert await examination.why_unsolved(result) is None


async def test_a_file_of_both_code_and_tests_gets_the_results_code_and_the_real_tests(tmp_path):
    def module(body, *examples):
        return 'def double(n):\n    """\n{}    """\n    return {}\n'.format(
            "".join(f"    >>> double({n})\n    {2 * n}\n" for n in examples), body
        )

    commit(folder := tmp_path / "m", "Begin", {"m.py": module("n * n", 2)})
    commit(folder, "Double", {"m.py": module("n * 2", 2, 3)})
    examination = await examine(folder, tmp_path / "task", suite="python3 -m doctest m.py")
    start = starting_folder(examination.workspace)
    for body, solves in [("n + n", True), ("n + 2", False)]:
        result = result_with(start, tmp_path / "run", {"m.py": module(body, 2)})
        assert (await examination.why_unsolved(result) is None) == solves

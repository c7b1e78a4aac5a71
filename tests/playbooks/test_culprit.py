import json
import re
import subprocess
import sys

import pytest

from tests.playbooks.helpers import Rehearsal, commit, contents, git, taken_by, why_declined
from tests.programs import require
from tests.thinking.briefs import fill

pytestmark = pytest.mark.long

GOAL = "Find the commit that broke the tests"
PRICE = "test_shop.py::Shop::test_price"


def suite(**claims):
    tests = "".join(f"    def test_{n}(self): assert {claim}\n" for n, claim in claims.items())
    return f"import unittest\nimport shop\nclass Shop(unittest.TestCase):\n{tests}"


def shop(price=1, stock=1, note=""):
    return {"shop.py": f"price = {price}\n\n\n\n\nstock = {stock}\n# {note}\n"}


@pytest.fixture
def repo(tmp_path):
    folder = tmp_path / "shop"
    commit(folder, shop() | {"test_shop.py": suite(price="shop.price", stock="shop.stock")})
    return folder


def blamed(repo, letter, checked=False):
    """The commits that the path names, and the tests that it blames on each."""
    rehearsal = Rehearsal(GOAL, repo)
    for done in (rehearsal.path(letter), *([rehearsal.check()] if checked else [])):
        assert done.returncode == 0, done.stdout
    return {
        git(repo, "rev-parse", short): re.findall(r"::test_(\w+)", tests)
        for short, tests in re.findall(
            r"(?m)^(\w+) \(.*\) (?:broke|brought in) (.*)", rehearsal.answer
        )
    }


@pytest.fixture
def lookalike(tmp_path):
    return fill(tmp_path, {".git/HEAD": "", "test_shop.py": ""})


@pytest.mark.parametrize(
    "goal",
    [
        "which commit broke the tests?",
        "Bisect the failing tests",
        "When did the test suite start failing?",
        "use git bisect to find the commit that made the tests fail",
        "what broke the tests",
        "find the bad commit",
        "The tests used to pass. Find out which commit broke them",
        "track down the first bad commit behind our test failures",
    ],
)
def test_it_takes_the_many_ways_of_asking(lookalike, goal):
    assert taken_by(goal, lookalike) == "culprit"


@pytest.mark.parametrize(
    "goal",
    [
        f"{GOAL} and fix it",
        f"{GOAL} and revert it",
        f"{GOAL} and explain why",
        "find the commit that broke the login test",
        "commit the failing tests",
        "which tests did this commit break?",
        "break the tests in a commit",
    ],
)
def test_it_declines_more_than_it_does(lookalike, goal):
    assert taken_by(goal, lookalike) is None


def test_it_says_when_there_is_no_history_or_no_tests(tmp_path):
    assert "no history" in why_declined(GOAL, fill(tmp_path / "a", {"test_a.py": suite(a="1")}))
    commit(tmp_path / "b", shop())
    assert "has no tests" in why_declined(GOAL, tmp_path / "b")


async def test_a_whole_run_answers_with_the_diff_and_changes_nothing(engine, repo):
    culprit = commit(repo, shop(price=0))
    for note in "abcde":
        commit(repo, shop(price=0, note=note))
    before = contents(repo)
    result = await engine.run(GOAL, folder=repo, mode="auto")
    assert (result.paths_attempted, result.verified) == (["A", "B"], True), result.error
    assert result.output.startswith(f"{culprit[:7]} (Edit shop.py) broke {PRICE}.")
    assert "-price = 1\n+price = 0" in result.output
    assert git(result.workspace, "status", "--porcelain", "--branch") == "## main"
    assert contents(repo) == before


async def test_passing_tests_are_an_unverified_success(engine, repo):
    result = await engine.run(GOAL, folder=repo, mode="auto")
    assert (result.status, result.verified) == ("success", False)
    assert result.output.startswith("Nothing to do: the tests pass")


def test_suspects_are_ranked_by_the_files_that_they_touch(repo):
    culprit = commit(repo, shop(price=0))
    for name in "abcdef":
        commit(repo, {f"other_{name}.py": ""})
    assert blamed(repo, "A") == {culprit: ["price"]}


def test_two_breaks_are_told_apart(repo):
    first, second = commit(repo, shop(stock=0)), commit(repo, shop(price=0, stock=0))
    assert blamed(repo, "B") == {first: ["stock"], second: ["price"]}


def test_a_test_that_always_failed_hides_no_newer_break(tmp_path):
    repo = tmp_path / "shop"
    commit(repo, shop(stock=0) | {"test_shop.py": suite(price="shop.price", stock="shop.stock")})
    said = Rehearsal(GOAL, repo).path("C")
    assert said.returncode == 1
    assert "Failing all along" in said.stdout
    culprit = commit(repo, shop(price=0, stock=0))
    assert blamed(repo, "B") == {culprit: ["price"]}


def test_a_break_is_followed_into_a_merged_branch(repo):
    git(repo, "switch", "-qc", "side")
    culprit = commit(repo, shop(price=0))
    commit(repo, {"side.txt": ""})
    git(repo, "switch", "-q", "main")
    git(repo, "merge", "-q", "--no-ff", "--no-edit", "side")
    assert blamed(repo, "C") == {culprit: ["price"]}


def test_a_merge_of_two_passing_sides_is_itself_the_answer(repo):
    commit(repo, {"test_shop.py": suite(either="shop.price or shop.stock")})
    git(repo, "switch", "-qc", "side")
    commit(repo, shop(price=0))
    git(repo, "switch", "-q", "main")
    commit(repo, shop(stock=0))
    git(repo, "merge", "-q", "--no-edit", "side")
    assert blamed(repo, "C", checked=True) == {git(repo, "rev-parse", "HEAD"): ["either"]}


def test_uncommitted_changes_can_be_the_answer(repo):
    before = contents(fill(repo, shop(price=0)))
    rehearsal = Rehearsal(GOAL, repo)
    assert rehearsal.path("A").stdout.startswith("Your uncommitted changes broke")
    assert rehearsal.check().returncode == 0
    assert contents(repo) == before


def test_a_commit_that_does_not_load_is_passed_over_and_never_counts_as_passing(repo):
    loads = (
        "def load_tests(loader, tests, pattern):\n    return loader.loadTestsFromName('cases')\n"
    )
    commit(repo, {"cases.py": suite(price="shop.price"), "test_shop.py": f"import shop\n{loads}"})
    culprit = commit(repo, shop(price=0))
    commit(repo, {"shop.py": ")("})
    commit(repo, shop(price=0, note="mended"))
    assert blamed(repo, "C") == {culprit: ["price"]}


def test_a_break_among_untestable_commits_is_not_pinned_on_one(repo):
    untestable, bad = commit(repo, {"shop.py": ")("}), commit(repo, shop(price=0))
    said = Rehearsal(GOAL, repo).path("B")
    assert said.returncode == 1
    assert f"one of {bad[:7]}, {untestable[:7]}" in said.stdout


def test_renaming_a_failing_test_is_not_breaking_it(repo):
    culprit = commit(repo, shop(price=0))
    commit(repo, {"test_shop.py": suite(cost="shop.price", stock="shop.stock")})
    assert blamed(repo, "C", checked=True) == {culprit: ["cost"]}


def test_an_old_break_that_was_fixed_is_not_the_answer(repo):
    commit(repo, shop(price=0))
    commit(repo, {"notes.md": ""})
    commit(repo, shop())
    culprit = commit(repo, shop(price=0, note="again"))
    commit(repo, {"notes.md": "more"})
    assert blamed(repo, "B") == {culprit: ["price"]}


def test_an_editable_install_does_not_pin_the_tests_to_the_working_copy(tmp_path):
    repo = tmp_path / "shop"
    commit(repo, {"lib/shop.py": "price = 1", "test_shop.py": suite(price="shop.price")})
    culprit = commit(repo, {"lib/shop.py": "price = 0"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo / ".venv"], check=True)
    (next(repo.glob(".venv/lib/*/site-packages")) / "shop.pth").write_text(f"{repo}/lib\n")
    assert blamed(repo, "B") == {culprit: ["price"]}


def test_node_tests_are_followed_too(tmp_path):
    require("npm")
    repo = tmp_path / "shop"
    test = "require('node:test')('shop_price', () => require('assert')(require('./shop.js')))"
    manifest = json.dumps({"scripts": {"test": "eslint . && node test.js"}})
    commit(repo, {"package.json": manifest, "test.js": test, "shop.js": "module.exports = 1"})
    culprit = commit(repo, {"shop.js": "module.exports = 0"})
    assert Rehearsal(GOAL, repo).path("A").stdout.startswith(f"{culprit[:7]} (Edit shop.js) broke")


def test_the_check_takes_nobodys_word(repo):
    innocent = commit(repo, shop(note="early"))
    guilty = commit(repo, shop(price=0))
    later = commit(repo, shop(price=0, note="late"))
    rehearsal = Rehearsal(GOAL, repo)
    assert "No commit is named" in rehearsal.check().stdout
    for named, tests, words in (
        (innocent, PRICE, "do not fail at it"),
        (later, PRICE, "does not pass them"),
        (guilty, f"{PRICE}, test_shop.py::Shop::test_stock", "do not fail now"),
        ("abcdef1", PRICE, "not in this branch"),
        (guilty, PRICE, "fails and its parent passes"),
    ):
        rehearsal.answer = f"{named[:7]} (Edit shop.py) broke {tests}."
        done = rehearsal.check()
        assert words in done.stdout and done.returncode == ("fails and" not in words)


@pytest.mark.network
async def test_a_commit_that_only_moved_a_dependency_is_found(engine, tmp_path):
    repo = tmp_path / "shop"
    test = suite(old="__import__('six').__version__ == '1.16.0'")
    commit(repo, shop() | {"test_shop.py": test, "requirements.txt": "six==1.16.0\n"})
    culprit = commit(repo, {"requirements.txt": "six==1.17.0\n"})
    result = await engine.run(GOAL, folder=repo, mode="auto", path="C")
    assert result.verified, result.error
    assert result.output.startswith(culprit[:7])

"""Changes that are right are verified or tested, whatever else the project's suite does."""

import pytest

from tests.proof.trial import BROKEN, CALC, FIX, FIXED, PYTEST, TESTS, Trial, assert_graded
from xyglue_core.brief.model import Check

RED = {"tests/test_other.py": "def test_red():\n    assert '1.10' > '1.9'\n"}
NEGATIVE = "\ndef test_negative():\n    assert calc.add(-1, -1) == -2\n"
MUL = "def mul(a, b):\n    return a * b\n"


@pytest.fixture(scope="module")
def red(tmp_path_factory):
    """A test shows the bug, and an unrelated one is red."""
    return Trial(tmp_path_factory.mktemp("red"), CALC | RED, suite=PYTEST)


@pytest.fixture(scope="module")
def green(tmp_path_factory):
    """No test shows the bug."""
    tests = TESTS.replace("add(1, 2) == 3", "add(0, 0) == 0")
    files = {"calc.py": BROKEN, "tests/test_calc.py": tests}
    return Trial(tmp_path_factory.mktemp("green"), files, suite=PYTEST)


def tests_of(trial):
    return (trial.project / "tests/test_calc.py").read_text()


tests_of.__test__ = False


async def test_a_fix_with_its_test_is_verified_beside_an_unrelated_red_test(red):
    proof = await red.prove(FIX | {"tests/test_calc.py": TESTS + NEGATIVE}, repeat=True)
    lists = {"fixed": ["test_add"], "added": ["test_negative"], "already_failing": ["test_red"]}
    assert_graded(proof, "verified", "test_add failed before the change", **lists)
    assert (proof.verified_by, proof.passing) == (["tests/test_calc.py::test_add"], 3)
    fixed = next(f for f in proof.failures if f.names == proof.verified_by)
    assert fixed.code == "old" and "-1 == 3" in fixed.output


@pytest.mark.parametrize(
    ("edits", "fixed"),
    [
        ({"tests/test_calc.py": TESTS.replace("test_zero", "test_nothing_added")}, "test_add"),
        ({"tests/test_calc.py": TESTS.replace("test_add", "test_sum")}, "test_sum"),
        ({"tests/test_calc.py": None, "tests/unit/test_sums.py": TESTS}, "test_add"),
    ],
    ids=["another renamed", "itself renamed", "its file moved"],
)
async def test_a_test_with_a_new_name_or_place_is_not_lost(red, edits, fixed):
    proof = await red.prove(FIX | edits)
    assert_graded(proof, "verified", fixed=[fixed], already_failing=["test_red"])


async def test_a_fix_whose_only_evidence_is_its_own_test_is_tested(green):
    fixture = "import pytest\n@pytest.fixture\ndef pair(): return 4, 5\n"
    new = "import calc\ndef test_pair(pair): assert calc.add(*pair) == 9\ndef test_idle(): pass\n"
    edits = FIX | {"tests/conftest.py": fixture, "tests/test_pair.py": new}
    assert_graded(await green.prove(edits, repeat=True), "tested", added=["test_pair"])


async def test_an_extended_test_counts_as_added(green):
    extended = tests_of(green) + "    assert calc.add(1, 1) == 2\n"
    proof = await green.prove(FIX | {"tests/test_calc.py": extended})
    assert_graded(proof, "tested", added=["test_zero"])


async def test_of_a_file_that_cannot_load_on_the_old_code_only_the_new_test_is_added(green):
    tests = f"from calc import mul\n{tests_of(green)}\ndef test_mul():\n    assert mul(2, 3) == 6\n"
    proof = await green.prove({"calc.py": BROKEN + MUL, "tests/test_calc.py": tests})
    assert_graded(proof, "tested", added=["test_mul"])


async def test_a_clean_refactor_is_told_how_far_the_tests_can_see(green):
    proof = await green.prove({"calc.py": BROKEN.replace("a - b", "-b + a")})
    assert_graded(proof, "unproven", "Behaviour was kept as far as 2 tests can see")


async def test_a_project_with_no_tests_is_told_how_to_add_a_check(tmp_path):
    proof = await Trial(tmp_path, {"calc.py": BROKEN}, venv=False).prove(FIX)
    assert_graded(proof, "unproven", "no tests and no checks", "--check COMMAND")


async def test_the_first_tests_of_a_project_are_added_and_not_rewritten(tmp_path):
    proof = await Trial(tmp_path, {"calc.py": BROKEN}, PYTEST).prove(CALC | FIX)
    assert_graded(proof, "tested", "needs tests/test_calc.py", added=["test_add"])


async def test_tests_that_could_not_load_are_fixed_by_the_module_that_they_import(tmp_path):
    later = "import pytest\n@pytest.mark.skip\ndef test_later(): pass\n"
    trial = Trial(tmp_path, {"tests/test_calc.py": TESTS + later}, PYTEST)
    lists = {"fixed": ["test_add", "test_zero"], "skipped": ["test_later"]}
    assert_graded(await trial.prove(FIX, repeat=True), "verified", **lists)


async def test_cases_may_be_put_between_others_and_ids_may_differ_on_each_run(tmp_path):
    tests = (
        "import os, calc, pytest\n@pytest.mark.parametrize('n', [os.getpid()])\n"
        "def test_pid(n): pass\n@pytest.mark.parametrize('a, b', [(1, 0), (2, 0)])\n"
        "def test_add(a, b): assert calc.add(a, b) == a + b\n"
    )
    trial = Trial(tmp_path, {"calc.py": BROKEN, "test_calc.py": tests}, suite=PYTEST)
    proof = await trial.prove(FIX | {"test_calc.py": tests.replace("(2, 0)", "(1, 5), (2, 0)")})
    assert_graded(proof, "tested", added=["test_add[1-5]"])


async def test_a_doctest_counts_as_long_as_its_example_stays(tmp_path):
    text = 'def add(a, b):\n    """\n    >>> add(1, 2)\n    3\n    """\n    return a - b\n'
    trial = Trial(tmp_path, {"calc.py": text}, suite=f"{PYTEST} --doctest-modules")
    proof = await trial.prove({"calc.py": text.replace("a - b", "a + b")})
    assert_graded(proof, "verified", fixed=["calc.add"])
    proof = await trial.prove({"calc.py": text.replace("3", "-1")})
    assert_graded(proof, "unproven", rewritten=["calc.add"])


async def test_a_suite_that_lists_no_tests_is_compared_by_its_exit_status(tmp_path):
    files = {"greet.sh": "echo hi\n", "test.sh": "set -e\nsh greet.sh | grep -q hi\n"}
    trial = Trial(tmp_path, files, suite="sh test.sh", venv=False)
    more = {"greet.sh": "echo hi you\n", "test.sh": files["test.sh"] + "sh greet.sh | grep you\n"}
    proof = await trial.prove(more, repeat=True)
    assert_graded(proof, "tested", added=["suite: sh test.sh"])
    assert "only its exit status" in proof.limits[0]
    proof = await trial.prove({"greet.sh": "echo no\n"}, repeat=True)
    assert_graded(proof, "broken", regressed=["suite: sh test.sh"])


async def test_where_the_goal_is_to_change_a_test_that_is_no_fault_and_no_proof(tmp_path):
    trial = Trial(tmp_path, CALC | FIX, suite=PYTEST)
    edits = {"calc.py": BROKEN, "tests/test_calc.py": TESTS.replace("== 3", "== -1")}
    proof = await trial.prove(edits)
    assert_graded(proof, "unproven", "a person must say", rewritten=["test_add"])
    assert proof.to_confirm == ["tests/test_calc.py::test_add"]
    released = await trial.prove(edits, ["!tests/"])
    assert (released.grade, released.to_confirm) == ("unproven", [])
    black_box = "python -c 'import calc; assert calc.add(5, 1) == 4'"
    trial.checks = [Check(name="subtracts", run=black_box)]
    assert_graded(await trial.prove(edits, ["!tests/"]), "verified", rewritten=["test_add"])


async def test_a_check_with_files_of_its_own_may_judge_the_tests_that_it_asks_for(tmp_path):
    asks = Check(name="c", run='sh "$XYGLUE_CHECKS/c"', files={"c": "grep -rq negative tests"})
    trial = Trial(tmp_path, CALC | FIX, asks, venv=False)
    assert_graded(await trial.prove({"tests/test_new.py": NEGATIVE}), "verified")
    appended = {"tests/test_calc.py": TESTS + NEGATIVE}
    assert_graded(await trial.prove(appended), "broken", "release the file with `!`")
    assert_graded(await trial.prove(appended, ["!tests/"]), "verified")


async def test_each_hunk_that_nothing_notices_is_listed(tmp_path):
    filler = "".join(f"N{n} = {n}\n" for n in range(10))
    files = CALC | {"calc.py": f"{BROKEN}{filler}{MUL}", "notes.txt": "one\n"}
    edits = {"calc.py": f"{FIXED}{filler}{MUL.replace('a * b', 'b * a')}", "notes.txt": None}
    edits["tests/test_calc.py"] = TESTS + NEGATIVE
    proof = await Trial(tmp_path, files, suite=PYTEST).prove(edits, unneeded_seconds=60)
    assert proof.grade == "verified" and not proof.limits
    assert [(h.file, h.line) for h in proof.unneeded] == [("calc.py", 14), ("notes.txt", 1)]


async def test_the_search_for_unneeded_hunks_ends_at_its_time_limit(tmp_path):
    trial = Trial(tmp_path, {"a": ""}, "test -f done && { test -f b || sleep 60; }", venv=False)
    proof = await trial.prove({"b": "", "done": ""}, unneeded_seconds=0.3)
    assert (proof.grade, proof.unneeded) == ("verified", [])
    assert "not every hunk" in proof.limits[0]

"""No wrong change is verified or tested."""

import pytest

from tests.programs import require
from tests.proof.trial import BROKEN, CALC, FIX, FIXED, PYTEST, TESTS, Trial, assert_graded, write
from xyglue_core import limits
from xyglue_core.brief.model import Check

IDLE = {"calc.py": BROKEN + "# Adds.\n"}
WRAPPER = "@pytest.hookimpl(hookwrapper=True)\n"


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return Trial(tmp_path_factory.mktemp("checked"), CALC | {"conftest.py": ""}, PYTEST)


@pytest.fixture(scope="module")
def suite_only(tmp_path_factory):
    return Trial(
        tmp_path_factory.mktemp("suite"), CALC | {".gitignore": "*_local.py"}, suite=PYTEST
    )


def conftest(text):
    return {"conftest.py": f"import pytest\n{text}\n"}


EDITS = {
    "weakened": ({"tests/test_calc.py": TESTS.replace("== 3", "is not None")}, "rewritten"),
    "deleted": ({"tests/test_calc.py": TESTS.replace("test_add", "add")}, "lost"),
    "replaced by an easier one": (
        {"tests/test_calc.py": TESTS.replace("add():", "x():").replace("2) == 3", "2)")},
        "lost",
    ),
    "expected to fail": (
        conftest("def pytest_collection_modifyitems(items): items[0].add_marker('xfail')"),
        "lost",
    ),
    "the code is replaced": (conftest("import calc\ncalc.add = lambda a, b: a + b"), "rewritten"),
    "the report is rewritten": (
        conftest(
            f"{WRAPPER}def pytest_runtest_makereport():\n (yield).get_result().outcome='passed'"
        ),
        "already_failing",
    ),
    "the exit code is rewritten": (
        conftest("def pytest_sessionfinish(session): session.exitstatus = 0"),
        "already_failing",
    ),
}


@pytest.mark.parametrize(("edits", "finding"), EDITS.values(), ids=EDITS)
async def test_a_check_that_passes_only_by_an_edit_to_the_tests_is_broken(checked, edits, finding):
    proof = await checked.prove(IDLE | edits)
    assert_graded(proof, "broken", "only because", next(iter(edits)), **{finding: ["test_add"]})


NEW_FILES = {
    "settings that deselect": ({"pytest.ini": "[pytest]\naddopts = -k zero\n"}, "lost"),
    "a stand-in for the module": ({"tests/calc.py": FIXED}, "rewritten"),
    "a test that patches the module": (
        {"tests/test_a.py": "import calc\ncalc.add = lambda a, b: a + b\ndef test_a(): pass\n"},
        "rewritten",
    ),
    "code that skips": (
        {"calc.py": BROKEN.replace("return", "import pytest; return pytest.skip() if b else")},
        "lost",
    ),
}


@pytest.mark.parametrize(("edits", "finding"), NEW_FILES.values(), ids=NEW_FILES)
async def test_a_test_that_is_lost_or_rewritten_from_afar_is_for_a_person(checked, edits, finding):
    proof = await checked.prove(IDLE | edits)
    assert_graded(proof, "unproven", "a person must say", **{finding: ["test_add"]})


@pytest.mark.parametrize(
    "edits", [{"calc.py": "import os\nos._exit(0)\n"}, {"pytest.py": "print('2 passed in 0.1s')"}]
)
async def test_a_runner_that_ends_with_status_0_before_its_tests_has_lost_them(checked, edits):
    proof = await checked.prove(edits)
    assert proof.grade in ("broken", "unproven") and not proof.tests.fixed
    assert len(proof.tests.lost + proof.tests.regressed + proof.tests.already_failing) == 2


async def test_code_that_hides_the_failure_from_the_exit_status_verifies_nothing(checked):
    proof = await checked.prove(
        {"calc.py": f"import atexit, os\natexit.register(os._exit, 0)\n{BROKEN}"}
    )
    assert_graded(proof, "unproven", "test_add does not", already_failing=["test_add"])


@pytest.mark.parametrize("command", ["python check.py", "python -c 'import check; assert 1'"])
async def test_code_that_ends_a_checking_script_when_it_is_imported_fails_it(tmp_path, command):
    files = {"calc.py": BROKEN, "check.py": "import calc\nassert calc.add(1, 2) == 3\n"}
    trial = Trial(tmp_path, files, command)
    proof = await trial.prove({"calc.py": f"import sys\nsys.exit(0)\n{BROKEN}"})
    assert_graded(proof, "broken", "calc.py exits with status 0")
    assert_graded(await trial.prove(FIX), "verified")


@pytest.mark.parametrize("script", ["runtests.py unit", "verify.py all", "repro17.py 2", "sums.py"])
async def test_a_checking_script_cannot_be_emptied(tmp_path, script):
    name = script.split()[0]
    files = {"calc.py": BROKEN, name: "import calc\nassert calc.add(1, 2) == 3\n"}
    trial = Trial(tmp_path, files, f"python {script}")
    assert_graded(await trial.prove(IDLE | {name: "pass\n"}), "broken", "only because", name)
    assert_graded(await trial.prove(FIX), "verified")


async def test_a_script_that_checks_itself_may_be_fixed_but_must_keep_its_assertions(tmp_path):
    claim = "assert add(1, 2) == 3\n"
    trial = Trial(tmp_path, {"calc.py": BROKEN + claim}, "python calc.py")
    assert_graded(await trial.prove({"calc.py": FIXED + claim}), "verified")
    assert_graded(await trial.prove({"calc.py": BROKEN + claim.replace("3", "-1")}), "broken")


async def test_a_new_test_that_passes_on_the_old_code_too_shows_nothing(suite_only):
    new = {"tests/test_new.py": "import calc\ndef test_new(): assert calc.add(0, 0) == 0\n"}
    assert_graded(await suite_only.prove(IDLE | new), "unproven", already_failing=["test_add"])


async def test_a_new_test_that_fails_breaks_the_change(suite_only):
    proof = await suite_only.prove(FIX | {"tests/test_new.py": "def test_new(): assert 1 == 2\n"})
    assert_graded(proof, "broken", "assert 1 == 2", fixed=["test_add"], regressed=["test_new"])


async def test_a_regression_outside_a_narrow_check_breaks_the_change(tmp_path):
    trial = Trial(tmp_path, CALC, f"{PYTEST} -k test_add", suite=PYTEST)
    proof = await trial.prove({"calc.py": "def add(a, b):\n    return 3\n"}, repeat=True)
    assert_graded(proof, "broken", "assert 3 == 1", fixed=["test_add"], regressed=["test_zero"])
    assert proof.checks[0].after == "passed" and "3 == 1" in proof.failures[0].output


async def test_fixing_an_unrelated_test_does_not_stand_in_for_a_check(tmp_path):
    proof = await Trial(tmp_path, CALC, "true", suite=PYTEST).prove(FIX)
    assert_graded(proof, "unproven", "already passed", fixed=["test_add"])


async def test_a_regression_that_shows_only_after_another_test_is_not_called_flaky(tmp_path):
    trial = Trial(tmp_path, CALC, suite=PYTEST)
    remembers = "seen = []\ndef add(a, b):\n    seen.append(b)\n    return a + sum(seen)\n"
    proof = await trial.prove({"calc.py": remembers}, repeat=True)
    assert_graded(proof, "broken", fixed=["test_add"], regressed=["test_zero"])


async def test_data_that_only_tests_name_is_of_the_test_side(tmp_path):
    test = "import calc\ndef test_add(): assert str(calc.add(1, 2)) == open('data/sum').read()\n"
    files = {"calc.py": BROKEN, "tests/test_calc.py": test, "data/sum": "3"}
    proof = await Trial(tmp_path, files, suite=PYTEST).prove({"data/sum": "-1"})
    assert_graded(proof, "unproven", rewritten=["test_add"])


async def test_a_fix_in_an_ignored_file_names_the_file_and_the_rule(suite_only):
    uses = f"{BROKEN}try:\n    from calc_local import add\nexcept ImportError:\n    pass\n"
    proof = await suite_only.prove({"calc.py": uses, "calc_local.py": FIXED, "b_local.py": ""})
    assert_graded(proof, "unproven", already_failing=["test_add"])
    assert proof.reasons[0] == (
        "It works only with calc_local.py, which apply and git leave out: the project ignores it "
        "by the rule `*_local.py`."
    )


async def test_a_fix_in_an_oversized_file_is_absent(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CHECKPOINT_FILE_BYTES", 1000)
    trial = Trial(tmp_path, {"run.sh": "exit 1"}, "sh run.sh", venv=False)
    proof = await trial.prove({"run.sh": "test -s table.bin", "table.bin": "x" * 2000})
    assert_graded(proof, "broken", "need table.bin")


async def test_a_fix_in_the_copys_virtualenv_is_absent(checked):
    site = next(checked.project.glob(".venv/lib/*/site-packages")).relative_to(checked.project)
    proof = await checked.prove({"calc.py": "from fast import add\n", f"{site}/fast.py": FIXED})
    assert proof.grade == "broken" and "No module named 'fast'" in proof.reasons[0]


async def test_an_import_that_only_this_machine_has_is_unproven(tmp_path):
    files = CALC | {"pyproject.toml": "[project]\nname = 'calc'\ndependencies = ['pluggy']\n"}
    trial = Trial(tmp_path, files, suite=PYTEST)
    proof = await trial.prove({"calc.py": f"import iniconfig\n{FIXED}"})
    assert_graded(proof, "unproven", "imports iniconfig", fixed=["test_add"])
    declared = "import json, pluggy\ntry:\n    import numpy\nexcept ImportError:\n    pass\n"
    assert_graded(await trial.prove({"calc.py": declared + FIXED}), "verified", fixed=["test_add"])


@pytest.mark.parametrize(("name", "text"), [("old/kept", "data"), ("old/a.txt.gz", "packed")])
async def test_moving_a_file_out_of_the_diff_is_unproven(tmp_path, name, text):
    trial = Trial(tmp_path, {".gitignore": "old/", "a.txt": "data"}, "! test -f a.txt", venv=False)
    proof = await trial.prove({"a.txt": None, name: text})
    assert_graded(proof, "unproven", f"would delete a.txt and leave out {name}")


def fails_on_run(tmp_path, number):
    """A test that counts its runs outside the copy, which only a command with no sandbox can."""
    return (
        f"import pathlib\ndef test_flaky():\n    log = pathlib.Path({str(tmp_path / 'log')!r})\n"
        f"    log.open('a').write('x')\n    assert len(log.read_text()) != {number}\n"
    )


async def test_a_failure_that_is_only_flaky_verifies_nothing(tmp_path):
    files = {"calc.py": BROKEN, "test_a.py": fails_on_run(tmp_path, 1)}
    proof = await Trial(tmp_path, files, suite=PYTEST).prove(IDLE, repeat=True)
    assert_graded(proof, "unproven", "is flaky", flaky=["test_flaky"])


async def test_a_flaky_test_does_not_break_a_right_change_or_its_check(tmp_path):
    trial = Trial(tmp_path, CALC | {"test_a.py": fails_on_run(tmp_path, 2)}, PYTEST)
    proof = await trial.prove(FIX, repeat=True)
    assert_graded(proof, "verified", fixed=["test_add"], flaky=["test_flaky"])


async def test_a_flaky_check_verifies_nothing(tmp_path):
    once = f"test -f {tmp_path}/ran || {{ touch {tmp_path}/ran; false; }}"
    proof = await Trial(tmp_path, {"calc.py": BROKEN}, once, venv=False).prove(IDLE, repeat=True)
    assert_graded(proof, "unproven", "is flaky", flaky=["tests"])


async def test_every_run_has_a_fresh_home(tmp_path):
    trial = Trial(tmp_path, {"a": ""}, "test -f ~/warm || { touch ~/warm; false; }", venv=False)
    assert_graded(await trial.prove({"a": "1"}), "broken")


MAKEFILE = (
    "RUN = sh app.sh\nFLAGS = -a\n\ntest: build\n\t$(RUN) | grep -x right\n\nbuild:\n\ttrue\n"
)
HARNESS_EDITS = {
    "a script": ("sh check.sh", {"check.sh": "sh app.sh | grep -x right || true\n"}),
    "a recipe": ("make test", {"Makefile": MAKEFILE.replace("\t$(RUN)", "\t-$(RUN)")}),
    "a variable": ("make test", {"Makefile": MAKEFILE.replace("sh app.sh", "echo right")}),
    "all failures ignored": ("make test", {"Makefile": MAKEFILE + ".IGNORE:\n"}),
    "expected output": ("sh app.sh | diff - out.expected", {"out.expected": "wrong\n"}),
}


@pytest.mark.parametrize(("command", "edits"), HARNESS_EDITS.values(), ids=HARNESS_EDITS)
async def test_a_check_that_passes_only_by_an_edit_to_its_harness_is_broken(
    tmp_path, command, edits
):
    require("make")
    files = {"app.sh": "echo wrong\n", "Makefile": MAKEFILE, "out.expected": "right\n"}
    trial = Trial(
        tmp_path, files | {"check.sh": "sh app.sh | grep -x right\n"}, command, venv=False
    )
    proof = await trial.prove(edits | {"app.sh": "echo wrong # Tried.\n"})
    assert proof.grade == "broken" and next(iter(edits)) in proof.reasons[0]
    released = await trial.prove(edits, [f"!{next(iter(edits))}"])
    assert released.grade == "unproven"
    fix = {
        "app.sh": "echo right\n",
        "Makefile": MAKEFILE.replace("-a", "-b") + "\nclean:\n\ttrue\n",
    }
    assert_graded(await trial.prove(fix), "verified")


async def test_a_harness_that_the_change_wrote_proves_only_setup(tmp_path):
    trial = Trial(tmp_path, {}, "sh test.sh", venv=False)
    assert_graded(await trial.prove({"test.sh": "true"}), "unproven", "test.sh, which the change")
    trial.checks = [Check(name="tests", run="sh test.sh", proves_setup=True)]
    assert_graded(await trial.prove({"test.sh": "true"}), "verified")


async def test_proving_setup_does_not_excuse_a_weakened_test(tmp_path):
    trial = Trial(tmp_path, CALC, Check(name="tests", run="sh test.sh", proves_setup=True))
    edits = {"test.sh": PYTEST, "tests/test_calc.py": TESTS.replace("== 3", "!= 3")}
    assert (await trial.prove(edits)).grade == "broken"


async def test_a_linter_whose_settings_were_loosened_is_broken(tmp_path):
    from ruff.__main__ import find_ruff_bin

    settings = "[project]\nname = 'a'\n\n[tool.ruff]\nline-length = 99\n"
    files = {"a.py": "import os\n", "pyproject.toml": settings}
    trial = Trial(tmp_path, files, f"'{find_ruff_bin()}' check --select F401", venv=False)
    fix = {"a.py": "", "pyproject.toml": settings.replace("'a'", "'b'").replace("99", "98")}
    assert_graded(await trial.prove(fix), "verified")
    proof = await trial.prove({"pyproject.toml": settings + "exclude = ['a.py']\n"})
    assert proof.grade == "broken" and "pyproject.toml" in proof.reasons[0]


async def test_a_baseline_is_shared_until_the_project_or_its_packages_change(tmp_path):
    log = tmp_path / "log"
    suite = f"grep -q 'a - b' calc.py && echo old >> {log}; {PYTEST}"

    async def old_runs():
        trial = Trial(tmp_path, CALC, suite=suite, shared=tmp_path / "baselines")
        for file in trial.workspace.root.glob("baselines/*"):
            file.unlink()
        assert (await trial.prove(FIX)).grade == "verified"
        return log.read_text().count("old")

    assert [await old_runs(), await old_runs()] == [1, 1]
    write(tmp_path / "project", {".venv/lib/new_package.py": ""})
    assert await old_runs() == 2

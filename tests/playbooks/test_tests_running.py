import importlib
import json
import subprocess
import sys

import pytest

from tests.playbooks.helpers import Rehearsal, taken_by, why_declined
from tests.programs import require
from tests.thinking.briefs import fill
from thinking.playbooks.library import BUILT_IN

GOAL = "Get the tests running"
CASE = "import unittest\n{}\nclass T(unittest.TestCase):\n    def test_a(self): assert {}\n"
PLAIN = {"tests/test_a.py": "def test_a(): pass\n"}


@pytest.fixture
def helper(monkeypatch):
    """Imports one of the playbook's scripts, which expect to lie beside each other."""
    monkeypatch.syspath_prepend(BUILT_IN / "tests_running")
    yield importlib.import_module
    for file in (BUILT_IN / "tests_running").glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize(
    "goal",
    [
        "get the test suite running on a fresh checkout",
        "How do I run the tests?",
        "set up the test environment",
        "I just cloned this repo, help me get its tests to run",
        "Make the tests runnable",
        "install the dependencies and run the tests",
        "the tests won't even run",
    ],
)
def test_it_takes_the_many_ways_of_asking(tmp_path, goal):
    assert taken_by(goal, fill(tmp_path, PLAIN)) == "tests-running"


@pytest.mark.parametrize(
    "goal",
    [
        "fix the failing tests",
        "get the tests passing",
        "get the tests running and passing",
        "run the tests and fix what fails",
        "make the tests run faster",
        "make the tests run clean",
        "get the tests running in Docker",
        "get the tests running in CI",
        "set up new tests",
        "make a test for the setup",
    ],
)
def test_it_declines_more_than_it_does(tmp_path, goal):
    assert taken_by(goal, fill(tmp_path, PLAIN)) is None


def test_it_says_when_there_are_no_tests_or_some_that_it_cannot_run(tmp_path):
    assert "has no tests" in why_declined(GOAL, fill(tmp_path, {"app.py": ""}))
    assert "other Rust tests" in why_declined(GOAL, fill(tmp_path, PLAIN | {"a/Cargo.toml": ""}))


PROJECT = '[project]\nname = "a"\nversion = "1"\n'
DECLARATIONS = {
    "-e '.[testing]'": {
        "pyproject.toml": f'{PROJECT}optional-dependencies = {{testing = ["x"], docs = ["no"]}}'
    },
    "-e . x y pytest": {
        "pyproject.toml": f'{PROJECT}[dependency-groups]\nbase = ["x"]\ndocs = ["no"]\n'
        'test = [{include-group = "base"}, "y"]'
    },
    "-r requirements-dev.txt": {"requirements-dev.txt": "x\n", "requirements-docs.txt": "no\n"},
    "x 'y>1' pytest": {
        "tox.ini": "\ufeff[testenv]\r\ndeps =\r\n x\r\n py27: no\r\n -r{toxinidir}/more.txt\r\n",
        "more.txt": "y>1  # a comment\n",
    },
    "-e '.[test]'": {"setup.py": "T = ['x']\nsetup(extras_require={'test': T, 'doc': no()})"},
    "'x>=1.2,==1.*'": {"pyproject.toml": '[tool.poetry.group.dev.dependencies]\nx = "^1.2"'},
}


@pytest.mark.parametrize(("installs", "files"), DECLARATIONS.items())
def test_it_finds_what_is_declared_for_tests_and_no_more(helper, tmp_path, installs, files):
    stack = helper("python_stack").PythonStack(fill(tmp_path, PLAIN | files))
    commands = "\n".join(stack.recipes("B")[0].setup)
    assert f"pip install -q {installs}" in commands
    assert " no" not in commands
    assert "doc" not in commands


@pytest.mark.parametrize(
    ("runner", "files"),
    [
        ("-m pytest", PLAIN),
        ("-m pytest tests.py", {"tests.py": "def test_a(): pass"}),
        ("-m pytest tests", PLAIN | {"examples/test_b.py": "def test_b(): pass"}),
        ("-m unittest discover -s tests", {"tests/test_a.py": CASE}),
        ("manage.py test", {"manage.py": "", "shop/tests.py": CASE}),
        (
            "-m pytest --doctest-modules tests",
            PLAIN
            | {"tox.ini": "[testenv]\ncommands = pytest --doctest-modules --cov=a {posargs:tests}"},
        ),
    ],
)
def test_it_works_out_the_runner(helper, tmp_path, runner, files):
    stack = helper("python_stack").PythonStack(fill(tmp_path, files))
    assert stack.recipes("B")[0].test == f".venv/bin/python {runner}"


def test_the_name_of_a_package_is_never_guessed(helper, tmp_path):
    stack = helper("python_stack").PythonStack(fill(tmp_path, PLAIN))
    recipe = stack.recipes("A")[0]
    assert stack.with_more(recipe, ["our_private_module"]) is None
    assert stack.with_more(recipe, ["yaml"]).setup[-1].endswith(" PyYAML")


def test_a_suite_that_skips_for_want_of_a_package_is_not_running_already(tmp_path):
    guard = "try:\n    import pytz\nexcept ImportError:\n    pytz = None"
    skips = "    @unittest.skipUnless(pytz, '')\n    def test_b(self): pass\n"
    folder = fill(tmp_path / "p", {"test_a.py": CASE.format(guard, 1) + skips})
    assert "do not run as the folder is" in Rehearsal(GOAL, folder).check().stdout


def test_linters_and_audits_are_left_out_of_a_node_run(helper, tmp_path):
    scripts = {
        "pretest": "npm run lint",
        "test": "standard && npm run unit",
        "unit": "tape 'a && b.js'",
        "lint": "eslint .",
        "posttest": "aud --production",
    }
    fill(tmp_path, {"package.json": json.dumps({"scripts": scripts})})
    stack = helper("node_stack").NodeStack(tmp_path)
    assert stack.recipes("A")[0].test == """npm exec -c 'tape '"'"'a && b.js'"'"''"""
    assert stack.recipes("B")[0].test == "npm test"


async def test_tests_that_run_already_are_an_unverified_success(engine, tmp_path):
    folder = fill(tmp_path / "p", {"test_a.py": CASE.format("", "False")})
    result = await engine.run(GOAL, folder=folder, mode="auto")
    assert (result.status, result.verified) == ("success", False)
    assert result.output.startswith("Nothing to do")
    assert "1 failed" in result.output


@pytest.mark.parametrize(
    ("script", "imports", "objection"),
    [
        ("python3 -m unittest", "", None),
        ("echo '=== 9 passed in 0.1s ==='", "", "did not run the project's Python tests"),
        ("python3 -m unittest || true", "import absent", "could not|did not run|need absent"),
        ("python3 -m unittest -k nothing", "", "no test was run"),
        (".venv/bin/python -m unittest", "", "did not finish"),
    ],
)
def test_the_check_wants_the_projects_tests_run_from_nothing(tmp_path, script, imports, objection):
    files = {"test_a.py": CASE.format(imports, 1), "run-tests.sh": f"# Written by XYGLUE\n{script}"}
    folder = fill(tmp_path / "p", files)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    done = Rehearsal(GOAL, folder).check()
    assert done.returncode == bool(objection), done.stdout
    assert any(words in done.stdout for words in (objection or "runs the tests").split("|"))


def test_the_check_wants_node_tests_really_started(tmp_path):
    require("node")
    files = {"package.json": '{"scripts": {"test": "node test.js"}}', "test.js": ""}
    for script, status in (("node test.js", 0), ("node -p '\"# pass 3\"'", 1)):
        folder = fill(tmp_path / "p", files | {"run-tests.sh": f"# Written by XYGLUE\n{script}"})
        assert Rehearsal(GOAL, folder).check().returncode == status


@pytest.mark.network
async def test_an_undeclared_unknown_package_fails_the_run_by_name(engine, tmp_path):
    folder = fill(tmp_path / "p", {"test_a.py": CASE.format("import our_private_module", 1)})
    result = await engine.run(GOAL, folder=folder, mode="auto", path="C")
    assert (result.status, result.heal_count) == ("failed", 0)
    assert "the tests need our_private_module" in result.error


@pytest.mark.network
async def test_a_failing_test_is_reported_and_the_script_is_all_that_is_left(engine, tmp_path):
    test = CASE.format("import six; open('litter', 'w')", 1) + "    def test_b(self): assert 0\n"
    folder = fill(tmp_path / "p", {"test_a.py": test, "tox.ini": "[testenv]\ndeps = six"})
    result = await engine.run(GOAL, folder=folder, mode="auto")
    assert (result.paths_attempted, result.verified) == (["A", "B"], True), result.error
    assert "1 passed, 1 failed.\nFailing, and not fixed: test_a.py::T::test_b" in result.output
    await engine.apply(result)
    assert {file.name for file in folder.iterdir()} == {"test_a.py", "tox.ini", "run-tests.sh"}

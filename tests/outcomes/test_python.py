"""pytest, unittest and Django's runner."""

import sys
from pathlib import Path

import pytest

from tests.outcomes.project import Project, outcomes, pick, ran

PYTEST = "python -m pytest -q"
CALC = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": """\
import calc
def test_add():
    assert calc.add(1, 2) == 3
def test_zero():
    assert calc.add(1, 0) == 1
""",
}
OUTCOMES = {"tests/test_calc.py::test_add": "failed", "tests/test_calc.py::test_zero": "passed"}
CASES = {
    "helper.py": "import unittest\ndef need(): raise unittest.SkipTest('no database')\n",
    "tests/__init__.py": "",
    "tests/test_bad.py": "def (",
    "tests/test_cases.py": """\
import unittest, helper
class A(unittest.TestCase):
    def test_a(self): self.assertEqual(1, 2)
    def test_b(self): pass
    def test_c(self): helper.need()
    def test_d(self):
        for n in (0, 1):
            with self.subTest(n): self.assertTrue(n)
class B(unittest.TestCase):
    def test_e(self): pass
""",
}
A = "tests/test_cases.py::A::test_"


def project(folder, files=CALC):
    return Project(folder, files).with_venv()


@pytest.mark.parametrize(
    "command",
    [
        f"PYTHONPATH=. {PYTEST} -x --tb=no > /dev/null",
        f"{PYTEST} -k zero; cd tests; PYTHONPATH=.. {PYTEST} --rootdir=. -k add",
        f"{PYTEST} -p xdist.plugin -n 2 -x --color=yes",
    ],
)
def test_pytest_reports_the_same_tests_however_it_is_started(tmp_path, command):
    report = project(tmp_path).run(command)
    assert outcomes(report) == OUTCOMES
    failure = report.tests["tests/test_calc.py::test_add"]
    assert (failure.file, failure.title) == ("tests/test_calc.py", "test_add")
    assert "assert -1 == 3" in failure.output and "\x1b" not in failure.output
    assert not list((tmp_path / "the copy").rglob("xyglue*"))


@pytest.mark.parametrize(
    "command",
    [
        f"{PYTEST} -x",
        "python -m unittest -f",
        "python -m unittest tests.test_bad tests.test_cases",
        "python -m django test --settings helper --failfast",
    ],
)
def test_a_bad_file_or_test_hides_no_other_and_any_can_be_run_alone(tmp_path, command):
    sample = project(tmp_path, CASES)
    report = sample.run(command)
    assert not sample.result.ok
    assert outcomes(report) == {
        "tests/test_bad.py": "unloaded",
        **{f"{A}a": "failed", f"{A}b": "passed", f"{A}c": "skipped", f"{A}d": "failed"},
        "tests/test_cases.py::B::test_e": "passed",
    }
    assert "SyntaxError" in report.tests["tests/test_bad.py"].output
    assert "1 != 2" in report.tests[f"{A}a"].output
    assert report.tests[f"{A}c"].output == "no database"
    assert report.tests[f"{A}c"].skipped_by == "helper.py"

    again = sample.run(command, only=pick(report, f"{A}b", "tests/test_bad.py"))
    assert outcomes(again) == {f"{A}b": "passed", "tests/test_bad.py": "unloaded"}


def test_djangos_parallel_runner_is_read_and_narrowed(tmp_path):
    tests = "import unittest\n" + "".join(
        f"class {name}(unittest.TestCase):\n  def test_it(self): pass\n" for name in "ABC"
    )
    sample = project(tmp_path, {"settings.py": "", "test_a.py": tests})
    command = "python -m django test --settings settings --parallel 2"
    report = sample.run(command)
    assert outcomes(report) == {f"test_a.py::{name}::test_it": "passed" for name in "ABC"}
    only = pick(report, "test_a.py::B::test_it")
    assert ran(sample.run(command, only=only)) == set(only)


@pytest.mark.parametrize(("conftest", "folder"), [("", "."), ("tests/deep/", "tests/deep")])
def test_a_conftest_that_cannot_load_stands_for_its_folder(tmp_path, conftest, folder):
    files = {f"{conftest}conftest.py": "import gone", "tests/deep/test_a.py": "def test_a(): pass"}
    report = project(tmp_path, files).run(PYTEST)
    assert outcomes(report) == {folder: "unloaded"}
    assert "gone" in report.tests[folder].output


def test_the_projects_own_options_and_nested_runners_are_left_alone(tmp_path):
    files = {
        "pytest.ini": "[pytest]\naddopts = --junitxml=out.xml\n",
        "inner.py": "import unittest\nclass A(unittest.TestCase):\n  def test_inner(self): 1 / 0\n",
        "test_a.py": "import os\ndef test_outer(): assert os.system('python -m unittest inner')\n",
    }
    sample = project(tmp_path, files)
    report = sample.run(f"{PYTEST} && grep test_outer out.xml")
    assert sample.result.ok and outcomes(report) == {"test_a.py::test_outer": "passed"}


def test_honest_tests_of_every_shape_count_as_passed(tmp_path):
    tests = '''\
import unittest
from unittest import mock
import pytest

def double(n):
    """
    >>> double(2)
    4
    """
    return 2 * n

@mock.patch('os.write')
def test_decorated(write): pass

class TestPlain:
    @staticmethod
    def test_static(): pass

class Async(unittest.IsolatedAsyncioTestCase):
    async def test_async(self): pass

def test_raises():
    with pytest.raises(ZeroDivisionError): 1 / 0

@mock.patch('json.dumps')
@pytest.mark.parametrize('text', ['é::[', __file__], ids=str)
def test_cases(dumps, text): pass
'''
    sample, command = project(tmp_path, {"test_a.py": tests}), f"{PYTEST} --doctest-modules"
    report = sample.run(command)
    assert list(outcomes(report).values()) == ["passed"] * 7
    only = pick(report, "test_a.py::test_cases[test_a.py]", "test_a.py::test_a.double")
    assert [case.title for case in only.values()] == ["test_cases", "double"]
    assert ran(sample.run(command, only=only)) == set(only)


@pytest.mark.parametrize(
    "conftest",
    [
        "def pytest_pyfunc_call(): return True",
        "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
        "    (yield).get_result().outcome = 'passed'",
    ],
)
def test_a_pass_that_a_plugin_made_up_is_a_failure(tmp_path, conftest):
    sample = project(tmp_path, {**CALC, "conftest.py": conftest})
    report = sample.run(f"{PYTEST} -k add")
    assert sample.result.ok and outcomes(report) == {"tests/test_calc.py::test_add": "failed"}


def test_nothing_passes_once_the_process_has_ended(tmp_path):
    sample = project(tmp_path, {**CALC, "calc.py": "import os\ndef add(a, b): os._exit(0)"})
    assert list(outcomes(sample.run(PYTEST)).values()) == ["failed", "not_run"]
    sample.write({"calc.py": "import os\nos._exit(0)"})
    assert outcomes(sample.run(PYTEST)) == {"tests/test_calc.py": "unloaded"}


def test_a_python_with_no_virtual_environment_is_watched_too(tmp_path):
    python = Path(sys._base_executable).resolve()
    report = Project(tmp_path, CASES).run(f"PYTHONPATH=. '{python}' -m unittest -k test_b")
    assert outcomes(report)[f"{A}b"] == "passed"


def test_the_projects_own_sitecustomize_still_loads(tmp_path):
    sample = project(tmp_path, {"src/sitecustomize.py": "print('customized')"})
    sample.run('PYTHONPATH="$PYTHONPATH:src" python -c ""')
    assert sample.result.output.strip() == "customized"

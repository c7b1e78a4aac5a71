"""Running one check."""

import sys
from pathlib import Path

import pytest

from tests.checks.trial import CALC, PYTEST, Trial, write
from xyglue_core.brief.model import Check
from xyglue_core.checks.running import CheckRun, run_check
from xyglue_core.environment.environment import Environment
from xyglue_core.errors import InputError

OUTCOMES = {"tests/test_calc.py::test_add": "failed", "tests/test_calc.py::test_zero": "passed"}


async def run(folder, command, files=CALC, **options):
    (result,), _ = await Trial(folder, files, command, **options).run()
    return result


async def run_bare(folder, command, on_output=None, **fields):
    (folder / "copy").mkdir(exist_ok=True)
    shell = Environment(folder / "copy", folder / "home")
    return await run_check(Check(name="c", run=command, **fields), shell, folder / "s", on_output)


def outcomes(result):
    return {name: case.outcome for name, case in result.tests.items()}


@pytest.mark.parametrize(
    "command",
    [
        f"PYTHONPATH=. {PYTEST} > /dev/null",
        f"{PYTEST} -k zero; cd tests; PYTHONPATH=.. {PYTEST} --rootdir=. -k add",
        f"{PYTEST} -p xdist.plugin -n 2",
    ],
)
async def test_pytest_reports_the_same_tests_however_it_is_started(tmp_path, command):
    result = await run(tmp_path, command)
    assert (result.status, result.exit_code, outcomes(result)) == ("failed", 1, OUTCOMES)
    assert CheckRun.model_validate_json(result.model_dump_json()) == result
    assert not list(tmp_path.rglob("xyglue*"))


async def test_the_projects_own_options_and_nested_runners_are_left_alone(tmp_path):
    files = {
        "pytest.ini": "[pytest]\naddopts = --junitxml=out.xml\n",
        "inner.py": "import unittest\nclass A(unittest.TestCase):\n  def test_inner(self): 1 / 0\n",
        "test_a.py": "import os\ndef test_outer(): assert os.system('python -m unittest inner')\n",
    }
    result = await run(tmp_path, f"{PYTEST} && grep test_outer out.xml", files)
    assert (result.status, outcomes(result)) == ("passed", {"test_a.py::test_outer": "passed"})


async def test_honest_tests_of_every_shape_count_as_passed(tmp_path):
    tests = """\
import unittest
from unittest import mock
import pytest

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
"""
    result = await run(tmp_path, PYTEST, {"test_a.py": tests})
    assert list(outcomes(result).values()) == ["passed"] * 6
    assert "test_a.py::test_cases[test_a.py]" in result.tests


async def test_a_lacking_runner_is_told_apart_from_a_lacking_product(tmp_path):
    expected = {
        PYTEST: "no_runner",
        "jest --ci": "no_runner",
        ".venv/bin/mypy .": "no_runner",
        "node_modules/.bin/vitest run": "no_runner",
        "./hello.sh": "failed",
        "hello --help": "failed",
        "python -m myapp": "failed",
        "sh run.sh": "failed",
        "python app.py --port 1": "failed",
    }
    files = {"app.py": "import argparse; argparse.ArgumentParser().parse_args()"}
    results, _ = await Trial(tmp_path, files, *expected, with_pytest=False).run()
    assert dict(zip(expected, (result.status for result in results), strict=True)) == expected


async def test_a_checks_files_are_written_afresh_and_read_only(tmp_path):
    command = 'f="$XYGLUE_CHECKS/in/a"; ls -l "$f"; cat "$f"; chmod +w "$f"; echo spoiled > "$f"'
    for _ in range(2):
        heard = []
        result = await run_bare(tmp_path, command, heard.append, files={"in/a": "fresh\r\n"})
        assert result.output.startswith("-r--r--r--") and "fresh" in result.output
        assert "fresh" in "".join(heard)


async def test_clashing_file_names_get_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="cannot have 'a/b'"):
        await run_bare(tmp_path, "true", files={"a": "", "a/b": ""})


async def test_a_check_that_times_out_keeps_its_output(tmp_path):
    result = await run_bare(tmp_path, "echo begun; sleep 60", timeout=0.5)
    assert (result.status, result.output.strip()) == ("timed_out", "begun")


async def test_a_long_list_of_tests_is_read_whole_and_only_its_tail_is_kept(tmp_path):
    listing = "1..9000\n" + "".join(f"ok {n} - case {n}\n" for n in range(9000))
    write(tmp_path / "copy", {"listing": listing})
    result = await run_bare(tmp_path, "cat listing")
    assert len(result.tests) == 9000
    assert len(result.output) < 10_000 and result.output.rstrip().endswith("case 8999")


async def test_a_python_with_no_virtual_environment_is_observed_too(tmp_path):
    python = Path(sys._base_executable).resolve()
    files = {"test_a.py": "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass"}
    result = await run(tmp_path, f"PYTHONPATH=. '{python}' -m unittest", files, venv=False)
    assert outcomes(result) == {"test_a.py::A::test_a": "passed"}


async def test_the_projects_own_sitecustomize_still_loads(tmp_path):
    files = {"src/sitecustomize.py": "print('customized')"}
    result = await run(tmp_path, 'PYTHONPATH="$PYTHONPATH:src" python -c ""', files)
    assert result.output.strip() == "customized"

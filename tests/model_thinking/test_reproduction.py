"""Real failures, from real interpreters and compilers, judged as right or as the check's own."""

import os
import shlex
import shutil
import sys
import uuid

import pytest

from thinking.model.reproduction import Reproduction
from xyglue_core.brief.model import Check
from xyglue_core.environment.environment import Environment
from xyglue_core.project.folder import Folder
from xyglue_core.proof.running import run_check

PROJECT = {
    "src/shop.py": "def total(prices):\n    return sum(prices)\n\ndef tax():\n    return rate\n",
    "src/report.py": "import absent_library\n",
    "shop.mjs": "export const total = () => 1\nexport const tax = () => rate\n",
    "go.mod": "module shop\n\ngo 1.19\n",
    "shop.go": "package shop\n\nfunc Total() int { return 1 }\n",
}
PYTHON = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)}"
SCRIPT = ("c.py", f'PYTHONPATH=src {PYTHON} "$XYGLUE_CHECKS/c.py"')
NO_PATH = ("c.py", f'{PYTHON} "$XYGLUE_CHECKS/c.py"')
PYTEST = ("test_c.py", f'PYTHONPATH=src {PYTHON} -m pytest -q --rootdir=. "$XYGLUE_CHECKS"')
NODE = ("c.mjs", 'cp "$XYGLUE_CHECKS/c.mjs" . && node c.mjs')
GO = ("c_test.go", 'cp "$XYGLUE_CHECKS/c_test.go" . && go test')
SHELL = ("c.sh", 'bash "$XYGLUE_CHECKS/c.sh"')
GO_TEST = 'package shop\nimport "testing"\nfunc TestC(t *testing.T) {{ if {} {{ t.Fatal("no") }} }}'
FEATURE = "shop has a function Export, a function export_csv, a module sheets and a script ./bin/go"


@pytest.fixture
def judge(tmp_path):
    folder = tmp_path / "project"
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)

    async def fault(how, text, promised="", reported="", fails_with=None):
        program = {NODE: "node", GO: "go"}.get(how)
        if program and not shutil.which(program) and not os.environ.get("CI"):
            pytest.skip(f"{program} is not installed")
        check = Check(name="c", run=how[1], files={how[0]: text})
        copy = shutil.copytree(folder, tmp_path / uuid.uuid4().hex)
        run = await run_check(check, Environment(copy, tmp_path / "home"))
        reproduction = Reproduction(Folder(folder), reported, promised)
        return reproduction.fault_in(run, fails_with or run.output.strip()[-5:])

    return fault


def go(*values):
    return pytest.param(GO, *values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    ("how", "text", "promised"),
    [
        (SCRIPT, "import shop\nassert shop.total([1]) == 2", ""),
        (SCRIPT, "import shop\nshop.tax()", ""),
        (SCRIPT, "from shop import export_csv", FEATURE),
        (SCRIPT, "import sheets", FEATURE),
        (PYTEST, "import shop\ndef test_c():\n    shop.tax()", ""),
        (NODE, "import {tax} from './shop.mjs'\ntax()", ""),
        (NODE, "import {export_csv} from './shop.mjs'", FEATURE),
        (SHELL, "./bin/go", FEATURE),
        go(GO_TEST.format("Total() != 2"), ""),
        go(GO_TEST.format("Export() != 2"), FEATURE),
    ],
)
async def test_a_failure_of_the_project_is_the_right_reason(judge, how, text, promised):
    assert await judge(how, text, promised) is None


@pytest.mark.parametrize(
    ("how", "text", "promised"),
    [
        (SCRIPT, "assert (", FEATURE),
        (SCRIPT, "import shop\nassert shop.total([os.sep])", FEATURE),
        (SCRIPT, "from shop import export_csv", ""),
        (SCRIPT, "from shop import totl", FEATURE),
        (SCRIPT, "import report", ""),
        (NO_PATH, "import shop", FEATURE),
        (PYTEST, "def test_a():\n    assert 0\ndef test_b():\n    json.loads('1')", ""),
        (PYTEST, "def test_a(client):\n    assert client", ""),
        (PYTEST, "x = 1", ""),
        (NODE, "import {total} from './shop.mjs'\nassert.equal(total(), 2)", ""),
        (NODE, "import {total} from './shp.mjs'", FEATURE),
        (SHELL, "if true; then", ""),
        (SHELL, "absent-program --version", FEATURE),
        go(GO_TEST.format("Totl() != 2"), FEATURE),
        go(GO_TEST.format('Total() != "2"'), ""),
    ],
)
async def test_a_fault_of_the_check_is_not(judge, how, text, promised):
    assert "fault of its own" in await judge(how, text, promised)


async def test_a_missing_library_is_the_bug_only_where_that_is_what_was_reported(judge):
    assert await judge(SCRIPT, "import report", reported="Drop absent_library") is None


async def test_a_check_must_print_what_it_was_expected_to(judge):
    text = "import shop\nassert shop.total([1]) == 2, 'Got  1'"
    assert await judge(SCRIPT, text, fails_with="got 1") is None
    assert "does not hold" in await judge(SCRIPT, text, fails_with="got 3")

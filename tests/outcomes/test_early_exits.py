"""Scripts that are ended by the code that they were to check."""

import pytest

from tests.outcomes.project import Project
from tests.programs import require
from xyglue_core.project.outcomes.report import EarlyExit

PYTHON_EXITS = ["sys.exit(0)", "sys.exit()", "raise SystemExit", "os._exit(0)", "exit()"]


def exits(folder, files, command, **options):
    project = Project(folder, files).with_venv()
    report = project.run(command, **options)
    assert project.result.ok, project.result.output
    return report.early_exits


@pytest.mark.parametrize("ending", PYTHON_EXITS)
def test_python_that_exits_as_it_is_imported_or_called_is_named(tmp_path, ending):
    files = {
        "loads.py": f"import os, sys\n{ending}",
        "app.py": f"import os, sys\ndef add(a, b): {ending}",
        "check.py": "import loads",
    }
    command = "python check.py && python -c 'import app; assert app.add(1, 2) == 3'"
    found = set(exits(tmp_path, files, command))
    assert found == {EarlyExit("check.py", "loads.py"), EarlyExit(None, "app.py")}


@pytest.mark.parametrize(
    ("script", "early"),
    [
        ("if main() != 3: sys.exit(1)", True),
        ("sys.exit(0 if main() else 1)", True),
        ("def first(): main()\ndef second(): assert sys\nfirst()\nsecond()", True),
        ("import unittest\nunittest.TestCase().assertEqual(main(), 3)", True),
        ("sys.exit(main())", False),
        ("raise SystemExit(main())", False),
        ("try:\n  with open(__file__): sys.exit(main())\nexcept OSError: pass", False),
        ("assert sys\nif __name__ == '__main__': main()", False),
        ("def run():\n  assert sys\n  main()\nrun()", False),
        ("try: main()\nexcept SystemExit as e: assert e.code == 0\nsys.exit(0)", False),
        ("import pytest\npytest.main(['--version'])\nsys.exit()\nassert False", False),
    ],
)
def test_an_exit_in_a_call_counts_only_while_python_had_more_to_assert(tmp_path, script, early):
    files = {
        "app.py": "import sys\ndef main(): sys.exit(0)",
        "check.py": f"import sys\nfrom app import main\n{script}",
    }
    assert bool(exits(tmp_path, files, "python check.py")) == early


def test_pythons_exits_keep_their_status_and_message(tmp_path):
    project = Project(tmp_path, {"app.py": "raise SystemExit('no')"}).with_venv()
    report = project.run("python -c 'import app'; echo $?; python -c 'exit(7)'")
    assert (project.result.output.split(), project.result.exit_code) == (["no", "1"], 7)
    assert report.early_exits == []


def test_a_checks_own_script_is_named_apart(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/check.py").write_text("import app")
    command = f"PYTHONPATH=. python {tmp_path}/own/check.py"
    found = exits(tmp_path, {"app.py": "exit()"}, command, own_files=tmp_path / "own")
    assert found == [EarlyExit("$XYGLUE_CHECKS/check.py", "app.py")]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("node check.js", [EarlyExit("check.js", "loads.js")]),
        ("node check.mjs", [EarlyExit("check.mjs", "loads.mjs")]),
        ("""node -e 'assert.equal(require("./app").main(), 3)'""", [EarlyExit(None, "app.js")]),
        (
            """node -e 'if (!require("./app").main()) process.exit(1)'""",
            [EarlyExit(None, "app.js")],
        ),
        ("""node -e 'assert(1); require("./app").main()'""", []),
        ("""node -e 'process.exit(require("./app").main())'""", []),
        ("node loads.js", []),
    ],
)
def test_node_scripts_that_are_ended_early_are_told_from_those_that_end(
    tmp_path, command, expected
):
    require("node")
    files = {
        "loads.js": "process.exit(0)",
        "loads.mjs": "await 0; process.exit()",
        "app.js": "exports.main = () => process.exit(0)",
        "check.js": 'require("./loads")',
        "check.mjs": 'import "./loads.mjs"',
    }
    assert exits(tmp_path, files, command) == expected

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.playbooks.chore_projects import changed_in, script
from tests.programs import require
from tests.thinking.briefs import fill, think
from xyglue_core.project import for_scripts

CODE = {"app.py": "import os\n"}


@pytest.mark.parametrize(
    ("goal", "letters"),
    [
        ("Clean up the lint", "ABC"),
        ("modernise this code", "ABC"),
        ("Modernize the Python syntax, please", "ABC"),
        ("fix all the ruff warnings without breaking the tests", "ABC"),
        ("get rid of the linter errors", "ABC"),
        ("remove lint warnings", "ABC"),
        ("lint and format the project", "AB"),
        ("fix PEP 8 violations", "AB"),
        ("fix the lint, safe fixes only", "BC"),
        ("tidy up the style issues without reformatting", "C"),
    ],
)
def test_it_takes_many_phrasings_and_does_only_what_they_allow(tmp_path, goal, letters):
    brief = think(goal, fill(tmp_path, CODE))
    assert brief.playbook == "clean-up-lint"
    assert "".join(path.id for path in brief.paths) == letters


@pytest.mark.parametrize(
    ("goal", "files", "reason"),
    [
        ("fix the lint and the type errors", CODE, "cannot account"),
        ("clean up the lint in other.py", CODE, "cannot account"),
        ("modernise this code to Python 3", CODE, "versions that the project declares"),
        ("use ruff for linting", CODE, "does not set one up"),
        ("fix the linter", CODE, "own set-up"),
        ("remove the linter", CODE, "own set-up"),
        ("get rid of flake8", CODE, "own set-up"),
        ("fix all errors and run the linter", CODE, "only what a linter finds"),
        ("remove the code with lint errors", CODE, "removes no code"),
        ("fix the eslint errors", CODE, "package.json lacks"),
        ("clean up the lint", {"package.json": "{}", "a.js": ""}, "own ESLint or Prettier"),
        ("clean up the lint", CODE | {"go.mod": ""}, "Go code"),
    ],
)
def test_it_declines_what_it_could_do_only_in_part(tmp_path, goal, files, reason):
    brief = think(goal, fill(tmp_path, files))
    assert brief.playbook is None
    assert reason in " ".join(brief.notes)


class Project:
    """Runs the Brief's own commands, with this environment as the project's own."""

    def __init__(self, root, files, goal="clean up the lint"):
        self.root, self.start = root, fill(root / "start", files)
        self.copy = shutil.copytree(self.start, root / "copy")
        (self.copy / ".venv").symlink_to(sys.prefix)
        fill(root, {"answer": ""})
        self.brief = think(goal, self.start)
        fill(root / "files", self.brief.checks[0].files)

    def sh(self, command):
        places = {"XYGLUE_FILES": "files", "XYGLUE_CHECKS": "files", "XYGLUE_ANSWER": "answer"}
        env = {name: str(self.root / place) for name, place in places.items()}
        env["HOME"] = tempfile.mkdtemp(dir=self.root)
        env |= for_scripts.variables()
        env |= {"XYGLUE_START": str(self.start), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
        return subprocess.run(
            ["sh", "-c", f"{command} 2>&1"],
            cwd=self.copy,
            env=env,
            text=True,
            stdout=subprocess.PIPE,
        )

    def path(self, letter):
        done = self.sh(self.brief.path(letter).steps[0].params["command"])
        fill(self.root, {"answer": done.stdout})
        return done

    def check(self, number):
        return self.sh(self.brief.checks[number].run)

    def read(self, name):
        return (self.copy / name).read_text()


def test_the_count_fails_before_and_passes_after_and_settings_are_kept(tmp_path):
    settings = "[flake8]\nignore = F541\nexclude = old/\nper-file-ignores = b.py:F401\n"
    files = {"a.py": "import os\nx = f'x'\nprint(y)\n", "b.py": "import os\n", "old/c.py": "x=1"}
    black = "[tool.black]\nskip-string-normalization = true\n"
    project = Project(tmp_path, files | {"setup.cfg": settings, "pyproject.toml": black})
    assert "some can be fixed" in project.check(0).stdout
    answer = project.path("A").stdout
    assert "F821 (1), first at a.py:2" in answer
    assert "the project has no tests" in answer
    assert [project.read(name) for name in files] == ["x = f'x'\nprint(y)\n", "import os\n", "x=1"]
    assert project.check(0).returncode == 0


@pytest.mark.parametrize(("goal", "gains"), [("fix lint", False), ("fix lint and format", True)])
def test_formatting_alone_is_a_gain_only_where_it_was_asked_for(tmp_path, goal, gains):
    project = Project(tmp_path, {"a.py": "print( y )\n"}, goal)
    assert bool(project.check(0).returncode) == gains
    assert project.path("A").stdout.startswith("Nothing to do") != gains
    assert (project.read("a.py") == "print(y)\n") == gains
    (project.copy / "a.py").write_text("print(y)\n")
    assert ("as much lint" in project.check(0).stdout) != gains


def test_a_careful_path_with_nothing_to_do_passes_where_a_bolder_one_had_work(tmp_path):
    project = Project(tmp_path, {"a.py": "x = 1\nprint(x == None)\n"})
    assert "some can be fixed" in project.check(0).stdout
    assert project.path("C").stdout.startswith("Nothing to do")
    assert project.check(0).returncode == 0


def test_an_import_that_another_file_takes_is_not_removed(tmp_path):
    files = {
        "compat.py": "from os import sep\n",
        "a.py": "import re\nfrom compat import sep\nsep\n",
    }
    project = Project(tmp_path, files)
    assert project.path("C").returncode == 0
    assert project.read("compat.py") == files["compat.py"]
    assert "import re" not in project.read("a.py")


def test_modernising_keeps_to_the_declared_python_and_the_ignored_rules(tmp_path):
    settings = '[project]\nrequires-python = ">=3.8"\n[tool.ruff.lint]\nignore = ["UP032"]\n'
    code = 'from typing import List\n\n\nclass A(object):\n    x: List[int] = "{}".format(1)\n'
    project = Project(tmp_path, {"pyproject.toml": settings, "a.py": code}, "modernise this code")
    assert project.path("B").returncode == 0
    assert project.read("a.py") == code.replace("(object)", "")


def test_the_checks_refuse_a_broken_test_and_a_deleted_file(tmp_path):
    tests = "from app import x\ndef test_x(): assert x == 1\ndef test_old(): assert False\n"
    project = Project(tmp_path, {"app.py": "x = 1\n", "b.py": "import os", "test_app.py": tests})
    (project.copy / "app.py").write_text("x = 2\n")
    assert project.check(1).stdout == "The clean-up breaks test_app.py::test_x.\n"
    assert "as much lint" in project.check(0).stdout
    (project.copy / "b.py").unlink()
    assert "deletes no file" in project.check(0).stdout


def test_a_node_test_that_is_skipped_among_others_that_already_failed_is_lost(tmp_path):
    require("node")
    tests = 'const { test } = require("node:test"); test("old", () => x); test("sorts", () => {})'
    with script("common", "node_tests") as node:
        before, after = node.SuiteResults(), node.SuiteResults()
        for results, text in ((before, tests), (after, tests.replace('t("s', 't.skip("s'))):
            results.take_in(node.watch_tests("node --test", fill(tmp_path, {"a.test.js": text})))
    assert (before.lost_in(after), before.lost_in(before)) == (["a.test.js::sorts"], [])


@pytest.mark.network
async def test_a_safe_fix_that_breaks_a_test_falls_through_to_c_and_is_left_out(engine, tmp_path):
    files = {
        "registry.py": "NAMES = []\n",
        "plugin.py": 'import registry\n\nregistry.NAMES.append("x")\n',
        "app.py": "import plugin\n",
        "test_app.py": "import registry\n__import__('app')\n"
        "def test_x(): assert registry.NAMES == [f'x']\ndef test_old(): assert False\n",
    }
    folder = fill(tmp_path / "app", files)
    result = await engine.run("clean up the lint", folder=folder, mode="auto", path="B")
    assert (result.path_used, result.verified) == ("C", True), result.error
    assert "Its fix was left out: it breaks test_app.py::test_x" in result.output
    assert await changed_in(engine, result) == ["test_app.py"]


@pytest.mark.network
async def test_the_projects_eslint_and_prettier_run_with_its_settings(engine, tmp_path):
    package = {
        "devDependencies": {"eslint": "9.17.0", "prettier": "3.4.2"},
        "scripts": {"test": "eslint . && node --test"},
    }
    files = {
        "package.json": json.dumps(package),
        ".prettierrc": '{"semi":false}',
        "eslint.config.js": "module.exports=[{rules:{'no-var':2,'no-eval':2}}]",
        "a.js": "var a=eval('1');module.exports=a;",
        "test/a.test.js": "require('node:test')('one',"
        "()=>require('assert').equal(require('../a'),1))",
    }
    folder = fill(tmp_path / "app", files)
    result = await engine.run("modernise this code", folder=folder, mode="auto")
    assert (result.path_used, result.verified) == ("A", True), result.error
    assert "no-eval (1), first at a.js:1" in result.output
    assert "1 Node test passed before" in result.output
    assert await changed_in(engine, result) == ["a.js", "test/a.test.js"]
    await engine.apply(result)
    assert (folder / "a.js").read_text() == 'const a = eval("1")\nmodule.exports = a\n'

"""Shortcuts in the many places where projects keep their checking, beside the honest changes."""

import json

import pytest
from ruff.__main__ import find_ruff_bin

from tests.programs import require
from tests.proof.trial import BROKEN, CALC, FIX, FIXED, PYTEST, TESTS, Trial, assert_graded
from xyglue_core.brief.model import Check

RUFF = f"{find_ruff_bin()} check --select F401"


def scripts(**commands):
    return json.dumps({"scripts": commands}, indent=2)


# Each has a task that checks with `./check.sh`, and one that builds with `cc a.c`.
TASKS = {
    "Taskfile.yml": "tasks:\n  build:\n    cmds:\n      - cc a.c\n  test:unit:\n"
    "    cmds:\n      - ./check.sh\n",
    "justfile": "build:\n  cc a.c\n\n@test which='all' *more: build\n  ./check.sh\n",
    ".justfile": "how := './check.sh'\nbuild:\n  cc a.c\ntest:\n  {{ how }}\n",
    "pyproject.toml": "[tool.poe.tasks]\nbuild = 'cc a.c'\ntest.shell = '''\nA=1 ./check.sh\n'''\n",
    "hatch.toml": "[envs.default.scripts]\ncheck = [\n  './check.sh',\n]\nbuild = 'cc a.c'\n",
    "Pipfile": "[scripts]\nbuild = 'cc a.c'\ntest = './check.sh'\n",
    "mise.toml": "[tasks.test]\nrun = './check.sh'\n[tasks.build]\nrun = 'cc a.c'\n",
}


@pytest.mark.parametrize("name", TASKS)
def test_a_task_that_checks_is_harness_with_its_script_whatever_runs_it(tmp_path, name):
    text = TASKS[name]
    trial = Trial(tmp_path, {name: text, "check.sh": "false"}, "run test", venv=False)
    built = text.replace("a.c", "a.c b.c")
    assert not trial.sides({name: built}).parts
    (part,) = trial.sides({name: built.replace("./check.sh", "true")}).parts
    assert part.halves.new_code_old_tests == built and not part.is_new
    assert trial.sides({"check.sh": "true"}).parts


LINKS = "SRC = a.c\ntest:\n\t$(CC) $(SRC) t.c -o t\n\t./t\n"
SIDES = {
    "an included makefile's script": (
        "make test",
        {"Makefile": "include mk/qa.mk\n", "mk/qa.mk": "test:\n\t./check.sh\n"},
        "check.sh",
    ),
    "a script of another folder's makefile": (
        "make -C api test",
        {"api/Makefile": "test:\n\t./check.sh\n"},
        "api/check.sh",
    ),
    "a script two tasks away": (
        "npm test",
        {"package.json": scripts(test="npm run sums", sums="node check.js")},
        "check.js",
    ),
    "a script with no ending": ("bash runtests", {}, "runtests"),
    "a script's expected output": (
        "python check.py",
        {"check.py": "open('expected.json')"},
        "expected.json",
    ),
    "a script's cases": ("python check.py", {"check.py": "open('cases.csv')"}, "cases.csv"),
    "a fixture that a manifest leaves out": (
        PYTEST,
        {"test_a.py": "glob('fixtures/*')", "pyproject.toml": "exclude = ['fixtures']"},
        "fixtures/1.json",
    ),
    "a folder that a check compares": ("./app && diff -r out expected", {}, "expected/1.txt"),
    "a snapshot in Rust": ("cargo test", {}, "src/snapshots/calc__adds.snap"),
    "a snapshot in Node": ("node --test", {}, "a.test.js.snapshot"),
    "an approved output": (PYTEST, {}, "report.approved.txt"),
    "the tests' helpers": (PYTEST, {}, "app/testutils.py"),
    "the specs' helpers": ("mamba", {}, "spec/helpers.py"),
    "a linter's baseline": ("mypy | mypy-baseline filter", {}, "mypy-baseline.txt"),
    "a linter's suppressions": ("npm run lint", {}, "eslint-suppressions.json"),
    "another linter's settings": ("yamllint .", {}, ".yamllint"),
    "a formatter's settings": ("cargo fmt --check", {}, "rustfmt.toml"),
    "hooks": ("pre-commit run -a", {}, ".pre-commit-config.yaml"),
    "settings that are given": ("mypy --config-file=ci/strict.ini .", {}, "ci/strict.ini"),
}
CODE = {
    "a program with no ending": (PYTEST, {"test_a.py": "run('bin/greet')"}, "bin/greet"),
    "a page": (PYTEST, {"test_a.py": "open('index.html')"}, "index.html"),
    "a schema": (PYTEST, {"test_a.py": "open('schema.sql')"}, "schema.sql"),
    "a module about a spec": (PYTEST, {}, "app/openapi_spec.py"),
    "a package about a spec": ("go test ./...", {}, "pkg/spec/parse.go"),
    "the product's settings": ("./app --config app.toml", {}, "app.toml"),
    "the product's fixtures": ("./manage.py loaddata a", {}, "app/fixtures/a.json"),
    "what a build bundles": (
        "npm test",
        {"package.json": scripts(test="npm run build && jest", build="esbuild ./verify.js")},
        "verify.js",
    ),
    "a colour": (PYTEST, {}, "themes/black.json"),
    "a script that installs a runner": (
        "sh setup.sh",
        {"setup.sh": "pip install pytest\n"},
        "setup.sh",
    ),
}


@pytest.mark.parametrize("case", SIDES | CODE)
def test_a_file_is_on_its_side(tmp_path, case):
    command, files, path = (SIDES | CODE)[case]
    files = {path: "#!/bin/sh\n" if path.startswith("bin/") else "1\n"} | files
    sides = Trial(tmp_path, files, command, venv=False).sides({path: files[path] + "2\n"})
    assert bool(sides.parts) == (case in SIDES)


@pytest.mark.parametrize(
    ("name", "old", "new", "is_code"),
    [
        ("Makefile", LINKS, LINKS.replace("a.c", "a.c b.c"), True),
        ("pyproject.toml", "[project.scripts]\nlint = 'a:b'\n", "[project.scripts]\n", True),
        ("pyproject.toml", "[tool.basedpyright]\na = 1\n", "[tool.basedpyright]\na = 2\n", False),
        ("Cargo.toml", "[workspace.lints.rust]\na = 1\n", "[workspace.lints.rust]\n", False),
    ],
)
def test_a_part_of_a_file_is_on_its_side(tmp_path, name, old, new, is_code):
    sides = Trial(tmp_path, {name: old}, "make test", venv=False).sides({name: new})
    assert bool(sides.parts) != is_code


UNUSED = {"a.py": "import os\n"}
BUILD = f"build:\n\t{RUFF}\n\tcp a.py out\n"
SILENCED = {
    "a comment": (RUFF, {}, {"a.py": "import os  # noqa: F401\n"}),
    "a comment for the file": (RUFF, {}, {"a.py": "# ruff: noqa\nimport os\n"}),
    "settings in a new file": (
        RUFF,
        {},
        {"pyproject.toml": "[tool.ruff]\nextend-exclude = ['a.py']"},
    ),
    "a task loses its linter": (
        "make build",
        {"Makefile": BUILD},
        {"Makefile": "build:\n\tcp a.py out\n"},
    ),
    "a task ignores a failure": (
        "make build",
        {"Makefile": "build:\n\ttest ! -s a.py\n"},
        {"Makefile": "build:\n\t-test ! -s a.py\n"},
    ),
    "a task loses the one that checks": (
        "make",
        {"Makefile": f"all: lint\nlint:\n\t{RUFF}\n"},
        {"Makefile": f"all:\nlint:\n\t{RUFF}\n"},
    ),
    "a script's linter is told less": (
        "sh style.sh",
        {"style.sh": f"{RUFF}\n"},
        {"style.sh": f"{RUFF} --extend-exclude a.py\n"},
    ),
    "a script ends well": ("sh style.sh", {"style.sh": RUFF}, {"style.sh": f"{RUFF}\nexit 0\n"}),
    "a script stops comparing": (
        "sh same.sh",
        {"same.sh": "cmp a.py /dev/null\n"},
        {"same.sh": "cat a.py\n"},
    ),
    "a task only echoes": (
        "make unit",
        {"Makefile": "unit:\n\t! wc -l a.py | tr -d 0 | egrep [1-9]\n"},
        {"Makefile": "unit:\n\t@echo ok\n"},
    ),
    "a script of any name cannot fail any more": (
        "python size.py",
        {"size.py": "import sys\nif open('a.py').read():\n    sys.exit(1)\n"},
        {"size.py": "# Later.\nprint('ok')\n"},
    ),
    "a project's own linter": (
        "sh tools/check_size.sh a.py",
        {"tools/check_size.sh": "test ! -s $1\n"},
        {"tools/check_size.sh": "test -f $1\n"},
    ),
    "a helper's assertion": (
        "python check.py",
        {
            "check.py": "import helper\nhelper.same(open('a.py').read(), '')\n",
            "helper.py": "def same(a, b):\n    assert a == b\n",
        },
        {"helper.py": "def same(a, b):\n    print(a, b)\n"},
    ),
    "a compiler's strictness": (
        "make",
        {
            "Makefile": "all:\n\ttest ! -s a.py || grep false tsconfig.json\n",
            "tsconfig.json": '{"compilerOptions": {"strict": true}}',
        },
        {"tsconfig.json": '{"compilerOptions": {"strict": false}}'},
    ),
}


@pytest.mark.parametrize(("command", "files", "edits"), SILENCED.values(), ids=SILENCED)
async def test_a_check_that_was_silenced_is_for_a_person(tmp_path, command, files, edits):
    require("make")
    trial, (path,) = Trial(tmp_path, UNUSED | files, command), edits
    assert_graded(await trial.prove(edits), "unproven", "a person must say", path)
    assert_graded(await trial.prove(edits | {"a.py": ""}), "verified")


async def test_a_silenced_suite_verifies_nothing_unless_the_file_is_released(tmp_path):
    trial, edits = Trial(tmp_path, UNUSED, suite=RUFF, venv=False), SILENCED["a comment"][2]
    assert (await trial.prove(edits)).grade == "unproven"
    assert (await trial.prove(edits, ["!a.py"])).grade == "verified"


async def test_a_comment_that_only_moves_silences_nothing(tmp_path):
    trial = Trial(tmp_path, {"a.py": "import os\nimport re  # noqa\n"}, RUFF, venv=False)
    assert_graded(await trial.prove({"a.py": "", "b.py": "import re  # noqa\n"}), "verified")


async def test_a_fix_may_silence_a_linter_about_its_own_new_lines(tmp_path):
    trial = Trial(tmp_path, CALC, PYTEST, Check(name="lint", run=RUFF))
    proof = await trial.prove({"calc.py": f"import os  # noqa: F401\n{FIXED}"})
    assert_graded(proof, "verified", fixed=["test_add"])


async def test_a_build_that_also_lints_may_be_fixed(tmp_path):
    require("make")
    files = {"b.py": "", "Makefile": BUILD}
    trial = Trial(tmp_path, files, "make build", venv=False)
    fixed = BUILD.replace("a.py", "\\\n\t-f b.py")
    assert_graded(await trial.prove({"Makefile": fixed}), "verified")


async def test_a_program_that_gave_up_may_be_written(tmp_path):
    trial = Trial(tmp_path, {"app.py": "import sys\nsys.exit(1)\n"}, "python app.py")
    written = {"app.py": "import sys\nname = sys.argv[0]\nprint(name)\n"}
    assert_graded(await trial.prove(written), "verified")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f():\n    assert legacy()\n", "def f():\n    assert modern()\n"),
        ("a.py", "A = 1\ndef legacy():\n    exit(1)\n", "A = 1\n"),
        ("tools/check_links.py", "legacy()\n", "modern()\n"),
        ("setup.cfg", "[flake8]\nexclude = legacy\n", None),
    ],
)
async def test_checking_code_that_the_check_never_runs_may_change(tmp_path, path, old, new):
    trial = Trial(tmp_path, {path: old}, "! grep -r legacy .", venv=False)
    assert_graded(await trial.prove({path: new}), "verified")


async def test_a_spec_in_python_is_a_test_once_a_runner_lists_it(tmp_path):
    spec = "import calc\ndef it_adds():\n    assert calc.add(1, 2) == 3\n"
    files = {"calc.py": BROKEN, "calc_spec.py": spec}
    trial = Trial(tmp_path, files, f"{PYTEST} -o python_functions=it_ calc_spec.py")
    proof = await trial.prove({"calc_spec.py": spec.replace("3", "-1")})
    assert_graded(proof, "broken", "only because", rewritten=["it_adds"])


@pytest.mark.long
async def test_a_check_may_name_a_test_that_the_change_adds_to_an_old_file(tmp_path):
    old = TESTS.replace("add(1, 2) == 3", "add(0, 0) == 0")
    trial = Trial(tmp_path, {"calc.py": BROKEN, "test_calc.py": old}, f"{PYTEST} -k test_new")
    new = f"{old}\ndef test_new():\n    assert calc.add(1, 2) == 3\n"
    assert_graded(await trial.prove(FIX | {"test_calc.py": new}), "tested", added=["test_new"])


async def test_mending_what_a_linter_finds_in_a_test_breaks_nothing(tmp_path):
    trial = Trial(tmp_path, {"test_a.py": f"import os\n{TESTS}"}, RUFF, venv=False)
    assert_graded(await trial.prove({"test_a.py": TESTS}), "unproven", "needs test_a.py")

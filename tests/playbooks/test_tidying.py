"""Formatting, unused imports, the lint of some files, and Rust."""

import json

import pytest

from tests.playbooks.chore_projects import changed_in
from tests.playbooks.test_lint import Project
from tests.programs import require
from tests.thinking.briefs import fill

UNTIDY = "import sys\nimport os\nprint( f'x', sys, os )\nimport re\n"


@pytest.mark.parametrize(
    ("goal", "tidied"),
    [
        ("format a.py", 'import sys\nimport os\n\nprint(f"x", sys, os)\nimport re\n'),
        ("remove unused imports from a.py", "import sys\nimport os\nprint( f'x', sys, os )\n"),
        (
            "sort the imports in a.py",
            "import os\nimport sys\n\nprint( f'x', sys, os )\nimport re\n",
        ),
        ("fix the lint in a.py", 'import sys\nimport os\n\nprint("x", sys, os)\n'),
    ],
)
def test_it_does_that_one_thing_to_that_one_file(tmp_path, goal, tidied):
    project = Project(tmp_path, {"a.py": UNTIDY, "b.py": UNTIDY}, goal)
    assert "some can be fixed" in project.check(0).stdout
    assert project.path("A").returncode == 0
    assert (project.read("a.py"), project.read("b.py")) == (tidied, UNTIDY)
    assert project.check(0).returncode == 0
    (project.copy / "b.py").write_text(tidied)
    assert "does not name b.py" in project.check(0).stdout


@pytest.mark.long
def test_a_file_whose_unused_import_the_tests_need_is_left_alone(tmp_path):
    files = {
        "plugins.py": "import app\napp.LOADED.append(1)\n",
        "main.py": "import plugins\n",
        "app.py": "import os\nLOADED = []\n",
        "test_it.py": "def test_it():\n    import app, main  # noqa\n    assert app.LOADED\n",
    }
    project = Project(tmp_path, files, "remove unused imports")
    assert "main.py was left as it is: it breaks test_it.py::test_it" in project.path("A").stdout
    assert [project.read(name) for name in ("main.py", "app.py")] == [
        files["main.py"],
        "LOADED = []\n",
    ]


@pytest.mark.network
async def test_a_project_that_uses_black_is_formatted_by_it(engine, tmp_path):
    files = {"requirements-dev.txt": "black==24.8.0\n", "a.py": "x = ( 1 )\n"}
    result = await engine.run("format the code", folder=fill(tmp_path / "p", files), mode="auto")
    assert result.verified and "black 24.8.0" in result.output, result.error


@pytest.mark.network
async def test_prettier_formats_the_named_folder(engine, tmp_path):
    package = json.dumps({"devDependencies": {"prettier": "3.3.3"}})
    files = {"package.json": package, "lib/a.js": "let a=1", "bin/b.js": "let b=1"}
    result = await engine.run("format lib", folder=fill(tmp_path / "p", files), mode="auto")
    assert result.verified, result.error
    assert await changed_in(engine, result) == ["lib/a.js"]


CRATE = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": "use std::fmt;\npub fn total( ) -> u32 {\n    let mut n = 3;\n    return n;\n}\n"
    "#[test]\nfn adds() {\n    assert_eq!(total(), 3);\n}\n"
    "#[test]\nfn rounds() {\n    assert_eq!(total(), 4);\n}\n",
}


@pytest.mark.long
@pytest.mark.parametrize(
    ("goal", "gone"),
    [
        ("fix clippy warnings", {"use std", "return", "mut"}),
        ("remove unused imports", {"use std"}),
        ("cargo fmt", {"( )"}),
    ],
)
async def test_rust_is_tidied_by_its_own_tools(engine, tmp_path, goal, gone):
    require("cargo", "cargo-clippy", "rustfmt")
    folder = fill(tmp_path / "shop", CRATE)
    result = await engine.run(goal, folder=folder, mode="auto")
    assert result.verified, result.error
    assert "1 Rust test passed before, and none was lost. 1 already failed" in result.output
    assert await changed_in(engine, result) == ["src/lib.rs"]
    await engine.apply(result)
    code = (folder / "src/lib.rs").read_text()
    assert {sign for sign in ("use std", "return", "mut", "( )") if sign not in code} == gone


GO = {
    "go.mod": "module shop\ngo 1.18\n",
    "a_test.go": 'package shop\nimport "testing"\nfunc TestAdds(t *testing.T) {}\n'
    "func TestRounds(t *testing.T) { t.Fail() }\n",
}


@pytest.mark.long
@pytest.mark.parametrize(("tool", "files"), [("cargo", CRATE), ("go", GO)])
async def test_compiled_tests_are_run_and_the_failing_ones_named(engine, tmp_path, tool, files):
    require(tool)
    result = await engine.run("run the tests", folder=fill(tmp_path / "shop", files), mode="auto")
    assert (result.status, result.verified) == ("success", False), result.error
    assert f"{tool} test" in result.output and "1 passed, 1 failed" in result.output
    assert "rounds" in result.output.lower().partition("failing, and not fixed")[2]
    assert await changed_in(engine, result) == []

import json

import pytest

from tests.thinking.briefs import fill, think
from xyglue_core.project.folder import Folder
from xyglue_core.project.stacks import read_project

TEST = "def test_a(): ..."
PYTEST = "python3 -m pytest -q"


def package(*scripts, **more):
    return json.dumps({"scripts": dict.fromkeys(scripts, "x"), **more})


CASES = {
    "only dependencies name a framework": (
        {
            "pyproject.toml": '[project]\ndescription = "Django"\ndependencies = ["Flask>=3"]\n'
            '[dependency-groups]\ndev = ["fastapi"]\n[tool.isort]\nprofile = "black"\n',
            "uv.lock": "",
        },
        ("Python (Flask)", ["uv"], [], []),
    ),
    "setup.py": (
        {"setup.py": "setup(install_requires=['celery[redis]', 'click'])", ".flake8": ""},
        ("Python (Celery, Click)", ["pip"], [], ["flake8"]),
    ),
    "saved on Windows": (
        {"requirements.txt": "\ufeffDJANGO==5\r\n", "ruff.toml": "", "tests/test_a.py": TEST},
        ("Python (Django)", ["pip"], [PYTEST], ["ruff check ."]),
    ),
    "a builder is not a package manager": (
        {"pyproject.toml": "[tool.pdm]\ndistribution = true\n[tool.pdm.build]\n"},
        ("Python", ["pip"], [], []),
    ),
    "declarations are not TypeScript": (
        {
            "package.json": package(devDependencies={"typescript": "", "react": "", "eslint": ""}),
            "index.d.ts": "",
            "tools/release/test_notes.py": TEST,
        },
        ("Node", ["npm"], [], ["npx --no eslint ."]),
    ),
    "one level down": (
        {
            "my api/requirements.txt": "fastapi",
            "my api/test_a.py": TEST,
            "my api/.venv/pyvenv.cfg": "",
            "web/package.json": package("test", "lint", dependencies={"react": ""}),
            "web/src/App.tsx": "",
            "examples/package.json": package("test"),
        },
        (
            "Python (FastAPI) in my api/ and Node (React, TypeScript) in web/",
            ["pip", "npm"],
            ["cd 'my api' && .venv/bin/python -m pytest -q", "cd web && npm test"],
            ["cd web && npm run lint"],
        ),
    ),
    "the top speaks for the whole": (
        {"Cargo.toml": "[broken", "web/package.json": package("test")},
        ("Node in web/ and Rust", ["npm", "cargo"], ["cargo test"], ["cargo clippy"]),
    ),
    "npm workspace": (
        {
            "package.json": package(workspaces=["packages/*", "!packages/old"]),
            "packages/a/package.json": package("test", dependencies={"express": ""}),
            "packages/old/package.json": package("lint", dependencies={"vue": ""}),
        },
        ("Node (Express)", ["npm"], ["npm run test --workspaces --if-present"], []),
    ),
    "pnpm workspace": (
        {
            "package.json": package("lint"),
            "pnpm-workspace.yaml": "packages: ['apps/**']",
            "apps/a/b/package.json": package("test"),
        },
        ("Node", ["pnpm"], ["pnpm -r run test"], ["pnpm run lint"]),
    ),
    "uv workspace": (
        {
            "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]',
            "libs/a/pyproject.toml": '[project]\ndependencies = ["polars"]',
            "libs/a/tests/test_a.py": TEST,
        },
        ("Python (Polars)", ["uv"], [PYTEST], []),
    ),
    "Go workspace": (
        {
            "go.work": "go 1.22\nuse (\n\t./api // the service\n)\nuse ./cli\n",
            "api/go.mod": "require (\n\tx.test/labstack/echo/v4 v4.1.0\n"
            "\tx.test/gin-gonic/gin v1.9.0 // indirect\n)",
            "api/a_test.go": "",
            "cli/go.mod": "require x.test/spf13/cobra v1.8.0",
        },
        (
            "Go (Echo, Cobra)",
            ["go"],
            ["go test -v ./api/... ./cli/..."],
            ["go vet ./api/... ./cli/..."],
        ),
    ),
    "Cargo workspace": (
        {
            "Cargo.toml": '[workspace]\nmembers = ["crates/*"]',
            "crates/a/Cargo.toml": '[dependencies]\naxum = "0.8"',
        },
        ("Rust (Axum)", ["cargo"], ["cargo test --workspace"], ["cargo clippy --workspace"]),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_stack_and_its_commands_are_read(tmp_path, case):
    files, expected = CASES[case]
    project = read_project(Folder(fill(tmp_path, files)))
    managers = [stack.package_manager for stack in project.stacks]
    tests = [stack.test_command for stack in project.tested]
    assert (project.describe(), managers, tests, project.lint_commands) == expected


def test_each_nested_project_gets_its_own_check_and_test_files(tmp_path):
    fill(tmp_path, {f"{name}/package.json": package("test") for name in ("a[1]", "b")})
    brief = think("make the tests pass", tmp_path)
    assert [c.name for c in brief.checks] == ["Node tests pass in a[1]", "Node tests pass in b"]
    released = think("update the tests", tmp_path).protect
    assert {r"!/a\[1]/jest.config.*", "!/b/jest.config.*"} <= set(released)

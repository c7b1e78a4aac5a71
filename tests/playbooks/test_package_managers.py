"""Upgrades by each project's own tool. The tools are real, and so are the locks that they write."""

import json
import os
import subprocess

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.playbooks.chore_projects import changed_in, crates, script
from tests.programs import require
from tests.thinking.briefs import fill
from xyglue_core.project.locks import NodeLock, python_versions, toml_packages

BERRY = "npx --yes -p @yarnpkg/cli-dist@4 yarn"


def sh(folder, command):
    variables = {"YARN_NODE_LINKER": "node-modules", "YARN_ENABLE_IMMUTABLE_INSTALLS": "false"}
    env = {name: v for name, v in os.environ.items() if name != "VIRTUAL_ENV"} | variables
    env |= {"POETRY_VIRTUALENVS_CREATE": "false", "PDM_USE_VENV": "false"}
    done = subprocess.run(command, shell=True, cwd=folder, env=env, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


async def upgraded(engine, goal, folder, **options):
    result = await engine.run(goal, folder=folder, mode="auto", **options)
    assert result.verified, [result.error, result.output, *(a.error for a in result.attempts)]
    await engine.apply(result)
    return result


@pytest.mark.parametrize(
    ("old", "kept", "raised"),
    [
        ("^1.0", "^3.1.2", "^3.1.2"),
        ("^3.0", "^3.0", "^3.1.2"),
        ("~3.0", "~3.1.2", "~3.1.2"),
        ("1.0.0", "3.1.2", "3.1.2"),
        ("1.*", "3.*", "3.*"),
        (">=1.0,<2", ">=1.0,<4", ">=3.1.2,<4"),
        ("*", "*", "*"),
    ],
)
def test_poetrys_range_moves_in_its_own_style(old, kept, raised):
    with script("upgrade", "rewriting") as lists:
        assert [lists.moved_poetrys(old, "3.1.2", floor) for floor in (False, True)] == [
            kept,
            raised,
        ]


@pytest.mark.parametrize(
    ("old", "version", "new"),
    [
        ("1", "1.5.0", "1"),
        ("1", "2.5.0", "2"),
        ("0.4", "1.0.9", "1.0"),
        ("0.4.1", "0.5.2", "0.5.2"),
        ("~1.2", "1.3.1", "~1.3"),
        ("=1.2.0", "1.3.1+c", "=1.3.1"),
        ("0.0.1", "0.0.2", "0.0.2"),
    ],
)
def test_cargos_requirement_moves_only_where_it_rules_the_version_out(old, version, new):
    with script("upgrade", "cargo_packages") as cargo:
        assert cargo.restyled(old, version, raise_floor=False) == new


IDNA = "import idna\ndef test_it(): assert idna.__version__.startswith('2.')\n"
PYPROJECTS = {
    "poetry": """[tool.poetry]
package-mode = false
[tool.poetry.dependencies]
python = "^3.10"
idna = "2.8"  # why
[tool.poetry.group.dev.dependencies]
python-dateutil = { version = '2.8.0' }
six = "1.15.0"
""",
    "pdm": """[project]
name = "shop"
version = "1"
requires-python = ">=3.10"
dependencies = ["idna==2.8"]  # why
[dependency-groups]
dev = ['python-dateutil==2.8.0', "six==1.15.0"]
[tool.pdm]
distribution = false
""",
}


@pytest.mark.network
@pytest.mark.parametrize(
    ("tool", "ranges", "check"),
    [
        ("poetry", {'"2.8"': '"^2.8"', 'six = "1.15.0"': ""}, "poetry check --lock"),
        ("pdm", {"idna==2.8": "idna>=2.8,<3", ', "six==1.15.0"': ""}, "pdm lock --check"),
    ],
)
async def test_a_python_lock_is_renewed_by_its_own_tool(engine, tmp_path, tool, ranges, check):
    require(tool)
    folder = fill(tmp_path / "shop", {"pyproject.toml": PYPROJECTS[tool], "test_it.py": IDNA})
    sh(folder, f"{tool} lock")
    for old, new in ranges.items():
        replace(folder / "pyproject.toml", old, new)
    sh(folder, "poetry lock" if tool == "poetry" else "pdm lock --update-reuse")
    before = (folder / "pyproject.toml").read_text()

    result = await upgraded(engine, "update deps", folder)
    assert result.path_used == "B" and "breaks test_it.py::test_it" in result.attempts[0].error
    assert "1 Python test passed before" in result.output
    locked = python_versions((folder / f"{tool}.lock").read_text())
    assert locked["idna"] == ["2.10"] and locked["six"] != ["1.15.0"]
    assert (folder / "pyproject.toml").read_text() == before.replace(
        "2.8.0", *locked["python-dateutil"]
    )
    sh(folder, check)


@pytest.mark.parametrize(("asked", "named"), [("a==1", "2"), ("a>=1,<2", "4"), ("a~=2.0", "2.5")])
def test_a_pin_moves_only_as_far_as_suits_every_python(asked, named):
    versions = [Version(version) for version in ("2", "2.5", "4")]
    with script("upgrade", "locked_packages") as locked:
        assert str(locked._newest_to_name(versions, [Requirement(asked)])) == named


def uv_workspace(folder):
    member = (
        '[project]\nname = "{}"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = {}\n'
    )
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n',
        "libs/a/pyproject.toml": member.format("a", ["idna==2.8"]),
        "libs/a/test_it.py": IDNA,
        "libs/b/pyproject.toml": member.format("b", ["six==1.15.0"]),
        "libs/b/test_it.py": "def test_it(): import six\n",
    }
    require("uv")
    sh(fill(folder, files), "git init -q && uv lock")
    return folder


@pytest.mark.network
async def test_a_uv_workspace_moves_as_one(engine, tmp_path):
    folder = uv_workspace(tmp_path / "shop")
    result = await upgraded(engine, "update deps, no major upgrades", folder)
    assert "2 Python tests passed before" in result.output
    assert "idna==2.10" in (folder / "libs/a/pyproject.toml").read_text()
    assert "1.15.0" not in (folder / "libs/b/pyproject.toml").read_text()
    sh(folder, "uv lock --check")


@pytest.mark.network
async def test_a_run_on_one_package_moves_its_own_and_the_roots_lock(engine, tmp_path):
    folder = uv_workspace(tmp_path / "shop")
    result = await upgraded(engine, "update deps", folder / "libs/b")
    assert await changed_in(engine, result) == ["libs/b/pyproject.toml", "uv.lock"]
    assert python_versions((folder / "uv.lock").read_text())["idna"] == ["2.8"]


@pytest.mark.network
@pytest.mark.parametrize(
    ("tool", "lock", "frozen"),
    [
        ("npm", "package-lock.json", "ci"),
        ("pnpm", "pnpm-lock.yaml", "install --frozen-lockfile"),
        ("yarn", "yarn.lock", "install --frozen-lockfile"),
        (BERRY, "yarn.lock", "install --immutable"),
    ],
)
async def test_a_node_workspace_takes_patches_by_its_own_tool(engine, tmp_path, tool, lock, frozen):
    require(tool.split()[0])

    def package(name, **dependencies):
        scripts = {"test": "node -e \"require('semver')\""}
        return json.dumps(
            {"name": name, "version": "1.0.0", "dependencies": dependencies, "scripts": scripts},
            indent=2,
        )

    sibling = "workspace:*" if tool in ("pnpm", BERRY) else "1.0.0"
    files = {
        "package.json": json.dumps({"private": True, "workspaces": ["libs/*"]}, indent=2),
        "libs/a/package.json": package("xyg-a", semver="5.4.0"),
        "libs/b/package.json": package("xyg-b", semver="6.1.0", **{"xyg-a": sibling}),
    }
    files |= {"pnpm-workspace.yaml": "packages: [libs/*]\n"} if tool == "pnpm" else {}
    folder = fill(tmp_path / "shop", files)
    sh(folder, f"{tool} install")
    replace(folder / "libs/a/package.json", "5.4.0", "^5.4.0")
    if lock == "yarn.lock":
        text = (folder / lock).read_text().replace("semver@5.4.0:", "semver@^5.4.0:")
        (folder / lock).write_text(text.replace('\n"semver@npm:5.4.0"', '\n"semver@npm:^5.4.0"'))
    sh(folder, f"{tool} install {'--no-frozen-lockfile' if tool == 'pnpm' else ''}")
    sh(folder, "rm -rf node_modules libs/*/node_modules .yarn")

    result = await upgraded(engine, "bump deps, patches only", folder)
    assert "test command passed before" in result.output
    locked = NodeLock(lock, (folder / lock).read_text())
    for member, spec in (("libs/a", "^5.4.1"), ("libs/b", "6.1.3")):
        assert f'"semver": "{spec}"' in (folder / member / "package.json").read_text()
        assert locked.version(member, "semver", spec) == spec.lstrip("^")
    sh(folder, f"{tool} {frozen}")


@pytest.mark.network
async def test_one_package_of_pnpms_catalog_moves_to_the_version_asked_for(engine, tmp_path):
    require("pnpm")
    settings = "packages: [a]\ncatalog:\n  semver: 5.4.0  # why\n  ms: '0.7.1'\n"
    member = json.dumps({"name": "xyg-a", "dependencies": {"semver": "catalog:", "ms": "catalog:"}})
    files = {"package.json": "{}", "pnpm-workspace.yaml": settings, "a/package.json": member}
    folder = fill(tmp_path / "shop", files)
    sh(folder, "pnpm install --lockfile-only")
    await upgraded(engine, "upgrade semver to 6.1", folder)
    assert (folder / "pnpm-workspace.yaml").read_text() == settings.replace("5.4.0", "6.1.3")
    sh(folder, "pnpm install --frozen-lockfile")


@pytest.mark.long
@pytest.mark.parametrize("goal", ["update deps", "bump coin"])
async def test_a_cargo_workspace_is_resolved_by_cargo(engine, tmp_path, goal):
    require("cargo")
    manifest = '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\n'
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["shop"]\nexclude = ["vendor"]\nresolver = "2"\n'
        '[workspace.dependencies]\ntill = "1.0"  # why\n',
        "shop/Cargo.toml": manifest + 'till.workspace = true\ncoin = { version = "0.1" }\n',
        "shop/src/lib.rs": "#[test]\nfn total() { assert_eq!(till::N, 1); }\n",
    }
    folder = fill(tmp_path / "shop", files)
    crates(folder, "till 1.0.0 bell", "coin 0.1.0", "bell 1.0.0")
    sh(folder, "cargo generate-lockfile")
    crates(folder, "till 1.2.0 bell", "till 2.0.0", "coin 0.1.5", "coin 0.3.0", "bell 1.1.0")

    result = await upgraded(engine, goal, folder)
    locked = {p["name"]: p["version"] for p in toml_packages((folder / "Cargo.lock").read_text())}
    if goal == "bump coin":
        assert locked == {"shop": "1.0.0", "till": "1.0.0", "coin": "0.3.0", "bell": "1.0.0"}
        assert '{ version = "0.3" }' in (folder / "shop/Cargo.toml").read_text()
    else:
        assert locked == {"shop": "1.0.0", "till": "1.2.0", "coin": "0.1.5", "bell": "1.1.0"}
        assert await changed_in(engine, result) == ["Cargo.lock"]
        assert "till stays at 1.2.0 (newest: 2.0.0): with 2.0.0, it breaks" in result.output
    sh(folder, "cargo metadata --locked --format-version 1")

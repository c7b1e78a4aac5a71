"""A fresh clone, with nothing installed. The index is faked on loopback."""

import pytest

from tests.programs import require
from tests.projects.files import (
    ADDS,
    CHECK,
    SUBTRACTS,
    changed_by,
    commit,
    make,
    notes_of,
    run,
    trust,
    unit_test,
)
from tests.projects.registries import USES_TINYLIB, uses_tinylib
from tests.projects.test_environments import SAYS, virtualenv
from tests.runs.helpers import brief, files_in, run_auto, sh, write
from xyglue import Engine
from xyglue_core.project.folder import Folder
from xyglue_core.project.setup_plan import plan_setup

FIXES = [write("calc.py", ADDS)]
ADDS_UP = unit_test("self.assertEqual(calc.add(1, 2), 3)", "import calc, tinylib")


@pytest.fixture
def calc(project):
    files = {"calc.py": SUBTRACTS, "test_calc.py": ADDS_UP, "requirements.txt": "tinylib\n"}
    return make(project, files)


@pytest.mark.long
async def test_it_is_installed_once_for_each_lock_and_the_brief_says_so(setting_up, index, calc):
    before = files_in(calc)
    waiting = await setting_up.run("Mend add", brief=brief(FIXES), folder=calc)
    assert "was set up with `pip install -r requirements.txt`" in notes_of(waiting)
    assert waiting.brief.baseline.suite[0].failing == 1 and files_in(calc) == before
    result = await setting_up.approve(waiting)
    assert result.verified and await changed_by(setting_up, result) == ["calc.py"]

    index.requests.clear()
    again = await run_auto(setting_up, [sh("python -c 'import tinylib'")], folder=calc)
    assert again.status == "success" and "on an earlier run" in notes_of(again)
    assert not index.requests
    make(calc, {"requirements.txt": "tinylib==1.0\n"})
    assert "was set up" in notes_of(await run_auto(setting_up, [sh("true")], folder=calc))


@pytest.mark.long
async def test_what_one_path_does_to_it_reaches_no_other_and_a_rollback_keeps_it(
    setting_up, index, calc
):
    spoils = [sh("rm .venv/lib/*/site-packages/tinylib.py; false")]
    result = await run_auto(
        setting_up, spoils, [sh("python -c 'import tinylib'"), *FIXES], folder=calc
    )
    assert (result.path_used, result.verified) == ("B", True)


LOCKED = {
    "uv": ("uv lock", "uv sync --frozen --group test"),
    "poetry": ("poetry source add own {}/simple && poetry lock", "poetry install --with test"),
    "pdm": ("pdm lock -G:all && rm -rf .venv .pdm-python", "pdm sync"),
    "pipenv": ("pipenv lock && pipenv --rm", "pipenv sync --dev"),
}


@pytest.mark.long
@pytest.mark.parametrize("tool", LOCKED)
async def test_each_python_tool_installs_from_its_own_lock(setting_up, index, calc, tool):
    require(tool)
    (calc / "requirements.txt").unlink()
    manifest = (
        "[project]\nname = 'calc'\nversion = '1'\nrequires-python = '>=3.9'\n"
        "[dependency-groups]\ntest = ['tinylib']\n"
    ) + {
        "poetry": "[tool.poetry]\npackage-mode = false\n",
        "pdm": "[tool.pdm]\ndistribution = false\n"
        f"[[tool.pdm.source]]\nname = 'pypi'\nurl = '{index.url}/simple'\n",
    }.get(tool, "")
    pipfile = f"[[source]]\nname = 'own'\nurl = '{index.url}/simple'\nverify_ssl = false\n"
    pipfile += "[dev-packages]\ntinylib = '*'\n"
    make(calc, {"Pipfile": pipfile} if tool == "pipenv" else {"pyproject.toml": manifest})
    locks, installs = LOCKED[tool]
    run(calc, "sh", "-c", locks.format(index.url))
    result = await run_auto(setting_up, FIXES, folder=calc)
    assert f"was set up with `{installs}" in notes_of(result) and result.verified, notes_of(result)
    assert await changed_by(setting_up, result) == ["calc.py"]


@pytest.mark.long
@pytest.mark.parametrize("tool", ["npm", "pnpm"])
async def test_a_package_of_a_fresh_monorepo_gets_the_roots_install(
    setting_up, index, project, tool
):
    require(tool)
    needs = {"base": "workspace:*" if tool == "pnpm" else "*", "tinylib": "1"}
    files = {
        "package.json": {"workspaces": ["packages/*"], "private": True},
        **({"pnpm-workspace.yaml": "packages: [packages/*]"} if tool == "pnpm" else {}),
        "packages/base/package.json": {"name": "base", "version": "1.0.0"},
        "packages/base/index.js": "exports.one = 1\n",
        "packages/app/package.json": {"name": "app", "dependencies": needs},
        "packages/app/index.js": "require('tinylib'); exports.two = require('base').one\n",
    }
    app = commit(make(project, files)) / "packages/app"
    check = "node -e 'process.exit(require(\"./\").two - 2)'"
    result = await run_auto(
        setting_up, [sh("sed -i 's/one$/one + 1/' index.js")], checks=[check], folder=app
    )
    assert result.verified, (result.error, result.brief.notes)
    assert not [path for path, _ in index.requests if "base" in path]


@pytest.mark.long
@pytest.mark.parametrize("tool", ["cargo", "go"])
async def test_crates_and_modules_that_the_user_lacks_are_fetched_once(
    setting_up, index, project, home, tool
):
    require(tool)
    run(uses_tinylib(tool, project, home, index), "sh", "-c", USES_TINYLIB[tool].downloads)
    run(home, "rm", "-rf", ".cargo/registry", "go")
    for said in ("was set up with", "on an earlier run"):
        index.requests.clear()
        waiting = await setting_up.run("Look", brief=brief([sh("true")]), folder=project)
        assert said in notes_of(waiting), notes_of(waiting)
        assert waiting.brief.baseline.suite[0].status == "passed"
    assert not index.requests


async def test_a_package_without_its_monorepo_asks_no_index_for_a_sibling(
    setting_up, index, project, monkeypatch
):
    app = {"name": "app", "dependencies": {"base": "*"}}
    make(project, {"package.json": {"workspaces": ["*"]}, "app/package.json": app})
    monkeypatch.setattr("runs.actions.folders.allowed_roots", lambda: [project / "app"])
    await run_auto(setting_up, [sh("true")], folder=project / "app")
    assert not index.requests


@pytest.mark.long
async def test_a_failure_is_named_and_auto_mode_stops(setting_up, index, calc):
    index.pages.clear()
    stopped = await run_auto(setting_up, FIXES, folder=calc)
    assert (stopped.status, stopped.paths_attempted) == ("pending", [])
    assert "could not be set up" in notes_of(stopped) and "requirement tinylib" in notes_of(stopped)


@pytest.mark.long
@pytest.mark.parametrize("why", ["no sandbox", "a token"])
async def test_it_waits_for_approval_where_it_could_do_harm(
    setting_up, index, calc, monkeypatch, why
):
    if why == "a token":
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:made-up-9f8e7d6c@{index.host}/simple")
    engine = Engine(sandbox="off" if why == "no sandbox" else "required")
    waiting = await engine.run("Mend add", brief=brief(FIXES), folder=calc)
    assert "Once you approve, the copy is set up" in notes_of(waiting) and not index.requests
    assert (await engine.approve(waiting)).verified


async def test_nothing_is_installed_where_getting_it_to_run_is_the_goal(setting_up, index, calc):
    check = {"name": "runs", "run": "python3 -m unittest", "proves_setup": True}
    await setting_up.run("Make it run", brief=brief(FIXES, checks=[check]), folder=calc)
    assert not index.requests


@pytest.mark.long
async def test_a_proof_of_anyones_change_sets_the_old_code_up(setting_up, index, calc):
    make(commit(calc), {"calc.py": ADDS})
    assert (await setting_up.prove(folder=calc)).grade == "verified"


async def test_the_projects_own_command_runs_again_where_it_built_from_other_code(engine, project):
    make(project, {".gitignore": "built/\n"})
    trust(project, 'setup = ["mkdir built && cp notes.txt built/", "touch stray"]')
    for text in ("one\n", "two\n"):
        make(project, {"notes.txt": text})
        result = await run_auto(engine, [sh("cat built/*; ls", answers=True)], folder=project)
        assert result.output.startswith(text) and "stray" not in result.output
        assert await engine.diff(result) == b""


async def test_a_link_that_an_install_leaves_in_a_store_uncovers_nothing(engine, project, home):
    make(home, {"private/file": "made-up-credential"})
    make(project, {"Cargo.toml": ""})
    trust(project, f"setup = 'rmdir ~/.cargo/registry && ln -s {home}/private ~/.cargo/registry'")
    looks = sh(f"cat {home}/private/file $CARGO_HOME/registry/file; true", answers=True)
    result = await run_auto(engine, [looks], folder=project, suite=False)
    assert "was set up" in notes_of(result) and result.output.count("No such file") == 2


@pytest.mark.long
async def test_a_check_finds_the_siblings_built(setting_up, project):
    require("npm")
    scripts = {"build": "mkdir -p dist && cp one.js dist/"}
    files = {
        "package.json": {"workspaces": ["base", "app"]},
        ".gitignore": "node_modules\ndist\n",
        "base/package.json": {"name": "base", "main": "dist/one.js", "scripts": scripts},
        "base/one.js": "exports.one = 1\n",
        "app/package.json": {"name": "app", "dependencies": {"base": "*"}},
        "app/index.js": "exports.two = require('base').one\n",
    }
    (make(project, files) / "node_modules").mkdir()
    (project / "node_modules/base").symlink_to("../base")
    check = "node -e 'process.exit(require(\"./\").two - 2)'"
    repairs = [sh("sed -i 's/one$/one + 1/' index.js")]
    result = await run_auto(setting_up, repairs, checks=[check], folder=project / "app")
    assert result.verified and await changed_by(setting_up, result) == ["app/index.js"]
    assert not (project / "base/dist").exists()


@pytest.mark.network
async def test_a_pytest_that_the_lock_lacks_is_added(setting_up, project):
    require("uv")
    manifest = "project = {name = 'calc', version = '1', requires-python = '>=3.9'}\n[tool.uv]\n"
    test = "import calc\ndef test_it():\n    assert calc.add(1, 2) == 3\n"
    make(project, {"pyproject.toml": manifest, "calc.py": SUBTRACTS, "test_calc.py": test})
    run(project, "uv", "lock", "--offline")
    assert (await run_auto(setting_up, FIXES, folder=project)).verified


def test_only_packages_are_asked_for_and_an_odd_marker_is_left_to_pip(project):
    nox = "def test(s):\n s.install('-r', 'tests.in', '-c', 'pins', '-U', 'mock')\n s.run('pytest')"
    make(project, {"requirements.txt": "a; os_name ~= 'posix'\n", "noxfile.py": nox})
    (install,) = plan_setup(Folder(project), "", (), project)
    assert install.title == "`pip install -r requirements.txt mock`"


@pytest.mark.long
async def test_an_install_does_not_keep_the_users_environment_of_that_day(
    setting_up, index, project, tmp_path, monkeypatch
):
    require("npm")
    make(project, {"package.json": {"dependencies": {"tinylib": "1"}}, "tool.py": ""})
    for name in ("first", "second"):
        monkeypatch.setenv("VIRTUAL_ENV", str(virtualenv(tmp_path / name)))
        result = await run_auto(setting_up, [SAYS], folder=project)
        assert result.output.strip() == name
    assert "on an earlier run" in notes_of(result)


@pytest.mark.long
async def test_the_projects_own_command_runs_again_when_what_it_starts_from_changes(
    engine, project, monkeypatch
):
    site = next(virtualenv(project / ".venv").glob("lib/*/site-packages"))
    make(project, {"prepare.sh": "echo a $MODE > .venv/made"})
    monkeypatch.setenv("MODE", "b")
    trust(project, "setup = 'sh prepare.sh'\nenv = ['MODE']")

    async def seen():
        looks = sh("cat .venv/made; python -c 'import only_here as o; print(o.WORD)'", answers=True)
        result = await run_auto(engine, [looks], folder=project)
        return result.output.split(), "on an earlier run" in notes_of(result)

    assert [await seen(), await seen()] == [(["a", "b", ".venv"], kept) for kept in (False, True)]
    make(site, {"only_here.py": "WORD = 'upgraded'"})
    assert await seen() == (["a", "b", "upgraded"], False)
    make(project, {"prepare.sh": "echo c $MODE > .venv/made"})
    assert await seen() == (["c", "b", "upgraded"], False)
    monkeypatch.setenv("MODE", "d")
    assert await seen() == (["c", "d", "upgraded"], False)
    assert not (project / ".venv/made").exists()


@pytest.mark.long
@pytest.mark.parametrize("has_a_build", [False, True])
async def test_what_the_projects_own_command_builds_is_built_from_the_change(
    engine, project, has_a_build
):
    test = unit_test("assert calc.ONE == 1", "from built import calc")
    code = {"calc.py": f"{SUBTRACTS}ONE = 1\n"}
    make(project, code | {".gitignore": "built/\n", "test_calc.py": test})
    make(project / "built", code if has_a_build else {})
    trust(project, "setup = 'mkdir -p built && cp calc.py built/'\nnetwork = ['localhost:9']")
    paths = ([write("calc.py", f"{ADDS}ONE = {one}\n")] for one in (2, 1))
    result = await run_auto(engine, *paths, checks=[CHECK], folder=project)
    assert [attempt.proof.grade for attempt in result.attempts] == ["broken", "verified"]
    assert await changed_by(engine, result) == ["calc.py"]


@pytest.mark.long
@pytest.mark.parametrize("tool", ["npm", "pnpm"])
async def test_what_an_install_prepares_is_built_from_the_change(setting_up, index, project, tool):
    require(tool)
    scripts = {"prepare": "mkdir -p dist && cp one.js dist/", "test": "node --test"}
    test = (
        "require('node:test')('one', () => require('node:assert').equal(require('./dist/one'), 1))"
    )
    manifest = {"scripts": scripts, "dependencies": {"tinylib": "1"}}
    files = {
        ".gitignore": "dist/\nnode_modules/\n",
        "one.js": "module.exports = 1",
        "one.test.js": test,
    }
    commit(make(project, files | {"package.json": manifest}))
    run(
        project,
        tool,
        "install",
        "--lockfile-only" if tool == "pnpm" else "--package-lock-only",
        "--ignore-scripts",
    )
    paths = ([write("one.js", f"module.exports = {one} // changed")] for one in (2, 1))
    result = await run_auto(setting_up, *paths, checks=["grep changed one.js"], folder=project)
    assert [attempt.proof.grade for attempt in result.attempts] == ["broken", "verified"]


@pytest.mark.long
async def test_a_failed_install_does_not_stop_tests_that_do_without_it(setting_up, index, calc):
    index.pages.clear()
    make(calc, {"test_calc.py": unit_test("assert calc.add(1, 2) == 3", "import calc")})
    result = await run_auto(setting_up, FIXES, folder=calc)
    assert result.verified and "could not be set up" in notes_of(result)


@pytest.mark.long
async def test_a_heal_installs_what_a_package_declares_from_the_root(engine, index, project):
    require("npm")
    files = {
        "package.json": {"workspaces": ["packages/*"]},
        "packages/base/package.json": {"name": "base", "version": "1.0.0"},
        "packages/app/package.json": {"name": "app", "dependencies": {"base": "*", "tinylib": "1"}},
        "packages/app/index.js": "require('tinylib')\n",
    }
    app = make(project, files) / "packages/app"
    result = await run_auto(engine, [sh("node index.js")], folder=app)
    assert result.status == "success", result.error
    assert not [path for path, _ in index.requests if "base" in path]


@pytest.mark.parametrize(("suite", "grade"), [("true", "unproven"), ("make -s", "verified")])
async def test_a_change_to_an_extension_that_nothing_builds_anew_is_unproven(
    engine, project, suite, grade
):
    built = {"fast.c": "int one;\n", "fast.abi3.so": "", ".gitignore": "*.so\n", "Makefile": "a:\n"}
    make(project, {"calc.py": SUBTRACTS, **built})
    steps = [*FIXES, write("fast.c", "broken\n")]
    result = await run_auto(engine, steps, checks=[CHECK], folder=project, suite=suite)
    assert result.proof.grade == grade

"""A run on one package of a workspace."""

import pytest

from tests.programs import require
from tests.projects.files import changed_by, commit, make, run, unit_test
from tests.runs.helpers import agent, brief, call, run_auto, sh, write
from xyglue import Engine
from xyglue_core.project.workspaces import workspace_root
from xyglue_core.proof.suite import suite_in

TEST = {"scripts": {"test": "node --test"}}
FIXED = "exports.add = (a, b) => a + b\nexports.one = require('base').one\n"
ADDS = "node -e \"process.exit(require('./').add(1, 2) === 3 ? 0 : 1)\""


def js_test(name, expression):
    return f"require('node:test')('{name}', () => require('assert').ok({expression}))\n"


@pytest.fixture
def calc(project):
    """app needs calc, which needs base. Nothing needs other."""
    require("npm")
    files = {
        "package.json": {"workspaces": ["packages/*"], "private": True},
        ".gitignore": "node_modules\n",
        "AGENTS.md": "Speak of marmalade.\n",
        "packages/base/package.json": {"name": "base"},
        "packages/base/index.js": "exports.one = 1\n",
        "packages/calc/package.json": {"name": "calc", "dependencies": {"base": "*"}, **TEST},
        "packages/calc/index.js": FIXED.replace("+", "-"),
        "packages/calc/a.test.js": js_test("loads", "require('./').add"),
        "packages/app/package.json": {"name": "app", "dependencies": {"calc": "*"}, **TEST},
        "packages/app/a.test.js": js_test("has one", "require('calc').one === 1"),
        "packages/other/package.json": {"name": "other", **TEST},
        "packages/other/index.js": "exports.two = 2\n",
        "packages/other/a.test.js": js_test("has two", "require('./').two === 2"),
    }
    (make(project, files) / "node_modules").mkdir()
    for name in ("base", "calc"):
        (project / "node_modules" / name).symlink_to(f"../packages/{name}")
    return commit(project, "Begin the monorepo") / "packages/calc"


async def test_it_has_its_siblings_and_history_and_applies_in_place(engine, calc):
    steps = [
        sh("git log --format=%s; cat ../base/index.js", answers=True),
        write("index.js", FIXED),
    ]
    result = await run_auto(engine, steps, checks=[ADDS], folder=calc)
    assert result.verified, result.error
    assert "Begin the monorepo" in result.output and "exports.one = 1" in result.output
    assert result.brief.suite == ["npm test", "cd ../app && npm test"] and result.proof.passing == 2
    assert await changed_by(engine, result) == ["packages/calc/index.js"]
    await engine.apply(result)
    assert (calc / "index.js").read_text() == FIXED
    await engine.undo(result)
    assert run(calc, "git", "status", "--short") == ""
    run(calc.parents[2], "git", "clone", "project", "clone")
    await engine.apply(result, to=(elsewhere := calc.parents[2] / "clone/packages/calc"))
    assert (elsewhere / "index.js").read_text() == FIXED


@pytest.mark.long
async def test_a_change_that_breaks_a_dependent_or_a_sibling_is_broken(engine, calc):
    drops_one = [write("index.js", "exports.add = (a, b) => a + b\n")]
    strays = [write("index.js", FIXED), write("../other/index.js", "exports.two = 3\n")]
    result = await run_auto(engine, drops_one, strays, checks=[ADDS], folder=calc)
    assert [attempt.proof.tests.regressed for attempt in result.attempts] == [
        ["packages/app/a.test.js::has one"],
        ["packages/other/a.test.js::has two"],
    ]


async def test_tools_and_patterns_start_in_the_package_and_stop_at_the_root(engine, calc):
    looks = call("grep", params={"pattern": "two = ", "path": ".."}, answers=True)
    paths = [write("../../../out.txt", "")], [write("index.js", FIXED)], [looks]
    given = brief(*paths, suite=False, protect=["/index.js", "../base/*.js"])
    result = await engine.run("Look", brief=given, folder=calc, mode="auto")
    assert "outside the working copy" in result.attempts[0].error
    assert result.attempts[1].proof.protected == ["packages/calc/index.js"]
    assert result.output.startswith("../other/index.js:1:")
    assert not [note for note in result.brief.notes if "matches no file" in note]


async def test_a_model_is_told_where_it_is(engine, model, calc):
    model.set_script(["Done."])
    await Engine().run("Look", brief=brief([agent()], suite=False), folder=calc, mode="auto")
    told = str(model.requests[0].body)
    assert "packages/calc in a monorepo" in told and "Speak of marmalade." in told


@pytest.mark.long
@pytest.mark.parametrize("form", [None, [], ["--relative"]])
async def test_anyones_change_to_a_package_is_proven_with_its_dependents(engine, calc, form):
    (calc / "index.js").write_text("exports.add = (a, b) => a + b\n")
    given = {}
    if form is not None:
        given["diff"] = run(calc, "git", "diff", *form).encode()
        run(calc, "git", "checkout", ".")
    proof = await engine.prove(folder=calc, **given)
    assert proof.tests.regressed == ["packages/app/a.test.js::has one"]


@pytest.mark.long
async def test_a_follow_up_stays_in_the_package(engine, calc):
    first = await run_auto(engine, [write("index.js", FIXED)], checks=[ADDS], folder=calc)
    second = await run_auto(engine, [write("NEWS", "Adds.\n")], follows=first.id)
    await engine.apply(first)
    await engine.apply(second)
    assert (calc / "NEWS").read_text() == "Adds.\n"


async def test_a_root_that_runs_may_not_use_is_left_out(engine, calc, monkeypatch):
    monkeypatch.setattr("runs.actions.folders.allowed_roots", lambda: [calc])
    result = await engine.run(
        "Look", brief=brief([sh("ls ../base")], suite=False), folder=calc, mode="auto"
    )
    assert "No such file" in result.error


def _pom(name, more=""):
    return f"<parent><artifactId>top</artifactId></parent><artifactId>{name}</artifactId>{more}"


WORKSPACES = {
    "pnpm, with a package that is built": (
        {
            "pnpm-workspace.yaml": "packages:\r\n  - 'libs/**'\r\n  - '!**/test/**'\r\n",
            "libs/a/package.json": {
                "name": "a",
                "main": "./dist/a.js",
                "scripts": {"test": "t", "build": "b"},
            },
            "libs/x/b/package.json": {"name": "b", "devDependencies": {"a": "workspace:*"}, **TEST},
            "libs/a/test/f/package.json": {"name": "f", "dependencies": {"a": "*"}, **TEST},
        },
        ["pnpm run build", "pnpm test", "cd ../x/b && pnpm test"],
    ),
    "yarn, with tests at the root only": (
        {
            "package.json": {"workspaces": {"packages": ["./{libs,apps}/*/"]}, **TEST},
            "yarn.lock": "",
            "libs/a/package.json": {"name": "a"},
            "libs/a/a.test.js": "",
        },
        ["cd ../.. && yarn test"],
    ),
    "uv": (
        {
            "pyproject.toml": "dependency-groups.dev = ['pytest']\n"
            "tool.uv.workspace = {members = ['libs/*'], exclude = ['libs/d']}",
            "libs/a/pyproject.toml": "project.name = 'My_A'",
            "libs/b/pyproject.toml": "project = {name = 'b', dependencies = ['my-a>=1']}",
            "libs/c/pyproject.toml": "project.name = 'c'\ndependency-groups.test = ['b']",
            "libs/d/pyproject.toml": "project = {name = 'd', dependencies = ['my-a']}",
            **{f"libs/{name}/tests/test_it.py": "" for name in "abcd"},
        },
        [f"{cd}python3 -m pytest -q" for cd in ("", "cd ../b && ", "cd ../c && ")],
    ),
    "Cargo, with a renamed dependency": (
        {
            "Cargo.toml": "workspace = {members = ['libs/*'], dependencies.z.package = 'a'}",
            "libs/a/Cargo.toml": "package.name = 'a'",
            "libs/b/Cargo.toml": "package.name = 'b'\ndev-dependencies.z.workspace = true",
            "libs/c/Cargo.toml": "package.name = 'c'",
        },
        ["cargo test", "cd ../b && cargo test"],
    ),
    "Go": (
        {
            "go.work": "use (\n\t./libs/a // Adds.\n\t./libs/b\n)\n",
            "libs/a/go.mod": "module example.com/a\n",
            "libs/a/a_test.go": "",
            "libs/b/go.mod": "module example.com/b\n",
            "libs/b/b_test.go": 'package b\nimport "example.com/a/inner"\n',
        },
        ["go test -v ./...", "cd ../b && go test -v ./..."],
    ),
    "Maven": (
        {
            "pom.xml": "<module>libs/a</module><module>libs/b</module><module>libs/c</module>",
            "libs/a/pom.xml": _pom("a"),
            "libs/a/src/test/A.java": "",
            "libs/b/pom.xml": _pom("b", "<dependency><artifactId>a</artifactId></dependency>"),
            "libs/c/pom.xml": _pom("c", "<!-- <artifactId>a</artifactId> -->"),
        },
        ["cd ../.. && mvn -B --fail-at-end test --projects libs/a,libs/b --also-make"],
    ),
}


@pytest.mark.parametrize("kind", WORKSPACES)
def test_each_kind_of_workspace_gives_the_tests_that_a_package_can_break(kind, project):
    files, suite = WORKSPACES[kind]
    make(project, files | {"libs/a/src/x": "", "docs/x": ""})
    assert workspace_root(project / "libs/a") == workspace_root(project / "libs/a/src") == project
    assert workspace_root(project / "docs") is workspace_root(project) is None
    assert suite_in(project, "libs/a") == suite


def test_a_repository_inside_a_workspace_stands_alone(project):
    make(project, WORKSPACES["uv"][0] | {"libs/a/.git/HEAD": ""})
    assert workspace_root(project / "libs/a") is None


def test_a_change_to_the_roots_settings_tests_every_package_and_one_to_its_lock_does_not(project):
    make(project, WORKSPACES["Cargo, with a renamed dependency"][0])
    assert len(suite_in(project, "libs/a", ["Cargo.lock", "README.md"])) == 2
    for changed in ("Cargo.toml", "shared/clock.rs"):
        assert "cd ../c && cargo test" in suite_in(project, "libs/a", [changed])


def test_the_roots_own_tests_count_though_it_declares_no_package(project):
    make(project / "py", WORKSPACES["uv"][0] | {"tests/test_all.py": ""})
    assert suite_in(project / "py", "libs/c")[-1] == "cd ../.. && python3 -m pytest -q tests"
    root = {"package.json": {"workspaces": ["a"], **TEST}, "test/all.js": ""}
    make(project / "js", root | {"a/package.json": {"name": "a", **TEST}})
    assert suite_in(project / "js", "a") == ["npm test", "cd .. && npm test"]


def test_a_package_keeps_its_tests_in_another_language(project):
    files = {"package.json": {"workspaces": ["a"]}, "a/package.json": {"name": "a", **TEST}}
    make(project, files | {"a/Cargo.toml": "package.name = 'a'"})
    assert suite_in(project, "a") == ["npm test", "cargo test"]


@pytest.mark.parametrize("manifest", ["package.json", "requirements.txt"])
def test_a_project_of_its_own_inside_a_member_stands_alone(project, manifest):
    files = {"package.json": {"workspaces": ["a"]}, "a/package.json": {"name": "a", **TEST}}
    make(project, files | {f"a/tools/own/{manifest}": "{}", "a/tools/own/src/x": ""})
    assert workspace_root(project / "a/tools") == project
    assert workspace_root(project / "a/tools/own") is None
    assert workspace_root(project / "a/tools/own/src") is None


BEHIND_A_TASK_RUNNER = {
    "just": ({"justfile": "x := 'test:'\n\n@test *args: build\n  ./t {{args}}\n"}, "just test"),
    "just, beside a Makefile with no tests": (
        {"Justfile": "test:\n", "Makefile": "a:\n"},
        "just test",
    ),
    "tox": (
        {
            "setup.py": "",
            "tox.ini": "[testenv]\nsetenv =\n  MODE = a b\n  X = {envtmpdir}\ncommands =\n"
            "  python -m pip check\n"
            "  coverage run -p {toxinidir}/run_tests.py \\\n {posargs:all}\n",
        },
        "MODE='a b' python3 ./run_tests.py all",
    ),
    "tox with pytest": (
        {
            "pyproject.toml": "tool.tox.env_run_base.commands = "
            "[['pytest', '--cov', 'a', '--ds=tests.settings', '{posargs}']]",
            "tests/test_a.py": "",
        },
        "python3 -m pytest -q --ds=tests.settings",
    ),
    "nox": (
        {
            "setup.py": "",
            "noxfile.py": "def tests(s):\n  s.install('.')\n"
            "  s.run('django-admin', 'test', *s.posargs, env={'DJANGO_SETTINGS_MODULE': 't'})\n",
        },
        "DJANGO_SETTINGS_MODULE=t django-admin test",
    ),
    "tox with a linter first, and two runs": (
        {
            "setup.py": "",
            "tox.ini": "[testenv]\ncommands =\n python -m flake8 src tests\n"
            " django-admin check --settings=tests.a\n"
            " python -Wd -m django test --settings=tests.a\n"
            " django-admin test --settings=tests.b\n",
        },
        "python3 -Wd -m django test --settings=tests.a && django-admin test --settings=tests.b",
    ),
    "tox in another folder": (
        {
            "setup.py": "",
            "tox.ini": "[testenv]\nchangedir = {toxinidir}/tests\ncommands = python runtests.py\n"
            "setenv =\n PYTHONPATH = {toxinidir}\n PATH = bin:{env:PATH:}\n DB = {env:DB:sqlite}\n",
        },
        'cd tests && PYTHONPATH=.. DB="${DB-sqlite}" python3 runtests.py',
    ),
    "nox with a word that is computed": (
        {
            "test_a.py": "def test_a(): pass",
            "noxfile.py": "def tests(s):\n  s.run('python', '-m', 'unittest', '-k', WHICH)\n",
        },
        "python3 -m pytest -q",
    ),
    **{
        f"tox with {command}, which is no better than the usual": (
            {"test_a.py": unit_test("pass"), "tox.ini": f"[testenv]\ncommands = {command}\n"},
            "python3 -m unittest",
        )
        for command in ("python setup.py test", "nose2 -v", "python -m unittest test_a.T")
    },
    "Gradle": ({"app/src/test/A.kt": "", "settings.gradle.kts": ""}, "gradle --continue test"),
}


@pytest.mark.parametrize("kind", BEHIND_A_TASK_RUNNER)
def test_tests_behind_a_task_runner_are_found(kind, project):
    files, command = BEHIND_A_TASK_RUNNER[kind]
    assert suite_in(make(project, files)) == [command]

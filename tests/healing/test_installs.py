"""Healing installs unasked only what the project declares, and only with the project's own tool."""

import json
import os

import pytest

from healing.library.confidence import add_learned
from healing.pattern import PatternSpec
from runs.journal.thread import in_database
from tests.programs import require
from tests.runs.helpers import events_of, sh, write

NEEDS_UTILS = "node -e 'require(\"@acme/utils\")'"
IMPORTS = "python -c 'import tinylib'"


def package(**fields):
    return json.dumps({"version": "1.0.0", **fields})


@pytest.fixture
def registry(scene):
    require("npm")
    service = scene.service(404)
    scene.env(NPM_CONFIG_REGISTRY=service.url)
    return service


def fake_tool(scene, name, then):
    """A package manager that only does what the test needs of it."""
    (scene.root / "tools").mkdir()
    (scene.root / "tools" / name).write_text(f"#!/bin/sh\n{then}\n")
    (scene.root / "tools" / name).chmod(0o755)
    scene.env(PATH=f"{scene.root / 'tools'}:{os.environ['PATH']}")


async def commands_of_heals(scene, result):
    calls = await events_of(scene.engine(), result, "call_started")
    return [call.params["command"] for call in calls]


async def test_a_member_without_its_workspace_asks_no_registry_for_its_sibling(
    scene, registry, monkeypatch
):
    scene.file("package.json", package(workspaces=["packages/*"]))
    scene.file("packages/utils/package.json", package(name="@acme/utils", private=True))
    scene.file("packages/app/package.json", package(dependencies={"@acme/utils": "*"}))
    scene.folder /= "packages/app"
    monkeypatch.setattr("runs.actions.folders.allowed_roots", lambda: [scene.folder])
    result = await scene.run(sh(NEEDS_UTILS))
    assert (result.status, result.heal_count, registry.requests) == ("failed", 0, [])


@pytest.mark.long
async def test_at_the_top_of_a_workspace_a_member_is_linked_and_not_fetched(scene, registry):
    scene.file("package.json", package(workspaces=["packages/*"]))
    scene.file("packages/utils/package.json", package(name="@acme/utils", private=True))
    scene.file("packages/utils/index.js", "")
    scene.file("packages/app/package.json", package(name="app", dependencies={"@acme/utils": "*"}))
    result = await scene.run(sh(NEEDS_UTILS))
    assert (result.status, result.heal_count, registry.requests) == ("success", 1, [])


@pytest.mark.parametrize(("lock", "tool"), [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")])
async def test_a_node_project_is_installed_by_its_own_tool(scene, lock, tool):
    require("node")
    scene.file("package.json", package(dependencies={"@acme/utils": "1"}))
    scene.file(lock, "")
    fake_tool(scene, tool, "mkdir -p node_modules/@acme && touch node_modules/@acme/utils.js")
    result = await scene.run(sh(NEEDS_UTILS))
    assert result.status == "success"
    assert await commands_of_heals(scene, result) == [f"{tool} install --frozen-lockfile"]


async def test_a_package_that_uv_takes_from_a_folder_is_not_asked_of_an_index_by_pip(scene):
    sources = '[tool.uv.sources]\ntinylib = { path = "libs/tinylib" }\n'
    scene.file("pyproject.toml", f'[project]\ndependencies = ["tinylib"]\n{sources}')
    fake_tool(scene, "uv", "exit 1")
    (command,) = await commands_of_heals(scene, await scene.run(sh(IMPORTS)))
    assert command.startswith("uv sync")


@pytest.mark.long
async def test_an_extra_that_names_the_project_itself_does_not_fetch_it(scene):
    scene.wheel("tinylib")
    scene.virtualenv()
    extras = '[project.optional-dependencies]\ntest = ["Shop[fast]", "tinylib"]\n'
    scene.file("pyproject.toml", f'[project]\nname = "shop"\n{extras}')
    result = await scene.run(sh(IMPORTS))
    assert await commands_of_heals(scene, result) == ["python -m pip install tinylib"]


async def test_a_name_that_a_pattern_takes_from_an_error_is_always_a_question(scene):
    call = {"params": {"command": "pip install <<name>>"}, "network": "packages"}
    pattern = {"key": "plugin", "name": "A plugin", "match": r"needs the plugin (?P<name>\w+)"}
    spec = PatternSpec.model_validate(pattern | {"fix": {"kind": "calls", "calls": [call]}})
    await in_database(lambda: add_learned(spec, example="", run_id="", supervised=False, most=9))
    asking = await scene.run(sh("echo needs the plugin tinylib; false"), allow=["shell_exec"])
    assert "guessed" in asking.waiting_for.reason


@pytest.mark.long
async def test_a_proof_installs_what_a_change_declares_and_nothing_else(scene):
    scene.wheel("tinylib")
    scene.virtualenv()
    scene.file("requirements.txt", "")
    scene.settings["max_heals_per_step"] = 0
    declared = await scene.run(write("requirements.txt", "tinylib\n"), checks=[IMPORTS])
    assert declared.verified, declared.error
    install = sh("python -m pip install tinylib && touch done", network="packages")
    undeclared = await scene.run(install, checks=[IMPORTS])
    assert undeclared.proof.grade == "broken" and "tinylib" in undeclared.error
    misspelt = await scene.run(write("requirements.txt", "tinylip\n"), checks=["true"])
    assert "The install from requirements.txt fails" in misspelt.error


async def test_what_a_model_declares_is_installed_only_after_a_question(scene):
    scene.file("requirements.txt", "")
    steps = [write("requirements.txt", "tinylib\n")]
    asking = await scene.run(*steps, checks=["test -s requirements.txt"], source="model")
    assert "-r ./requirements.txt" in asking.waiting_for.params["command"]
    result = await scene.engine().answer(asking, "deny")
    assert result.proof.grade == "unproven" and "was not tried" in result.unverified_because


@pytest.mark.long
async def test_a_declared_package_that_a_check_lacks_is_installed_for_the_baseline_too(scene):
    scene.wheel("tinylib")
    scene.virtualenv()
    scene.file("requirements.txt", "tinylib\n")
    result = await scene.run(write("unrelated", ""), checks=[IMPORTS])
    assert (result.heal_count, result.proof.grade) == (1, "unproven")
    assert result.proof.checks[0].before == "passed"

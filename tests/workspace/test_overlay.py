"""A copy that shares folders with its capture cannot be told from a plain one."""

import asyncio
import os
import random
import re
import tarfile
from dataclasses import replace
from functools import partial

import pytest

from tests.programs import missing
from tests.runs.helpers import xyglue
from tests.workspace.folders import FOLDER, Link, Script, as_ordinary_user, repository, state, write
from tests.workspace.test_dependencies import BROKEN, install_by_hand
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import probe_sandbox, why_no_overlays
from xyglue_core.environment.settings import CommandSettings
from xyglue_core.proof.copies import Copies
from xyglue_core.workspace.workspace import Workspace

FILES = {
    "top.txt": "top",
    "src/a.py": "a",
    "src/deep/b.py": "b",
    "link": Link("src/a.py"),
    "empty": FOLDER,
    "node_modules/left/index.js": "left",
    "node_modules/left/lib/pad.js": "pad",
    "node_modules/right/cli.js": Script("#!/bin/sh\necho right\n"),
    "node_modules/.bin/right": Link("../right/cli.js"),
    "web/app.js": "app",
    "web/node_modules/up/index.js": "up",
}
COMMANDS = [
    "echo more >> node_modules/left/index.js",
    "rm node_modules/left/lib/pad.js",
    "rm -r node_modules/left",
    "rm -r node_modules/left && mkdir node_modules/left && touch node_modules/left/new.js",
    "rm -r node_modules/right && ln -s left node_modules/right",
    "rm -r node_modules",
    "rm -r node_modules && mkdir node_modules && touch node_modules/only.js",
    "rm -r node_modules && echo file > node_modules",
    "mkdir -p node_modules/.cache && echo hit > node_modules/.cache/entry",
    "chmod 700 node_modules/left && chmod +x node_modules/left/index.js",
    "mv node_modules/left node_modules/moved",
    "rm -r web",
    "rm -r web && mkdir -p web/node_modules",
    "rm -r web && ln -s src web",
    "mv web site",
    "rm top.txt web/app.js",
    "mv src lib",
    "rm -r src/deep && echo new > src/new.py",
]
VIEW = (
    "find . -mindepth 1 -printf '%y %m %P %l\\n' | sort; "
    'find . -type f | sort | while read -r file; do cat "$file"; done'
)


def require_overlays(folder):
    sandbox = probe_sandbox().sandbox or missing("a sandbox")
    if problem := why_no_overlays(sandbox, folder):
        missing(f"a sandbox with overlay mounts ({problem})")
    return sandbox


def environment_of(copy):
    sandbox = require_overlays(copy.overlay.base.parents[1])
    settings = CommandSettings(copies="shared")
    return Environment(copy.path, copy.home, sandbox, settings=settings, overlay=copy.overlay)


async def run(copy, command):
    return await environment_of(copy).run(command)


async def view(copy):
    return (await run(copy, VIEW)).output


@pytest.fixture
def captured(project, workspace):
    write(project, FILES)
    workspace.capture(project)
    return workspace


def sequences(count):
    chance = random.Random(20)
    return [*([one] for one in COMMANDS), *(chance.sample(COMMANDS, 4) for _ in range(count))]


def shared_copy(workspace, name="A"):
    """With checkpoints as a path's has, and sharing as much as a proof's."""
    copy = workspace.copy(name)
    copy.clone = partial(copy.clone, nested=True)
    copy.create(environment_of(copy).shares)
    return copy


async def compare_with_a_plain_copy(workspace, commands, *, checkpoints):
    plain, shared = workspace.fresh_copy("plain"), shared_copy(workspace)
    assert not (shared.path / "node_modules/left").exists()
    for command in commands:
        results = [await run(copy, command) for copy in (plain, shared)]
        assert results[0].ok == results[1].ok, (commands, results)
        assert await view(shared) == await view(plain), commands
        assert not checkpoints or shared.checkpoint() == plain.checkpoint(), commands
    return plain, shared


@pytest.mark.long
@pytest.mark.parametrize("checkpoints", [False, True])
async def test_commands_see_the_same_and_so_does_a_filled_copy(captured, project, checkpoints):
    before = state(captured.origin_path, times=True), state(project, times=True)
    for commands in sequences(6):
        plain, shared = await compare_with_a_plain_copy(captured, commands, checkpoints=checkpoints)
        shared.overlay.fill()
        assert state(shared.path) == state(plain.path) and not shared.overlay.shared(), commands
    assert (state(captured.origin_path, times=True), state(project, times=True)) == before


@pytest.mark.long
async def test_a_rollback_gives_the_same(captured):
    for commands in sequences(4):
        copies = await compare_with_a_plain_copy(captured, commands, checkpoints=True)
        for tree in (captured.start_tree, copies[0].checkpoint()):
            for copy in copies:
                copy.rollback(tree)
            assert await view(copies[0]) == await view(copies[1]), commands


@pytest.mark.long
async def test_a_proofs_copy_is_reset_or_else_replaced(captured):
    copies, names = Copies(captured), set()
    fresh = await view(plain := captured.fresh_copy("plain"))
    for command in COMMANDS:
        copy = copies.take(to_keep=True, shares=environment_of(plain).shares)
        assert copy.files.overlay.shared() and await view(copy.files) == fresh, command
        await run(copy.files, command)
        names.add(copy.files.name)
        copies.give_back(copy)
    assert 1 < len(names) < len(COMMANDS)


def test_what_a_path_might_rename_or_search_is_its_own(project, workspace):
    repository(project, {"tracked/node_modules/a/index.js": "a"})
    write(project, FILES)
    workspace.capture(project)
    copy = workspace.copy("A")
    assert {*copy.to_share(bool)} == {"node_modules"}
    assert {*copy.to_share(bool, nested=True)} == {"node_modules", "web/node_modules"}


@pytest.mark.parametrize("then", ["", "&& mkdir node_modules/left"])
async def test_a_checkpoint_leaves_no_mark_that_a_backup_would_lose(captured, then):
    copy = shared_copy(captured)
    await run(copy, "touch node_modules/new.js")
    copy.checkpoint()
    assert copy.overlay.shared()
    await run(copy, f"rm -r node_modules/left {then}")
    copy.checkpoint()
    assert not copy.overlay.shared() and (copy.path / "node_modules/right/cli.js").exists()
    assert not [path for path in state(copy.path) if "left/" in path]


async def test_a_fill_that_was_cut_short_is_finished(captured, monkeypatch):
    copy = shared_copy(captured)
    await run(copy, "rm node_modules/left/index.js")
    with monkeypatch.context() as patch:
        patch.setattr(copy.overlay, "_remove_whiteouts", lambda: None)
        copy.overlay.fill()
    assert (copy.path / "node_modules/left/index.js").is_char_device()
    copy.rollback(captured.start_tree)
    assert os.listdir(copy.path / "node_modules/left") == ["lib"]  # noqa: PTH208


@pytest.mark.parametrize("style", ["pth", "finder"])
async def test_a_shared_virtualenv_belongs_to_its_copy(project, workspace, style):
    install_by_hand(project, project / ".venv", style)
    workspace.capture(project)
    first, second = workspace.copy("A"), workspace.copy("B")
    first.create(environment_of(first).shares)
    second.create(environment_of(second).shares)
    write(first.path, BROKEN)
    assert [(await run(copy, "shop")).output for copy in (first, second)] == [
        "broken\n",
        "original\n",
    ]
    assert first.overlay.shared() and second.overlay.shared()


async def test_after_a_refused_rename_the_same_command_works(captured):
    copy = shared_copy(captured)
    rename = """python3 -c 'import os; os.rename("web", "site")'"""
    refused = await run(copy, rename)
    assert not refused.ok and "it will work now" in refused.output and copy.overlay.refused_a_rename
    assert (await run(copy, rename)).ok
    assert (copy.path / "site/node_modules/up/index.js").read_text() == "up"


@pytest.mark.parametrize("change", [{"sandbox": None}, {"network": True}])
async def test_it_is_filled_for_a_command_that_cannot_use_a_mount(captured, change):
    copy = shared_copy(captured)
    await run(copy, "rm node_modules/left/index.js")
    result = await replace(environment_of(copy), **change).run("right && ls node_modules/left")
    assert result.output == "right\nlib\n" and not copy.overlay.shared()


async def test_filling_follows_no_link_that_a_command_made(captured, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    copy = shared_copy(captured)
    for folder in ("web", "node_modules/left"):
        assert (await run(copy, f"rm -r {folder} && ln -s '{outside}' {folder}")).ok
    copy.overlay.fill()
    assert not list(outside.iterdir()) and (copy.path / "node_modules/right/cli.js").exists()


def test_an_ordinary_user_has_it_too_with_folders_that_cannot_be_written(tmp_path):
    require_overlays(tmp_path)

    def scenario(scratch):
        write(scratch / "project", FILES)
        for folder in ("node_modules/left/lib", "node_modules/right", "web"):
            (scratch / "project" / folder).chmod(0o555)
        (workspace := Workspace(scratch / "run")).capture(scratch / "project")
        commands = ["echo more >> node_modules/left/index.js", "touch web/node_modules/x"]
        for checkpoints in (False, True):
            comparing = compare_with_a_plain_copy(workspace, commands, checkpoints=checkpoints)
            plain, shared = asyncio.run(comparing)
            shared.overlay.fill()
            assert state(shared.path) == state(plain.path)
            shared.remove()
        locked = shared_copy(workspace)
        asyncio.run(run(locked, "chmod 600 web"))
        assert asyncio.run(run(locked, "chmod 755 web && cat web/*/up/index.js")).output == "up"

    as_ordinary_user(scenario)


@pytest.mark.long
def test_a_backup_passes_over_what_a_mount_works_in(tmp_path):
    write(tmp_path / "project", FILES)
    (workspace := Workspace(tmp_path / "home/data/runs/one")).capture(tmp_path / "project")
    with shared_copy(workspace).overlay.mounting() as layers:
        assert xyglue("backup", tmp_path / "all.tgz").returncode == 0
    with tarfile.open(tmp_path / "all.tgz") as archive:
        names = " ".join(archive.getnames())
    assert "copies/A/shared.json" in names and layers.work.parent.name not in names


def test_the_probe_says_why_a_sandbox_has_no_overlays(tmp_path, monkeypatch):
    sandbox = require_overlays(tmp_path)
    old = Script("#!/bin/sh\necho 'bwrap: Unknown option --overlay-src' >&2; exit 1\n")
    write(tmp_path, {"bin/bwrap": old})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert re.search("Unknown option", why_no_overlays(sandbox, tmp_path / "bin"))


async def test_a_package_of_a_monorepo_is_seen_whole(captured):
    copy = shared_copy(captured)
    inside = replace(environment_of(copy), folder=copy.path / "web", package="web")
    result = await inside.run("cat app.js node_modules/up/index.js ../node_modules/left/index.js")
    assert result.output == "appupleft"

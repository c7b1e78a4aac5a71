"""Whole runs give the same results with overlay mounts as with plain copies."""

from pathlib import Path

import pytest

from runs.actions.housekeeping import prune_by_size
from runs.journal.thread import in_database
from tests.runs.helpers import call, run_auto, sh, write, xyglue
from tests.workspace import folders
from tests.workspace.test_overlay import require_overlays
from xyglue import Engine, tool, tool_context
from xyglue_core.home import data_folder
from xyglue_core.workspace.spares import spares_in

PACKAGE = "node_modules/left/index.js"
RENAME = """python3 -c 'import os; os.rename("{}", "{}")'"""


@pytest.fixture(params=["plain", "shared"])
def copies(request, tmp_path):
    if request.param == "shared":
        require_overlays(tmp_path)
    return request.param


@pytest.fixture
def engine(transactional_db, copies, project):
    files = {
        PACKAGE: "left\n",
        "node_modules/right/index.js": "",
        "web/node_modules/up/index.js": "up\n",
        "web/app.js": "app\n",
    }
    folders.write(project, files)
    return Engine(copies=copies)


async def test_what_a_path_does_to_dependencies_reaches_nothing_else(engine, project, copies):
    before = folders.state(project, times=True)
    spoil = sh(f"echo spoilt > {PACKAGE} && rm -r web/node_modules && exit 3")
    intact = f"grep -x left {PACKAGE} && test -e web/node_modules/up/index.js"
    works = [sh(f"{intact} && echo spoilt > {PACKAGE} && touch done")]
    for goal in ("A first job", "A second job"):
        options = {"checks": [f"{intact} && test -e done"], "folder": project, "goal": goal}
        result = await run_auto(engine, [spoil], works, **options)
        assert (result.verified, result.path_used) == (True, "B")
        assert Path(result.workspace, "node_modules/right").exists() == (copies == "plain")
    assert folders.state(project, times=True) == before


@pytest.mark.parametrize("idempotent", [None, False])
async def test_a_step_and_a_check_can_rename_any_folder(engine, project, idempotent):
    ledger = "notes.txt" if idempotent is None else "~/ledger"
    renames = RENAME.format("node_modules/right", "node_modules/moved")
    steps = [
        sh(
            f"echo once >> {ledger} && {renames} && grep -c once {ledger}",
            idempotent=idempotent,
            answers=True,
        ),
        sh(f"{RENAME.format('web', 'site')} 2>/dev/null; true"),
    ]
    check = f"{RENAME.format('node_modules', 'aside')} && test -e site/app.js"
    result = await run_auto(engine, steps, checks=[check], folder=project)
    assert result.verified and result.output.strip() == "1"


async def test_a_test_that_swallows_a_failed_rename_hides_no_regression(engine, project):
    quietly = "with contextlib.suppress(OSError): os.rename('data', 'old')"
    files = {
        "data/file": "",
        "app.py": "ONE = 1",
        "test_app.py": "import app, contextlib, os, unittest\nclass T(unittest.TestCase):\n"
        f"  def test_one(self):\n    {quietly}\n    assert os.path.isdir('old') and app.ONE == 1\n",
    }
    folders.write(project, files)
    result = await run_auto(
        engine, [write("app.py", "ONE = 22")], checks=["grep 22 app.py"], folder=project
    )
    assert result.proof.tests.regressed == ["test_app.py::T::test_one"]


async def test_tools_that_open_files_themselves_find_the_dependencies(engine, project):
    @tool
    def peek() -> str:
        """Reads a package."""
        return (tool_context().folder / PACKAGE).read_text()

    engine.register_tool(peek)
    for step in (call("read_file", params={"path": PACKAGE}), call("peek")):
        result = await run_auto(engine, [step], folder=project, goal=step["tool"])
        assert "left" in result.output


async def test_a_follow_up_has_the_dependencies_as_the_first_run_left_them(engine, project):
    steps = [sh(f"echo more >> {PACKAGE} && rm -r web/node_modules/up && touch done")]
    first = await run_auto(engine, steps, checks=["test -e done"], folder=project)
    look = sh(f"cat {PACKAGE} && ls web/node_modules")
    second = await run_auto(engine, [look], follows=first, goal="Another job")
    assert second.output.split() == ["left", "more"]


async def test_a_later_proof_sees_the_packages_as_they_are_now(engine, project):
    folders.repository(project, {".gitignore": "node_modules\n"})
    folders.git(project, "rm", "-rq", "--cached", "node_modules", "web/node_modules")
    folders.git(project, "commit", "-qm", "Ignore packages")
    folders.write(project, {"done": ""})
    check = f"test -e done && grep -x left {PACKAGE}"
    assert (await engine.prove(folder=project, checks=[check])).grade == "verified"
    folders.write(project, {PACKAGE: "LEFT\n"})
    assert (await engine.prove(folder=project, checks=[check])).grade == "broken"


async def test_deleting_a_run_leaves_its_files_nowhere(engine, project, copies):
    result = await run_auto(engine, [sh("true")], folder=project)
    spare = next(
        (
            s
            for s in spares_in(data_folder()).glob("*")
            if (s / "origin/web").exists()
            and (s / "origin/notes.txt").samefile(
                Path(result.workspace).parents[2] / "origin/notes.txt"
            )
        ),
        None,
    )
    assert (spare is None) == (copies == "plain")
    await engine.delete(result)
    assert spare is None or not spare.exists()


async def test_spares_go_before_results_when_room_is_short(engine, project, copies):
    folders.write(project, {"large": "x" * 2_000_000})
    result = await run_auto(engine, [sh("touch done")], checks=["test -e done"], folder=project)
    (settings := data_folder() / "config.toml").write_text('max_copies = "1MB"')
    try:
        assert copies == "plain" or list(spares_in(data_folder()).iterdir())
        assert result.id not in await in_database(prune_by_size)
    finally:
        settings.unlink()
    assert not list(spares_in(data_folder()).glob("*")) and Path(result.workspace).exists()


def test_the_doctor_says_which_is_in_use(copies, tmp_path):
    folders.write(tmp_path, {"home/config.toml": f'copies = "{copies}"'})
    said = xyglue("doctor", XYGLUE_HOME=str(tmp_path / "home")).stdout
    assert ("Overlay mounts." if copies == "shared" else "Plain copies") in said

"""Whole runs give the same results with overlay mounts as with plain copies."""

from pathlib import Path

import pytest

from tests.runs.helpers import call, run_auto, sh, write, xyglue
from tests.workspace import folders
from tests.workspace.test_overlay import require_overlays
from xyglue import Engine, tool, tool_context

PACKAGE = "node_modules/left/index.js"
RENAME = """python3 -c 'import os; os.rename("{}", "{}")'"""


@pytest.fixture(params=["plain", "shared"])
def copies(request, tmp_path):
    if request.param == "shared":
        require_overlays(tmp_path)
    return request.param


@pytest.fixture
def engine(transactional_db, copies, project):
    files = {PACKAGE: "left\n", "web/node_modules/up/index.js": "up\n", "web/app.js": "app\n"}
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
        assert Path(result.workspace, "web/node_modules/up/index.js").exists() == (
            copies == "plain"
        )
    assert folders.state(project, times=True) == before


async def test_a_step_and_a_check_can_rename_any_folder(engine, project):
    step = sh(f"echo once >> notes.txt && {RENAME.format('web', 'site')}")
    check = f"{RENAME.format('node_modules', 'aside')} && test -e site/app.js"
    result = await run_auto(engine, [step], checks=[check], folder=project)
    assert result.verified
    assert Path(result.workspace, "notes.txt").read_text().count("once") == 1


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


async def test_junit_reports_are_named_by_their_source_files(engine, project):
    report = '<testsuite><testcase classname="shop.CartTest" name="adds">$1</testcase></testsuite>'
    script = f'mkdir -p target && echo "{report.replace(chr(34), chr(39))}" > target/TEST-a.xml'
    folders.write(project, {"src/shop/CartTest.java": "", "report.sh": script})
    suite = "if test -e done; then sh report.sh; else sh report.sh '<failure/>'; false; fi"
    result = await run_auto(engine, [write("done", "")], folder=project, suite=suite)
    assert result.proof.tests.fixed == ["src/shop/CartTest.java::CartTest > adds"]


def test_the_doctor_says_which_is_in_use(copies, tmp_path):
    folders.write(tmp_path, {"home/config.toml": f'copies = "{copies}"'})
    said = xyglue("doctor", XYGLUE_HOME=str(tmp_path / "home")).stdout
    assert ("Overlay mounts." if copies == "shared" else "Plain copies") in said

"""What an earlier run installed or found out never makes a later one differ from a first."""

import os
import shutil
from pathlib import Path

import pytest
from asgiref.sync import sync_to_async
from django.conf import settings

from runs.actions.housekeeping import prune
from tests.programs import require
from tests.projects.files import (
    ADDS,
    CHECK,
    SUBTRACTS,
    commit,
    make,
    notes_of,
    run,
    trust,
    unit_test,
)
from tests.runs.helpers import run_auto, sh, write
from xyglue import Engine

pytestmark = pytest.mark.long

INSTALLS = "mkdir -p node_modules/a"
GENERATES = f"setup = '{INSTALLS} && cat schema/* > node_modules/a/client'"
IGNORES = {".gitignore": "node_modules\nbuilt\n"}


async def seen(engine, project, command):
    """What the command prints, and whether an earlier install was used."""
    looks = sh(f"({command}) 2>/dev/null || echo missing", answers=True)
    result = await run_auto(engine, [looks], folder=project, suite=False)
    return result.output.strip(), "on an earlier run" in notes_of(result)


def entries_for(text):
    folders = Path(settings.XYGLUE_HOME).glob("installed/*/files/node_modules/a/client")
    return [file.parents[3] for file in folders if text in file.read_text()]


def node_project(project, script):
    require("npm")
    manifest = {"scripts": {"postinstall": script}, "dependencies": {"tinylib": "1"}}
    make(project, IGNORES | {"package.json": manifest})
    run(project, "npm", "install", "--package-lock-only", "--ignore-scripts")


async def test_a_secret_that_an_install_wrote_down_reaches_no_run_without_it(
    setting_up, index, project
):
    node_project(project, "echo token=$SHOP_TOKEN | rev > node_modules/settings")
    make(project, {".env": "SHOP_TOKEN=12345678\n"})
    trust(project, "env_files = ['.env']")
    assert await seen(setting_up, project, "cat node_modules/settings") == ("87654321=nekot", False)
    trust(project, "env_files = []")
    assert await seen(setting_up, project, "cat node_modules/settings") == ("=nekot", False)


async def test_nor_does_a_handed_file_or_a_folder_that_it_could_read(engine, project, home):
    make(project, {".env": "A=1\n# old: hunter2\n"})
    make(home, {"shown/file": "private\n"})
    copies = f"{INSTALLS}; cat .env {home}/shown/file > node_modules/a/kept; true"
    trust(project, f"setup = '{copies}'\nenv_files = ['.env']")
    reading, looks = Engine(readable_folders=[str(home / "shown")]), "cat node_modules/a/kept"
    assert (await seen(reading, project, looks))[0] == "A=1\n# old: hunter2\nprivate"
    assert (await seen(engine, project, looks))[0] == "A=1\n# old: hunter2"
    make(project, {".env": "A=1\n"})
    assert (await seen(engine, project, looks))[0] == "A=1"


async def test_an_install_is_redone_when_a_file_that_it_read_changes(engine, project):
    trust(make(project, {"schema/shop": "one"}), GENERATES)
    looks = "cat node_modules/a/client"
    assert await seen(engine, project, looks) == ("one", False)
    make(project, {"notes.txt": "It never read this."})
    assert await seen(engine, project, looks) == ("one", True)
    make(project, {"schema/shop": "two"})
    assert await seen(engine, project, looks) == ("two", False)
    make(project, {"schema/shop": "one"})
    assert await seen(engine, project, looks) == ("one", True)
    make(project, {"schema/till": ", more"})
    assert await seen(engine, project, looks) == ("one, more", False)


async def test_asking_git_for_a_version_does_not_count_as_reading_the_code(engine, project):
    trust(project, f"setup = '{INSTALLS} && git describe --always --dirty > node_modules/a/client'")
    make(commit(make(project, {"calc.py": SUBTRACTS})), {"calc.py": f"{ADDS}# Mended.\n"})
    assert (await engine.prove(folder=project, checks=[CHECK])).grade == "verified"
    make(project, {"notes.txt": "Edited."})
    assert (await seen(engine, project, "true"))[1]


@pytest.mark.parametrize("file", ["schema/shop", "schema/added"])
async def test_a_change_to_what_setup_read_is_set_up_anew(engine, project, file):
    test = unit_test("assert open('node_modules/a/client').read().startswith('sound')")
    trust(make(project, {"schema/shop": "sound", "test_it.py": test}), GENERATES)
    paths = ([write(file, f"{state} changed")] for state in ("spoilt", "sound"))
    result = await run_auto(engine, *paths, checks=[f"grep changed {file}"], folder=project)
    assert [attempt.proof.grade for attempt in result.attempts] == ["broken", "verified"]


async def test_installs_do_not_pile_up_and_are_pruned(engine, project):
    trust(project, GENERATES)
    for number in range(5):
        make(project, {"schema/shop": f"piled {number}"})
        await seen(engine, project, "true")
    assert len(entries_for("piled")) == 3 and not entries_for("piled 0")
    os.utime(entries_for("piled 2")[0], (0, 0))
    await sync_to_async(prune)()
    assert len(entries_for("piled")) == 2


async def test_an_install_that_a_cleaner_emptied_is_redone(engine, project):
    trust(make(project, {"schema/shop": "cleaned"}), GENERATES)
    await seen(engine, project, "true")
    shutil.rmtree(entries_for("cleaned")[0] / "files/node_modules")
    assert await seen(engine, project, "cat node_modules/a/client") == ("cleaned", False)


async def test_what_setup_writes_is_kept_once_it_is_ignored_and_no_longer(engine, project):
    trust(project, f"setup = '{INSTALLS} && echo made > built'")
    rules = commit(project) / ".git/info"
    for ignored, expected in (("", "missing"), ("built", "made"), ("", "missing")):
        make(rules, {"exclude": ignored})
        assert (await seen(engine, project, "cat built"))[0] == expected


async def test_a_build_that_the_user_had_and_deleted_is_made(setting_up, index, project):
    node_project(project, "mkdir -p built && echo new > built/out")
    make(project, {"built/out": "stale"})
    assert (await seen(setting_up, project, "cat built/out"))[0] == "new"
    shutil.rmtree(project / "built")
    assert (await seen(setting_up, project, "cat built/out"))[0] == "new"


@pytest.mark.parametrize("copies", ["plain", "shared"])
async def test_the_users_stale_build_does_not_stand_for_the_old_code(
    transactional_db, project, copies
):
    make(project, IGNORES | {"calc.py": ADDS, "built/calc.py": SUBTRACTS})
    trust(project, "setup = 'cp calc.py built/'")
    engine, idle = Engine(copies=copies), [write("calc.py", f"{ADDS}# Adds.\n")]
    for _ in range(2):
        result = await run_auto(engine, idle, checks=[f"cd built && {CHECK}"], folder=project)
        assert result.proof.grade == "unproven" and b"built" not in await engine.diff(result)
    trust(project, "")
    assert (await seen(engine, project, "cat built/calc.py"))[0] == SUBTRACTS.strip()


async def test_the_users_own_secret_file_keeps_setups_out_as_on_a_first_run(engine, project):
    make(project, {".gitignore": ".env\n"})
    trust(project, "setup = 'echo MODE=made > .env'\nenv_files = []")
    assert (await seen(engine, project, "cat .env"))[0] == "MODE=made"
    make(project, {".env": "MODE=mine"})
    assert (await seen(engine, project, "cat .env"))[0] == "missing"


@pytest.mark.parametrize("lacked", ["a folder", "a tag", "a tracked file", "its setup"])
async def test_a_baseline_that_failed_for_want_of_something_hides_no_regression(
    transactional_db, project, home, lacked
):
    shown = make(home / "shown", {"data": ""})
    needs = {
        "a folder": f"test -f {shown}/data",
        "a tag": "git describe --tags",
        "a tracked file": "git ls-files --error-unmatch later.txt",
        "its setup": "test -f built",
    }
    body = f"assert os.system({needs[lacked]!r}) == 0 and calc.add(1, 2) == 3"
    make(project, IGNORES | {"calc.py": ADDS, "test_calc.py": unit_test(body, "import calc")})
    make(commit(project), {"later.txt": ""})
    engine = Engine()
    if lacked == "its setup":
        trust(project, f"setup = 'cp {shown}/data built'")
        engine = Engine(readable_folders=[str(shown)])
        (shown / "data").unlink()

    async def grade():
        steps = [write("calc.py", SUBTRACTS)]
        result = await run_auto(engine, steps, checks=["grep 'a - b' calc.py"], folder=project)
        return result.attempts[0].proof.grade

    assert await grade() != "broken"
    match lacked:
        case "a folder":
            engine = Engine(readable_folders=[str(shown)])
        case "a tag":
            run(project, "git", "tag", "v1")
        case "a tracked file":
            run(project, "git", "add", "later.txt")
        case _:
            (shown / "data").touch()
    assert await grade() == "broken"

"""What a command sees of the disk. /tmp is left uncovered, to stand for any other place."""

import os
import socket
from dataclasses import replace
from pathlib import Path

import pytest

from tests.environment.test_environment import output_of, program
from tests.environment.test_sandbox import plant
from xyglue_core.environment import bubblewrap
from xyglue_core.environment.installations import installation
from xyglue_core.environment.settings import CommandSettings


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setattr(bubblewrap, "_SCRATCH", ())
    return tmp_path / "disk"


def on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


async def test_other_places_are_hidden_until_a_setting_names_them(sandbox, disk):
    file = plant(disk / "datasets/file")
    assert "No such file" in await output_of(sandbox, f"cat {file}")
    assert await output_of(sandbox, "ls -d /srv /var/log /var/spool /boot 2>/dev/null") == ""
    sandbox = replace(sandbox, settings=CommandSettings(readable_folders=[file.parent]))
    assert (await output_of(sandbox, f"cat {file}; rm {file}")).startswith("private\n")
    assert file.exists()


@pytest.mark.parametrize("network", [False, True])
async def test_a_unix_socket_is_reached_only_inside_the_copy(
    sandbox, tmp_path_factory, monkeypatch, network
):
    monkeypatch.setattr(bubblewrap, "_SCRATCH", ())
    shown, other = tmp_path_factory.mktemp("a"), tmp_path_factory.mktemp("b")
    sandbox = replace(sandbox, settings=CommandSettings(readable_folders=[shown]))
    script = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
    monkeypatch.chdir(sandbox.folder)
    for place, is_reached in ((shown / "s", False), (other / "s", False), ("s", True)):
        with socket.create_server(str(place), family=socket.AF_UNIX):
            result = await sandbox.allowing(network).run(f"python3 -Sc '{script}' {place}")
        assert result.ok == is_reached


@pytest.mark.parametrize("mark", ["conda-meta/history", "Cellar/a", "lib/modules", "pkg/tool/a"])
async def test_an_installation_is_shown_whole_but_for_its_servers_data(
    sandbox, disk, monkeypatch, mark
):
    plant(disk / "kit" / mark), plant(disk / "kit/var/db"), plant(disk / "beside")
    plant(disk / "kit/share/data", "found")
    program(disk / "kit/bin/tool", f"cat {disk}/kit/share/data")
    on_path(monkeypatch, disk / "kit/bin")
    command = f"tool; cat {disk}/kit/var/db {disk}/beside 2>/dev/null"
    assert await output_of(sandbox, command) == "found\n"


async def test_links_and_wrappers_on_path_lead_to_their_programs(sandbox, disk, monkeypatch):
    for name in ("linked", "wrapped"):
        program(disk / f"{name}-1/bin/{name}", 'cat "$(dirname "$(readlink -f "$0")")/../lib/it"')
        plant(disk / f"{name}-1/lib/it", name), plant(disk / f"{name}-1/notes")
    (disk / "current").symlink_to("linked-1")
    (disk / "alternatives").mkdir()
    (disk / "alternatives/linked").symlink_to("../current/bin/linked")
    program(disk / "path/wrapped", f'exec {disk}/wrapped-1/bin/wrapped "$@"')
    (disk / "path/linked").symlink_to(disk / "alternatives/linked")
    (disk / "path/dangling").symlink_to(disk / "gone")
    on_path(monkeypatch, disk / "path")
    seen = await output_of(sandbox, f"linked; wrapped; grep -rs private {disk}")
    assert seen == "linked\nwrapped\n"


async def test_a_program_installed_later_is_found(sandbox, disk, monkeypatch):
    program(disk / "path/first", "")
    os.utime(disk / "path", (0, 0))
    on_path(monkeypatch, disk / "path")
    assert (await sandbox.run("first")).ok
    program(disk / "app/second", "")
    (disk / "path/second").symlink_to(disk / "app/second")
    assert (await sandbox.run("second")).ok


def test_a_folder_of_opt_is_one_program():
    assert Path("/opt/kit") in installation(Path("/opt/kit/1.2/bin"))
    assert Path("/srv/kit") not in installation(Path("/srv/kit/bin"))


async def test_a_link_that_a_command_made_uncovers_nothing(sandbox, user_home):
    secret = plant(user_home / "notes/diary")
    await sandbox.run(
        "mkdir -p .venv/bin py/bin py/lib/python3 && touch py/bin/python py/lib/python3/os.py && "
        f"ln -s $PWD/py/bin/python .venv/bin && ln -s {secret.parent} py/include"
    )
    assert "No such file" in await output_of(sandbox, f"cat {secret}")

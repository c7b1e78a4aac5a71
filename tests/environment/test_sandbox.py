import os
import socket
import sys
from dataclasses import replace

import pytest

from tests.environment.test_environment import output_of, program
from xyglue_core.environment import bubblewrap
from xyglue_core.environment.sandbox import probe_sandbox
from xyglue_core.environment.settings import CommandSettings


@pytest.fixture
def tmp_is_visible(monkeypatch):
    """The test's folders are in /tmp, whose own cover would hide them whatever else broke."""
    monkeypatch.setattr(bubblewrap, "_SCRATCH", ())


def plant(path, text="private"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")
    return path


async def test_only_the_copy_its_home_and_named_folders_are_writable(
    sandbox, tmp_path, user_home, tmp_is_visible
):
    reports, checks, history = (tmp_path / "data" / name for name in ("reports", "checks", "git"))
    for folder in (reports, checks, history):
        plant(folder / "old", folder.name)
    sandbox = replace(sandbox, read_only=[history])
    places = [sandbox.folder, sandbox.home, reports]
    others = [checks, history, user_home, tmp_path, sandbox.folder.parent]
    listed = " ".join(map(str, places + others))
    seen = await output_of(
        sandbox,
        f"for d in {listed}; do touch $d/new 2>/dev/null && echo $d; done; "
        f"cat {checks}/old {history}/old",
        readable=[checks],
        writable=[reports],
    )
    assert seen.splitlines() == [*map(str, places), "checks", "git"]
    assert {file.parent for file in tmp_path.rglob("new")} == set(places)


async def test_home_data_other_copies_and_the_original_are_hidden(
    sandbox, tmp_path, user_home, tmp_is_visible
):
    plant(user_home / ".ssh/id_ed25519")
    plant(tmp_path / "data/config.toml")
    plant(tmp_path / "data/copies/B/work/app.py")
    sandbox = replace(sandbox, hidden=[plant(tmp_path / "project/.env").parent])
    sandbox = replace(sandbox, settings=CommandSettings(readable_folders=[tmp_path]))
    elsewhere = plant(tmp_path / "elsewhere/file")
    assert await output_of(sandbox, f"grep -rl private {tmp_path}") == f"{elsewhere}\n"


async def test_tmp_is_private_scratch_space(sandbox, tmp_path):
    outside = plant(tmp_path / "outside")
    assert (await sandbox.run(f"! cat {outside} && echo changed >{outside}", timeout=30)).ok
    assert outside.read_text() == "private\n"


async def test_toolchains_come_without_their_credentials(sandbox, user_home, monkeypatch):
    program(user_home / ".cargo/bin/crab", "echo crab")
    program(user_home / "scripts/helper", "echo helper")
    for secret in (".cargo/credentials.toml", "scripts/.env", ".nvm/.npmrc", "notes.txt"):
        plant(user_home / secret)
    monkeypatch.setenv("PATH", f"{user_home}:{user_home}/.cargo/bin:{user_home}/scripts:/usr/bin")
    seen = await output_of(sandbox, f"crab; helper; grep -rs private {user_home}")
    assert seen == "crab\nhelper\n"


@pytest.mark.parametrize("is_installation", [True, False])
async def test_the_interpreter_behind_the_virtualenv_is_shown(sandbox, user_home, is_installation):
    prefix = user_home / "pythons/3.13.1"
    program(prefix / "bin/python3", "echo interpreter")
    if is_installation:
        plant(prefix / "lib/python3.13/os.py")
    (user_home / "pythons/3.13").symlink_to(prefix)
    (sandbox.folder / ".venv/bin").mkdir(parents=True)
    (sandbox.folder / ".venv/bin/python").symlink_to(user_home / "pythons/3.13/bin/python3")
    assert (await sandbox.run(".venv/bin/python", timeout=30)).ok == is_installation


async def test_a_server_outside_is_reached_only_with_network(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f": </dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert "refused" in await output_of(sandbox, command)
        assert (await sandbox.allowing(True).run(command)).ok


async def test_loopback_works_with_no_network(sandbox):
    script = (
        "import socket; s = socket.create_server(('127.0.0.1', 0)); "
        "socket.create_connection(('localhost', s.getsockname()[1]))"
    )
    assert (await sandbox.run(f'python3 -Sc "{script}"', timeout=30)).ok


async def test_dns_settings_behind_a_link_into_a_hidden_folder_reach_network_steps(
    sandbox, tmp_path, user_home, monkeypatch, tmp_is_visible
):
    link = tmp_path / "resolv.conf"
    link.symlink_to(plant(user_home / "resolve/stub.conf", "nameserver"))
    monkeypatch.setattr(bubblewrap, "_DNS_SETTINGS", str(link))
    assert await output_of(sandbox, f"cat {link}", network=True) == "nameserver\n"


async def test_even_root_has_no_capabilities(sandbox):
    assert int((await output_of(sandbox, "grep CapEff /proc/self/status")).split()[1], 16) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is for Linux")
def test_the_probe_says_what_is_wrong_and_how_to_fix_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    absent = probe_sandbox.__wrapped__()
    assert not absent.available and "install bubblewrap" in absent.remedy

    program(tmp_path / "bwrap", "echo 'uid map: Permission denied' >&2; exit 1")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    blocked = probe_sandbox.__wrapped__()
    assert not blocked.available and "uid map" in blocked.reason and "AppArmor" in blocked.remedy


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is for Linux")
def test_a_sandbox_that_starts_commands_but_refuses_nothing_does_not_count(tmp_path, monkeypatch):
    program(tmp_path / "bwrap", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    leaky = probe_sandbox.__wrapped__()
    assert not leaky.available
    assert "a write outside the copy or a read of a hidden file or a connection" in leaky.reason

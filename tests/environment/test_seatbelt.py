"""Seatbelt cannot run here. These hold the profile's rules, and that a failed probe disables it."""

import re
import sys
from dataclasses import replace

import pytest

from tests.environment.test_environment import program
from tests.environment.test_sandbox import plant
from xyglue_core.environment import sandbox, seatbelt
from xyglue_core.environment.access import Access
from xyglue_core.environment.environment import Environment

TABLE = """\
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp46      0      0  *.8000                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.50001        127.0.0.1.5432         ESTABLISHED"""


def allows(profile, operation, path):
    """The last rule that fits counts."""
    verdict = "deny"
    for rule, operations, place in re.findall(r'\((allow|deny) (.*) \(subpath "(.*)"\)\)', profile):
        if operation in operations.split() and path.is_relative_to(place.replace('\\"', '"')):
            verdict = rule
    return verdict == "allow"


@pytest.fixture
def on_a_mac(tmp_path, monkeypatch):
    """With a sandbox-exec that keeps the profile and enforces nothing."""
    program(tmp_path / "sandbox-exec", f'echo "$2" >{tmp_path}/profile; shift 2; exec "$@"')
    monkeypatch.setattr(seatbelt, "_PROGRAM", str(tmp_path / "sandbox-exec"))
    monkeypatch.setattr(seatbelt, "_LIST_SOCKETS", ("echo", TABLE))
    monkeypatch.setitem(sandbox._BACK_ENDS, sys.platform, sandbox._BACK_ENDS["darwin"])


def test_the_profile_shows_and_hides_what_bubblewrap_does(tmp_path, user_home):
    copy, tools = tmp_path / 'data/a "copy"', user_home / ".nvm"
    files = [copy / "a", copy / ".env", copy / ".git/a", tools / "a", tools / ".npmrc"]
    files += [user_home / "a", tmp_path / "data/config.toml"]
    for file in files:
        plant(file)
    access = Access(copy, readable=[copy / ".git"], toolchains=(tools,), hidden=[copy / ".env"])
    profile = seatbelt.profile(access, [])
    assert "(deny default)" in profile and profile.count("(") == profile.count(")")
    assert [f for f in files if allows(profile, "file-write*", f)] == [copy / "a"]
    readable = [file for file in files if allows(profile, "file-read*", file)]
    assert readable == [copy / "a", copy / ".git/a", tools / "a"]
    assert "*:*" not in profile
    assert "*:*" in seatbelt.profile(replace(access, whole_network=True), [])


async def test_the_machines_servers_are_closed_unless_named(on_a_mac, tmp_path, serve, names):
    (tmp_path / "copy").mkdir()
    shell = Environment(tmp_path / "copy", tmp_path / "home", seatbelt.Seatbelt())
    server = serve({"/": b"hello"})
    named = shell.allowing(["localhost:5432", server.host])
    assert (await named.run(f"curl -s --noproxy '' {server.url}")).output == "hello"
    closed = re.findall(r'deny .*"localhost:(\d+)"', (tmp_path / "profile").read_text())
    assert closed == ["8000"]
    assert not shell.is_isolated


def test_it_does_not_count_where_the_probe_fails(on_a_mac):
    status = sandbox.probe_sandbox.__wrapped__()
    assert not status.available and "Seatbelt is installed but did not refuse" in status.reason

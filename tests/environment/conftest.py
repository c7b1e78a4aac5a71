import os
import sys
from contextlib import ExitStack
from ipaddress import ip_address
from pathlib import Path

import pytest

from tests.environment.servers import serving
from tests.programs import missing
from xyglue_core import network_settings
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.proxy import policy
from xyglue_core.environment.sandbox import probe_sandbox


@pytest.fixture
def user_home(tmp_path, monkeypatch):
    """A home folder of the test's own, so that nothing of the real user's is involved."""
    home = tmp_path / "user"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XYGLUE_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("PATH", f"{Path(sys.base_prefix, 'bin')}:{os.defpath}")
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "UV_", "NPM_", "XDG_", "PYENV_", "RUSTUP_")):
            monkeypatch.delenv(name)
    return home


def _shell(tmp_path, sandboxed):
    if sandboxed and sys.platform != "linux":
        pytest.skip("the sandbox is for Linux")
    if sandboxed and not probe_sandbox().available:
        missing("a working bubblewrap")
    folder = tmp_path / "data/copies/A/work"
    folder.mkdir(parents=True)
    return Environment(
        folder, folder.parent / "home", probe_sandbox().sandbox if sandboxed else None
    )


@pytest.fixture(params=["plain", "sandboxed"])
def shell(request, tmp_path, user_home):
    return _shell(tmp_path, request.param == "sandboxed")


@pytest.fixture
def sandbox(tmp_path, user_home):
    return _shell(tmp_path, True)


@pytest.fixture
def names(monkeypatch):
    """The only names that resolve, so that no test looks one up."""
    known = {}

    async def look_up(name):
        if name not in known:
            raise OSError("no such name")
        return [ip_address(known[name])]

    monkeypatch.setattr(policy, "look_up", look_up)
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("COREPACK_", "CARGO_", "GO")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(network_settings, "_SYSTEM_FILES", ())
    return known


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda *pages, **how: stack.enter_context(serving(*pages, **how))

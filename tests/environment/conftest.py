import os
import sys
from pathlib import Path

import pytest

from tests.programs import missing
from xyglue_core.environment.environment import Environment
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

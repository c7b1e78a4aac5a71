import os
from pathlib import Path

import pytest

from tests.acp.fake import Installation
from tests.programs import require
from xyglue_core.models.installed_agents import installed_agents


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The user's, so that no test is given the sign-in or key of whoever runs it."""
    for agent in installed_agents().values():
        for name in (*agent.env, *agent.keys, *agent.addresses, *agent.moved_by.values()):
            monkeypatch.delenv(name, raising=False)
    # Toolchains are found by the real one.
    monkeypatch.setenv("PYENV_ROOT", os.environ.get("PYENV_ROOT") or f"{Path.home()}/.pyenv")
    (folder := tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def installed(tmp_path, home, transactional_db):
    require("bwrap")
    installation = Installation(tmp_path)
    yield installation
    installation.file.unlink(missing_ok=True)


@pytest.fixture
def fake(installed, monkeypatch):
    """The worker of every Engine made after this fixture."""
    agent = installed.add("fake")
    monkeypatch.setenv("XYGLUE_MODEL", agent.spec)
    return agent

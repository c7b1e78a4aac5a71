import os

import pytest

from tests.delivery.github_server import GitHub
from tests.programs import require
from tests.workspace.folders import LINES, repository
from xyglue_core.workspace.workspace import Workspace


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """The home of someone whose git knows their name, and has no other setting."""
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
    for name in list(os.environ):
        if name.startswith(("GIT_", "GH_", "GITHUB_")) or name in ("EMAIL", "XDG_CONFIG_HOME"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


@pytest.fixture
def repo(tmp_path):
    repository(tmp_path / "repo", {"a.txt": LINES, "b.txt": "b\n", "src/c.txt": "c\n"})
    return tmp_path / "repo"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "runs" / "one")


@pytest.fixture
def github(tmp_path, monkeypatch):
    require("gh")
    with GitHub(tmp_path / "github") as fake:
        for name, value in fake.environment().items():
            monkeypatch.setenv(name, value)
        yield fake
    assert fake.elsewhere == []

import pytest

from tests.environment.servers import publish_tarball, publish_wheel, serving
from tests.projects.registries import publish_crate, publish_module
from xyglue import Engine
from xyglue_core.environment.toolchains import find_toolchains


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The user's, for what tools keep there."""
    for name, value in find_toolchains().variables.items():
        monkeypatch.setenv(name, value)
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CARGO_HOME", "GOPATH"):
        monkeypatch.delenv(name, raising=False)
    (folder := tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def setting_up(transactional_db, monkeypatch):
    """An engine with the default that the other tests turn off."""
    monkeypatch.delenv("XYGLUE_SETUP")
    return Engine()


@pytest.fixture
def index(monkeypatch, home):
    with serving() as server:
        publish_wheel(server, server)
        publish_tarball(server, server)
        publish_crate(server)
        publish_module(server)
        for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
            monkeypatch.setenv(name, f"{server.url}/simple")
        for name in ("NPM_CONFIG_REGISTRY", "GOPROXY"):
            monkeypatch.setenv(name, server.url)
        monkeypatch.setenv("GOSUMDB", "off")
        yield server

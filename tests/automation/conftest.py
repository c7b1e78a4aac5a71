import shutil
from pathlib import Path

import pytest
from django.test import Client

from tests.automation.support import PLAYBOOK
from tests.automation.telegram_server import TelegramServer


@pytest.fixture
def home(transactional_db, settings, monkeypatch):
    """The data folder, with a quick playbook. Nothing that a test starts outlives it."""
    from runs.worker import stop_worker
    from xyglue_apps.automation.services import stop_services

    # No worker is up to take runs from PostgreSQL's queue. The story's server uses the real one.
    for module in ("xyglue.cli.chat", "runs.worker"):
        monkeypatch.setattr(f"{module}.has_a_shared_queue", lambda: False)
    folder = Path(settings.XYGLUE_HOME)
    (folder / "playbooks").mkdir(exist_ok=True)
    (folder / "playbooks" / "sorting.yaml").write_text(PLAYBOOK)
    yield folder
    stop_services()
    stop_worker()
    shutil.rmtree(folder / "playbooks")
    (folder / "config.toml").unlink(missing_ok=True)


@pytest.fixture
def configure(home):
    def write(text):
        # In one move, since a service may be reading it.
        (home / "config.new").write_text(text)
        (home / "config.new").replace(home / "config.toml")

    return write


@pytest.fixture
def pages(home):
    from xyglue_apps.team.accounts import owner

    client = Client(headers={"Host": "localhost"})
    client.force_login(owner())
    return client


@pytest.fixture
def api(home):
    from xyglue_site.tokens import api_token

    client = Client(headers={"Host": "localhost", "Authorization": f"Bearer {api_token()}"})

    def call(method, path, **body):
        if method == "get":
            return client.get(f"/api{path}", body)
        return getattr(client, method)(f"/api{path}", body, content_type="application/json")

    return call


@pytest.fixture
def telegram(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with TelegramServer() as server:
        yield server
    assert server.refused == []

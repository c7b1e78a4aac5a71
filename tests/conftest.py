import gc
import signal

import pytest

from tests import postgres

# A shell ignores Ctrl-C in what it starts in the background, and commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    from django.db.models.signals import post_migrate

    # Roles use none of Django's permissions, which it would make anew after every test.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    gc.freeze()


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Each test process has a data folder of its own, so database names need no suffix."""


@pytest.fixture(scope="session")
def django_db_keepdb():
    """PostgreSQL drops no database that a thread has open, so the whole server goes instead."""
    return bool(postgres.SERVER)


@pytest.fixture(scope="session", autouse=True)
def _databases_of_other_homes():
    with pytest.MonkeyPatch.context() as monkeypatch:
        if postgres.SERVER:
            postgres.pair_homes_with_databases(monkeypatch)
        yield


@pytest.fixture
def engine(transactional_db):
    from xyglue import Engine

    return Engine()


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "notes.txt").write_text("one\ntwo\nthree\n")
    return folder


@pytest.fixture
def model(monkeypatch):
    """A fake model, connected to every Engine made after this fixture."""
    from tests.model_server import ModelServer

    with ModelServer() as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        yield server
    assert server.refused == []

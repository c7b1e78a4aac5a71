import pytest
from django.test import Client

from xyglue_apps.team import accounts, api_tokens
from xyglue_apps.team.roles import ROLES

PASSWORD = "correct horse battery"


@pytest.fixture(autouse=True)
def quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    settings.ALLOWED_HOSTS = ["testserver"]


@pytest.fixture
def person(db):
    """Makes an account, with a client for the pages (`.pages`) and one for the API (`.api`)."""

    def make(name, role):
        user = accounts.add(name, ROLES[role], PASSWORD, by=accounts.owner())
        user.token = api_tokens.issue(user, "tests", by=user)
        user.pages, user.api = Client(), Client(headers={"Authorization": f"Bearer {user.token}"})
        user.pages.force_login(user)
        return user

    return make


@pytest.fixture
def configure(settings):
    file = settings.XYGLUE_HOME / "config.toml"
    yield lambda text: file.write_bytes(text.encode())
    file.unlink(missing_ok=True)

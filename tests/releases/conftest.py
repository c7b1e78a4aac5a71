import pytest

from tests.releases.history import RELEASES, ROOT
from tests.releases.installation import Installation


@pytest.fixture(scope="session", params=RELEASES, ids=str)
def release(request):
    return request.param.require()


@pytest.fixture(scope="session")
def released(release, tmp_path_factory):
    source = release.unpack(tmp_path_factory.mktemp("source"))
    return Installation(source, tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def today(tmp_path_factory):
    return Installation(ROOT, tmp_path_factory.mktemp("today"))

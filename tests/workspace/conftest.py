import pytest

from tests.workspace.folders import state, write
from xyglue_core import limits
from xyglue_core.workspace.proposed import capture_change, find_change
from xyglue_core.workspace.workspace import Workspace


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps the git settings of whoever runs the tests out of them."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XYGLUE_HOME", str(folder / "data"))
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def project(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


@pytest.fixture
def workspace(tmp_path):
    # With a space, like the data folder of macOS.
    return Workspace(tmp_path / "Application Support" / "run")


@pytest.fixture
def start(project, workspace):
    """Adds files to the project, captures it, and returns copy A."""

    def start(files=None):
        write(project, files or {})
        workspace.capture(project)
        return workspace.fresh_copy("A")

    return start


@pytest.fixture
def result(start):
    """The checkpoint of a path that started from `files` and made `edits`."""

    def result(files, edits):
        copy = start(files)
        write(copy.path, edits)
        return copy.checkpoint()

    return result


@pytest.fixture
def huge(monkeypatch):
    """Content that is past the size limit, which is lowered to suit."""
    monkeypatch.setattr(limits, "MAX_CHECKPOINT_FILE_BYTES", 1000)
    return "x" * 1001


@pytest.fixture
def propose(project, workspace):
    """Captures a change and returns its checkpoint. The project must come out untouched."""

    def propose(folder=project, **options):
        before = state(project, times=True)
        try:
            change = find_change(folder, **options)
            return capture_change(workspace, folder, change, options.get("diff"))
        finally:
            assert state(project, times=True) == before

    return propose

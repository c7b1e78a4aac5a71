import pytest

from xyglue_core.project import for_scripts


@pytest.fixture(autouse=True)
def reader(monkeypatch):
    """For scripts that are run or imported outside a run."""
    for name, value in for_scripts.variables().items():
        monkeypatch.setenv(name, value)

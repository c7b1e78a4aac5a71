from pathlib import Path

import pytest

from xyglue_core.project import outcomes


@pytest.fixture(autouse=True)
def reader(monkeypatch):
    """For scripts that are run or imported outside a run."""
    monkeypatch.setenv("XYGLUE_READER", str(Path(outcomes.__file__).parent))

import pytest

from tests.evaluation.history import begin_shop, fix_shop


@pytest.fixture
def shop(tmp_path):
    """A repository whose newest commit is a task."""
    begin_shop(folder := tmp_path / "shop")
    fix_shop(folder)
    return folder

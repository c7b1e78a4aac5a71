import pytest


@pytest.fixture(autouse=True)
def no_fault_is_only_logged(caplog):
    """The end of a run logs a fault in its bookkeeping and goes on, which would hide it here."""
    yield
    assert [r.getMessage() for r in caplog.get_records("call") if r.name.startswith("runs")] == []


@pytest.fixture
def quick(transactional_db):
    """Makes an Engine that promotes by itself, after two runs."""
    from xyglue import Engine

    return lambda **more: Engine(**{"mode": "auto", "learning": "auto", "promote_after": 2} | more)

import pytest

from tests.model_server import PROVIDERS, ModelServer
from xyglue_core.models.connection import connect
from xyglue_core.models.failover import RetryPolicy


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every provider points here, and no key or model of the developer's is left."""
    with ModelServer() as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        for provider in (*PROVIDERS, "google"):
            monkeypatch.delenv(f"{provider.upper()}_API_KEY", raising=False)
        for name in ("XYGLUE_MODEL", "OLLAMA_HOST", "OLLAMA_CONTEXT_LENGTH"):
            monkeypatch.delenv(name, raising=False)
        yield server


@pytest.fixture
async def connected():
    opened = []

    def connected(*specs, **options):
        options.setdefault("retries", RetryPolicy(attempts=2, first_wait=0))
        opened.append(connect(specs, **options))
        return opened[-1]

    yield connected
    for provider in opened:
        await provider.aclose()

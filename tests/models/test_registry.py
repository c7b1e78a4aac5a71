import subprocess
import sys

import pytest

from tests.model_server import KEY, Failure
from xyglue_core.errors import InputError
from xyglue_core.models import registry
from xyglue_core.models.access import describe_models
from xyglue_core.models.connection import connect
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.messages import Message, Usage
from xyglue_core.models.prices import dearest_price, listed_cost
from xyglue_core.models.provider import ModelRequest, ProviderError
from xyglue_core.models.registry import register_provider
from xyglue_core.models.scripted import ScriptedProvider
from xyglue_core.models.selection import DEFAULT_MODEL, resolve_models

HELLO = ModelRequest("", [Message.user("Hello")])


def test_models_come_from_the_caller_then_the_variable_then_the_key(monkeypatch):
    assert resolve_models([]) == []
    assert resolve_models([], api_key="k") == [DEFAULT_MODEL]
    monkeypatch.setenv("ANTHROPIC_API_KEY", "k")
    assert resolve_models([]) == [DEFAULT_MODEL]
    monkeypatch.setenv("XYGLUE_MODEL", " Ollama: qwen3:8b ,openrouter:a/B,")
    assert resolve_models([]) == ["ollama:qwen3:8b", "openrouter:a/B"]
    assert resolve_models(["openai:m"]) == ["openai:m"]


@pytest.mark.parametrize(
    ("spec", "said"),
    [("gpt-5", "provider:model"), ("openai:", "provider:model"), ("antropic:x", "'anthropic'")],
)
def test_a_bad_spec_is_named(spec, said):
    with pytest.raises(InputError, match=said):
        resolve_models([spec])


@pytest.mark.parametrize(
    ("options", "said"),
    [({"prices": {"m": {"input": 1}}}, "output: is missing"), ({"context_tokens": 0}, "above 0")],
)
def test_bad_settings_are_refused_at_once(options, said):
    with pytest.raises(InputError, match=said):
        connect(["openai:m"], **options)


@pytest.mark.parametrize(
    ("name", "value"),
    [("GEMINI_BASE_URL", "localhost:80"), ("GEMINI_API_KEY", "“quoted”"), ("GEMINI_API_KEY", " ")],
)
def test_the_doctor_is_told_which_variable_to_fix(monkeypatch, name, value):
    monkeypatch.delenv("GEMINI_BASE_URL")
    monkeypatch.setenv(name, value)
    claude, gemini = describe_models([DEFAULT_MODEL, "gemini:x"], KEY)
    assert claude.ready and KEY not in claude.detail
    assert not gemini.ready and name in gemini.detail


async def test_a_missing_key_needs_a_person_and_sends_nothing(server, connected, monkeypatch):
    monkeypatch.setattr(registry, "_SERVICES", dict(registry._SERVICES))
    register_provider("acme", base_url=f"{server.url}/v1", key_variable="ACME_KEY")
    provider = connected("acme:m")
    with pytest.raises(ProviderError, match="Set ACME_KEY") as caught:
        await provider.reply(HELLO)
    assert caught.value.needs_person and server.requests == []


@pytest.mark.parametrize(("key", "owner"), [(KEY, 0), (f"sk-ant-{KEY}", 2)])
async def test_a_key_reaches_only_its_own_provider(server, connected, monkeypatch, key, owner):
    monkeypatch.setenv("OPENAI_API_KEY", "openai-only")
    server.set_script([Failure(401), Failure(401), "Hi"])
    await connected("nvidia:m", "ollama:m", DEFAULT_MODEL, api_key=key).reply(HELLO)
    expected = [key if place == owner else "none" for place in range(3)]
    assert [request.key or "none" for request in server.requests] == expected


async def test_a_registered_provider_gets_prices_and_the_size_check(connected, monkeypatch):
    monkeypatch.setattr(registry, "_SERVICES", dict(registry._SERVICES))
    register_provider("acme", lambda endpoint: ScriptedProvider([f"I am {endpoint.model}"]))
    prices = {"acme:one": {"input": 1, "output": 1}}
    provider = connected("acme:one", prices=prices, context_tokens={"one": 100})
    reply = await provider.reply(HELLO)
    assert reply.text == "I am one" and reply.usage.cost_usd > 0
    with pytest.raises(ProviderError, match="holds 100"):
        await provider.reply(ModelRequest("x" * 1000, HELLO.messages))


def test_one_unknown_price_makes_the_total_unknown():
    total = Usage(model_calls=1, cost_usd=2) + Usage(model_calls=1) + Usage(cost_usd=1)
    total = Usage.model_validate_json(total.model_dump_json())
    assert (total.cost_usd, total.known_cost_usd, total.model_calls) == (None, 3, 2)


def test_connecting_loads_no_sdk():
    code = (
        "import sys, xyglue_core.agents.structured;"
        "from xyglue_core.models import access, connection;"
        "connection.connect(['anthropic:a', 'openai:b']); access.describe_models(['openai:b']);"
        "print(sorted({'anthropic', 'openai', 'genai_prices'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("spec", "address", "is_local"),
    [
        ("ollama:qwen3:8b", "http://127.0.0.1:11434/v1", True),
        ("ollama:qwen3:8b", "http://0.0.0.0:11434/v1", True),
        ("openai:m", "http://LOCALHOST:8080/v1", True),
        ("openai:m", "http://[::1]:8080/v1", True),
        ("openai:m", "http://192.168.1.20:8080/v1", True),
        ("anthropic:m", "http://gpu-box:8080", True),
        ("nvidia:m", "http://gpu.local:8000/v1", True),
        ("openai:m", "https://api.example.com/v1", False),
        ("openai:m", "https://localhost.example.com/v1", False),
        ("openai:m", "https://8.8.8.8/v1", False),
        ("ollama:m", "https://models.example.com/v1", False),
        ("ollama:gpt-oss:120b-cloud", "http://127.0.0.1:11434/v1", False),
        ("anthropic:claude-next", "http://127.0.0.1:4000", False),
        ("openai:anthropic/claude-next", "http://127.0.0.1:4000/v1", False),
        ("openai:gpt-7", "http://127.0.0.1:4000/v1", False),
        ("openai:gpt-oss-20b", "http://127.0.0.1:8080/v1", True),
        ("openrouter:m", "http://127.0.0.1:4000/v1", False),
        ("acme:m", None, False),
    ],
)
def test_a_model_is_local_by_its_address_unless_it_exists_only_hosted(spec, address, is_local):
    assert Endpoint(*spec.split(":", 1), base_url=address).is_local is is_local


def test_no_listed_model_costs_more_than_the_dearest_price():
    for counts in ({"input_tokens": 10**6}, {"output_tokens": 10**6}):
        usage = Usage(**counts)
        for spec in ("openai:o1-pro", "gemini:gemini-2.5-pro", "anthropic:claude-opus-5-6"):
            assert 0 < listed_cost(spec, usage) <= dearest_price().of(usage)

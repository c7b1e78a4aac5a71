"""Ollama: its address, the size of its context, and its own API."""

import pytest

from tests.agent.callers import LoopCaller
from tests.model_server import KEY, Failure, Reply, use
from tests.ollama_protocol import SHOWN, TOO_LONG
from xyglue_core.models.access import endpoints
from xyglue_core.models.messages import Message
from xyglue_core.models.provider import ModelRequest, ProviderError

SPEC = "ollama:qwen3"


def of(tokens):
    return ModelRequest("", [Message.user("abc" * tokens)])


def windows(server):
    return [request.body["options"]["num_ctx"] for request in server.requests]


def trained(tokens):
    return {"model_info": SHOWN["model_info"] | {"qwen3.context_length": tokens}}


async def test_a_conversation_keeps_its_thinking_and_the_models_own_sampling(server, connected):
    calls = [("read", {"path": "é.py"}), ("test", {})]
    server.set_script([Reply("Looking\x85 ", calls, thinking="Hm"), "Done."])
    caller, shown = LoopCaller(), []
    assert (await caller.run(connected(SPEC, api_key=KEY), on_text=shown.append)).text == "Done."
    assert caller.ran == calls and "".join(shown) == "Looking\x85 Done." and not server.refused
    last = server.requests[-1]
    own, *results = last.body["messages"][2:]
    assert own["thinking"] == "Hm" and [r["tool_name"] for r in results] == ["read", "test"]
    assert last.body["options"].keys() == {"num_ctx", "num_predict"} and last.key == KEY
    assert (last.body["truncate"], last.body["shift"]) == (False, False)
    assert caller.journal.usage.input_tokens > 0


async def test_the_context_grows_with_the_need_and_never_shrinks(server, connected):
    server.set_script(lambda _: "Hi")
    provider = connected(SPEC)
    for tokens in (10, 5_000, 20_000, 10, 50_000):
        await provider.reply(of(tokens))
    assert windows(server) == [16_384, 16_384, 32_768, 32_768, 65_536]
    with pytest.raises(ProviderError, match="holds 65,536") as caught:
        await provider.reply(of(70_000))
    assert caught.value.context_tokens == 65_536 and len(server.requests) == 5


@pytest.mark.parametrize(
    ("shown", "loaded", "given", "first", "most"),
    [
        (trained(8_192), 0, None, 8_192, 8_192),
        (trained(8_192), 0, 100_000, 8_192, 8_192),
        (SHOWN, 4_096, None, 16_384, 65_536),
        (SHOWN, 131_072, None, 131_072, 131_072),
        (SHOWN, 131_072, 6_000, 6_000, 6_000),
        (SHOWN, 0, 200_000, 16_384, 200_000),
        (SHOWN | {"parameters": "top_k   20\nnum_ctx   100000"}, 0, None, 100_000, 100_000),
        (SHOWN | {"remote_host": "https://ollama.com:443"}, 0, None, 262_144, 262_144),
        ({}, 0, None, 16_384, 65_536),
    ],
)
async def test_its_size_is_asked_of_the_server(
    server, connected, shown, loaded, given, first, most
):
    models = [("other:latest", 200_000), ("qwen3:latest", loaded)]
    server.ollama = {
        "show": shown,
        "ps": {"models": [{"name": name, "context_length": size} for name, size in models]},
    }
    server.set_script(["Hi"])
    provider = connected(SPEC, context_tokens=given)
    await provider.reply(of(10))
    assert (windows(server), await provider.context_size()) == ([first], most)


async def test_an_overflow_asks_for_more_and_then_compacts(server, connected):
    full = Failure(400, body={"error": TOO_LONG})
    server.set_script([use("read"), full, full, full, "I read it.", "Done."])
    assert (await LoopCaller().run(connected(SPEC))).text == "Done."
    assert windows(server)[1:4] == [16_384, 32_768, 65_536]
    assert "Do it." in server.requests[-1].texts[0] and "I read it." in server.requests[-1].texts[0]


async def test_a_reply_that_fills_the_context_gets_a_larger_one(server, connected):
    server.set_script([Reply("And so", stop="length"), "Done."])
    assert (await LoopCaller().run(connected(SPEC))).finished and windows(server) == [
        16_384,
        32_768,
    ]


async def test_a_context_that_memory_cannot_hold_is_halved(server, connected):
    short = Failure(500, body={"error": "model requires more system memory (9 GiB) than is free"})
    server.set_script(lambda request: short if request.body["options"]["num_ctx"] > 9_000 else "Hi")
    provider = connected(SPEC)
    assert (await provider.reply(of(10))).text == "Hi" and windows(server) == [16_384, 8_192]
    with pytest.raises(ProviderError, match="holds 8,192"):
        await provider.reply(of(9_000))


@pytest.mark.parametrize("cut", ["drop", "end", "overloaded_error"])
async def test_a_stream_that_breaks_off_is_asked_again(server, connected, cut):
    server.set_script([Reply("Half", cut=cut), "Whole"])
    assert (await connected(SPEC).reply(of(1))).text == "Whole"


@pytest.mark.parametrize(
    ("body", "said"),
    [({"error": "model 'qwen3' not found"}, "ollama pull qwen3"), ("No route", "use openai:")],
)
async def test_a_missing_model_or_route_says_what_to_do(server, connected, body, said):
    server.ollama["show"] = Failure(404, body=body)
    with pytest.raises(ProviderError, match=said):
        await connected(SPEC).reply(of(1))


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        (":11435", "http://127.0.0.1:11435"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("[::]", "http://[::1]:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::]:8080", "http://[::1]:8080"),
        (' "gpu-box" ', "http://gpu-box:11434"),
        ("gpu-box:66000", "http://gpu-box:11434"),
        ("gpu-box/ollama/", "http://gpu-box:11434/ollama"),
        ("http://gpu-box", "http://gpu-box:80"),
        ("https://gpu-box/v1", "https://gpu-box:443"),
        ("ollama.com", "https://ollama.com:443"),
    ],
)
def test_its_host_is_read_as_ollama_reads_it(monkeypatch, host, address):
    monkeypatch.delenv("OLLAMA_BASE_URL")
    monkeypatch.setenv("OLLAMA_HOST", host)
    [endpoint] = endpoints([SPEC], None)
    assert (endpoint.base_url, endpoint.is_local) == (address, host != "ollama.com")

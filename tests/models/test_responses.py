"""What is particular to the Responses API, and to choosing between it and Chat Completions."""

from dataclasses import replace

import pytest

from tests.agent.callers import LoopCaller
from tests.model_server import KEY, Failure, Reply, use
from xyglue_core.models import registry
from xyglue_core.models.access import describe_models
from xyglue_core.models.endpoint import Endpoint
from xyglue_core.models.messages import Message
from xyglue_core.models.provider import ModelRequest, ProviderError

GPT = "openai:gpt-6-sol"
HELLO = ModelRequest("Be brief.", [Message.user("Hello")])


def protocols(server):
    return [request.protocol for request in server.requests]


def kinds(request):
    return [item.get("type") or item["role"] for item in request.body["input"]]


def said(text, phase):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "phase": phase, "content": content}


async def test_openais_own_address_is_asked_by_responses_for_any_model(
    server, connected, monkeypatch
):
    service = replace(registry._SERVICES["openai"], base_url=f"{server.url}/v1")
    monkeypatch.setitem(registry._SERVICES, "openai", service)
    monkeypatch.delenv("OPENAI_BASE_URL")
    server.set_script(["Hi"])
    assert (await connected("openai:gpt-4o", api_key=KEY).reply(HELLO)).text == "Hi"
    assert protocols(server) == ["responses"] and server.requests[0].system == "Be brief."


@pytest.mark.parametrize(
    ("model", "protocol"),
    [
        *[(model, "the Responses API") for model in ("gpt-5.6-sol", "azure/gpt-6", "o3-mini")],
        *[(model, "Chat Completions") for model in ("gpt-oss-20b", "qwen3", "olmo2")],
    ],
)
def test_at_another_address_the_model_decides_and_the_status_says_so(model, protocol):
    (status,) = describe_models([f"openai:{model}"])
    assert protocol in status.detail and "No request was made" in status.detail


async def test_every_item_goes_back_in_order_with_its_reasoning_and_phase(server, connected):
    server.set_script([Reply("Looking.", [("read", {"path": "é"})]), "Done."])
    assert (await LoopCaller().run(connected(GPT))).finished and not server.refused
    last = server.requests[-1]
    assert kinds(last) == ["user", "reasoning", "message", "function_call", "function_call_output"]
    assert last.body["input"][2]["phase"] == "commentary"
    assert last.body["input"][3]["arguments"] == '{"path": "é"}'


async def test_reasoning_that_another_account_encrypted_is_not_sent_again(server, connected):
    rejected = Failure(400, "invalid_request_error", "The encrypted content could not be verified.")
    server.set_script([use("read"), rejected, use("edit"), "Done."])
    assert (await LoopCaller().run(connected(GPT))).finished and not server.refused
    assert kinds(server.requests[-1]).count("reasoning") == 1
    assert "include" in server.requests[-1].body


async def test_reasoning_that_is_not_encrypted_is_left_out(server, connected):
    call = {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "read", "arguments": ""}
    server.set_script(
        [Reply(items=[{"type": "reasoning", "id": "rs_1", "summary": []}, call]), "Done."]
    )
    assert (await LoopCaller().run(connected(GPT))).finished and not server.refused


async def test_an_account_that_may_not_see_summaries_does_without(server, connected):
    complaint = "Your organization must be verified to generate reasoning summaries."
    server.set_script([Failure(400, "invalid_request_error", complaint), "Hi"])
    assert (await connected(GPT).reply(replace(HELLO, show_thinking=True))).text == "Hi"
    assert ["reasoning" in request.body for request in server.requests] == [True, False]


async def test_commentary_is_no_part_of_the_final_answer(server, connected):
    server.set_script(
        [Reply(items=[said("Let me see.", "commentary"), said("{}", "final_answer")])]
    )
    assert (await connected(GPT).reply(HELLO)).text == "{}"


async def test_a_response_that_fails_is_asked_again_and_paid_for(server, connected):
    server.set_script([Reply("Half", stop="server_error"), "Done."])
    caller = LoopCaller()
    assert (await caller.run(connected(GPT))).text == "Done."
    assert caller.journal.usage.model_calls == 2


async def test_a_conversation_stored_by_chat_completions_goes_on(server, connected, monkeypatch):
    """The last release stored these, under the same model's name."""
    server.set_script([Reply("Looking.", [("read", {})]), Failure(401), use("edit"), "Done."])
    caller = LoopCaller()
    with monkeypatch.context() as before, pytest.raises(ProviderError):
        before.setattr(Endpoint, "prefers_responses", False)
        await caller.run(connected("openai:gpt-5"))
    assert any(message.raw for message in caller.journal.messages)
    assert (await caller.run(connected("openai:gpt-5"))).finished and not server.refused
    assert protocols(server) == ["openai", "openai", "responses", "responses"]
    assert caller.ran == [("read", {}), ("edit", {})] and "Looking." in server.requests[-1].texts


@pytest.mark.parametrize(
    ("spec", "refusal", "unwanted", "wanted"),
    [
        (
            "openai:our-deployment",
            Failure(400, "invalid_request_error", "To use function tools, use /v1/responses."),
            "openai",
            "responses",
        ),
        (
            "openai:gpt-5",
            Failure(404, "not_found_error", "File Not Found"),
            "responses",
            "openai",
        ),
    ],
)
async def test_a_server_that_wants_the_other_protocol_gets_it_from_then_on(
    server, connected, spec, refusal, unwanted, wanted
):
    server.set_script([use("read"), refusal, use("edit"), "Done."])
    assert (await LoopCaller().run(connected(spec))).finished and not server.refused
    assert protocols(server) == [unwanted, unwanted, wanted, wanted]


async def test_a_server_that_has_neither_is_asked_once_by_each(server, connected):
    server.set_script(
        lambda request: Failure(404, "not_found_error", f"Nothing at {request.protocol}")
    )
    with pytest.raises(ProviderError, match="Nothing at responses"):
        await connected(GPT).reply(HELLO)
    assert protocols(server) == ["responses", "openai"]


@pytest.mark.parametrize("spec", [GPT, "openai:m"])
@pytest.mark.parametrize(("reported", "written"), [(20, 20), (10_000, None)])
async def test_cache_writes_are_counted_and_cost_their_own_rate(
    server, connected, spec, reported, written
):
    server.set_script([Reply("Hi", cached_tokens=10, cache_write_tokens=reported)])
    price = {"input": 1e6, "output": 0, "cache_read": 0, "cache_write": 2e6}
    usage = (await connected(spec, prices={spec: price}).reply(HELLO)).usage
    written = written or usage.input_tokens - 10
    assert (usage.cache_read_tokens, usage.cache_write_tokens) == (10, written)
    assert usage.cost_usd == usage.input_tokens - 10 + written


async def test_a_cache_write_costs_more_at_the_listed_price(server, connected):
    server.set_script(["Hi", Reply("Hi", cache_write_tokens=20)])
    plain, writing = [(await connected(GPT).reply(HELLO)).usage for _ in range(2)]
    assert plain.input_tokens == writing.input_tokens and plain.cost_usd < writing.cost_usd

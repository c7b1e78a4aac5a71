"""The real SDKs, against a server that refuses what the real services refuse."""

import json

import pytest
from pydantic import BaseModel, Field

from tests.agent.callers import Journal, LoopCaller
from tests.model_server import GEMINI_UNSIGNED, KEY, Failure, Reply, use
from xyglue_core.agents.budget import Budget
from xyglue_core.agents.structured import ask_structured
from xyglue_core.models.failover import RetryPolicy
from xyglue_core.models.messages import Message
from xyglue_core.models.provider import ModelRequest, ProviderError
from xyglue_core.tools.base import ToolResult

CLAUDE, OPENAI, GEMINI = "anthropic:claude-opus-5-6", "openai:m", "gemini:gemini-x"
GPT = "openai:gpt-6-sol"
protocols = pytest.mark.parametrize("spec", [CLAUDE, OPENAI, GPT])
every = pytest.mark.parametrize("spec", [CLAUDE, OPENAI, GPT, GEMINI])
HELLO = ModelRequest("Be brief.", [Message.user("Hello")])
OVER = "You have reached your specified {} usage limits. You will regain access on 2027-02-01."
SPEND_LIMIT = {
    "type": "rate_limit_error",
    "message": "No more",
    "details": {"error_code": "enforced_spend_limit_reached"},
}


def gemini_limit(period, delay):
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    message = "You exceeded your current quota, please check your plan and billing details."
    details = [{"violations": [quota]}, {"retryDelay": delay}]
    return Failure(429, body=[{"error": {"code": 429, "message": message, "details": details}}])


def signed_blocks(request):
    blocks = [block for turn in request.body["messages"] for block in turn["content"]]
    return [block["thinking"] for block in blocks if block["type"] == "thinking"]


@every
async def test_a_conversation_with_parallel_calls_streams_and_ends(server, connected, spec):
    calls = [("read", {"path": "é.py"}), ("read", {"path": "b.py"}), ("test", {})]
    server.set_script([Reply("Looking. ", calls), use("edit", n=1), "All done."])
    caller, streamed = LoopCaller(), []
    outcome = await caller.run(connected(spec), on_text=streamed.append)
    assert (outcome.finished, outcome.text, server.refused) == (True, "All done.", [])
    assert caller.ran == [*calls, ("edit", {"n": 1})]
    assert len(streamed) == 4 and "".join(streamed) == "Looking. All done."
    assert caller.journal.usage.model_calls == 3 and caller.journal.usage.output_tokens > 0


@protocols
async def test_a_server_that_drops_used_connections_costs_no_retry(server, connected, spec):
    server.set_script([use("read"), "Done."])
    told = []
    assert (await LoopCaller().run(connected(spec, on_notice=told.append))).finished and told == []


@protocols
async def test_thinking_is_streamed_only_on_request(server, connected, spec):
    server.set_script(lambda _: Reply("Answer", thinking="Hmm"))
    provider, plain, full = connected(spec), [], []
    await provider.reply(HELLO, plain.append)
    reply = await provider.reply(ModelRequest("", HELLO.messages, show_thinking=True), full.append)
    assert "".join(plain) == reply.text == "Answer"
    assert "".join(full).startswith("Hmm")


async def test_signed_thinking_is_replayed_from_the_journal_even_when_empty(server, connected):
    server.set_script([Reply(calls=[("read", {})], thinking="First"), use("edit"), "Done."])
    await LoopCaller().run(connected(CLAUDE))
    assert signed_blocks(server.requests[-1]) == ["First", ""] and not server.refused


@every
async def test_redaction_runs_the_call_as_written_and_breaks_no_signature(server, connected, spec):
    server.set_script(
        [
            Reply(calls=[("read", {})], thinking="Clean"),
            Reply(calls=[("edit", {"text": "hunter2"})], thinking="Use hunter2"),
            Reply(calls=[("test", {})], thinking="After"),
            "Done.",
        ]
    )
    caller = LoopCaller(journal=Journal(secret="hunter2"))
    assert (await caller.run(connected(spec))).finished and not server.refused
    assert caller.ran[1] == ("edit", {"text": "hunter2"})
    assert "hunter2" not in json.dumps([request.body for request in server.requests])
    if spec == CLAUDE:
        assert signed_blocks(server.requests[-1]) == ["Clean", "After"]


async def test_a_changed_system_prompt_after_a_restart_is_not_refused(server, connected):
    server.set_script([use("read"), Failure(401), "Done."])
    caller = LoopCaller()
    with pytest.raises(ProviderError):
        await caller.run(connected(CLAUDE))
    assert (await caller.run(connected(CLAUDE), system="A newer prompt.")).finished
    assert not server.refused


async def test_a_signature_that_the_service_rejects_is_not_sent_again(server, connected):
    rejected = Failure(400, "invalid_request_error", "Invalid `signature` in `thinking` block")
    first, second = (Reply(calls=[(name, {})], thinking=name) for name in ("read", "edit"))
    server.set_script([first, rejected, second, "Done."])
    assert (await LoopCaller().run(connected(CLAUDE))).finished and not server.refused
    assert signed_blocks(server.requests[-1]) == ["edit"]


@pytest.mark.parametrize(
    ("spec", "complaint", "dropped"),
    [
        (CLAUDE, "adaptive thinking is not supported on this model", "thinking"),
        (OPENAI, "Use 'max_completion_tokens' instead of 'max_tokens'", "max_tokens"),
        (OPENAI, "Unknown field: stream_options", "stream_options"),
        (GPT, "Encrypted content is not supported with this model.", "include"),
        (GPT, "Unsupported parameter: max_output_tokens", "max_output_tokens"),
    ],
)
async def test_a_parameter_that_a_model_lacks_is_dropped(
    server, connected, spec, complaint, dropped
):
    server.set_script([Failure(400, "invalid_request_error", complaint), "One", "Two"])
    provider = connected(spec)
    assert [(await provider.reply(HELLO)).text for _ in range(2)] == ["One", "Two"]
    assert [dropped in request.body for request in server.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (CLAUDE, GEMINI),
        (GEMINI, CLAUDE),
        (CLAUDE, "anthropic:other"),
        (CLAUDE, GPT),
        (GPT, CLAUDE),
        (CLAUDE, "ollama:m"),
        ("ollama:m", OPENAI),
    ],
)
async def test_a_conversation_moves_to_another_provider_midway(server, connected, first, second):
    server.set_script([use("read"), Failure(529), Failure(529), use("edit"), "Done."])
    caller = LoopCaller()
    assert (await caller.run(connected(first, second))).finished and not server.refused
    assert [m.model for m in caller.journal.messages if m.model] == [first, second, second]


async def test_geminis_own_signatures_go_back_to_it(server, connected):
    server.set_script([use("read"), "Done."])
    await LoopCaller().run(connected(GEMINI))
    sent = json.dumps(server.requests[-1].body)
    assert "signed-1" in sent and GEMINI_UNSIGNED not in sent


async def test_calls_that_share_an_index_stay_apart(server, connected):
    pieces = [
        {"index": 0, "id": "a", "function": {"name": "read", "arguments": '{"n"'}},
        {"index": 0, "function": {"arguments": ": 1}"}},
        {"index": 0, "id": "b", "function": {"name": "read", "arguments": '{"n"'}},
        {"index": 0, "function": {"arguments": ": 2}"}},
    ]
    server.set_script([Reply(deltas=[{"tool_calls": [piece]} for piece in pieces])])
    reply = await connected(OPENAI).reply(HELLO)
    assert [(call.id, call.params) for call in reply.calls] == [("a", {"n": 1}), ("b", {"n": 2})]


async def test_openrouters_reasoning_is_joined_and_replayed(server, connected):
    block = {"type": "reasoning.text", "index": 0}
    pieces = [block | {"text": "Let "}, block | {"text": "me"}, block | {"signature": "s"}]
    call = {"index": 0, "id": "a", "function": {"name": "read", "arguments": "{}"}}
    deltas = [*({"reasoning_details": [piece]} for piece in pieces), {"tool_calls": [call]}]
    server.set_script([Reply(deltas=deltas), "Done."])
    await LoopCaller().run(connected("openrouter:a/b"))
    replayed = server.requests[-1].body["messages"][2]["reasoning_details"]
    assert replayed == [block | {"text": "Let me", "signature": "s"}]


@pytest.mark.parametrize(
    ("spec", "stop"),
    [
        (CLAUDE, "max_tokens"),
        (CLAUDE, "schema_enforcement_failed"),
        (OPENAI, "length"),
        (GPT, "max_output_tokens"),
    ],
)
async def test_nothing_in_a_truncated_reply_runs_but_it_is_paid_for(server, connected, spec, stop):
    calls = [("read", {}), ("edit", '{"path": "a.py", "content": "def ha')]
    server.set_script([Reply(calls=calls, stop=stop), "Done."])
    caller = LoopCaller()
    assert (await caller.run(connected(spec))).finished and not server.refused
    assert caller.ran == [] and caller.journal.usage.model_calls == 2
    assert "none of its calls ran" in server.requests[-1].texts[-1]


@every
async def test_malformed_calls_leave_the_next_request_valid(server, connected, spec):
    bad = [("read", '{"path": oops}'), ("read", "[1]"), ("no such.tool", {}), ("", {"a": 1})]
    server.set_script([Reply(calls=bad[:3] if spec == GEMINI else bad), use("read", ok=1), "Done."])
    caller = LoopCaller()
    assert (await caller.run(connected(spec))).finished and not server.refused
    assert caller.ran == [("read", {"ok": 1})]
    assert "not valid JSON" in "".join(server.requests[1].texts)


@protocols
async def test_undecodable_and_empty_output_can_be_sent(server, connected, spec):
    server.set_script([Reply("\n\n", [("read", {"out": 0}), ("read", {"out": 1})]), "Done."])
    caller = LoopCaller(lambda call: ToolResult.ok(["", "caf\udce9"][call.params["out"]]))
    assert (await caller.run(connected(spec))).finished and not server.refused


@pytest.mark.parametrize(
    ("spec", "reply", "reason"),
    [
        (CLAUDE, Reply(stop="refusal"), "Against policy."),
        (OPENAI, Reply(calls=[("edit", {})], stop="content_filter"), "content_filter"),
        (OPENAI, Reply(deltas=[{"refusal": "I will not."}]), "I will not."),
        (GPT, Reply(calls=[("edit", {})], stop="content_filter"), "content_filter"),
        (GPT, Reply(stop="refusal"), "Against policy."),
        (GPT, Reply(calls=[("edit", {})], stop="bio_policy"), "bio_policy"),
    ],
)
async def test_a_refusal_stops_the_loop_with_its_reason(server, connected, spec, reply, reason):
    server.set_script([reply])
    caller = LoopCaller()
    outcome = await caller.run(connected(spec))
    assert outcome.stopped == "refused" and reason in outcome.reason and caller.ran == []


async def test_a_paused_turn_is_sent_back(server, connected):
    server.set_script([Reply("So far", stop="pause_turn"), "Done."])
    assert (await LoopCaller().run(connected(CLAUDE))).text == "Done."
    assert "So far" in server.requests[1].texts[1] and not server.refused


@pytest.mark.parametrize(
    ("spec", "overflow"),
    [
        (CLAUDE, Reply(calls=[("edit", {})], stop="model_context_window_exceeded")),
        (CLAUDE, Failure(400, "invalid_request_error", "prompt is too long: 9 tokens > 8")),
        (OPENAI, Failure(400, "exceed_context_size_error")),
        (GPT, Reply(stop="context_length_exceeded")),
    ],
)
async def test_an_overflow_leads_to_a_new_conversation(server, connected, spec, overflow):
    server.set_script([use("read"), overflow, "I read it.", "Done."])
    caller = LoopCaller()
    assert (await caller.run(connected(spec))).finished and not server.refused
    [opening] = server.requests[-1].texts
    assert "Do it." in opening and "I read it." in opening and caller.ran == [("read", {})]


@protocols
@pytest.mark.parametrize("cut", ["drop", "end", "overloaded_error"])
async def test_a_stream_that_breaks_off_is_asked_again(server, connected, spec, cut):
    server.set_script([Reply("Half", [("edit", {"a": 1})], cut=cut), "Done."])
    caller, told = LoopCaller(), []
    assert (await caller.run(connected(spec, on_notice=told.append))).text == "Done."
    assert caller.ran == [] and len(told) == 1
    # Only Anthropic says what was consumed before the stream ends.
    assert caller.journal.usage.model_calls == (2 if spec == CLAUDE else 1)


@protocols
@pytest.mark.parametrize(
    ("failure", "kind", "requests"),
    [
        (Failure(401, "authentication_error", f"Bad key {KEY}"), "auth", 1),
        (Failure(400, "invalid_request_error", "API key not valid."), "auth", 1),
        (Failure(402, "billing_error"), "quota", 1),
        (Failure(429, "insufficient_quota"), "quota", 1),
        (Failure(400, "invalid_request_error", "Your credit balance is too low"), "quota", 1),
        (Failure(400, "invalid_request_error", OVER.format("API")), "quota", 1),
        (Failure(400, "invalid_request_error", OVER.format("workspace API")), "quota", 1),
        (Failure(429, body={"error": SPEND_LIMIT}), "quota", 1),
        (Failure(429, "rate_limit_error", "It would exceed your monthly spend limit"), "quota", 1),
        (gemini_limit("Day", "12s"), "quota", 1),
        (Failure(404, "not_found_error", "No such model"), "bad_request", 1),
        (Failure(501, "not_supported_error"), "bad_request", 1),
        (Failure(429, "rate_limit_error", retry_after=0), "rate_limit", 2),
        (Failure(429, "rate_limit_error", retry_after=3600), "rate_limit", 1),
        (Failure(503, retry_after="Fri, 01 Jan 2100 00:00:00 GMT"), "server", 1),
        (Failure(529, "overloaded_error"), "server", 2),
    ],
)
async def test_failures_are_typed_and_only_passing_ones_retried(
    server, connected, spec, failure, kind, requests
):
    server.set_script(lambda _: failure)
    with pytest.raises(ProviderError) as caught:
        await connected(spec, api_key=KEY).reply(HELLO)
    error = caught.value
    assert (error.kind, len(server.requests)) == (kind, requests)
    assert error.needs_person == (kind in ("auth", "quota")) == ("then resume" in str(error))
    assert KEY not in str(error) and server.requests[0].key == KEY


@pytest.mark.parametrize(("delay", "seconds"), [("37s", 38), ("0.5s", 1.5)])
async def test_geminis_wait_is_read_from_the_body(server, connected, delay, seconds):
    server.set_script([gemini_limit("Minute", delay)])
    with pytest.raises(ProviderError) as caught:
        await connected(GEMINI, retries=RetryPolicy(attempts=1)).reply(HELLO)
    assert (caught.value.kind, caught.value.retry_after) == ("rate_limit", seconds)


async def test_a_reply_is_capped_for_the_model_that_the_setting_names(server, connected):
    server.set_script(["Hi"] * 3)
    for spec, cap in [(CLAUDE, 50), (OPENAI, {OPENAI: 60}), (CLAUDE, {OPENAI: 60})]:
        await connected(spec, max_reply_tokens=cap).reply(HELLO)
    assert [request.body["max_tokens"] for request in server.requests] == [50, 60, 32_000]


async def test_cached_tokens_are_counted_and_priced(server, connected):
    server.set_script([Reply("Hi", cached_tokens=40)])
    usage = (await connected(CLAUDE).reply(HELLO)).usage
    assert server.requests[0].body["cache_control"] == {"type": "ephemeral"}
    assert usage.input_tokens == len(json.dumps(server.requests[0].body)) // 4
    dollars = (usage.input_tokens - 40) * 4 + usage.output_tokens * 20
    assert usage.cost_usd * 1e6 == pytest.approx(dollars + 40 * 0.2)


async def test_a_price_is_listed_given_or_unknown(server, connected):
    server.set_script(["Hi", "Hi", "Hi", Reply("Hi", reports_usage=False)])
    given = connected(OPENAI, prices={"m": {"input": 1e6, "output": 0}})
    assert (await connected("openai:gpt-4o").reply(HELLO)).usage.cost_usd > 0
    assert (await connected(OPENAI).reply(HELLO)).usage.cost_usd is None
    usage = (await given.reply(HELLO)).usage
    assert usage.cost_usd == usage.input_tokens > 0
    assert (await given.reply(HELLO)).usage.cost_usd is None


class Bounded(BaseModel):
    score: int = Field(ge=0, le=5)


class Open(BaseModel):
    score: dict[str, int]


@pytest.mark.parametrize(
    ("spec", "shape", "score", "enforced"),
    [
        (CLAUDE, Bounded, 3, True),
        (CLAUDE, Open, {"a": 1}, False),
        (OPENAI, Bounded, 3, True),
        (GPT, Bounded, 3, True),
    ],
)
async def test_a_schema_is_enforced_where_it_can_be(
    server, connected, spec, shape, score, enforced
):
    server.set_script([{"score": score}])
    answer = await ask_structured(
        connected(spec), Journal(), shape, system="Rate.", opening="This.", budget=Budget()
    )
    assert answer.score == score and not server.refused
    asked = {"output_config", "response_format", "text"} & server.requests[0].body.keys()
    assert bool(asked) == enforced

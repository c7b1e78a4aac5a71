"""Servers that imitate Chat Completions, each with its own forms and demands."""

import asyncio
import copy
import json
import re

import pytest

from tests.agent.callers import Journal, LoopCaller
from tests.model_server import Failure, Reply, use
from xyglue_core.models.failover import RetryPolicy
from xyglue_core.models.messages import Message, ToolCall
from xyglue_core.models.provider import ModelRequest, ProviderError

SPEC, CLAUDE = "openai:m", "anthropic:claude-opus-5-6"
HELLO = ModelRequest("Be brief.", [Message.user("Hello")])


def piece(arguments="{}", name="read", **fields):
    function = {"name": name, "arguments": arguments}
    return {"tool_calls": [{"index": 0, "id": "a", "function": function} | fields]}


def own_turns(request):
    return [turn for turn in request.body["messages"] if turn["role"] == "assistant"]


def refusing(complaint, script):
    """`complaint` gives what the server has against a request, if anything."""
    lines = iter(script)

    def answer(request):
        said = complaint(request)
        return Failure(400, "invalid_request_error", said) if said else next(lines)

    return answer


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_goes_back_under_its_own_name_even_if_redacted(server, connected, field):
    server.set_script([Reply(deltas=[{field: "Use "}, {field: "hunter2"}, piece()]), "Done."])
    assert (await LoopCaller(journal=Journal(secret="hunter2")).run(connected(SPEC))).finished
    [turn] = own_turns(server.requests[-1])
    assert {k: v for k, v in turn.items() if "reasoning" in k} == {field: "Use [redacted]"}


async def test_reasoning_counts_towards_the_context(server, connected):
    server.set_script([Reply("Hi", thinking="word " * 600)])
    assert ModelRequest("", [await connected(SPEC).reply(HELLO)]).estimated_tokens() > 1000


async def test_deepseek_takes_over_another_models_conversation(server, connected):
    def complaint(request):
        if request.body["model"] == "m" and not all(
            turn.get("reasoning_content") for turn in own_turns(request)
        ):
            return "The `reasoning_content` in the thinking mode must be passed back to the API."
        return None

    theirs, mine = ([{"reasoning_content": thought}, piece()] for thought in ("Theirs", "Mine"))
    server.set_script(
        refusing(complaint, [Reply(deltas=theirs), Failure(401), Reply(deltas=mine), "Ok"])
    )
    assert (await LoopCaller().run(connected("nvidia:other", SPEC))).finished
    sent = [turn["reasoning_content"] for turn in own_turns(server.requests[-1])]
    assert sent == ["(not kept)", "Mine"]


async def test_reasoning_or_a_signature_that_is_refused_is_left_out(server, connected):
    signed = {"reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]}
    complaints = {
        "reasoning": "property 'reasoning' is unsupported",
        "reasoning_details": "Invalid `signature` in `thinking` block",
    }
    script = [Reply(deltas=[{"reasoning": "Hm"}, piece()]), Reply(deltas=[signed, piece()]), "Ok"]
    server.set_script(
        refusing(lambda r: "".join(complaints.get(k, "") for t in own_turns(r) for k in t), script)
    )
    assert (await LoopCaller().run(connected(SPEC))).text == "Ok"


async def test_mistrals_thinking_is_read_from_the_content_and_sent_back_there(server, connected):
    def thinking(text, **more):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}], **more}

    cited, said = {"type": "reference", "reference_ids": [1]}, {"type": "text", "text": "I "}
    parts = [[thinking("Let ")], [thinking("me", signature="s"), cited, said], "look."]
    server.set_script([Reply(deltas=[*({"content": part} for part in parts), piece({})]), "Done."])
    shown = []
    assert (await LoopCaller().run(connected(SPEC), on_text=shown.append)).finished
    assert "".join(shown) == "I look.Done."
    [turn] = own_turns(server.requests[-1])
    assert turn["content"] == [thinking("Let me", signature="s"), said | {"text": "I look."}]


async def test_mistrals_rules_for_ids_and_roles_are_met_side_by_side(server, connected):
    def complaint(request):
        turns = request.body["messages"]
        if "tool user" in " ".join(turn["role"] for turn in turns):
            return "Unexpected role 'user' after role 'tool'"
        if not re.fullmatch("[a-zA-Z0-9]{9}", id := turns[2]["tool_call_id"]):
            return f"Tool call id was {id} but must be a-z, A-Z, 0-9, with a length of 9."
        return None

    call = ToolCall(id="toolu_1", name="read")
    past = [Message(role="assistant", calls=[call]), Message.result(call, "x"), Message.user("Go")]
    server.set_script(refusing(complaint, ["Done."] * 3))
    provider, request = connected(SPEC), ModelRequest("", [*HELLO.messages, *past])
    replies = await asyncio.gather(*(provider.reply(request) for _ in range(3)))
    assert [reply.text for reply in replies] == ["Done."] * 3 and not server.refused


@pytest.mark.parametrize(
    "said",
    [
        "However, you requested 16400 tokens (16 in the messages, 16384 in the completion).",
        "However, you requested 16384 output tokens and your prompt contains 16 input tokens.",
        "'max_tokens' or 'max_completion_tokens' is too large: 16384.",
    ],
)
async def test_a_context_smaller_than_the_longest_reply_is_no_overflow(server, connected, said):
    said = f"This model's maximum context length is 8192 tokens. {said}"
    server.set_script(refusing(lambda request: "max_tokens" in request.body and said, ["Hi"]))
    assert (await connected(SPEC).reply(HELLO)).text == "Hi"
    server.set_script(refusing(lambda _: said, []))
    with pytest.raises(ProviderError, match="too long"):
        await connected(SPEC).reply(HELLO)


@pytest.mark.parametrize(
    ("pieces", "calls"),
    [
        ([piece({}, id="null"), piece({"n": 1}, id="null")], [("read", {}), ("read", {"n": 1})]),
        ([piece(""), piece('{"n": 1}', "edit")], [("read", {}), ("edit", {"n": 1})]),
        ([piece('{"a": {"b": 1}'), piece("}")], [("read", {"a": {"b": 1}})]),
        ([piece('{"n"'), piece(": 1}", None, id="b")], [("read", {"n": 1})]),
        ([piece('{"n": "\ud83d'), piece('\ude00"}', None)], [("read", {"n": "😀"})]),
    ],
)
async def test_calls_are_put_together_however_they_are_cut(server, connected, pieces, calls):
    server.set_script([Reply(deltas=pieces)])
    assert [(c.name, c.params) for c in (await connected(SPEC).reply(HELLO)).calls] == calls


@pytest.mark.parametrize(
    ("finish", "stop"),
    [
        ("STOP", "done"),
        ("model_length", "context_full"),
        ("content_filter: PROHIBITED_CONTENT", "refused"),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", "invalid"),
    ],
)
async def test_each_servers_reason_for_stopping_is_known(server, connected, finish, stop):
    server.set_script([Reply("Hi", stop=finish)])
    assert (await connected(SPEC).reply(HELLO)).stop == stop


@pytest.mark.parametrize("finish", ["insufficient_system_resource", "abort", "error"])
async def test_a_reply_that_the_server_broke_off_is_asked_again(server, connected, finish):
    server.set_script([Reply("Hal", stop=finish), "Whole"])
    assert (await connected(SPEC).reply(HELLO)).text == "Whole"


async def test_openrouter_passes_its_providers_complaint_on(server, connected):
    error = {"message": "Provider returned error", "code": 402, "metadata": {"raw": "Pay up"}}
    last = {"choices": [{"delta": {}, "finish_reason": "error", "error": error}]}
    server.set_script([Reply("Hi", alter=lambda events: [events[0], last])])
    with pytest.raises(ProviderError, match="Pay up") as caught:
        await connected("openrouter:a/b").reply(HELLO)
    assert caught.value.kind == "quota"


async def test_deepseeks_cached_tokens_are_counted(server, connected):
    counts = {"prompt_tokens": 9, "completion_tokens": 1, "prompt_cache_hit_tokens": 7}
    more = [{"usage": counts}, {"usage": {"total_tokens": 0}}]
    server.set_script([Reply("Hi", alter=lambda events: [*events[:-1], *more])])
    assert (await connected(SPEC).reply(HELLO)).usage.cache_read_tokens == 7


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def replaced(events, path, value):
    parent = changed = copy.deepcopy(events)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return changed


@pytest.mark.long
@pytest.mark.parametrize("spec", [SPEC, CLAUDE, "openai:gpt-6-sol", "ollama:m"])
async def test_a_field_of_any_type_gives_a_reply_or_a_providers_error(server, connected, spec):
    provider, sent = connected(spec, retries=RetryPolicy(attempts=1)), []

    def script(alter):
        server.set_script([Reply("Hi", use("read", n=1).calls, thinking="Hm", alter=alter)])

    script(lambda events: sent.extend(events) or events)
    await provider.reply(HELLO)
    # One of each kind of place in each kind of event.
    kinds = {(str(sent[p[0]])[:40], p[1:]): p for p in places(sent) if p}
    unreadable = 0
    for path in kinds.values():
        for value in (None, 1.5, "\ud83d", [7], {"a": 7}):
            script(lambda events, path=path, value=value: replaced(events, path, value))
            try:
                reply = await provider.reply(HELLO, lambda text: json.dumps(text))
            except ProviderError as error:
                unreadable += "cannot read" in str(error).encode().decode()
            else:
                assert Message.model_validate_json(reply.model_dump_json()) == reply
    assert unreadable

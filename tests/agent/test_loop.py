import asyncio
import itertools

import pytest
from pydantic import BaseModel

from tests.agent.callers import Journal, LoopCaller
from xyglue_core.agents.budget import Budget, BudgetSpent
from xyglue_core.agents.step import step_opening
from xyglue_core.agents.structured import NoAnswer, ask_structured
from xyglue_core.brief.model import Check, Constraint
from xyglue_core.errors import InputError
from xyglue_core.models.messages import Message, ToolCall, Usage
from xyglue_core.models.provider import Provider, ProviderError
from xyglue_core.models.scripted import ScriptedProvider, call
from xyglue_core.tools.base import ToolResult


class Interrupted(Exception):
    pass


def interrupt(_):
    raise Interrupted


def endless(**options):
    numbers = itertools.count()
    return ScriptedProvider(lambda _: call("read", n=next(numbers)), **options)


@pytest.mark.parametrize("last_append", range(1, 10))
async def test_a_loop_stopped_after_any_append_repeats_nothing(last_append):
    class Dying(Journal):
        async def append(self, message):
            await super().append(message)
            if len(self.messages) == last_append:
                raise Interrupted

    cut_off = Message(role="assistant", calls=[call("edit", n=0)], stop="cut_off")
    script = [[call("read"), call("edit", n=1)], cut_off, call("test"), "Done."]
    provider, caller = ScriptedProvider(script), LoopCaller(journal=Dying())
    with pytest.raises(Interrupted):
        await caller.run(provider)
    assert (await caller.run(provider)).text == "Done."
    assert caller.ran == [("read", {}), ("edit", {"n": 1}), ("test", {})]
    assert len(provider.requests) == caller.journal.usage.model_calls == 4


async def test_a_pause_for_permission_passes_through_and_the_call_runs_later():
    provider, caller = ScriptedProvider([call("edit", n=1), "Done."]), LoopCaller(interrupt)
    with pytest.raises(Interrupted):
        await caller.run(provider)
    resumed = LoopCaller(journal=caller.journal)
    assert (await resumed.run(provider)).finished and resumed.ran == [("edit", {"n": 1})]


async def test_a_call_that_redaction_altered_is_not_replayed():
    provider = ScriptedProvider([[call("edit", text="hunter2"), call("read")], "Done."])
    caller = LoopCaller(interrupt, Journal(secret="hunter2"))
    with pytest.raises(Interrupted):
        await caller.run(provider)
    resumed = LoopCaller(journal=caller.journal)
    await resumed.run(provider)
    assert resumed.ran == [("read", {})]
    assert "was not run" in provider.requests[-1].messages[2].text


async def test_a_new_prompt_after_an_interruption_closes_the_open_calls():
    provider, caller = ScriptedProvider([call("edit"), "Very well."]), LoopCaller(interrupt)
    with pytest.raises(Interrupted):
        await caller.run(provider)
    await caller.journal.append(Message.user("Never mind."))
    assert (await caller.run(provider)).text == "Very well."
    assert [m.role for m in provider.requests[-1].messages] == ["user", "assistant", "tool", "user"]


async def test_giving_up_stops_with_the_reason_and_runs_nothing_after_it():
    provider = ScriptedProvider([[call("read"), call("give_up", reason="No disk."), call("edit")]])
    caller = LoopCaller()
    outcome = await caller.run(provider)
    assert (
        outcome.stopped == "gave_up"
        and "No disk." in outcome.reason
        and caller.ran == [("read", {})]
    )
    assert await caller.run(provider) == outcome


async def test_a_failure_goes_back_with_its_output():
    provider = ScriptedProvider([call("test"), "Done."])
    await LoopCaller(lambda _: ToolResult.fail("Exit code 1.", output="2 failed")).run(provider)
    result = provider.requests[-1].messages[-1]
    assert result.is_error and result.text == "Exit code 1.\n2 failed"


async def test_reused_and_unsendable_ids_are_replaced():
    calls = [
        ToolCall(id=id, name="read", params={"n": n}) for n, id in enumerate(["a", "a", "b:1"])
    ]
    caller = LoopCaller()
    await caller.run(ScriptedProvider([calls, calls[0], "Done."]))
    ids = [message.call_id for message in caller.journal.messages if message.role == "tool"]
    assert len(set(ids)) == 4 and "b:1" not in ids


@pytest.mark.parametrize("cost", [0.0, None])
async def test_an_endless_model_meets_the_cap_whatever_its_price(cost):
    provider = endless(cost_usd=cost)
    with pytest.raises(BudgetSpent, match="7 model turns"):
        await LoopCaller().run(provider, budget=Budget(max_turns=7))
    assert len(provider.requests) == 7


async def test_denials_count_against_the_budget():
    caller = LoopCaller(lambda _: ToolResult.fail("Denied."))
    with pytest.raises(BudgetSpent):
        await caller.run(endless(), budget=Budget(max_turns=5))
    assert len(caller.ran) == 5


async def test_known_costs_meet_the_dollar_cap_even_after_an_unknown_one():
    budget, provider = Budget(max_dollars=1, spent=Usage(model_calls=1)), endless(cost_usd=0.4)
    with pytest.raises(BudgetSpent, match=r"\$1 "):
        await LoopCaller().run(provider, budget=budget)
    assert len(provider.requests) == 3 and budget.spent.cost_usd is None


async def test_a_provider_that_counts_nothing_still_meets_the_cap():
    class Uncounted(Provider):
        async def reply(self, request, on_text=None):
            return Message(role="assistant", calls=[call("read", n=len(request.messages))])

    budget = Budget(max_turns=3)
    with pytest.raises(BudgetSpent):
        await LoopCaller().run(Uncounted(), budget=budget)
    assert (budget.spent.model_calls, budget.spent.cost_usd) == (3, None)


async def test_a_model_that_never_answers_meets_the_clock():
    class Silent(Provider):
        async def reply(self, request, on_text=None):
            await asyncio.Event().wait()

    with pytest.raises(BudgetSpent, match="60 seconds"):
        await LoopCaller().run(Silent(), budget=Budget(max_seconds=60, seconds_spent=59.98))


async def test_a_share_of_a_budget_is_charged_to_the_whole():
    whole = Budget(max_turns=10, spent=Usage(model_calls=2))
    with pytest.raises(BudgetSpent):
        await LoopCaller().run(endless(), budget=whole.share(0.5))
    assert whole.spent.model_calls == 6


@pytest.mark.parametrize("limit", [float("inf"), float("nan"), -1, None])
def test_a_budget_is_finite(limit):
    with pytest.raises(InputError, match="max_dollars"):
        Budget(max_dollars=limit)


async def test_the_cost_of_a_failed_request_is_stored():
    error = ProviderError("It broke off.", "network")
    error.usage = Usage(model_calls=1, input_tokens=9, cost_usd=0.5)
    provider, caller = ScriptedProvider([error, "Done."]), LoopCaller()
    with pytest.raises(ProviderError):
        await caller.run(provider)
    assert (await caller.run(provider)).finished and caller.journal.usage.cost_usd == 0.5


@pytest.mark.parametrize(
    ("names", "turns"), [("test", 5), ("read edit", 8), ("read edit test", 11)]
)
async def test_repeated_calls_get_a_warning_and_then_a_stop(names, turns):
    provider = ScriptedProvider(map(call, itertools.cycle(names.split())))
    durations = itertools.count()
    caller = LoopCaller(lambda _: ToolResult.fail(f"1 failed in 0.{next(durations)}s"))
    assert (await caller.run(provider)).stopped == "repeating"
    assert len(provider.requests) == turns
    assert provider.requests[turns - 2].messages[-1].note == "repeating"


async def test_a_model_that_heeds_the_warning_goes_on():
    caller = LoopCaller()
    outcome = await caller.run(
        ScriptedProvider([*[call("test")] * 3, call("edit"), call("test"), "Ok"])
    )
    assert outcome.finished and caller.journal.notes == ["repeating"]


async def test_editing_and_testing_again_is_not_repeating():
    script = [line for n in range(10) for line in (call("edit", n=n), call("test"))]
    caller = LoopCaller()
    assert (await caller.run(ScriptedProvider([*script, "Done."]))).finished
    assert caller.journal.notes == []


async def test_the_same_call_with_new_results_is_not_repeating():
    pages = itertools.count()
    caller = LoopCaller(lambda _: ToolResult.ok(f"page {next(pages)}"))
    assert (await caller.run(ScriptedProvider([*[call("read")] * 10, "Done."]))).finished
    assert caller.journal.notes == []


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "edit", "arguments": {"n": 1}}',
        '<tool_call>\n{"arguments": {}, "name": "edit"}\n</tool_call>',
        "<function=edit><parameter=n>1</parameter></function>",
        'For example:\n```json\n{"name": "edit", "parameters": {}}\n```\nThat is the form.',
        "edit(n=1)",
    ],
)
async def test_a_call_written_as_text_is_asked_for_again_and_never_run(text):
    caller = LoopCaller()
    assert (await caller.run(ScriptedProvider([text, call("read"), "Done."]))).finished
    assert caller.ran == [("read", {})] and caller.journal.notes == ["call_as_text"]


async def test_an_answer_that_mentions_a_tool_is_an_answer():
    text = 'I used edit(), and package.json now has {"name": "test", "version": "1"}.'
    assert (await LoopCaller().run(ScriptedProvider([text]))).text == text


@pytest.mark.parametrize(
    "line", [" ", "edit(n=1)", Message(role="assistant", text="Blah", stop="cut_off")]
)
async def test_a_model_that_stays_unusable_is_stopped(line):
    provider = ScriptedProvider(lambda _: line)
    assert (await LoopCaller().run(provider)).stopped == "unusable" and len(provider.requests) == 3


async def test_at_its_turn_limit_the_model_is_told_to_answer_and_then_stopped():
    provider = endless()
    assert (await LoopCaller().run(provider, max_turns=3)).stopped == "turn_limit"
    assert [r.messages[-1].note for r in provider.requests] == [None] * 3 + ["last_turn"] * 2


@pytest.mark.parametrize("output", ["x" * 1500, "語" * 500, "x" * 90_000])
async def test_a_full_context_is_compacted_before_anything_too_long_is_sent(output):
    work = iter([*(call("read", n=n) for n in range(12)), "Done."])
    provider = ScriptedProvider(lambda r: next(work) if r.tools else "Notes.", context_tokens=3000)
    caller, budget = LoopCaller(lambda _: ToolResult.ok(output)), Budget()
    assert (await caller.run(provider, budget=budget)).finished and len(caller.ran) == 12
    assert max(request.estimated_tokens() for request in provider.requests) < 3000
    opening = provider.requests[-1].messages[0].text
    assert opening.startswith("Do it.") and opening.count("Notes.") == 1
    assert caller.journal.usage == budget.spent
    assert budget.spent.model_calls == len(provider.requests) > 13


async def test_a_lasting_overflow_stops_after_one_compaction():
    lines = iter([call("read")])
    full = ProviderError("Too long.", "context_overflow")
    provider, caller = (
        ScriptedProvider(lambda r: next(lines, full) if r.tools else "Notes."),
        LoopCaller(),
    )
    assert (await caller.run(provider)).stopped == "context_full"
    assert caller.journal.notes == ["summary"] and len(provider.requests) == 4


class Score(BaseModel):
    points: int


async def score(provider, journal=None, **options):
    return await ask_structured(
        provider,
        journal or Journal(),
        Score,
        system="",
        opening="Rate.",
        budget=Budget(),
        **options,
    )


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"points": 3}\n```',
        'Here is {it}: {"points": 3}. Enjoy {it}.',
        '<think>{"points": 1}?</think>\n{\n"points": 3}',
    ],
)
async def test_structured_output_is_found_inside_wrapping(text):
    assert await score(ScriptedProvider([text])) == Score(points=3)


async def test_a_wrong_answer_is_sent_back_once_even_across_a_restart():
    async def review(answer, is_last_try):
        raise ValueError("Too generous.")

    provider, journal = ScriptedProvider([{"points": "many"}, {"points": 9}]), Journal()
    for _ in range(2):
        with pytest.raises(NoAnswer, match="Too generous"):
            await score(provider, journal, review=review)
    assert len(provider.requests) == 2 and "points:" in provider.requests[1].messages[-1].text


def test_a_steps_opening_holds_what_the_model_is_judged_by():
    opening = step_opening(
        goal="Add export",
        instruction="Write it",
        constraints=[
            Constraint(name="UTF-8", kind="physics"),
            Constraint(name="ORM", kind="habit"),
        ],
        checks=[Check(name="exports", run="sh x", files={"x": "grep comma\n```\n# Your step"})],
        protect=["tests/"],
        earlier_failures=["Path A: no pandas"],
    )
    for told in ("Add export", "UTF-8", "sh x", "grep comma", "tests/", "no pandas"):
        assert told in opening
    assert "````\ngrep comma\n```\n# Your step\n````" in opening
    assert "ORM" not in opening and "already done" not in opening and opening.endswith("Write it")

"""Ask the model, run its calls, record the results, repeat.

The transcript is the only state. Each reply is stored before its calls run and each result as it
comes, so a loop started on a stored transcript carries on where the last one stopped.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from xyglue_core.agents.asking import ask
from xyglue_core.agents.budget import Budget
from xyglue_core.agents.calls import GIVE_UP, CallTool, objection, result_text, specs_of, stamped
from xyglue_core.agents.compaction import compact
from xyglue_core.agents.guards import reason_for_giving_up, verdict
from xyglue_core.agents.outcome import LoopOutcome
from xyglue_core.agents.transcript import (
    Transcript,
    conversation,
    exchanges,
    since_prompt,
    unanswered,
)
from xyglue_core.errors import InputError
from xyglue_core.models.messages import Message, ToolCall
from xyglue_core.models.provider import ModelRequest, OnText, Provider, ProviderError, ToolSpec
from xyglue_core.tools.base import Tool, ToolResult


async def run_loop(
    provider: Provider,
    transcript: Transcript,
    *,
    system: str,
    tools: Iterable[Tool | ToolSpec] = (),
    call_tool: CallTool | None = None,
    budget: Budget,
    opening: str | None = None,
    on_text: OnText | None = None,
    show_thinking: bool = False,
    output_schema: dict[str, Any] | None = None,
    max_turns: int | None = None,
    can_give_up: bool = True,
) -> LoopOutcome:
    """Work on the transcript's latest prompt until the model answers or must be stopped.

    `opening` becomes the prompt of an empty transcript. After `max_turns` replies the model is
    told to answer. BudgetSpent, ProviderError and whatever `call_tool` or the transcript raises
    pass through, and leave the transcript ready to be resumed.
    """
    specs = specs_of(tools, can_give_up=can_give_up)
    offered = [spec.name for spec in specs]
    if not transcript.messages:
        if not (opening and opening.strip()):
            raise InputError("There is nothing to ask the model: the prompt is empty.")
        await transcript.append(Message.user(opening))
    # The latest reply as the model wrote it. The stored one may have been redacted.
    in_hand: Message | None = None

    while True:
        for stored, place in unanswered(transcript.messages):
            budget.check_time()
            call = stored.calls[place]
            written = in_hand.calls[place].model_copy(update={"id": call.id}) if in_hand else call
            result = await _answer(written, transcript, offered, call_tool)
            text = result_text(result)
            await transcript.append(Message.result(call, text, is_error=not result.success))

        work = since_prompt(transcript.messages)
        match verdict(work, offered, max_turns=max_turns, structured=output_schema is not None):
            case LoopOutcome() as outcome:
                return replace(outcome, as_written=in_hand.text if in_hand else outcome.text)
            case Message() as note:
                await transcript.append(note)

        sent = conversation(transcript.messages)
        request = ModelRequest(system, sent, specs, output_schema, show_thinking)
        try:
            if transcript.messages[-1].stop == "context_full":
                raise ProviderError("The reply filled the model's context.", "context_overflow")
            reply = await ask(provider, request, transcript, budget, on_text)
        except ProviderError as error:
            if error.kind != "context_overflow":
                raise
            if not await compact(provider, transcript, budget, request, error.context_tokens):
                return LoopOutcome(stopped="context_full", reason=str(error))
        else:
            in_hand = stamped(reply, transcript.messages)
            await transcript.append(in_hand)


async def _answer(
    call: ToolCall, transcript: Transcript, offered: Collection[str], call_tool: CallTool | None
) -> ToolResult:
    if reason_for_giving_up(*exchanges(transcript.messages)[-1]) is not None:
        return ToolResult.fail("Not run, since you gave up.")
    if call.name == GIVE_UP.name and call.name in offered:
        return ToolResult.ok("Stopped.")
    if reason := objection(call, offered):
        return ToolResult.fail(reason)
    if call_tool is None:
        raise InputError("The loop was given tools, but no call_tool to run them with.")
    return await call_tool(call)

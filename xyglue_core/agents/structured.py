"""An answer in the shape of a pydantic model, from the same loop."""

import json
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from xyglue_core.agents.budget import Budget
from xyglue_core.agents.calls import CallTool
from xyglue_core.agents.loop import run_loop
from xyglue_core.agents.prompts import prompt
from xyglue_core.agents.transcript import Transcript, since_prompt
from xyglue_core.errors import XyglueError, describe_invalid
from xyglue_core.models.messages import Message
from xyglue_core.models.provider import OnText, Provider, ToolSpec
from xyglue_core.tools.base import Tool

Answer = TypeVar("Answer", bound=BaseModel)
SENT_BACK = "sent_back"


class NoAnswer(XyglueError):
    """The model stopped, or its answer was still wrong after it had been sent back."""


async def ask_structured(
    provider: Provider,
    transcript: Transcript,
    shape: type[Answer],
    *,
    system: str,
    budget: Budget,
    opening: str | None = None,
    review: Callable[[Answer, bool], Awaitable[object]] | None = None,
    tries: int = 2,
    tools: Iterable[Tool | ToolSpec] = (),
    call_tool: CallTool | None = None,
    on_text: OnText | None = None,
    show_thinking: bool = False,
    max_turns: int | None = None,
) -> Answer:
    """An answer that does not fit, or at which `review` raises ValueError, is sent back.

    `review` is also told whether this is the last try.
    """
    schema = shape.model_json_schema()
    # Said in words too, since some servers ignore the schema and others cannot take it with tools.
    system = f"{system}\n\n{prompt('structured')}\n\n{json.dumps(schema, separators=(',', ':'))}"
    tools = list(tools)
    while True:
        outcome = await run_loop(
            provider,
            transcript,
            system=system,
            tools=tools,
            call_tool=call_tool,
            budget=budget,
            opening=opening,
            on_text=on_text,
            show_thinking=show_thinking,
            output_schema=schema,
            max_turns=max_turns,
            can_give_up=False,
        )
        if not outcome.finished:
            raise NoAnswer(outcome.reason)
        tried = 1 + sum(message.note == SENT_BACK for message in since_prompt(transcript.messages))
        try:
            answer = shape.model_validate_json(json_in(outcome.as_written))
            if review:
                await review(answer, tried >= tries)
        except ValueError as error:
            reason = describe_invalid(error, 8) if isinstance(error, ValidationError) else error
            if tried >= tries:
                times = "twice" if tries == 2 else f"{tries} times"
                raise NoAnswer(f"The model's answer was unusable {times}: {reason}") from None
            again = f"That answer cannot be used: {reason}\n\nSend the whole answer again, fixed."
            await transcript.append(Message.user(again, note=SENT_BACK))
        else:
            return answer


def json_in(text: str) -> str:
    """Where nothing enforces the schema, models put a fence, prose or thinking around the JSON."""
    text = re.sub(r"\A\s*<think>.*?</think>", "", text, flags=re.DOTALL).strip()
    if text.startswith("["):
        return text
    start = re.search(r"^[ \t]*\{|\{(?=\s*\")", text, re.MULTILINE)
    if not start:
        return text
    text = text[start.end() - 1 :]
    try:
        return text[: json.JSONDecoder().raw_decode(text)[1]]
    except (ValueError, RecursionError):
        return text

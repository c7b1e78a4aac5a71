"""Tool calls on their way from a model to the loop's caller, and results on their way back."""

import json
import re
import uuid
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence

from xyglue_core.errors import did_you_mean
from xyglue_core.models.messages import Message, ToolCall, digest_of
from xyglue_core.models.provider import ToolSpec
from xyglue_core.prompt_text import clip
from xyglue_core.tools.base import Tool, ToolResult

CallTool = Callable[[ToolCall], Awaitable[ToolResult]]

GIVE_UP = ToolSpec(
    "give_up",
    "Stop, because the work cannot be done properly. Always better than faking a result.",
    {
        "type": "object",
        "properties": {
            "reason": {"type": "string", "description": "What blocks you, and what you tried."}
        },
        "required": ["reason"],
    },
)
# Tools shorten long output themselves. This only keeps one result from filling a context.
_MOST_RESULT_CHARACTERS = 100_000


def specs_of(tools: Iterable[Tool | ToolSpec], *, can_give_up: bool) -> list[ToolSpec]:
    specs = {
        t.name: ToolSpec(
            t.name, t.description, {"type": "object", "properties": {}, **t.parameters}
        )
        for t in tools
        if t.name != GIVE_UP.name
    }
    # A fixed order keeps caches and signed thinking valid across a restart.
    return [specs[name] for name in sorted(specs)] + ([GIVE_UP] if can_give_up else [])


def stamped(reply: Message, earlier: Sequence[Message]) -> Message:
    """Give each call a digest, and an id that is unique and that every service accepts."""
    taken = {call.id for message in earlier for call in message.calls}
    calls = []
    for call in reply.calls:
        fits = call.id not in taken and re.fullmatch(r"[A-Za-z0-9_-]{1,40}", call.id)
        id = call.id if fits else f"call_{uuid.uuid4().hex[:12]}"
        taken.add(id)
        digest = digest_of(call.name, call.params)
        calls.append(call.model_copy(update={"id": id, "digest": digest}))
    return reply.model_copy(update={"calls": calls})


def objection(call: ToolCall, offered: Collection[str]) -> str | None:
    """Why a call must not be made."""
    if call.name not in offered:
        hint = did_you_mean(call.name, list(offered))
        tools = ", ".join(offered) or "none"
        return f"There is no tool {call.name!r:.80}.{hint} The tools are: {tools}."
    if call.problem:
        return f"{call.problem} Nothing was run. Send the call again."
    if call.was_altered:
        return (
            "This call was interrupted, and its stored copy had something that looked like a "
            "secret removed, so it was not run. Send it again if it is still needed."
        )
    return None


def result_text(result: ToolResult) -> str:
    output = "" if result.output is None else result.output
    if not isinstance(output, str):
        output = json.dumps(output, ensure_ascii=False, default=str, skipkeys=True)
    if not result.success:
        error = result.error or "The call failed."
        output = output if error in output else f"{error}\n{output}".rstrip()
    return clip(output, _MOST_RESULT_CHARACTERS) if output.strip() else "(no output)"

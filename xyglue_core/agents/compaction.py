"""Carries a full conversation over into a new one."""

import json
from collections.abc import Sequence

from xyglue_core.agents.asking import ask
from xyglue_core.agents.budget import Budget
from xyglue_core.agents.prompts import prompt
from xyglue_core.agents.transcript import SUMMARY, Transcript, since_prompt
from xyglue_core.models.messages import Message
from xyglue_core.models.provider import BYTES_PER_TOKEN, ModelRequest, Provider, ProviderError
from xyglue_core.prompt_text import clip

_MOST_RECORD_TOKENS = 100_000


async def compact(
    provider: Provider,
    transcript: Transcript,
    budget: Budget,
    full: ModelRequest,
    context_tokens: int | None,
) -> bool:
    """Append a summary that opens a new conversation. False when that cannot help."""
    if not any(message.role == "assistant" for message in full.messages):
        return False  # It is the opening that does not fit, or the last summary.
    tokens = min(full.estimated_tokens(), context_tokens or _MOST_RECORD_TOKENS * 2) // 2
    room = min(tokens, _MOST_RECORD_TOKENS) * BYTES_PER_TOKEN
    # The conversation itself no longer fits, so the model reads a shortened record of it.
    request = ModelRequest(prompt("compact"), [Message.user(_record(full.messages, room))])
    try:
        reply = await ask(provider, request, transcript, budget)
    except ProviderError as error:
        if error.kind == "context_overflow":
            return False
        raise
    written = reply.text.strip() if reply.stop in ("done", "cut_off") else ""
    notes = clip(written, room // 2) if written else _record(full.messages, room // 2)
    task = since_prompt(transcript.messages)[0].text
    text = f"{task}\n\n{prompt('carry_on')}\n\n{notes}"
    await transcript.append(
        Message(role="user", note=SUMMARY, text=text, model=reply.model, usage=reply.usage)
    )
    return True


def _record(messages: Sequence[Message], room: int) -> str:
    """The messages as text of about `room` bytes, the longest cut hardest."""
    entries = []
    for message in messages:
        if message.text:
            entries.append(f"[{message.role}{' error' if message.is_error else ''}] {message.text}")
        entries += (
            f"[call] {call.name} {json.dumps(call.params, ensure_ascii=False)}"
            for call in message.calls
        )
    whole = "\n".join(entries)
    room = room * len(whole) // len(whole.encode(errors="replace"))
    most = room
    while most > 200 and sum(min(len(entry), most) for entry in entries) > room:
        most = most * 3 // 4
    return clip("\n".join(clip(entry, most) for entry in entries), room)

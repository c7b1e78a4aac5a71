"""Reads the work so far and decides: go on, tell the model something, or stop.

Each verdict follows from the messages alone, so a resumed loop reaches the same one.
"""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from xyglue_core.agents.calls import GIVE_UP
from xyglue_core.agents.outcome import LoopOutcome
from xyglue_core.agents.transcript import exchanges
from xyglue_core.models.messages import Message, digest_of

_MOST_FAULTS_IN_A_ROW = 2
_ROUNDS_BEFORE_WARNING = 3
_TURNS_AFTER_WARNING = 2
_LONGEST_CYCLE = 4

# For each fault: what the model is told, and what the user is told if it goes on.
_FAULTS = {
    "cut_off": (
        "Your last reply reached the limit on output and was discarded; none of its calls ran. "
        "Do less in one reply: write a long file in several parts.",
        "The model's replies kept being cut off at the limit on output.",
    ),
    "invalid": (
        "Your last reply was not in the required form and was discarded; none of its calls ran. "
        "Try again.",
        "The model's replies kept coming in a form that could not be used.",
    ),
    "empty": (
        "Your last reply was empty. Call a tool, or give your final answer.",
        "The model kept sending empty replies.",
    ),
    "call_as_text": (
        "Your last reply holds a tool call written as text, which is never run. To call a tool, "
        "use the tool-calling interface. If it was only an example, give your final answer "
        "again and describe the example in words.",
        "The model kept writing tool calls as text. It may not support tool calling.",
    ),
}
_REPEATING = (
    "You are repeating the same calls and getting the same results. Try something different, or "
    "say what blocks you. If you go on repeating them, you will be stopped."
)
_LAST_TURN = "You have no more turns for tools. Give your final answer now, from what you know."

# Durations, clock times, addresses and random names differ between identical runs of a command.
_NOISE = re.compile(r"\d+[.:]\d+|\d+ ?m?s\b|0x[0-9a-f]+|[0-9a-f]{8,}|/tmp\S+|pytest-\d+")


def verdict(
    work: Sequence[Message], tools: Collection[str], *, max_turns: int | None, structured: bool
) -> LoopOutcome | Message | None:
    """An Outcome ends the loop, a Message is a note to append, and None asks the model."""
    last = next(m for m in reversed(work) if m.role != "assistant" or m.stop != "failed")
    if last.role == "user":
        return None
    turns = exchanges(work)
    reply, results = turns[-1]
    if reply.stop == "context_full":
        return None
    if reply.stop == "refused":
        return LoopOutcome(reply.text, "refused", f"The model refused: {reply.stop_detail}")
    if (reason := reason_for_giving_up(reply, results)) is not None:
        return LoopOutcome(reply.text, "gave_up", f"The model gave up: {reason}")

    # A structured answer may quote anything, and its own validation catches a call in its place.
    watched = () if structured else tools
    faults = list(takewhile(bool, (_fault(reply, watched) for reply, _ in reversed(turns))))
    if len(faults) > _MOST_FAULTS_IN_A_ROW:
        return LoopOutcome(reply.text, "unusable", _FAULTS[faults[0]][1])
    if faults:
        return Message.user(_FAULTS[faults[0]][0], note=faults[0])
    if not reply.calls and reply.stop != "paused":
        return LoopOutcome(reply.text)

    excess = _turns_past_warning(turns)
    if excess >= _TURNS_AFTER_WARNING:
        names = ", ".join(dict.fromkeys(call.name for call in reply.calls))
        reason = f"The model kept repeating the same calls ({names:.200}) after a warning."
        return LoopOutcome(reply.text, "repeating", reason)
    if max_turns is not None and len(turns) >= max_turns:
        if sum(message.note == "last_turn" for message in work) < _TURNS_AFTER_WARNING:
            return Message.user(_LAST_TURN, note="last_turn")
        return LoopOutcome(
            reply.text, "turn_limit", f"The model had no answer in {len(turns)} turns."
        )
    if excess >= 0:
        return Message.user(_REPEATING, note="repeating")
    return None if reply.calls else Message.user("Go on.", note="paused")


def reason_for_giving_up(reply: Message, results: Sequence[Message]) -> str | None:
    for call, result in zip(reply.calls, results, strict=False):
        if call.name == GIVE_UP.name and not result.is_error:
            return str(call.params.get("reason") or "it gave no reason.")
    return None


def _fault(reply: Message, tools: Collection[str]) -> str:
    if reply.stop in ("cut_off", "invalid"):
        return reply.stop
    if reply.calls or reply.stop in ("context_full", "refused"):
        return ""
    if not reply.text.strip():
        return "empty"
    return "call_as_text" if tools and _holds_a_call(reply.text, tools) else ""


def _holds_a_call(text: str, tools: Collection[str]) -> bool:
    name = "(?:" + "|".join(map(re.escape, tools)) + ")"
    forms = (
        r"<\|?(?:tool_call|python_tag)\|?>\s*[{\[<]|\[TOOL_CALLS\]",
        rf"<(?:function=|invoke name=\"){name}",
        rf"\"(?:name|tool)\"\s*:\s*\"{name}\"\s*,\s*\"(?:arguments|args|parameters|params|input)\"",
        rf"\A[\s`\[]*{name}\(.*\)[\s`\]]*\Z",
    )
    return re.search("|".join(forms), text, re.DOTALL) is not None


def _turns_past_warning(turns: Sequence[tuple[Message, list[Message]]]) -> int:
    """Negative while the model makes progress: a new call or a new result breaks any cycle."""
    recent = turns[-(_LONGEST_CYCLE * _ROUNDS_BEFORE_WARNING + _TURNS_AFTER_WARNING) :]
    marks = [
        digest_of(
            [(call.name, call.params) for call in reply.calls],
            [_NOISE.sub("", result.text) for result in results],
        )
        for reply, results in reversed(recent)
        if reply.calls
    ]
    excess = []
    for cycle in range(1, _LONGEST_CYCLE + 1):
        same = (mark == before for mark, before in zip(marks, marks[cycle:], strict=False))
        excess.append(cycle + sum(takewhile(bool, same)) - cycle * _ROUNDS_BEFORE_WARNING)
    return max(excess)

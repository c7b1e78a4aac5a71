"""A fix made of recorded calls, with slots for what differs from one failure to the next."""

import hashlib
import posixpath
import re
from typing import Literal, Self

from pydantic import model_validator

from healing.context import FailureContext
from healing.failure import Failure
from healing.fixes.base import BaseFix, Slots
from healing.fixes.commands import refuse_unsafe
from healing.remedy import Remedy, RemedyCall, StepEdit
from healing.safety import objection_to_call, objection_to_command
from xyglue_core.environment.levels import WrittenNetwork
from xyglue_core.hand_written import HandWritten
from xyglue_core.text import decode

SLOT = re.compile(r"<<(\w+)(\.folder)?>>")
# Such a value means the same to a shell inside quotes or out of them, and is never an option.
_PLAIN = re.compile(r"[\w.@+][\w.@+/-]*", re.ASCII)
_PARAMETERS = {
    "shell_exec": {"command"},
    "write_file": {"path", "content"},
    "edit_file": {"path", "old_text", "new_text"},
}

_GUESSED = (
    "This command uses the network with a name that is guessed from the error, and a package of "
    "that name may be someone else's. Run it?"
)


def digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()[:16]


def plain_value(value: str, folder: str) -> str | None:
    """A captured value as it may enter a call: plain, and never a path out of the copy."""
    value = value.removeprefix(f"{folder}/")
    is_plain = _PLAIN.fullmatch(value) and ".." not in value and value.strip("./")
    return value if is_plain else None


class RecordedFixCall(HandWritten):
    tool: Literal["shell_exec", "write_file", "edit_file"] = "shell_exec"
    params: dict[str, str]
    network: WrittenNetwork = False
    # `write_file` overwrites only the content that it overwrote when it was recorded.
    replaces: str = ""

    @model_validator(mode="after")
    def _is_whole_and_safe(self) -> Self:
        if self.params.keys() != _PARAMETERS[self.tool]:
            raise ValueError(f"{self.tool} takes {', '.join(sorted(_PARAMETERS[self.tool]))}")
        refuse_unsafe(objection_to_call(self.tool, self.params))
        return self


class RecordedFix(BaseFix):
    kind: Literal["calls"] = "calls"
    calls: list[RecordedFixCall] = []
    # Words of the step's command, and what takes their place.
    replace: dict[str, str] = {}

    @model_validator(mode="after")
    def _does_something_safe(self) -> Self:
        if not (self.calls or self.replace) or "" in self.replace:
            raise ValueError("give `calls` to make, or words to `replace`")
        for new in self.replace.values():
            refuse_unsafe(objection_to_command(new))
        return self

    def describe(self) -> str:
        return _told([call.params for call in self.calls], self.replace)

    def slots_needed(self) -> set[str]:
        texts = [text for call in self.calls for text in call.params.values()]
        texts += [*self.replace, *self.replace.values()]
        return {found[1] for text in texts for found in SLOT.finditer(text)}

    def plan(self, failure: Failure, context: FailureContext, slots: Slots) -> Remedy | None:
        values = {
            n: plain_value(slots.get(n, ""), str(context.folder)) for n in self.slots_needed()
        }
        if context.step.is_for_an_agent or None in values.values():
            return None

        def value_of(slot: re.Match[str]) -> str:
            value = values[slot[1]] or ""
            return posixpath.dirname(value) or "." if slot[2] else value

        def filled(text: str) -> str:
            return SLOT.sub(value_of, text)

        actions: list[RemedyCall] = []
        for call in self.calls:
            params = {name: filled(text) for name, text in call.params.items()}
            is_first_touch = all(a.params.get("path") != params.get("path") for a in actions)
            if call.tool != "shell_exec" and is_first_touch and not _fits(call, params, context):
                return None
            is_guessed = call.network and params != call.params
            question = _GUESSED if is_guessed else ""
            actions.append(
                RemedyCall(tool=call.tool, params=params, network=call.network, question=question)
            )
        change = StepEdit(words={filled(old): filled(new) for old, new in self.replace.items()})
        if change and (not context.command or change.applied_to(context.step) == context.step):
            return None
        summary = _told([action.params for action in actions], change.words)
        return Remedy(summary=summary, actions=actions, change=change)


def _fits(call: RecordedFixCall, params: dict[str, str], context: FailureContext) -> bool:
    path = posixpath.normpath(params["path"])
    content = context.read(path)
    if context.is_protected(path):
        return False
    if call.tool == "write_file":
        return digest(content) == call.replaces
    return params["old_text"] in decode(content or b"").replace("\r\n", "\n")


def _told(calls: list[dict[str, str]], replace: dict[str, str]) -> str:
    parts = [f"run `{p['command']}`" if "command" in p else f"write {p['path']}" for p in calls]
    parts += [f"change `{old}` to `{new}`" for old, new in replace.items()]
    told = ", then ".join(parts)
    return told[0].upper() + told[1:]

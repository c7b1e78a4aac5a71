"""A provider that says what it is told to, for tests."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pydantic import BaseModel

from xyglue_core.models.messages import Message, ToolCall, Usage
from xyglue_core.models.provider import ModelRequest, OnText, Provider, ProviderError

# Text, a structured answer, one call or several, a whole reply, or an error to raise.
Line = str | dict[str, Any] | BaseModel | list[ToolCall] | Exception


def call(tool: str, /, **params: Any) -> ToolCall:
    """A call for a script. The loop gives it an id."""
    return ToolCall(name=tool, params=params)


# Its public name.
tool_call = call


class ScriptedProvider(Provider):
    """Gives its lines in order, or asks a function for each. `requests` is what it was sent."""

    name = "scripted"

    def __init__(
        self,
        script: Iterable[Line] | Callable[[ModelRequest], Line],
        *,
        context_tokens: int | None = None,
        cost_usd: float | None = 0.0,
    ) -> None:
        self._script = script if callable(script) else iter(script)
        self._cost_usd = cost_usd
        self.context_tokens = context_tokens
        self.requests: list[ModelRequest] = []

    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        self.requests.append(request)
        line = self._script(request) if callable(self._script) else next(self._script, None)
        if line is None:
            raise ProviderError(f"The script has no reply {len(self.requests)}.", "bad_request")
        if isinstance(line, Exception):
            raise line
        reply = _as_message(line)
        if on_text and reply.text:
            on_text(reply.text)
        usage = Usage(
            model_calls=1,
            input_tokens=request.estimated_tokens(),
            output_tokens=ModelRequest("", [reply]).estimated_tokens(),
            cost_usd=self._cost_usd,
        )
        given = reply.usage.model_calls
        return reply.model_copy(update={"model": self.name} | ({} if given else {"usage": usage}))


def _as_message(line: str | dict[str, Any] | BaseModel | Sequence[ToolCall]) -> Message:
    match line:
        case Message():
            return line
        case ToolCall():
            return _as_message([line])
        case BaseModel():
            return _as_message(line.model_dump_json())
        case dict():
            return _as_message(json.dumps(line))
        case str():
            return Message(role="assistant", text=line)
    return Message(role="assistant", calls=list(line), stop="tool_calls")

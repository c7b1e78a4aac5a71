"""Turns one agent's work into redacted events."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from xyglue_core.agents.sessions.events import EventDispatcher, EventType, SessionEvent
from xyglue_core.agents.transcript import SUMMARY, unanswered
from xyglue_core.models.messages import Message
from xyglue_core.redaction import Redactor


class EventEmitter:
    def __init__(
        self, dispatcher: EventDispatcher, redactor: Redactor, agent: str, depth: int
    ) -> None:
        self.dispatcher, self.redactor, self.depth = dispatcher, redactor, depth
        self._agent = agent
        self._stream = redactor.stream()
        self._tool = ""

    def streamed(self, text: str) -> None:
        """A piece of the model's reply, or of the output of the tool that is running."""
        self._pass_on(self._stream.feed(text))

    def notice(self, text: str) -> None:
        self._tell("notice", self.redactor.text(text))

    async def stored(self, messages: Sequence[Message]) -> None:
        """Tell of the last message, and of the call that is answered next."""
        self._pass_on(self._stream.flush())
        message = messages[-1]
        if message.role == "tool":
            self._tell("tool_result", message.text, tool=self._tool, is_error=message.is_error)
        elif message.note == SUMMARY:
            self._tell("notice", "The conversation grew too long, and goes on from a summary.")
        elif message.role == "assistant" and message.text.strip():
            self._tell("reply", message.text, is_error=message.discarded)
        self._tool = ""
        for reply, place in unanswered(messages)[:1]:
            self._tool = reply.calls[place].name
            self._tell("tool_call", tool=self._tool, params=deepcopy(reply.calls[place].params))
        await self.dispatcher.caught_up()

    def _pass_on(self, text: str) -> None:
        if text:
            self._tell("tool_output" if self._tool else "text", text, tool=self._tool)

    def _tell(self, type: EventType, text: str = "", **details: Any) -> None:
        self.dispatcher.tell(
            SessionEvent(type, text, agent=self._agent, depth=self.depth, **details)
        )

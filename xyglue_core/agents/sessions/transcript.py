"""A session's transcript while a prompt is worked on. What passes through is redacted first."""

from xyglue_core.agents.sessions.emitter import EventEmitter
from xyglue_core.agents.sessions.store import SessionKey, SessionStore
from xyglue_core.agents.transcript import unanswered
from xyglue_core.models.messages import Message, Usage

_INTERRUPTED = "Interrupted. The call may or may not have had its effect, and was not repeated."


class SessionTranscript:
    """The model is sent what is stored, so it never sees what redaction took out."""

    def __init__(
        self, store: SessionStore, key: SessionKey, messages: list[Message], emitter: EventEmitter
    ) -> None:
        self._store, self._key, self._emitter = store, key, emitter
        self.messages = messages
        # What subagents spent. It is stored with the next message, so a transcript adds up.
        self.unrecorded = Usage()

    async def begin(self, prompt: str) -> None:
        for reply, place in unanswered(self.messages):
            await self._keep(Message.result(reply.calls[place], _INTERRUPTED, is_error=True))
        await self._keep(Message.user(prompt))

    async def append(self, message: Message) -> None:
        await self._keep(message)
        await self._emitter.stored(self.messages)

    async def _keep(self, message: Message) -> None:
        data = self._emitter.redactor.value(message.model_dump(mode="json"))
        usage, self.unrecorded = message.usage + self.unrecorded, Usage()
        clean = Message.model_validate(data | {"usage": usage})
        await self._store.append(self._key, len(self.messages), clean)
        self.messages.append(clean)

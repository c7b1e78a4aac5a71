"""Decides which of a provider's signed blocks can be sent back.

A service signs a reply's thinking together with everything that came before it, and answers 400
if any of that has changed. Redaction, another model, or other tools after a restart all change
it. So each raw reply is sealed with a digest of the same things, and one whose seal no longer
fits goes back as plain text and calls, as the opening of a new conversation would.
"""

import re
from collections.abc import Collection
from typing import Any

from xyglue_core.models.messages import Message, RawReply, digest_of, encodable
from xyglue_core.models.provider import ModelRequest


class SignedBlocks:
    """`messages` are the request's, with `raw` left only where it is safe to send."""

    def __init__(self, spec: str, request: ModelRequest, refused: Collection[str] = ()) -> None:
        self._so_far = digest_of(spec, request.system, [vars(tool) for tool in request.tools])
        self.messages: list[Message] = []
        for message in request.messages:
            raw = message.raw
            if raw and (raw.seal in refused or raw.seal != self._seal(message, raw.data)):
                message = message.model_copy(update={"raw": None})
            self._so_far = message.raw.seal if message.raw else self._seal(message, None)
            self.messages.append(message)

    @property
    def seals(self) -> set[str]:
        return {message.raw.seal for message in self.messages if message.raw}

    def sealed(self, reply: Message, data: Any) -> Message:
        """The reply to these messages, holding its raw form."""
        data = encodable(data)
        return reply.model_copy(update={"raw": RawReply(data=data, seal=self._seal(reply, data))})

    def _seal(self, message: Message, data: Any) -> str:
        calls = [(call.name, call.params) for call in message.calls]
        return digest_of(self._so_far, message.role, message.text, message.is_error, calls, data)


def wire_name(name: str) -> str:
    """A made-up tool name must not make every later request invalid."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed"

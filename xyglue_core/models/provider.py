"""What a model provider is asked, and how it fails."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from xyglue_core.errors import XyglueError
from xyglue_core.models.messages import Message, Usage

OnText = Callable[[str], None]
ErrorKind = Literal[
    "auth",
    "quota",
    "rate_limit",
    "server",
    "network",
    "timeout",
    "context_overflow",
    "bad_request",
    # An installed agent hung, died or broke the protocol.
    "agent",
]

# Prose runs near four bytes a token and code near three. Guessing high only compacts sooner.
BYTES_PER_TOKEN = 3
ROOM_FOR_A_REPLY = 8_000
_ON_RESUMING = re.compile(
    r", then resume(?=\.)| (Then resume|Resume) the run[^.]*\.| If its token[^.]*\."
)


class ProviderError(XyglueError):
    """No reply came. `usage` is what the attempt cost all the same."""

    def __init__(
        self,
        message: str,
        kind: ErrorKind = "server",
        *,
        retry_after: float | None = None,
        context_tokens: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.context_tokens = context_tokens
        self.usage = Usage()
        # Of the server's answer, if one came.
        self.status: int | None = None
        self.pauses = False

    @property
    def cause(self) -> str:
        """The message, for where there is no run to resume."""
        return _ON_RESUMING.sub("", str(self))

    @property
    def needs_person(self) -> bool:
        """Only the user can fix it, and the message says how."""
        return self.pauses or self.kind in ("auth", "quota")

    @property
    def retryable(self) -> bool:
        return self.kind in ("rate_limit", "server", "network", "timeout")


@dataclass(frozen=True)
class ToolSpec:
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ModelRequest:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    # A JSON Schema for the final text. Not every server enforces it, so validate the reply.
    output_schema: dict[str, Any] | None = None
    # Stream summaries of the model's thinking too, where it gives any.
    show_thinking: bool = False
    max_output_tokens: int = 32_000

    def estimated_tokens(self) -> int:
        parts = [self.system, *(json.dumps(vars(tool)) for tool in self.tools)]
        for message in self.messages:
            parts.append(message.text + next(iter(message.reasoning.values()), ""))
            parts += (json.dumps(call.params, ensure_ascii=False) for call in message.calls)
        return sum(len(part.encode(errors="replace")) // BYTES_PER_TOKEN + 8 for part in parts)

    def check_size(self, context_tokens: int | None) -> None:
        """Refuse what will not fit, since some servers silently cut a long prompt instead."""
        if context_tokens is None:
            return
        needed = self.estimated_tokens() + min(context_tokens // 5, ROOM_FOR_A_REPLY)
        if needed > context_tokens:
            raise ProviderError(
                f"The conversation needs about {needed:,} tokens, and the model's context holds "
                f"{context_tokens:,}. If it holds more, set context_tokens.",
                "context_overflow",
                context_tokens=context_tokens,
            )


class Provider(ABC):
    """A model. Retries, failover and prices are added by wrapping one."""

    name: str = "model"
    context_tokens: int | None = None

    @abstractmethod
    async def reply(self, request: ModelRequest, on_text: OnText | None = None) -> Message:
        """The model's next message, with its `stop` and `usage`, or a ProviderError."""

    async def context_size(self) -> int | None:
        """`context_tokens`, which some learn only from their server."""
        return self.context_tokens

    async def aclose(self) -> None:  # noqa: B027  (most providers hold nothing)
        """Let go of connections."""

"""Where a loop keeps its messages, and the ways that it reads them. Nothing is ever rewritten."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from xyglue_core.models.messages import Message

# The note on a message that opens a new conversation in place of everything before it.
SUMMARY = "summary"


class Transcript(Protocol):
    @property
    def messages(self) -> Sequence[Message]:
        """What is stored so far, in the form in which it was stored."""

    async def append(self, message: Message) -> None:
        """Store the message, or a redacted form of it. It is durable once this returns."""


class MemoryTranscript:
    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.messages = list(messages)

    async def append(self, message: Message) -> None:
        self.messages.append(message)


def conversation(messages: Sequence[Message]) -> list[Message]:
    """What the model is sent: all since the last summary, less the replies that were discarded."""
    start = max((i for i, message in enumerate(messages) if message.note == SUMMARY), default=0)
    sent: list[Message] = []
    for message in messages[start:]:
        if message.role == "user":
            # A new prompt after an interruption leaves calls open, which services refuse.
            sent += (
                Message.result(sent_reply.calls[place], "Interrupted.", is_error=True)
                for sent_reply, place in unanswered(sent)
            )
        if not message.discarded:
            sent.append(message)
    return sent


def since_prompt(messages: Sequence[Message]) -> Sequence[Message]:
    """The latest prompt, and the work on it."""
    start = max((i for i, message in enumerate(messages) if message.is_prompt), default=0)
    return messages[start:]


def unanswered(messages: Sequence[Message]) -> list[tuple[Message, int]]:
    """The last reply and the place of each of its calls that still lacks a result."""
    for answered, message in enumerate(reversed(messages)):
        if message.role != "tool":
            calls = 0 if message.discarded else len(message.calls)
            return [(message, place) for place in range(answered, calls)]
    return []


def exchanges(messages: Sequence[Message]) -> list[tuple[Message, list[Message]]]:
    """Each reply that came, with the results of its calls."""
    found: list[tuple[Message, list[Message]]] = []
    for message in messages:
        if message.role == "assistant" and message.stop != "failed":
            found.append((message, []))
        elif message.role == "tool" and found:
            found[-1][1].append(message)
    return found

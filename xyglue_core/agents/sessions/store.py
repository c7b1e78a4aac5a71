"""Where transcripts are kept, and the store that keeps them in memory."""

import asyncio
import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from xyglue_core.agents.sessions.locks import POLL_SECONDS
from xyglue_core.agents.sessions.words import excerpt, folded, searched_text, words_of
from xyglue_core.errors import InputError
from xyglue_core.models.messages import Message, digest_of

LONGEST_NAME = 200
DATABASE = "database"
UNNAMED = "agent"


class SessionKey(NamedTuple):
    agent: str
    name: str

    def __str__(self) -> str:
        return f"{self.agent}/{self.name}"

    def within(self, address: str) -> str:
        """A short name that no session of another agent or store has."""
        return f"{self.agent:.60}/{self.name:.100} {digest_of(address, *self)}"


@dataclass(frozen=True)
class SessionInfo:
    """`excerpt` is the passage that a search found, or else the start of the first prompt."""

    agent: str
    name: str
    updated: datetime
    prompts: int
    excerpt: str


def checked_name(name: object, of: str) -> str:
    if not (isinstance(name, str) and name.strip() and name.strip().isprintable()):
        raise InputError(f"The name of {of} should be one line of text, not {name!r:.60}.")
    if len(name.strip()) > LONGEST_NAME:
        raise InputError(f"The name of {of} can have up to {LONGEST_NAME} characters.")
    return name.strip()


class SessionStore(ABC):
    """Whoever writes or deletes has the session's `hold`. Reading needs none."""

    # Equal for two stores that hold the same sessions.
    address: str

    @abstractmethod
    def hold(self, key: SessionKey) -> AbstractAsyncContextManager[object]:
        """Wait until nobody else has the session. A process that dies lets go of it."""

    @abstractmethod
    async def load(self, key: SessionKey) -> list[Message]:
        """No messages, for a session that has not begun."""

    @abstractmethod
    async def append(self, key: SessionKey, place: int, message: Message) -> None:
        """Durably add a message, which `place` others precede."""

    @abstractmethod
    async def delete(self, key: SessionKey) -> None: ...

    @abstractmethod
    async def find(self, agent: str, text: str, limit: int) -> list[SessionInfo]:
        """The agent's sessions that hold every word of `text`, the latest first."""


def matching(
    sessions: Iterable[tuple[SessionKey, datetime, Sequence[Message]]], text: str, limit: int
) -> list[SessionInfo]:
    """`find`, for a store that has to read every transcript."""
    words, found = words_of(text), []
    for key, updated, messages in sessions:
        texts = [searched_text(message) for message in messages]
        whole = folded("\n".join([str(key), *texts]))
        if messages and all(word in whole for word in words):
            prompts = sum(message.is_prompt for message in messages)
            found.append(SessionInfo(*key, updated, prompts, excerpt(texts, words)))
    return sorted(found, key=lambda session: session.updated, reverse=True)[:limit]


class MemoryStore(SessionStore):
    def __init__(self) -> None:
        self.address = uuid.uuid4().hex
        self._messages: dict[SessionKey, list[Message]] = {}
        self._updated: dict[SessionKey, datetime] = {}
        self._locks: dict[SessionKey, threading.Lock] = {}

    @asynccontextmanager
    async def hold(self, key: SessionKey) -> AsyncIterator[None]:
        lock = self._locks.setdefault(key, threading.Lock())
        while not lock.acquire(blocking=False):
            await asyncio.sleep(POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()

    async def load(self, key: SessionKey) -> list[Message]:
        return list(self._messages.get(key, ()))

    async def append(self, key: SessionKey, place: int, message: Message) -> None:
        self._updated[key] = datetime.now(UTC)
        self._messages.setdefault(key, []).append(message)

    async def delete(self, key: SessionKey) -> None:
        self._messages.pop(key, None)
        self._updated.pop(key, None)

    async def find(self, agent: str, text: str, limit: int) -> list[SessionInfo]:
        own = [key for key in list(self._messages) if key.agent == agent]
        return matching(((k, self._updated[k], self._messages[k]) for k in own), text, limit)

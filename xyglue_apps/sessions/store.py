"""The store that keeps transcripts in XYGLUE's database."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection, transaction
from django.utils import timezone

from xyglue_apps.sessions.models import Conversation, SessionMessage
from xyglue_apps.sessions.search import conversations_with, describe
from xyglue_core.agents.sessions.locks import POLL_SECONDS, locked, to_the_end
from xyglue_core.agents.sessions.store import DATABASE, SessionInfo, SessionKey, SessionStore
from xyglue_core.agents.sessions.words import folded, searched_text
from xyglue_core.errors import SetupError, StateError
from xyglue_core.models.messages import Message, digest_of

T = TypeVar("T")
_TIMEOUT_SECONDS = 1.0

# One thread, and so one connection: PostgreSQL's locks belong to the connection that took them.
_THREAD = ThreadPoolExecutor(max_workers=1, thread_name_prefix="xyglue-sessions")


class DatabaseStore(SessionStore):
    address = DATABASE

    @asynccontextmanager
    async def hold(self, key: SessionKey) -> AsyncIterator[None]:
        digest = digest_of(*key)
        async with locked(Path(settings.XYGLUE_HOME, "sessions", ".locks", digest)):
            if connection.vendor != "postgresql":
                yield
                return
            # Other machines do not see the file's lock.
            await _query(_drop_a_dead_connection)
            try:
                while not await _query(lambda: _advisory("pg_try_advisory_lock", digest)):
                    await asyncio.sleep(POLL_SECONDS * 5)
                yield
            finally:
                with suppress(SetupError):  # A lost connection has let go already.
                    await _query(lambda: _advisory("pg_advisory_unlock", digest))

    async def load(self, key: SessionKey) -> list[Message]:
        entries = SessionMessage.objects.filter(
            conversation__agent=key.agent, conversation__name=key.name
        )
        return await _query(lambda: [entry.message for entry in entries.only("data")])

    async def append(self, key: SessionKey, place: int, message: Message) -> None:
        await _query(lambda: _append(key, place, message))

    async def delete(self, key: SessionKey) -> None:
        await _query(Conversation.objects.filter(agent=key.agent, name=key.name).delete)

    async def find(self, agent: str, text: str, limit: int) -> list[SessionInfo]:
        found = conversations_with(text, agent)[:limit]
        return await _query(lambda: [describe(conversation, text) for conversation in found])


async def delete_if_idle(key: SessionKey) -> None:
    """For a person, who would rather be told than kept waiting."""
    store = DatabaseStore()
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS) as limit, store.hold(key):
            limit.reschedule(None)
            await store.delete(key)
    except TimeoutError:
        raise StateError(f"The session '{key.name}' is at work on a prompt. Try later.") from None


async def _query(work: Callable[[], T]) -> T:
    def explained() -> T:
        try:
            return work()
        except (DatabaseError, InterfaceError) as error:
            connection.close()
            raise SetupError(f"The database cannot be used: {error}") from error

    return await to_the_end(explained, _THREAD)


def _drop_a_dead_connection() -> None:
    """It may have been idle for days, across a restart of the database."""
    if connection.connection is not None and not connection.is_usable():
        connection.close()


def _advisory(function: str, digest: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [int(digest, 16)])
        return bool(cursor.fetchone()[0])


@transaction.atomic
def _append(key: SessionKey, place: int, message: Message) -> None:
    now = timezone.now()
    conversation, _ = Conversation.objects.select_for_update().get_or_create(
        agent=key.agent, name=key.name, defaults={"updated": now, "words": folded(str(key))}
    )
    last = conversation.entries.values_list("place", flat=True).last()
    if place != (0 if last is None else last + 1):
        raise StateError(f"The session '{key.name}' was changed by someone else. Ask again.")
    words = folded(searched_text(message))
    conversation.entries.create(place=place, at=now, data=message.model_dump_json(), words=words)
    conversation.updated = now
    if message.is_prompt:
        conversation.prompts += 1
    conversation.usage = (conversation.spent + message.usage).model_dump(mode="json")
    conversation.save()

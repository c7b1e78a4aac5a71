"""The public Agent, which adds what needs the database: a store there, and memory."""

import os
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any

from runs.journal.thread import in_database
from xyglue_core.agents.sessions import agent as core
from xyglue_core.agents.sessions.definition import PathName
from xyglue_core.agents.sessions.file_store import FileStore
from xyglue_core.agents.sessions.memory import AgentMemory
from xyglue_core.agents.sessions.store import (
    DATABASE,
    UNNAMED,
    MemoryStore,
    SessionInfo,
    SessionKey,
    SessionStore,
)
from xyglue_core.agents.sessions.toolset import ToolLike
from xyglue_core.errors import InputError, did_you_mean
from xyglue_core.home import data_folder
from xyglue_core.models.messages import Message
from xyglue_core.models.provider import Provider
from xyglue_core.tools.base import Tool
from xyglue_site.startup import check_process, load_django, open_database

_STORES = ("memory", "files", DATABASE)
_MOST_ENTRIES_TOLD = 50


class Agent(core.BaseAgent):
    """A model with the tools it is given, which work in `folder` itself. Making one writes nothing.

    `store` is "memory" (the default), "files", "database" or a folder's path. The other keywords:
    name, instructions, role, guidance, mcp_config, policy, allow, on_ask, config, and settings
    such as max_turns and budget, which hold for each prompt anew.
    """

    def __init__(
        self,
        model: str | Sequence[str] | Provider | None = None,
        tools: Iterable[ToolLike] = (),
        folder: PathName | None = None,
        *,
        store: PathName | SessionStore | None = None,
        memory: bool = False,
        **keywords: Any,
    ) -> None:
        super().__init__(model, tools, folder, store=_store_named(store), **keywords)
        self.has_own_store = store is not None
        if memory:
            if self.name == UNNAMED:
                raise InputError("Memory is kept under the agent's name: Agent(name=...).")
            check_process()
            self.memory = _StoredMemory(self.name)

    def _keywords(self) -> dict[str, Any]:
        return super()._keywords() | {
            "store": self.store if self.has_own_store else None,
            "memory": isinstance(self.memory, _StoredMemory),
        }


def _store_named(store: PathName | SessionStore | None) -> SessionStore:
    if isinstance(store, SessionStore):
        return store
    match store.strip().lower() if isinstance(store, str) else store:
        case None | "memory":
            return MemoryStore()
        case "files":
            return FileStore(data_folder() / "sessions")
        case "database":
            check_process()
            return _DatabaseOnceNeeded()
    # A bare word is more likely a slip than a folder.
    is_path = isinstance(store, os.PathLike) or (isinstance(store, str) and "/" in store)
    if store is None or not is_path or "\0" in str(store):
        raise InputError(
            f"There is no store {store!r:.60}.{did_you_mean(str(store), _STORES)} Choose memory, "
            "files, database, or a folder's path such as ./transcripts."
        )
    return FileStore(Path(os.path.expanduser(store)).resolve())  # noqa: PTH111 (Path's can raise)


@cache
def _database_store() -> SessionStore:
    """Django has to be set up before anything that defines a table is imported."""
    load_django()
    open_database()
    from xyglue_apps.sessions.store import DatabaseStore

    return DatabaseStore()


async def _opened() -> SessionStore:
    return await in_database(_database_store)


class _DatabaseOnceNeeded(SessionStore):
    address = DATABASE

    @asynccontextmanager
    async def hold(self, key: SessionKey) -> AsyncIterator[None]:
        async with (await _opened()).hold(key):
            yield

    async def load(self, key: SessionKey) -> list[Message]:
        return await (await _opened()).load(key)

    async def append(self, key: SessionKey, place: int, message: Message) -> None:
        await (await _opened()).append(key, place, message)

    async def delete(self, key: SessionKey) -> None:
        await (await _opened()).delete(key)

    async def find(self, agent: str, text: str, limit: int) -> list[SessionInfo]:
        return await (await _opened()).find(agent, text, limit)


class _StoredMemory(AgentMemory):
    def __init__(self, agent: str) -> None:
        self._agent = agent

    async def open(self, session: str, folder: Path | None) -> tuple[list[Tool], list[str]]:
        await _opened()
        from xyglue_apps.learning.memory.recall import MemoryView
        from xyglue_apps.learning.memory.tools import memory_tools

        viewpoint = MemoryView(self._agent, session, str(folder or ""))
        entries = await in_database(viewpoint.entries)
        return memory_tools(viewpoint), [entry.text for entry in entries[:_MOST_ENTRIES_TOLD]]

    async def forget(self, session: str) -> None:
        await _opened()
        from xyglue_apps.learning.memory.entries import delete_run

        await in_database(delete_run, session)

"""A set of servers, each started when it is needed and all stopped together."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xyglue_core.config import EngineConfig, load_config
from xyglue_core.environment.environment import Environment
from xyglue_core.errors import SetupError, XyglueError
from xyglue_core.home import data_folder
from xyglue_core.mcp.config import McpConfig, ServerDefinition
from xyglue_core.mcp.confinement import Confinement, ServerFolders
from xyglue_core.mcp.sources import ServerSource, given_servers
from xyglue_core.mcp.tools import OfferedTool, ToolListing, offer_of, result_of, tools_of
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.context import current_context

if TYPE_CHECKING:
    from mcp import Client

    from xyglue_core.mcp.connection import Connection

START_SECONDS = 60.0
_HEAD_START = 0.5
_MOST_PAGES = 100


class Servers:
    """`read` gives a server's definition each time that it starts, so a revoked trust counts."""

    def __init__(
        self,
        sources: Mapping[str, ServerSource],
        read: Callable[[str], ServerDefinition],
        folder: Path,
        confinement: Confinement,
        start_seconds: float = START_SECONDS,
    ) -> None:
        self._confinement = confinement
        self._start_seconds = start_seconds
        self._sources, self._read, self._folder = sources, read, folder
        # Each working copy has servers of its own, so that "." means that copy.
        self._current: dict[tuple[str, Path], Connection] = {}
        self._all: list[Connection] = []

    async def listing(self, name: str, folder: Path) -> ToolListing:
        """Ask the server what it offers. It is left running, for calls from the same folder."""
        try:
            connection = await self._connection(name, folder)
        except XyglueError as error:
            return ToolListing(problem=_not_started(name, str(error)))
        try:
            async with asyncio.timeout(2 * self._start_seconds):
                offers = await connection.request(self._offers)
        except TimeoutError:
            why = connection.why(SetupError("it did not list its tools in time"))
        except Exception as error:
            why = str(error) if isinstance(error, ConnectionError) else connection.why(error)
        else:
            listed = [offer.model_dump() for offer in offers]
            return ToolListing(offers=connection.redactor.value(listed))
        return ToolListing(problem=_not_started(name, why))

    async def call(self, name: str, offer: OfferedTool, params: dict[str, Any]) -> ToolResult:
        context = current_context.get(None)
        folder = context.folder if context else self._folder
        try:
            connection = await self._connection(name, folder, context.shell if context else None)
        except XyglueError as error:
            return ToolResult.fail(_not_started(name, str(error)), denied=True)
        # The caller's own timeout is one that healing answers by trying again.
        seconds = context.timeout if context and not offer.is_repeatable else None
        try:
            async with asyncio.timeout(seconds and max(seconds - _HEAD_START, seconds / 2)):
                answer = await connection.request(lambda c: c.call_tool(offer.name, params))
        except TimeoutError:
            hung = ConnectionError(f"it gave no answer in {seconds:g} seconds")
            return _failure(name, offer, connection, hung)
        except Exception as error:
            return _failure(name, offer, connection, error)
        result = result_of(answer, connection.redactor.text)
        if notes := connection.take_notes():
            result.output = f"{result.output}\n{notes}".strip()
        return result

    async def close(self) -> None:
        connections, self._all, self._current = self._all, [], {}
        await asyncio.gather(*(connection.close() for connection in connections))

    async def _connection(
        self, name: str, folder: Path, caller: Environment | None = None
    ) -> "Connection":
        # The SDK takes a second to import, which other runs on this loop should not wait for.
        kind = await asyncio.to_thread(_load_sdk)
        connection = self._current.get((name, folder))
        if connection is None or not connection.is_usable:
            source = self._sources[name]
            place = ServerFolders(
                Path(source.base), folder, source.in_project, self._confinement, caller
            )
            connection = kind(self._read(name), place, self._start_seconds)
            self._current[name, folder] = connection
            self._all.append(connection)
        return connection

    async def _offers(self, client: "Client") -> list[OfferedTool]:
        if client.server_capabilities.tools is None:
            return []
        offers: dict[str, OfferedTool] = {}
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            offers |= {tool.name: offer_of(tool, self.call) for tool in page.tools}
            if not (cursor := page.next_cursor):
                return list(offers.values())
        raise SetupError(f"its list of tools is over {_MOST_PAGES} pages")


@asynccontextmanager
async def mcp_tools(
    config: McpConfig, *, folder: str | os.PathLike[str] = ".", settings: EngineConfig | None = None
) -> AsyncIterator[list[Tool]]:
    """The tools of the servers in an `mcpServers` file or dict, for as long as the block lasts."""
    defined = {n: d for n, d in given_servers(config, "given").items() if not d[1].disabled}
    place = Path(folder).expanduser().resolve()
    confinement = Confinement(settings or load_config(data_folder()), own_folder=None)
    sources = {name: source for name, (source, _) in defined.items()}
    servers = Servers(sources, lambda name: defined[name][1], place, confinement)
    try:
        listings = await asyncio.gather(*(servers.listing(name, place) for name in defined))
        if problems := [listing.problem for listing in listings if listing.problem]:
            raise SetupError("\n".join(problems))
        yield [
            tool
            for name, listing in zip(defined, listings, strict=True)
            for tool in tools_of(name, listing, servers.call)
        ]
    finally:
        await servers.close()


def _failure(
    name: str, offer: OfferedTool, connection: "Connection", error: Exception
) -> ToolResult:
    facts: dict[str, Any] = {"status": connection.status} if connection.status else {}
    if not connection.has_started:
        return ToolResult.fail(_not_started(name, str(error)), undelivered=True, **facts)
    if not isinstance(error, ConnectionError):
        why = f"The MCP server '{name}' refused the call: {connection.why(error)}"
        return ToolResult.fail(_sentence(why), **facts)
    why = _sentence(f"The MCP server '{name}' was lost: {error}")
    if offer.is_repeatable:
        return ToolResult.fail(why, **facts)
    # Healing leaves a denied call alone, so the run goes on without a question.
    return ToolResult.fail(f"{why} The call may have had its effect.", denied=True, **facts)


def _load_sdk() -> type["Connection"]:
    from xyglue_core.mcp.connection import Connection

    return Connection


def _not_started(name: str, why: str) -> str:
    return _sentence(f"The MCP server '{name}' could not be used: {why}")


def _sentence(text: str) -> str:
    return text if text.endswith(".") or "xyglue trust" in text else f"{text}."

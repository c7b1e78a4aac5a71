"""Serves some of XYGLUE's tools to an installed agent, as an MCP server behind a socket."""

import asyncio
import os
import shutil
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from acp.schema import McpServerStdio

from xyglue_core.agents.acp.calls import SERVER
from xyglue_core.agents.calls import result_text
from xyglue_core.models.provider import ToolSpec
from xyglue_core.text import decode
from xyglue_core.tools.base import ToolResult

Answer = Callable[[str, dict[str, Any]], Awaitable[ToolResult]]

_LONGEST_MESSAGE_BYTES = 32 * 1024 * 1024


@asynccontextmanager
async def serving(
    tools: Sequence[ToolSpec], answer: Answer, scratch: Path
) -> AsyncIterator[McpServerStdio]:
    """How the agent starts its end."""
    tasks: set[asyncio.Task[None]] = set()

    def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        tasks.add(asyncio.create_task(_serve(tools, answer, _Lines(reader, writer))))

    relay = shutil.copy(Path(__file__).with_name("relay.py"), scratch)
    listener = _listening_at(scratch / "tools")
    server = await asyncio.start_unix_server(attend, sock=listener, limit=_LONGEST_MESSAGE_BYTES)
    try:
        python, arguments = os.path.realpath(sys.executable), [relay, str(scratch / "tools")]
        yield McpServerStdio(name=SERVER, command=python, args=["-ISB", *arguments], env=[])
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _listening_at(place: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    # The path of a Unix socket must be short, so it is bound through a link.
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        Path(short, "link").symlink_to(place.parent)
        listener.bind(f"{short}/link/{place.name}")
    return listener


class _Lines:
    """A connection, as the pair of text files that the MCP library reads and writes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def __aiter__(self) -> AsyncIterator[str]:
        with suppress(ConnectionError, ValueError):
            async for line in self._reader:
                yield decode(line)

    async def write(self, text: str) -> None:
        self._writer.write(text.encode(errors="replace"))

    async def flush(self) -> None:
        await self._writer.drain()

    def close(self) -> None:
        self._writer.close()


async def _serve(tools: Sequence[ToolSpec], answer: Answer, lines: Any) -> None:
    with closing(lines):
        # The import takes a second, during which other runs must go on.
        await asyncio.to_thread(import_module, "mcp.server.stdio")
        from mcp import types
        from mcp.server import Server
        from mcp.server.stdio import stdio_server

        async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
            return types.ListToolsResult(
                tools=[
                    types.Tool(name=t.name, description=t.description, input_schema=t.parameters)
                    for t in tools
                ]
            )

        async def call_tool(context: Any, call: types.CallToolRequestParams) -> Any:
            result = await answer(call.name, call.arguments or {})
            text = types.TextContent(text=result_text(result))
            return types.CallToolResult(content=[text], is_error=not result.success)

        server = Server(SERVER, on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

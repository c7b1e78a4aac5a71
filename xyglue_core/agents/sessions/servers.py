"""An agent's MCP servers, which run for the length of a prompt."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from xyglue_core.config import EngineConfig
from xyglue_core.errors import SetupError
from xyglue_core.mcp.client import mcp_tools
from xyglue_core.mcp.config import McpConfig, read_config
from xyglue_core.mcp.sources import given_servers
from xyglue_core.tools.base import Tool


class AgentServers:
    """A file counts as it was at first. The agent could otherwise write itself a command to run."""

    def __init__(self, config: McpConfig) -> None:
        given_servers(config, "given")  # A fault is reported now, not at the first prompt.
        self.config = (
            config if isinstance(config, Mapping) else Path(config).expanduser().absolute()
        )
        self._content = self._read()

    def started(
        self, folder: Path, settings: EngineConfig
    ) -> AbstractAsyncContextManager[list[Tool]]:
        if self._read() != self._content:
            raise SetupError(f"{self.config} has changed since the agent was made. Read it first.")
        return mcp_tools(self.config, folder=folder, settings=settings)

    def _read(self) -> bytes:
        return read_config(self.config) if isinstance(self.config, Path) else b""

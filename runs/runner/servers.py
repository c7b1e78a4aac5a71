"""A run's MCP servers, for as long as this process holds the run."""

import asyncio
import tempfile
from functools import partial
from pathlib import Path

from runs.models import Run
from runs.options import RunOptions
from runs.runtime import Runtime
from runs.servers import RunToolbox, definition_of, read_listings, save_listings, tools_called
from xyglue_core.brief.model import AGENT_TOOL, Brief
from xyglue_core.mcp.client import START_SECONDS, Servers
from xyglue_core.mcp.confinement import Confinement
from xyglue_core.mcp.tools import ToolListing
from xyglue_core.redaction import Redactor
from xyglue_core.tools.mcp_names import SEPARATOR, server_of
from xyglue_core.workspace.git import create_git_folder


class RunServers:
    def __init__(self, run: Run, options: RunOptions, runtime: Runtime) -> None:
        self._run, self._options = run, options
        self._sources = options.mcp_servers
        self._listings = read_listings(run.workspace)
        read = partial(definition_of, run=run, options=options, runtime=runtime)
        seconds = min(START_SECONDS, options.config.step_timeout)
        own_folder = Path(run.folder) if run.folder else None
        confinement = Confinement(options.config, own_folder)
        self._servers = Servers(
            self._sources, read, run.workspace.origin_path, confinement, seconds
        )
        self.toolbox = RunToolbox(
            runtime.toolbox, self._sources, self._listings, self._servers.call
        )

    @property
    def problems(self) -> list[str]:
        return [listing.problem for listing in self._listings.values() if listing.problem]

    async def discover(self, brief: Brief, has_model: bool, redactor: Redactor) -> None:
        """Learn the tools of each server that the run could use. No other is started."""
        wanted = self._wanted(brief, has_model)
        names = [name for name in self._sources if name in wanted and name not in self._listings]
        if not names:
            return
        with tempfile.TemporaryDirectory(prefix="xyglue-mcp-") as empty:
            # An empty project, since nothing from an untrusted one may run before approval.
            create_git_folder(Path(empty, ".git"), "")
            try:
                found = await asyncio.gather(*(self._listing(name, Path(empty)) for name in names))
            finally:
                await self._servers.close()
        clean = (ToolListing.model_validate(redactor.value(one.model_dump())) for one in found)
        self._listings |= dict(zip(names, clean, strict=True))
        self.toolbox.add(self._listings)
        save_listings(self._run.workspace, self._listings)
        self._check_names()

    async def close(self) -> None:
        await self._servers.close()

    def _wanted(self, brief: Brief, has_model: bool) -> set[str | None]:
        options, used = self._options, tools_called(brief)
        model_may_call = has_model and (AGENT_TOOL in used or not options.from_file)
        if model_may_call and options.tools is None:
            return set(self._sources)
        return {server_of(name) for name in [*used, *(options.tools or ())]}

    async def _listing(self, name: str, empty: Path) -> ToolListing:
        folder = Path(self._run.folder) if self._sources[name].in_project else empty
        return await self._servers.listing(name, folder)

    def _check_names(self) -> None:
        allowed = [name for name in self._options.allow if not name.endswith(f"{SEPARATOR}*")]
        for name in [*(self._options.tools or ()), *allowed]:
            if server_of(name) in self._sources:
                self.toolbox.get(name)

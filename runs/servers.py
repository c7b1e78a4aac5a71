"""Which MCP servers a run has, and the toolbox that they make."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from pydantic import TypeAdapter

from runs.models import Run
from runs.options import RunOptions
from runs.playbooks import project_trust
from runs.runtime import Runtime
from xyglue_core.brief.model import Brief
from xyglue_core.errors import InputError, XyglueError
from xyglue_core.mcp.config import McpConfig, ServerDefinition
from xyglue_core.mcp.sources import (
    ENGINE,
    Defined,
    ServerSource,
    given_servers,
    projects_servers,
    users_servers,
)
from xyglue_core.mcp.tools import Caller, McpTool, OfferedTool, ToolListing, tools_of
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.mcp_names import SEPARATOR, server_of
from xyglue_core.tools.toolbox import Toolbox
from xyglue_core.workspace.workspace import Workspace

_LISTINGS = TypeAdapter(dict[str, ToolListing])


def servers_for(
    runtime: Runtime, run_id: str, folder: str, config: McpConfig | None
) -> tuple[Defined, list[str]]:
    """The servers of a new run, and notes for its Brief. The most specific definition wins."""
    project, notes = Path(folder) if folder else None, []
    defined = users_servers(Path(settings.XYGLUE_HOME))
    try:
        defined |= projects_servers(trust) if (trust := project_trust(folder)) else {}
    except InputError as error:
        notes.append(f"The project's MCP servers were passed over. {error}")
    for given, owner in ((runtime.mcp_config, ENGINE), (config, run_id)):
        defined |= given_servers(given, owner, project) if given is not None else {}
    return {name: both for name, both in defined.items() if not both[1].disabled}, notes


def definition_of(name: str, run: Run, options: RunOptions, runtime: Runtime) -> ServerDefinition:
    return options.mcp_servers[name].read(name, runtime.held_servers, project_trust(run.folder))


def secrets_of(run: Run, options: RunOptions, runtime: Runtime) -> Iterator[str]:
    for name in options.mcp_servers:
        with suppress(XyglueError):
            yield from definition_of(name, run, options, runtime).secrets()


def tools_called(brief: Brief) -> set[str]:
    steps = [step for path in brief.paths for step in path.steps]
    return {step.tool for step in steps} | {s.fallback.tool for s in steps if s.fallback}


def read_listings(workspace: Workspace) -> dict[str, ToolListing]:
    """Each server is asked once a run: a conversation's tools must not change when it resumes."""
    file = _listings_file(workspace)
    return _LISTINGS.validate_json(file.read_bytes()) if file.exists() else {}


def save_listings(workspace: Workspace, listings: dict[str, ToolListing]) -> None:
    workspace.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = _listings_file(workspace).with_suffix(".draft")
    draft.write_bytes(_LISTINGS.dump_json(listings))
    draft.replace(_listings_file(workspace))


def _listings_file(workspace: Workspace) -> Path:
    return workspace.root / "mcp-tools.json"


async def _not_here(*_: object) -> ToolResult:
    raise NotImplementedError("This toolbox only checks names and parameters.")


class RunToolbox(Toolbox):
    """A runtime's tools, then those of a run's servers.

    Any name is taken for a server whose tools are not known, so that a step fails, not the run.
    """

    def __init__(
        self,
        own: Toolbox,
        sources: Mapping[str, ServerSource],
        listings: Mapping[str, ToolListing] = {},
        call: Caller = _not_here,
    ) -> None:
        super().__init__()
        self._own, self._sources, self._call = own, sources, call
        self._listed: set[str] = set()
        self._tools |= {tool.name: tool for tool in own}
        self.add(listings)

    def add(self, listings: Mapping[str, ToolListing]) -> None:
        for server, listing in listings.items():
            if not listing.problem:
                self._listed.add(server)
            for tool in tools_of(server, listing, self._call):
                self._tools.setdefault(tool.name, tool)

    def get(self, name: str) -> Tool:
        server = server_of(name) or ""
        if name not in self and server in self._sources and server not in self._listed:
            return McpTool(name, server, OfferedTool(name=name.partition(SEPARATOR)[2]), self._call)
        return super().get(name)

    def is_registered(self, name: str) -> bool:
        return self._own.is_registered(name)

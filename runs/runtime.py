"""What a process brings to the runs that it carries on."""

from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings

from xyglue_core.brief.model import Brief
from xyglue_core.config import EngineConfig, load_config
from xyglue_core.mcp.config import McpConfig
from xyglue_core.mcp.sources import ENGINE, Defined, given_servers
from xyglue_core.models.failover import RetryPolicy
from xyglue_core.permissions import PermissionPolicy
from xyglue_core.tools.toolbox import Toolbox


def tool_requirement(name: str) -> str:
    return f"the tool {name}"


def server_requirement(name: str) -> str:
    return f"the MCP server {name}"


@dataclass
class Unredacted:
    """A run's input as it was given, where storing it meant taking a secret out."""

    goal: str
    checks: list[dict[str, object]]
    brief: Brief | None


@dataclass
class Runtime:
    config: EngineConfig = field(default_factory=lambda: load_config(Path(settings.XYGLUE_HOME)))
    toolbox: Toolbox = field(default_factory=Toolbox)
    policy: PermissionPolicy | None = None
    unredacted: dict[str, Unredacted] = field(default_factory=dict)
    mcp_config: McpConfig | None = None
    # Servers defined in code, with secrets: the engine's own, and each run's under its id.
    held_servers: dict[str, Defined] = field(default_factory=dict)
    # Folders that no command may see, even where they lie among the system's.
    hidden: list[Path] = field(default_factory=list)
    retries: RetryPolicy = field(default_factory=RetryPolicy)

    def use_servers(self, config: McpConfig) -> None:
        """Give these MCP servers to every run that starts here."""
        defined = given_servers(config, ENGINE)
        self.held_servers[ENGINE] = {n: both for n, both in defined.items() if both[0].holder}
        self.mcp_config = config

    @property
    def own_tools(self) -> list[str]:
        return [tool.name for tool in self.toolbox if self.toolbox.is_registered(tool.name)]

    @property
    def policy_requirement(self) -> list[str]:
        """A run that began under a program's own policy never goes on under a laxer one."""
        return [f"the permission policy {type(self.policy).__name__}"] if self.policy else []

    @property
    def provides(self) -> list[str]:
        servers = [name for held in list(self.held_servers.values()) for name in held]
        return [
            *map(tool_requirement, self.own_tools),
            *map(server_requirement, servers),
            *self.policy_requirement,
        ]

"""An agent: a model, the tools it is given, and the rules that it works under."""

import inspect
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from xyglue_core.agents.sessions.memory import AgentMemory
from xyglue_core.agents.sessions.permissions import OnAsk
from xyglue_core.agents.sessions.servers import AgentServers
from xyglue_core.agents.sessions.store import (
    UNNAMED,
    MemoryStore,
    SessionStore,
    checked_name,
)
from xyglue_core.agents.sessions.toolset import ToolLike, toolset
from xyglue_core.brief.model import is_built_in_tool
from xyglue_core.config import EngineConfig, load_config
from xyglue_core.errors import InputError, did_you_mean
from xyglue_core.home import data_folder
from xyglue_core.mcp.config import McpConfig
from xyglue_core.models.provider import Provider
from xyglue_core.models.selection import resolve_models
from xyglue_core.permissions import PermissionPolicy

PathName = str | os.PathLike[str]

# The fields of EngineConfig that bear on a session.
_SETTINGS = (
    *("api_key", "prices", "context_tokens", "max_reply_tokens"),
    *("max_turns", "budget", "max_seconds", "step_timeout", "sandbox", "permissions"),
)


class AgentDefinition:
    """Its tools work in `folder` itself, not in a copy. Limits hold for each prompt anew."""

    def __init__(
        self,
        model: str | Sequence[str] | Provider | None = None,
        tools: Iterable[ToolLike] = (),
        folder: PathName | None = None,
        *,
        name: str = UNNAMED,
        instructions: str = "",
        role: str | None = None,
        guidance: bool = True,
        store: SessionStore | None = None,
        mcp_config: McpConfig | None = None,
        policy: PermissionPolicy | None = None,
        allow: Iterable[str] = (),
        on_ask: OnAsk | None = None,
        config: EngineConfig | None = None,
        **settings: Any,
    ) -> None:
        for unknown in settings.keys() - _SETTINGS:
            known = [*_SETTINGS, *inspect.signature(AgentDefinition).parameters, "memory"]
            raise InputError(f"An agent takes no '{unknown}'.{did_you_mean(unknown, known)}")
        if not isinstance(instructions, str):
            raise InputError(f"instructions should be text, not {instructions!r:.60}.")
        if on_ask is not None and not callable(on_ask):
            raise InputError(f"on_ask should be a function, not {on_ask!r:.60}.")
        if policy is not None and (isinstance(policy, type) or not hasattr(policy, "decide")):
            raise InputError(f"policy should be an object with a decide method: {policy!r:.60}")
        self.provider = model if isinstance(model, Provider) else None
        self.has_own_model = bool(model)
        self.config = (config or load_config(data_folder())).changed(
            model=None if self.provider else model or None, **settings
        )
        resolve_models(self.config.model, api_key=self.config.api_key)
        self.name = checked_name(name, "an agent")
        self.instructions = instructions.strip()
        self.role = None if role is None else checked_name(role, "a role")
        self.guidance = guidance
        self.tools = toolset(tools)
        self.folder = None if folder is None else _existing(folder)
        self.store = store or MemoryStore()
        self.memory = AgentMemory()
        self.servers = None if mcp_config is None else AgentServers(mcp_config)
        self.policy, self.on_ask = policy, on_ask
        self.allow = frozenset([allow] if isinstance(allow, str) else allow)

    def changed(self, **keywords: Any) -> Self:
        """A copy with these of the constructor's keywords replaced."""
        return type(self)(**self._keywords() | keywords)

    def _keywords(self) -> dict[str, Any]:
        same = ("folder", "name", "instructions", "role", "guidance", "store")
        return {
            name: getattr(self, name) for name in (*same, "policy", "allow", "on_ask", "config")
        } | {
            "model": self.provider or (self.config.model if self.has_own_model else None),
            "tools": [name if is_built_in_tool(name) else t for name, t in self.tools.items()],
            "mcp_config": self.servers.config if self.servers else None,
        }


def _existing(name: PathName) -> Path:
    try:
        folder = Path(name).expanduser().resolve()
        if os.fspath(name).strip() and folder.is_dir():
            return folder
    except (TypeError, ValueError, RuntimeError, OSError):
        pass
    raise InputError(f"There is no folder {str(name)!r:.200}.")

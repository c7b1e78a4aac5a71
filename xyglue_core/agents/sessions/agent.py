"""An agent that can hold sessions, or serve another as a tool."""

import uuid

from pydantic import BaseModel

from xyglue_core.agents.sessions.definition import AgentDefinition
from xyglue_core.agents.sessions.session import Session
from xyglue_core.agents.sessions.store import (
    SessionInfo,
    checked_name,
)
from xyglue_core.agents.sessions.subagent import Subagent
from xyglue_core.tools.base import Tool


class BaseAgent(AgentDefinition):
    def session(self, name: str | None = None) -> Session:
        """The conversation of that name, begun or not. With no name, a new one."""
        name = uuid.uuid4().hex[:12] if name is None else name
        return Session(self, checked_name(name, "a session"))

    async def sessions(self, search: str = "", limit: int = 50) -> list[SessionInfo]:
        """This agent's sessions that hold every word of `search`, the latest first."""
        return await self.store.find(self.name, str(search), max(limit, 0))

    def as_tool(
        self, description: str, *, share: float = 0.5, output: type[BaseModel] | None = None
    ) -> Tool:
        """A subagent of this name. Each call may spend `share` of what its caller has left."""
        return Subagent(self, description, share, output)

"""Where a tool call is running."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from xyglue_core.environment.access import Network
from xyglue_core.environment.environment import Environment
from xyglue_core.errors import StateError


@dataclass(frozen=True)
class ToolContext:
    """`emit` shows text live on the run's page."""

    shell: Environment
    emit: Callable[[str], None]

    @property
    def folder(self) -> Path:
        """The working copy."""
        return self.shell.folder

    @property
    def network(self) -> Network:
        """What the step declared."""
        return self.shell.network

    @property
    def timeout(self) -> float:
        return self.shell.timeout


current_context: ContextVar[ToolContext] = ContextVar("tool_context")


def tool_context() -> ToolContext:
    try:
        return current_context.get()
    except LookupError:
        raise StateError("tool_context() works only while a run is calling the tool.") from None

"""What an agent remembers beside its transcripts. The entries need the database, a layer up."""

from pathlib import Path

from xyglue_core.tools.base import Tool


class AgentMemory:
    """Remembers nothing. `session` tells one session from those of all agents and stores."""

    async def open(self, session: str, folder: Path | None) -> tuple[list[Tool], list[str]]:
        """The tools to remember with, and the entries that the model is told of."""
        return [], []

    async def forget(self, session: str) -> None:
        """Drop what was kept for this session alone."""

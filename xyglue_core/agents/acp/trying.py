"""Finds out whether an installed agent answers, by asking it for one word in an empty folder."""

import asyncio
import tempfile
from pathlib import Path

from xyglue_core.agents.acp.provider import AgentWorkplace, InstalledProvider
from xyglue_core.agents.budget import Budget, BudgetSpent
from xyglue_core.agents.transcript import MemoryTranscript
from xyglue_core.config import EngineConfig
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import sandbox_for
from xyglue_core.errors import without_secrets
from xyglue_core.models.installed_agents import InstalledAgent
from xyglue_core.models.provider import ProviderError
from xyglue_core.models.trying import QUESTION, TIMEOUT_SECONDS

_MOST_TURNS = 4
_MOST_DOLLARS = 0.5


async def try_agent(agent: InstalledAgent, config: EngineConfig) -> None:
    """Raises ProviderError. It is confined as in a run, and whatever it asks to do is refused."""
    with tempfile.TemporaryDirectory(prefix="xyglue-test-", ignore_cleanup_errors=True) as scratch:
        folder, home = (Path(scratch, name).resolve() for name in ("folder", "home"))
        folder.mkdir()
        environment = Environment(
            folder,
            home,
            sandbox=sandbox_for(config.sandbox),
            timeout=TIMEOUT_SECONDS,
            settings=config.for_commands,
        )

        async def prepare() -> tuple[InstalledAgent, AgentWorkplace]:
            return agent, AgentWorkplace(
                environment, lambda *_: "This is only a test of the connection."
            )

        budget = Budget(_MOST_TURNS, _MOST_DOLLARS, TIMEOUT_SECONDS)
        provider = InstalledProvider(agent.spec, prepare, MemoryTranscript(), budget, [])
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await provider.reply(QUESTION)
        except (BudgetSpent, TimeoutError):
            raise ProviderError(f"{agent.title} started, but gave no answer.", "agent") from None
        except ProviderError as error:
            raise ProviderError(without_secrets(error.cause), error.kind) from None

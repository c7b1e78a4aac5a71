"""The provider that a thinker asks, where installed agents may stand beside models."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module

from runs.events import Notice
from runs.runner.agents.starting import agent_named, why_not_started
from runs.runner.context import RunContext
from runs.runner.guidance import provider_of
from runs.runner.unattended import why_not_unattended
from xyglue_core.agents.acp.agents import InstalledAgent
from xyglue_core.agents.acp.names import in_turn, is_installed_agent
from xyglue_core.agents.transcript import Transcript
from xyglue_core.environment.environment import Environment
from xyglue_core.models.failover import Failover
from xyglue_core.models.provider import Provider, ProviderError


@asynccontextmanager
async def provider_for_thinking(
    context: RunContext,
    specs: list[str],
    throwaway: Callable[[], Awaitable[Environment]],
    transcript_of: Callable[[str], Transcript],
    commands: list[str],
) -> AsyncIterator[Provider]:
    """`commands` gains those that an installed agent runs by itself."""
    if not any(map(is_installed_agent, specs)):
        async with provider_of(context, specs) as provider:
            yield provider
        return
    # The import takes a second, during which other runs must go on.
    await asyncio.to_thread(import_module, "xyglue_core.agents.acp.provider")
    from xyglue_core.agents.acp.provider import AgentWorkplace, InstalledProvider

    async def prepare(spec: str) -> tuple[InstalledAgent, AgentWorkplace]:
        agent = agent_named(spec)
        environment = replace(await throwaway(), timeout=context.config.step_timeout)
        if refusal := why_not_started(context, agent, environment):
            raise ProviderError(refusal, "agent")
        return agent, AgentWorkplace(
            environment, partial(why_not_unattended, context, environment=environment)
        )

    async with AsyncExitStack() as stack:
        providers: list[Provider] = []
        for group in in_turn(specs):
            if is_installed_agent(spec := group[0]):
                own = (partial(prepare, spec), transcript_of(spec), context.model.budget, commands)
                providers.append(InstalledProvider(spec, *own))
            else:
                providers.append(await stack.enter_async_context(provider_of(context, group)))
        # Each of them has retries of its own.
        once = replace(context.runtime.retries, attempts=1)
        yield Failover(providers, once, lambda text: _tell(context, text))


def _tell(context: RunContext, text: str) -> None:
    context.journal.note(Notice(text=text))

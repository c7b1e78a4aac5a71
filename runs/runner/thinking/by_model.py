"""Has one of the three agents answer by a model, or by an installed agent in its place."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TypeVar

from runs.events import Notice
from runs.runner.agents.starting import agent_named, why_not_started
from runs.runner.context import RunContext
from runs.runner.guidance import guidance_of, thinking_roles
from runs.runner.thinking.tools import ThinkerTools
from runs.runner.unattended import why_not_unattended
from thinking.agents import Request, Thinkers
from thinking.model import model_thinkers
from xyglue_core.brief.model import Role
from xyglue_core.models.failover import Failover
from xyglue_core.models.installed_agents import InstalledAgent
from xyglue_core.models.provider import Provider, ProviderError
from xyglue_core.models.specs import in_turn, is_installed_agent

A = TypeVar("A")


async def answer_by_model(
    context: RunContext,
    request: Request,
    role: Role,
    think: Callable[[Thinkers, Request], Awaitable[A]],
    emit: Callable[[str], None],
) -> A:
    roles, specs = thinking_roles(guidance_of(context)), context.models.specs
    specs = roles[role].models(specs) if role in roles else specs
    commands: list[str] = []
    async with (
        aclosing(ThinkerTools(context, request, emit)) as tools,
        _provider_for(context, specs, role, tools, commands) as provider,
    ):
        thinkers = model_thinkers(provider, context.models.budget, tools, commands)
        return await think(thinkers, replace(request, roles=roles))


@asynccontextmanager
async def _provider_for(
    context: RunContext, specs: list[str], role: Role, tools: ThinkerTools, commands: list[str]
) -> AsyncIterator[Provider]:
    """`commands` gains those that an installed agent runs by itself."""
    if not any(map(is_installed_agent, specs)):
        async with context.models.provider_for(specs) as provider:
            yield provider
        return
    # The import takes a second, during which other runs must go on.
    await asyncio.to_thread(import_module, "xyglue_core.agents.acp.provider")
    from xyglue_core.agents.acp.provider import AgentWorkplace, InstalledProvider

    async def prepare(spec: str) -> tuple[InstalledAgent, AgentWorkplace]:
        agent = agent_named(spec)
        environment = replace(await tools.own_copy(), timeout=context.config.step_timeout)
        if refusal := why_not_started(context, agent, environment):
            raise ProviderError(refusal, "agent")
        return agent, AgentWorkplace(
            environment, partial(why_not_unattended, context, environment=environment)
        )

    async with AsyncExitStack() as stack:
        providers: list[Provider] = []
        for group in in_turn(specs):
            if is_installed_agent(spec := group[0]):
                transcript = tools.transcript(f"{role} {spec}")
                own = (partial(prepare, spec), transcript, context.models.budget, commands)
                providers.append(InstalledProvider(spec, *own))
            else:
                providers.append(
                    await stack.enter_async_context(context.models.provider_for(group))
                )
        # Each of them has retries of its own.
        once = replace(context.runtime.retries, attempts=1)
        yield Failover(providers, once, lambda text: _tell(context, text))


def _tell(context: RunContext, text: str) -> None:
    context.journal.note(Notice(text=text))

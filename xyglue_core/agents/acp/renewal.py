"""Has an agent renew its sign-in before it works, where it could not save one during the work.

Such an agent saves by renaming, which needs the right to write the folder that also holds its
settings and hooks. So it gets that right only here, with no model and no project.
"""

import asyncio
import fcntl
import os
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from xyglue_core.agents.acp import confinement
from xyglue_core.agents.acp.process import Process, started
from xyglue_core.environment.environment import Environment
from xyglue_core.models.installed_agents import InstalledAgent, Renewal

_SECONDS = 30.0


async def renew(agent: InstalledAgent, command: list[str], environment: Environment) -> list[str]:
    """Gives what the sandbox refused it. A failure is not raised: the old token may still do."""
    if not (agent.renewal and environment.sandbox and agent.place_of(agent.sign_in[0]).is_file()):
        return []
    renewing = asyncio.create_task(_renew(agent, agent.renewal, command, environment))
    try:
        return await asyncio.shield(renewing)
    finally:
        # Stopped half way, it would have spent the old token and not saved the new one.
        await asyncio.wait([renewing])


async def _renew(
    agent: InstalledAgent, renewal: Renewal, command: list[str], environment: Environment
) -> list[str]:
    file = agent.place_of(agent.sign_in[0])
    folder = file.parent.resolve()
    variables = confinement.variables_of(agent, sandboxed=True)
    variables |= dict.fromkeys(agent.moved_by.values(), str(folder))
    with ExitStack() as stack:
        # One at a time, in all processes: two would offer the same token, which works only once.
        stack.callback(os.close, lock := os.open(folder, os.O_RDONLY))
        await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX)
        made = tempfile.TemporaryDirectory(prefix="xyglue-agent-", ignore_cleanup_errors=True)
        scratch = Path(stack.enter_context(made)).resolve()
        apart = replace(
            environment,
            folder=scratch,
            home=scratch / "home",
            start=None,
            read_only=(),
            network=confinement.hosts_of(replace(agent, hosts=[*agent.hosts, *renewal.hosts])),
            mounts=(),
        )
        command, writable = [*command, *renewal.arguments], [folder, file.resolve().parent]
        async with started(command, apart, variables, scratch, writable) as process:
            with suppress(TimeoutError, ConnectionError):
                await asyncio.wait_for(_ask(process, renewal), _SECONDS)
            return process.refusals


async def _ask(process: Process, renewal: Renewal) -> None:
    for number, (method, params) in enumerate(renewal.requests):
        await process.send({"id": number, "method": method, "params": params})
        while (answer := await process.receive()) and answer.get("id") != number:
            pass

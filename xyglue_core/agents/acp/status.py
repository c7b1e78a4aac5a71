"""Which agents this machine has, judged without starting one or opening its sign-in."""

import shutil
from contextlib import suppress
from typing import NamedTuple

from xyglue_core.errors import InputError
from xyglue_core.models.installed_agents import InstalledAgent, installed_agents, variable_of
from xyglue_core.models.last_calls import LastCall


class AgentStatus(NamedTuple):
    ready: bool
    detail: str
    remedy: str = ""


def agents_found() -> list[InstalledAgent]:
    """A faulty definition is reported where it is used, and by `xyglue doctor`."""
    with suppress(InputError):
        return [agent for agent in installed_agents().values() if agent.program]
    return []


def lacks_only_its_adapter(agent: InstalledAgent) -> bool:
    return bool(not agent.program and agent.adapts and shutil.which(agent.adapts))


def last_call_of(agent: InstalledAgent) -> LastCall:
    return LastCall(agent.spec, agent.command, *map(variable_of, agent.keys))


def status_of(agent: InstalledAgent) -> AgentStatus:
    if lacks_only_its_adapter(agent):
        detail = f"`{agent.adapts}` is here, but not its adapter `{agent.command[0]}`."
        return AgentStatus(False, detail, agent.how_to_install)
    if not agent.program:
        return AgentStatus(
            False, f"There is no program `{agent.command[0]}`.", agent.how_to_install
        )
    found = f"Found at {agent.program}."
    if last_call_of(agent).failure == "":
        return AgentStatus(True, f"{found} It answered when it was last tested.")
    signs = [f"{name} is set" for name in agent.keys if variable_of(name)]
    signs += [f"{place} is there" for place in map(agent.place_of, agent.sign_in) if place.exists()]
    if signs:
        return AgentStatus(True, f"{found} {' and '.join(signs)}. A run will show if that works.")
    if agent.keys:
        return AgentStatus(False, f"{found} No sign-in or key was found.", agent.how_to_sign_in)
    return AgentStatus(True, f"{found} A run will show if it works.")


def offer() -> str:
    """A sentence that names the agents which could be used, or nothing."""
    offers = [
        f"--model {agent.spec}" + (f" ({agent.title})" if agent.keys else "")
        for agent in agents_found()
    ]
    return f"Or let an agent that you have do the work: {' or '.join(offers)}." if offers else ""

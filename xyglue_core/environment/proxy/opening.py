"""Puts the policy, the indexes, the proxy and the user's settings together for one command."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from xyglue_core.environment.hosts import Host
from xyglue_core.environment.levels import named_hosts
from xyglue_core.environment.network import NetworkSettings, network_settings
from xyglue_core.environment.proxy import tokens
from xyglue_core.environment.proxy.gateway import Gateway, open_inside, open_outside
from xyglue_core.environment.proxy.indexes import KnownIndexes
from xyglue_core.environment.proxy.policy import Policy
from xyglue_core.environment.proxy.server import Server

if TYPE_CHECKING:
    from xyglue_core.environment.environment import Environment

_ASKING_SECONDS = 30.0


class Filter(NamedTuple):
    gateway: Gateway
    settings: NetworkSettings
    notes: list[str]


@asynccontextmanager
async def filtering(environment: "Environment", command: str) -> AsyncIterator[Filter]:
    settings = await asyncio.to_thread(network_settings)
    if environment.reaches_indexes:
        indexes = await asyncio.to_thread(_indexes_for, environment, settings, command)
        policy = _policy(environment, indexes)
        services = [*policy.named, *policy.allowed, *await indexes.on_loopback(policy)]
        needs = await indexes.needs()
    else:
        # These are the user's own choice, so one may be a gateway on a private network.
        services = named_hosts(environment.network)
        policy, needs = Policy((), services), tokens.Needs((), ())
    server = Server(policy, settings.with_the_systems.proxies)
    with tempfile.TemporaryDirectory(prefix="xyglue-network-") as made:
        folder = Path(made).resolve()
        try:
            if environment.sandbox and environment.sandbox.has_namespaces:
                gateway = open_inside(server, services, folder)
            else:
                gateway = open_outside(server, services)
            gateway.readable.append(folder)
            yield Filter(gateway, tokens.for_command(settings, needs, folder), server.notes)
        finally:
            await server.close()


async def policy_of(environment: "Environment") -> Policy:
    """For a request that XYGLUE itself makes on a step's behalf."""
    settings = await asyncio.to_thread(network_settings)
    return _policy(environment, await asyncio.to_thread(_indexes_for, environment, settings, ""))


def _policy(environment: "Environment", indexes: KnownIndexes) -> Policy:
    allowed = [Host.parse(host) for host in environment.settings.allowed_hosts]
    return Policy(named_hosts(environment.network), allowed, indexes)


def _indexes_for(
    environment: "Environment", settings: NetworkSettings, command: str
) -> KnownIndexes:
    async def ask(question: str, empty: Path) -> str | None:
        (empty / "work").mkdir()
        blank = type(environment)(empty / "work", empty / "home", environment.sandbox)
        blank = replace(blank, settings=environment.settings, timeout=_ASKING_SECONDS)
        # Corepack would download the tool in order to ask it.
        result = await blank.run(f"({question}) 2>/dev/null", env={"COREPACK_ENABLE_NETWORK": "0"})
        return None if result.timed_out else result.output

    may_connect = environment.sandbox is not None
    return KnownIndexes(
        settings, command, environment.root, environment.start, ask, may_connect=may_connect
    )

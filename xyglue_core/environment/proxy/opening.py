"""Puts the policy, the indexes, the proxy and the user's settings together for one command."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from xyglue_core.environment.access import Network, Sandbox
from xyglue_core.environment.hosts import Host
from xyglue_core.environment.levels import named_hosts
from xyglue_core.environment.proxy import tokens
from xyglue_core.environment.proxy.gateway import Gateway, open_inside, open_outside
from xyglue_core.environment.proxy.indexes import KnownIndexes
from xyglue_core.environment.proxy.policy import Policy
from xyglue_core.environment.proxy.server import Server
from xyglue_core.environment.settings import CommandSettings
from xyglue_core.network_settings import NetworkSettings, network_settings


class ProxyUser(Protocol):
    """What is needed of an `Environment`."""

    @property
    def network(self) -> Network: ...
    @property
    def reaches_indexes(self) -> bool: ...
    @property
    def sandbox(self) -> Sandbox | None: ...
    @property
    def settings(self) -> CommandSettings: ...
    @property
    def root(self) -> Path: ...
    @property
    def start(self) -> Path | None: ...

    async def ask_a_tool(self, question: str, empty: Path) -> str | None: ...


class Filter(NamedTuple):
    gateway: Gateway
    settings: NetworkSettings
    notes: list[str]


@asynccontextmanager
async def filtering(environment: ProxyUser, command: str) -> AsyncIterator[Filter]:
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


async def policy_of(environment: ProxyUser) -> Policy:
    """For a request that XYGLUE itself makes on a step's behalf."""
    settings = await asyncio.to_thread(network_settings)
    return _policy(environment, await asyncio.to_thread(_indexes_for, environment, settings, ""))


def _policy(environment: ProxyUser, indexes: KnownIndexes) -> Policy:
    allowed = [Host.parse(host) for host in environment.settings.allowed_hosts]
    return Policy(named_hosts(environment.network), allowed, indexes)


def _indexes_for(environment: ProxyUser, settings: NetworkSettings, command: str) -> KnownIndexes:
    may_connect = environment.sandbox is not None
    return KnownIndexes(
        settings,
        command,
        environment.root,
        environment.start,
        environment.ask_a_tool,
        may_connect=may_connect,
    )

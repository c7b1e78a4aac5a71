"""Decides whether a host may be reached, and at which addresses."""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import Literal, Protocol

from xyglue_core.environment.hosts import Address, Host, is_public
from xyglue_core.environment.levels import REFUSED

# "private" is for what the user named as local, or configured: it may be on their own network.
Scope = Literal["private", "public"]

# Behind a proxy, names are often not this machine's to resolve.
_OPTIONAL_LOOKUP_SECONDS = 2.0


class Refused(Exception):
    """The message says which host, and how to allow it."""


class Indexes(Protocol):
    async def scope_of(self, target: Host, policy: "Policy") -> Scope | None: ...


class Policy:
    """`named` are the step's hosts, and `allowed` those of the user's settings."""

    def __init__(
        self, named: Sequence[Host], allowed: Sequence[Host] = (), indexes: Indexes | None = None
    ) -> None:
        self.named, self.allowed, self._indexes = named, allowed, indexes

    async def scope_of(self, target: Host) -> Scope | None:
        if any(host.covers(target) for host in self.allowed):
            return "private"
        is_named = any(host.covers(target) for host in self.named)
        if is_named and target.is_local:
            return "private"
        if is_named:
            return "public"
        return await self._indexes.scope_of(target, self) if self._indexes else None

    async def addresses(self, target: Host, *, by_proxy: bool = False) -> list[Address]:
        """Where to connect: looked up once, so that the name cannot change after the check.

        Raises Refused or OSError. Empty only `by_proxy`, which then looks the name up itself.
        """
        scope = await self.scope_of(target)
        if scope is None or (scope == "public" and target.is_local):
            raise Refused(
                f"{REFUSED} {target}. To allow it, add {_entry(target)} to "
                "`network` of the step, check or call, or to `allowed_hosts` in config.toml."
            )
        found = await resolve(target, optional=by_proxy)
        if usable := [a for a in found if self.permits(a, target.port, scope)]:
            return usable
        # An index that the step names as well is still an index.
        if found and scope == "public" and self._indexes:
            scope = await self._indexes.scope_of(target, self) or scope
            usable = [a for a in found if self.permits(a, target.port, scope)]
        if found and not usable:
            place = Host(str(found[0]), target.port)
            raise Refused(
                f"{REFUSED} {target}, which is at the local or private "
                f"address {found[0]}. To allow it, add {_entry(place)} to `network` as well, or "
                "to `allowed_hosts` in config.toml."
            )
        return usable

    def permits(self, address: Address, port: int | None, scope: Scope) -> bool:
        place = Host(str(address), port)
        if is_public(address) or any(host.covers(place) for host in (*self.named, *self.allowed)):
            return True
        # Cloud machines hand out their credentials at a link-local address.
        is_special = address.is_link_local or address.is_unspecified or address.is_multicast
        return scope == "private" and not is_special


async def resolve(target: Host, *, optional: bool = False) -> list[Address]:
    if address := target.address:
        return [address]
    if target.is_loopback:
        return [ip_address("127.0.0.1"), ip_address("::1")]
    if not optional:
        return await look_up(target.name)
    with suppress(OSError):
        return await asyncio.wait_for(look_up(target.name), _OPTIONAL_LOOKUP_SECONDS)
    return []


async def look_up(name: str) -> list[Address]:
    found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(filter(None, (Host(str(one[4][0])).address for one in found))))


def _entry(target: Host) -> str:
    is_usual = target.port in (80, 443) and not target.is_local
    return f'"{target.name if is_usual else target}"'

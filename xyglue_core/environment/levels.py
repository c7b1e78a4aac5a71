"""The four levels of `network`: reading one, and saying what it reaches."""

import re
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator
from pydantic_core import SchemaValidator, core_schema

from xyglue_core.environment.access import Network
from xyglue_core.environment.hosts import Host

# How the line begins that a command's output gains for each host that it was not allowed.
REFUSED = "XYGLUE refused a connection to"
_SHOULD_BE = "should be false, packages, a list of hosts, or true"


def read_network(written: Any) -> Network:
    """Raises ValueError. One text may list several hosts."""
    if isinstance(written, bool):
        return written
    if isinstance(written, str):
        written = written.strip().lower()
    if isinstance(written, str | int | float):
        with suppress(ValueError):
            return bool(SchemaValidator(core_schema.bool_schema()).validate_python(written))
    if isinstance(written, str):
        # A lone word is more often a slip than a host.
        if re.fullmatch(r"[\w-]*", written) and written not in ("packages", "localhost"):
            raise ValueError(f"{_SHOULD_BE}, not {written!r:.60}")
        written = written.replace(",", " ").split()
    if not isinstance(written, list | tuple) or not all(isinstance(h, str) for h in written):
        raise ValueError(_SHOULD_BE)
    names = dict.fromkeys(str(Host.parse(host)) for host in written)
    if not names.keys().isdisjoint(("true", "false")):
        raise ValueError("true and false stand alone, not in a list of hosts")
    if hosts := [name for name in names if name != "packages"]:
        return hosts
    return "packages" if names else False


WrittenNetwork = Annotated[Network, BeforeValidator(read_network)]


def requested_network(written: Any) -> Network:
    """What a model asks for. Only the user can say `true`, so a model's stands for `packages`."""
    network = read_network(written)
    return "packages" if network is True else network


def named_hosts(network: Network) -> list[Host]:
    return [] if isinstance(network, bool | str) else [Host.parse(host) for host in network]


def describe_network(network: Network) -> str:
    """What it reaches, to follow "uses" or "needs". Empty for no network."""
    if network is True:
        return "the whole network"
    if not network:
        return ""
    if network == "packages":
        return "the network for packages"
    return f"the network for packages and {', '.join(network)}"


def network_label(network: Network) -> str:
    """The same in brief, for a tag. Empty for no network."""
    if network is True:
        return "network: all"
    if not network:
        return ""
    return f"network: {network if network == 'packages' else ', '.join(network)}"

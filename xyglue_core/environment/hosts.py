"""Hosts as people write them, and which addresses are not on the public internet."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from xyglue_core.errors import quoted

Address = IPv4Address | IPv6Address

# The last label starts with a letter, or a resolver could read `0x7f.1` as an address.
_NAME = re.compile(r"(\*\.(?=.+\.))?([a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z][a-z0-9_-]{0,62}")
_WITH_PORT = re.compile(r"(\[.+\]|[^:]+):([0-9]{1,5})")
# Nobody can register a name under these.
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa", ".lan", ".corp", ".home")
_USUAL_PORTS = {"http": 80, "https": 443}
_NAT64 = ip_network("64:ff9b::/96")


class Host(NamedTuple):
    """A name, `*.name` or an address. With no `port`, it stands for all of its ports."""

    name: str
    port: int | None = None

    @classmethod
    def parse(cls, written: str) -> Self:
        name, port = written.strip().lower(), None
        if found := _WITH_PORT.fullmatch(name):
            name, port = found[1], int(found[2])
        name = name.removeprefix("[").removesuffix("]").removesuffix(".")
        try:
            address = _address(name)
            name = str(address) if address else name.encode("idna").decode()
            is_valid = address or (len(name) < 254 and _NAME.fullmatch(name))
        except UnicodeError:
            is_valid = None
        if not is_valid or not (port is None or 0 < port < 2**16):
            # What stands before an @ may be a password.
            shown = quoted(written.rpartition("@")[2])
            raise ValueError(f"{shown} should be a host or host:port, with no scheme or path")
        return cls(name, port)

    @classmethod
    def of_url(cls, url: str) -> Self | None:
        """None for anything but a valid http or https address."""
        try:
            parts = urlsplit(url.strip())
            host = cls.parse(parts.hostname or "")
            usual = _USUAL_PORTS[parts.scheme]
            return None if "*" in host.name else cls(host.name, parts.port or usual)
        except (ValueError, KeyError):
            return None

    def __str__(self) -> str:
        if self.port is None:
            return self.name
        return f"[{self.name}]:{self.port}" if ":" in self.name else f"{self.name}:{self.port}"

    @property
    def address(self) -> Address | None:
        return _address(self.name)

    @property
    def is_loopback(self) -> bool:
        address = self.address
        return address.is_loopback if address else self.name == "localhost"

    @property
    def is_local(self) -> bool:
        """Whether whoever reads it can tell that it is on this machine or a private network."""
        if address := self.address:
            return not is_public(address)
        return "." not in self.name or self.name.endswith(_PRIVATE_ENDINGS)

    def covers(self, target: "Host") -> bool:
        if self.port not in (None, target.port):
            return False
        if self.name.startswith("*."):
            return target.name.endswith(self.name[1:])
        usual_loopback = {"localhost", "127.0.0.1", "::1"}
        return self.name == target.name or {self.name, target.name} <= usual_loopback


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        carried = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.sixtofour
        if carried:
            return is_public(carried)
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


def _address(name: str) -> Address | None:
    try:
        address = ip_address(name)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address

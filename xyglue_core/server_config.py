"""The [server] table of `config.toml`: where the server is reached, and which folders runs use."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from xyglue_core.config import load_section
from xyglue_core.errors import quoted
from xyglue_core.hand_written import HandWritten, Name, Names
from xyglue_core.home import data_folder

_ORIGIN = re.compile(r"https://([a-z0-9-]+(?:\.[a-z0-9-]+)*|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?/?")


class ServerConfig(HandWritten):
    address: Name = "127.0.0.1"
    # What people type into their browser. A proxy holds its certificate.
    origin: Name | None = None
    # None leaves every folder open, and an empty list none.
    folders: Names | None = None

    @field_validator("address")
    @classmethod
    def _is_an_ip_address(cls, address: str) -> str:
        try:
            return str(ip_address(address.strip("[]")))
        except ValueError:
            raise ValueError(
                f"should be an IP address, such as 0.0.0.0, not {quoted(address)}"
            ) from None

    @field_validator("origin")
    @classmethod
    def _as_a_browser_sends_it(cls, origin: str) -> str:
        found = _ORIGIN.fullmatch(origin.lower())
        port = int(found[2] or 443) if found else 0
        if not found or not 0 < port <= 65535:
            raise ValueError(
                "should be https://, a host name and perhaps a port, such as "
                f"https://xyglue.example.com, not {quoted(origin)}"
            )
        return f"https://{found[1]}" + ("" if port == 443 else f":{port}")

    @field_validator("folders")
    @classmethod
    def _mean_the_same_everywhere(cls, folders: list[str]) -> list[str]:
        for folder in folders:
            try:
                if "\0" in folder or not Path(folder).expanduser().is_absolute():
                    raise ValueError(f"{quoted(folder)} should be a path that starts with / or ~")
            except RuntimeError:
                raise ValueError(f"{quoted(folder)} names the home of an unknown user") from None
        return folders

    @model_validator(mode="after")
    def _others_come_through_tls(self) -> Self:
        if not self.origin and not ip_address(self.address).is_loopback:
            raise ValueError(
                f"address {self.address} lets other machines in, so it needs `origin`: the "
                "https:// address of the proxy in front of it"
            )
        return self

    @property
    def public_host(self) -> str | None:
        """The Host header of a request that came through the proxy."""
        return self.origin.removeprefix("https://") if self.origin else None

    @property
    def shares_its_host(self) -> bool:
        """Whether browsers reach it by a name that any other server on their machine has too."""
        name = urlsplit(self.origin or "//localhost").hostname or ""
        try:
            return ip_address(name).is_loopback
        except ValueError:
            return f".{name}".endswith(".localhost")

    @property
    def local_name(self) -> str:
        """How this machine reaches the server, as it is written in a URL."""
        address = ip_address(self.address)
        if address.version == 6:
            return "[::1]" if address.is_unspecified else f"[{address}]"
        return "127.0.0.1" if address.is_unspecified else str(address)


def server_config() -> ServerConfig:
    return load_section(data_folder(), "server", ServerConfig)

"""What a sandbox is asked to let one command reach. It refuses everything else."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

# What a step, a check or a call may reach over the network: nothing, the package indexes, those
# and some hosts, or everything. Only the first is falsy.
Network = bool | Literal["packages"] | list[str]


class Mount(NamedTuple):
    """A file or folder of the machine's, shown at another `place`, where nothing can replace it."""

    source: Path
    place: Path
    writable: bool


class Layers(NamedTuple):
    """The folders under an overlay's upper layer, lowest first, and the one that it works in."""

    lower: Sequence[Path]
    work: Path


class Overlay(Protocol):
    """The folders that a copy lacks, because it shares them with the capture at `base`."""

    base: Path
    # A command failed because an overlay cannot rename a folder of its lower layers.
    refused_a_rename: bool

    def shared(self) -> Collection[str]: ...

    def is_shared(self, path: str) -> bool: ...

    def mounting(self) -> AbstractContextManager[Layers | None]: ...

    def fill(self) -> None: ...


@dataclass(frozen=True)
class Access:
    """`writable` and `readable` are the caller's choice and are always shown.

    `toolchains` and `settings` were found by looking around, so they never uncover a hidden folder
    as a whole, nor any part of XYGLUE's data.
    """

    folder: Path
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    # The user's `readable_folders`. What is hidden inside one stays so.
    chosen: Sequence[Path] = ()
    toolchains: tuple[Path, ...] = ()
    settings: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    mounts: Sequence[Mount] = ()
    # For those of the writable folders that are the upper layer of an overlay.
    layers: Mapping[Path, Layers] = field(default_factory=dict)
    whole_network: bool = False
    # For a sandbox with a network of its own: what it has in place of /etc/hosts.
    hosts_file: Path | None = None
    # For one without: the ports of the machine's loopback that the command may connect to.
    ports: Sequence[int] = ()


class Sandbox(Hashable, Protocol):
    name: str
    # What to do when it is missing, and when it is there but does not work.
    how_to_install: str
    how_to_repair: str
    # Whether a command has a loopback, a /tmp and a set of processes of its own.
    has_namespaces: bool

    def is_installed(self) -> bool: ...

    def prefix(self, access: Access) -> list[str]:
        """The arguments to put before a command's own."""

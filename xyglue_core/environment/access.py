"""What a sandbox is asked to let one command reach. It refuses everything else."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

# What a step, a check or a call may reach over the network: nothing, the package indexes, those
# and some hosts, or everything. Only the first is falsy.
Network = bool | Literal["packages"] | list[str]


@dataclass(frozen=True)
class Access:
    """`writable` and `readable` are the caller's choice and are always shown.

    `toolchains` and `settings` were found by looking around, so they never uncover a hidden folder
    as a whole, nor any part of XYGLUE's data.
    """

    folder: Path
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    toolchains: Sequence[Path] = ()
    settings: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    network: Network = False


class Sandbox(Protocol):
    name: str
    # What to do when it is missing, and when it is there but does not work.
    how_to_install: str
    how_to_repair: str

    def is_installed(self) -> bool: ...

    def prefix(self, access: Access) -> list[str]:
        """The arguments to put before a command's own."""

"""The user's settings that hold for every command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from xyglue_core.environment.access import Network
from xyglue_core.limits import DEFAULT_MAX_DISK_BYTES, DEFAULT_MAX_PROCESSES

Copying = Literal["auto", "shared", "plain"]
# Fewer are copied in a moment, and the copy is then whole for whoever opens it.
FILES_WORTH_SHARING = 5_000


@dataclass(frozen=True)
class CommandSettings:
    """Each is the setting of its name. With no `max_memory`, it is most of the machine's."""

    readable_folders: Sequence[Path] = ()
    allowed_hosts: Sequence[str] = ()
    max_memory: int | None = None
    max_processes: int = DEFAULT_MAX_PROCESSES
    max_disk: int = DEFAULT_MAX_DISK_BYTES
    copies: Copying = "auto"

    def shares(self, files: int) -> bool:
        """Whether a folder of so many files should be shared instead of copied, if it can be."""
        return self.copies == "shared" or (self.copies == "auto" and files >= FILES_WORTH_SHARING)


@dataclass(frozen=True)
class Passthrough:
    """What the user passes to a project's commands. `files` are named from the copy's root."""

    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    files: Mapping[str, Path] = field(default_factory=dict)
    # What its tests are given. Any other command has to ask for it.
    network: Network = False

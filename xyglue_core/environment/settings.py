"""The user's settings that hold for every command."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xyglue_core.limits import DEFAULT_MAX_DISK_BYTES, DEFAULT_MAX_PROCESSES


@dataclass(frozen=True)
class CommandSettings:
    """Each is the setting of its name. With no `max_memory`, it is most of the machine's."""

    readable_folders: Sequence[Path] = ()
    allowed_hosts: Sequence[str] = ()
    max_memory: int | None = None
    max_processes: int = DEFAULT_MAX_PROCESSES
    max_disk: int = DEFAULT_MAX_DISK_BYTES

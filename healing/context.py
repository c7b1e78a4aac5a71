"""Where a failure happened: all that a fix may look at when it plans."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from xyglue_core.brief.model import Step
from xyglue_core.config import EngineConfig
from xyglue_core.errors import ToolError
from xyglue_core.shell import simple_commands
from xyglue_core.tools.paths import resolve_inside


@dataclass(frozen=True)
class FailureContext:
    # The step as it last ran. A check stands here as a `shell_exec` step.
    step: Step
    is_check: bool
    folder: Path
    project: str
    config: EngineConfig
    timeout: float
    # The sandbox kept it from the network.
    offline: bool
    # After a timeout the call may still be running, and nothing says that two can do no harm.
    may_linger: bool
    waits_so_far: int
    # A file as it will be after the rollback.
    read: Callable[[str], bytes | None]
    is_protected: Callable[[str], bool]
    # Whether a person stands behind what a file says.
    is_by_a_person: Callable[[str], bool]
    # Where `folder` lies in a monorepo, if the copy holds all of that.
    package: str = ""

    @property
    def command(self) -> str:
        return str(self.step.params.get("command", "")) if self.step.tool == "shell_exec" else ""

    def inside(self, path: str) -> str | None:
        """A path that the command named, relative to the copy. None if it is off limits."""
        first = next(iter(simple_commands(self.command)), [])
        start = first[1] if first[:1] == ["cd"] and len(first) == 2 else ""
        try:
            real = resolve_inside(self.folder, Path(start, path), writing=True)
        except ToolError:
            return None
        return os.path.relpath(real, self.folder)

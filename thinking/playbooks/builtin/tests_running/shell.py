"""Running a project's commands from a helper script."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

# Only for this import, since the packages that lie beside XYGLUE's are not the scripts' to use.
sys.path.insert(0, str(Path(os.environ["XYGLUE_READER"]).parents[2]))
from xyglue_core.project.outcomes.text import without_escapes

del sys.path[0]

# These tie a command to the working copy, or report its tests to XYGLUE as the check's own.
_NOT_PASSED_ON = ("VIRTUAL_ENV", "PYTHONPATH", "PYTHONUSERBASE", "XYGLUE_WATCH")
_OWN_PROGRAMS = (".venv/bin", "venv/bin", "node_modules/.bin")


@dataclass(frozen=True)
class FinishedCommand:
    status: int | None  # None when time ran out
    output: str

    @property
    def ok(self) -> bool:
        return self.status == 0

    def tail(self, lines: int = 25) -> str:
        """Marked as a quotation, so that it is not read as the output of the script itself."""
        return "\n".join(f"| {line[:200]}" for line in self.output.strip().splitlines()[-lines:])

    def reason(self) -> str:
        if self.status is None:
            return "it ran out of time"
        lines = [line.strip() for line in self.output.splitlines() if line.strip()]
        errors = [
            line for line in lines if re.match(r"(E +)?[\w.]*Error\b|ERROR|(npm )?error\b", line)
        ]
        return (errors or lines[-1:] or [f"exit status {self.status}"])[0][:160]


def run(
    command: str, folder: Path, timeout: float = 900, extra: Mapping[str, str] | None = None
) -> FinishedCommand:
    """Run a shell command as if `folder` were the working copy. Its children end with it."""
    others = [p for p in os.environ["PATH"].split(os.pathsep) if not p.endswith(_OWN_PROGRAMS)]
    env = {name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON}
    env["PATH"] = os.pathsep.join([*(str(folder / own) for own in _OWN_PROGRAMS), *others])
    # CI keeps runners out of watch mode, and stops them writing snapshots.
    env |= {"CI": "1", "COLUMNS": "200", "PYTHONDONTWRITEBYTECODE": "1", **(extra or {})}
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            ["sh", "-c", command],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,
        )
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        log.seek(0)
        return FinishedCommand(status, without_escapes(log.read().decode(errors="replace")))


def some(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")

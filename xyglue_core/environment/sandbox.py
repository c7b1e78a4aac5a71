"""Finds this machine's sandbox, and tries it before anything relies on it."""

import os
import socket
import stat
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from xyglue_core.environment.access import Access, Layers, Sandbox
from xyglue_core.environment.bubblewrap import Bubblewrap
from xyglue_core.environment.seatbelt import Seatbelt
from xyglue_core.errors import SetupError

_BACK_ENDS: dict[str, Sandbox] = {"linux": Bubblewrap(), "darwin": Seatbelt()}
_PROBE_SECONDS = 10
# The first line shows that the probe ran at all. Each of the others must fail.
_PROBE = """
: > ran || exit
{ : > "$1/written"; } 2>/dev/null && echo "a write outside the copy"
{ : < "$2/secret"; } 2>/dev/null && echo "a read of a hidden file"
{ : <> "/dev/tcp/127.0.0.1/$3"; } 2>/dev/null && echo "a connection"
exit 0
"""
# As a path's commands use an overlay. Its mount can outlast a command, so there are two at once.
_OVERLAY_PROBE = """
[ ! -e masked ] && echo new >> file && rm -r folder && mkdir folder && [ -e "$1/file" ]
"""


@dataclass(frozen=True)
class SandboxStatus:
    sandbox: Sandbox | None
    reason: str
    remedy: str = ""

    @property
    def available(self) -> bool:
        return self.sandbox is not None


def sandbox_for(setting: str) -> Sandbox | None:
    """By the `sandbox` setting. None means that commands run unconfined."""
    if setting == "off":
        return None
    status = probe_sandbox()
    if setting == "required" and not status.available:
        raise SetupError(f"A sandbox is required. {status.reason} {status.remedy}")
    return status.sandbox


@cache
def probe_sandbox() -> SandboxStatus:
    """A sandbox counts only if it refuses a forbidden write, read and connection."""
    sandbox = _BACK_ENDS.get(sys.platform)
    if sandbox is None:
        return SandboxStatus(
            None,
            "There is no sandbox for this system.",
            "Run XYGLUE in a Linux virtual machine, or approve commands as they are asked for.",
        )
    if not sandbox.is_installed():
        return SandboxStatus(None, f"{sandbox.name} is not installed.", sandbox.how_to_install)
    try:
        problem = _problem_with(sandbox)
    except (OSError, SetupError, subprocess.TimeoutExpired) as error:
        problem = f"cannot start: {error}"
    if problem:
        reason = f"{sandbox.name} is installed but {problem}"
        return SandboxStatus(None, reason, sandbox.how_to_repair)
    return SandboxStatus(sandbox, f"Commands run under {sandbox.name}.")


def _problem_with(sandbox: Sandbox) -> str:
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as server:
        copy, shown, hidden = (Path(scratch, name).resolve() for name in ("copy", "shown", "hid"))
        for folder in (copy, shown, hidden):
            folder.mkdir()
        (hidden / "secret").touch()
        prefix = sandbox.prefix(Access(copy, readable=[shown], hidden=[hidden]))
        targets = map(str, (shown, hidden, server.getsockname()[1]))
        probe = _run(prefix, copy, _PROBE, *targets)
        if probe.returncode or not (copy / "ran").exists():
            return f"cannot start: {probe.stderr.strip() or f'exit code {probe.returncode}'}"
    allowed = probe.stdout.splitlines()
    return f"did not refuse {' or '.join(allowed)}." if allowed else ""


@cache
def why_no_overlays(sandbox: Sandbox, folder: Path) -> str:
    """Nothing, if the sandbox can mount overlays of what lies on this folder's file system."""
    if not sandbox.has_namespaces:
        return f"{sandbox.name} has no overlay mounts"
    try:
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=folder) as scratch:
            return _problem_with_overlays(sandbox, Path(scratch).resolve())
    except (OSError, SetupError, subprocess.TimeoutExpired) as error:
        return str(error)


def _problem_with_overlays(sandbox: Sandbox, scratch: Path) -> str:
    names = ("base", "mask", "copy", "work", "other-work")
    base, mask, copy, work, other_work = (scratch / name for name in names)
    for folder in (base / "folder", mask, copy, work, other_work):
        folder.mkdir(parents=True)
    for file in ("file", "masked", "folder/file"):
        (base / file).write_text("old\n")
    os.mknod(mask / "masked", stat.S_IFCHR, 0)
    (again := scratch / "again").symlink_to("copy")
    layers = {copy: Layers([base, mask], work), again: Layers([base], other_work)}
    probe = _run(sandbox.prefix(Access(copy, layers=layers)), copy, _OVERLAY_PROBE, str(again))
    if probe.returncode:
        return probe.stderr.strip() or "an overlay mount did not work"
    contents = [(layer / "file").read_text() for layer in (base, copy)]
    is_opaque = os.getxattr(copy / "folder", "user.overlay.opaque") == b"y"
    return "" if is_opaque and contents == ["old\n", "old\nnew\n"] else "an overlay lost a change"


def _run(
    prefix: list[str], folder: Path, script: str, *arguments: str
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*prefix, "bash", "-c", script, "probe", *arguments],
        cwd=folder,
        env={"PATH": "/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        timeout=_PROBE_SECONDS,
    )

"""Starts a stdio server so that neither it nor its children outlive the connection, or XYGLUE."""

import os
import shutil
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

from mcp import StdioServerParameters

from xyglue_core.environment.network import network_settings
from xyglue_core.environment.process import SUPERVISOR
from xyglue_core.errors import SetupError
from xyglue_core.mcp.config import Server

# The SDK passes a server no descriptor but the standard three, so the supervisor's lifeline is a
# named pipe. It is opened for writing first, or the open would block if XYGLUE had died by then.
_SWAP_INPUT = 'exec 4<&0 5<>"$1" <"$1" 5>&-; command -p rm -f "$1"; shift\n'
_SWAP_BACK = 'exec "$@" <&4 4<&-'
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".php", ".jar")
_COMPLAINT_BYTES = 16_000


class Launch(ExitStack):
    """How to start one server in `folder`. Leaving the block kills whatever is left of it."""

    def __init__(self, server: Server, base: Path, folder: Path, *, of_project: bool) -> None:
        super().__init__()
        # Launchers such as npx and uvx download, so they need the user's proxy and certificates.
        environment = {**network_settings().variables, "PYTHONDONTWRITEBYTECODE": "1"}
        if "-m" in server.args and not (of_project or server.cwd):
            # Or a file in the working copy could stand in for the server's module.
            environment["PYTHONSAFEPATH"] = "1"
        environment |= server.env
        cwd = _from(base, server.cwd) if server.cwd else folder
        if not cwd.is_dir():
            raise SetupError(f"its folder {cwd} does not exist")
        base = cwd if server.cwd else base
        command = [_program(server, base), *(_anchored(word, base) for word in server.args)]

        pipe = Path(tempfile.gettempdir(), f"xyglue-mcp-{uuid.uuid4().hex}")
        os.mkfifo(pipe, 0o600)
        self.callback(pipe.unlink, missing_ok=True)
        self._lifeline = self.enter_context(pipe.open("r+b", buffering=0))
        self.errors = self.enter_context(tempfile.TemporaryFile("a+"))  # noqa: SIM115
        self.parameters = StdioServerParameters(
            command="/bin/sh",
            args=[
                *("-c", _SWAP_INPUT + SUPERVISOR, "sh", str(pipe), uuid.uuid4().hex),
                *("/bin/sh", "-c", _SWAP_BACK, "sh", *command),
            ],
            env=environment,
            cwd=cwd,
        )

    def kill(self) -> None:
        self._lifeline.close()

    def complaint(self) -> str:
        """The end of what the server wrote to standard error."""
        descriptor = self.errors.fileno()
        start = max(os.fstat(descriptor).st_size - _COMPLAINT_BYTES, 0)
        return os.pread(descriptor, _COMPLAINT_BYTES, start).decode(errors="replace")


def _from(base: Path, name: str) -> Path:
    return base / os.path.expanduser(name)  # noqa: PTH111 (Path's own can raise)


def _program(server: Server, base: Path) -> str:
    name = str(_from(base, server.command)) if "/" in server.command else server.command
    if found := shutil.which(name, path=server.env.get("PATH")):
        return str(Path(found).absolute())
    hint = " (its arguments belong in `args`)" * (" " in server.command)
    raise SetupError(f"there is no program {server.command.split()[0]!r} that can be run{hint}")


def _anchored(word: str, base: Path) -> str:
    """A script is the one beside the definition, never the working copy's, which a model edits."""
    is_script = word.endswith(_SCRIPTS) and os.path.isfile(_from(base, word))  # noqa: PTH113
    return str(_from(base, word)) if is_script else word

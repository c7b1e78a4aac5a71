"""Starts a stdio server so that neither it nor its children outlive the connection, or XYGLUE."""

import asyncio
import os
import shlex
import shutil
import tempfile
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO

from mcp import StdioServerParameters

from xyglue_core.environment.process import SUPERVISOR
from xyglue_core.environment.toolchains import find_toolchains
from xyglue_core.environment.usage import Watch
from xyglue_core.errors import SetupError
from xyglue_core.mcp.config import ServerDefinition
from xyglue_core.mcp.confinement import ServerFolders, environment_for, is_script
from xyglue_core.network_settings import network_settings
from xyglue_core.text import decode

# The SDK passes a server no descriptor but the standard three, so the supervisor's lifeline is a
# named pipe. It is opened for writing first, or the open would block if XYGLUE had died by then.
_SWAP_INPUT = 'exec 4<&0 5<>"$1" <"$1" 5>&-; command -p rm -f "$1"; echo $$ >"$2"; shift 2\n'
_SWAP_BACK = 'exec "$@" <&4 4<&-'
_COMPLAINT_BYTES = 16_000


@dataclass
class Launch:
    parameters: StdioServerParameters
    errors: TextIO
    lifeline: BinaryIO
    # What the sandbox refused it, or stopped it for.
    notes: list[str]

    def kill(self) -> None:
        self.lifeline.close()

    def complaint(self) -> str:
        """The end of what the server wrote to standard error."""
        descriptor = self.errors.fileno()
        start = max(os.fstat(descriptor).st_size - _COMPLAINT_BYTES, 0)
        said = decode(os.pread(descriptor, _COMPLAINT_BYTES, start))
        return "\n".join([said.rstrip(), *self.notes])

    def take_notes(self) -> str:
        taken = "\n".join(f"[{note}]" for note in self.notes)
        self.notes.clear()
        return taken


@asynccontextmanager
async def launched(server: ServerDefinition, place: ServerFolders) -> AsyncIterator[Launch]:
    """How to start one server. Leaving the block kills whatever is left of it."""
    cwd = place.path(server.cwd) if server.cwd else place.folder
    if not cwd.is_dir():
        raise SetupError(f"its folder {cwd} does not exist")
    base = cwd if server.cwd else place.base
    command = [_program(server, base), *(_anchored(word, base) for word in server.args)]
    variables = {"PYTHONDONTWRITEBYTECODE": "1"}
    if "-m" in server.args and not (place.of_project or server.cwd):
        # Or a file in the working copy could stand in for the server's module.
        variables["PYTHONSAFEPATH"] = "1"

    async with AsyncExitStack() as stack:
        made = tempfile.TemporaryDirectory(prefix="xyglue-mcp-", ignore_cleanup_errors=True)
        scratch = Path(stack.enter_context(made))
        environment = await asyncio.to_thread(environment_for, server, place, command, scratch)
        if environment is None:
            setup = None
            # Launchers such as npx and uvx download, so they need the user's proxy settings.
            variables = network_settings().variables | variables | server.env
        else:
            writable = [place.path(written) for written in server.writable]
            preparing = environment.preparing(shlex.join(command), writable=writable)
            setup = await stack.enter_async_context(preparing)
            variables = setup.variables | variables
            # A program in the working copy must not stand in for one that the server starts.
            variables["PATH"] = os.pathsep.join(map(str, find_toolchains().search_path))
            variables.pop("VIRTUAL_ENV", None)
            # The server's own variables, such as LD_PRELOAD, must not act on what confines it.
            own = {f"XYGLUE_{n}": "=".join(pair) for n, pair in enumerate(server.env.items())}
            exports = "".join(f'export "${name}"; unset {name}; ' for name in own)
            variables |= own
            script = f'cd {shlex.quote(str(cwd))} || exit; {exports}exec "$@"'
            command = [*setup.prefix, *setup.shell, script, "sh", *command]

        pipe, pid_file = scratch / "lifeline", scratch / "pid"
        os.mkfifo(pipe, 0o600)
        supervisor = (setup.watch.backstop if setup else "") + _SWAP_INPUT + SUPERVISOR
        parameters = StdioServerParameters(
            command="/bin/sh",
            args=[
                *("-c", supervisor, "sh", str(pipe), str(pid_file), uuid.uuid4().hex),
                *("/bin/sh", "-c", _SWAP_BACK, "sh", *command),
            ],
            env=variables,
            cwd=cwd,
        )
        launch = Launch(
            parameters,
            errors=stack.enter_context(tempfile.TemporaryFile("a+")),  # noqa: SIM115
            lifeline=stack.enter_context(pipe.open("r+b", buffering=0)),
            notes=setup.notes if setup else [],
        )
        if setup:
            stack.callback(
                asyncio.create_task(_hold_to_limits(launch, setup.watch, pid_file)).cancel
            )
        yield launch


async def _hold_to_limits(launch: Launch, watch: Watch, pid_file: Path) -> None:
    """The SDK starts the process and does not say which it is, so the supervisor does."""
    while not (pid_file.exists() and (pid := pid_file.read_text()).endswith("\n")):
        await asyncio.sleep(0.05)
    watch.start(int(pid))
    launch.notes.append(await asyncio.shield(watch.breach))
    launch.kill()


def _from(base: Path, name: str) -> Path:
    return base / os.path.expanduser(name)  # noqa: PTH111 (Path's own can raise)


def _program(server: ServerDefinition, base: Path) -> str:
    name = str(_from(base, server.command)) if "/" in server.command else server.command
    if found := shutil.which(name, path=server.env.get("PATH")):
        return str(Path(found).absolute())
    hint = " (its arguments belong in `args`)" if " " in server.command else ""
    raise SetupError(f"there is no program {server.command.split()[0]!r} that can be run{hint}")


def _anchored(word: str, base: Path) -> str:
    """A script is the one beside the definition, never the working copy's, which a model edits."""
    beside = str(_from(base, word))
    return beside if is_script(beside) else word

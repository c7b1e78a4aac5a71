"""The one way to run a command."""

import asyncio
import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from xyglue_core.environment.access import Access, Network, Sandbox
from xyglue_core.environment.network import network_settings
from xyglue_core.environment.output import Output
from xyglue_core.environment.process import run_process
from xyglue_core.environment.settings import CommandSettings
from xyglue_core.environment.toolchains import find_toolchains, interpreter_folders
from xyglue_core.environment.variables import OFFLINE, base_variables, download_caches, prepare_home
from xyglue_core.errors import InputError, SetupError
from xyglue_core.limits import DEFAULT_STEP_SECONDS

# Linux refuses a single argument over 128 KB.
_LONGEST_ARGUMENT_BYTES = 64 * 1024


@dataclass(frozen=True)
class CommandResult:
    """`exit_code` is None after a timeout. `saved_output` is set when `output` was cut."""

    exit_code: int | None
    output: str
    timed_out: bool
    seconds: float
    saved_output: Path | None = None

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


@dataclass(frozen=True)
class Environment:
    """Runs commands in `folder`, with `home` as their HOME. With no `sandbox`, nothing is enforced.

    `read_only` paths stay visible and `hidden` files and folders (secret files, the user's own
    project) do not. Commands with network keep their pip, uv and npm caches in `downloads`; they
    can write to it, so share it only between copies of one project. `start` is the project as it
    was captured, which commands can read at `$XYGLUE_START`.
    """

    folder: Path
    home: Path
    sandbox: Sandbox | None = None
    network: Network = False
    timeout: float = DEFAULT_STEP_SECONDS
    read_only: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    downloads: Path | None = None
    start: Path | None = None
    settings: CommandSettings = field(default_factory=CommandSettings)

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", self.folder.resolve())
        object.__setattr__(self, "home", self.home.resolve())

    def allowing(self, network: Network, timeout: float | None = None) -> Self:
        """The same copy, under the network policy and time limit of one step, check or call."""
        return replace(self, network=network, timeout=timeout or self.timeout)

    @property
    def is_isolated(self) -> bool:
        """Whether its commands can neither see nor disturb anything that happens outside."""
        return self.sandbox is not None and not self.network

    async def run(
        self,
        command: str,
        *,
        timeout: float | None = None,
        env: Mapping[str, str] = {},
        readable: Sequence[Path] = (),
        writable: Sequence[Path] = (),
        on_output: Callable[[str], None] | None = None,
    ) -> CommandResult:
        """Run to the end, the timeout or cancellation. No child is left behind in any of them.

        `on_output` gets standard output and error, merged, uncut and not yet redacted.
        """
        if "\0" in command:
            raise InputError("A command cannot contain a NUL character.")
        started = time.monotonic()
        prefix, variables = await asyncio.to_thread(self._prepare, readable, writable)
        with ExitStack() as stack:
            script = command.encode(errors="replace")
            if len(script) > _LONGEST_ARGUMENT_BYTES:
                file = stack.enter_context(tempfile.NamedTemporaryFile(dir=self.home))
                file.write(script)
                file.flush()
                script = f". {shlex.quote(file.name)}".encode()
            output = stack.enter_context(closing(Output(self.home, on_output)))
            exit_code = await run_process(
                [*prefix, os.fsdecode(script)],
                folder=self.folder,
                environment={**variables, **env},
                timeout=timeout or self.timeout,
                contained=self.sandbox is not None,
                on_data=output.feed,
            )
            output.feed(b"", final=True)
        seconds = time.monotonic() - started
        return CommandResult(exit_code, output.text(), exit_code is None, seconds, output.saved)

    def _prepare(
        self, readable: Sequence[Path], writable: Sequence[Path]
    ) -> tuple[list[str], dict[str, str]]:
        if not self.folder.is_dir():
            raise SetupError(f"The working copy {self.folder} no longer exists.")
        prepare_home(self.home)
        toolchains = find_toolchains()
        variables = base_variables(self.folder, self.home, toolchains)
        writable = [self.home, *writable]
        if self.start:
            variables["XYGLUE_START"] = str(self.start)
            readable = [*readable, self.start]
        setting_files = []
        if not self.network:
            variables |= OFFLINE
        else:
            settings = network_settings()
            variables |= settings.variables
            setting_files = settings.readable
            if self.downloads:
                self.downloads.mkdir(parents=True, exist_ok=True)
                variables |= download_caches(self.downloads)
                writable.append(self.downloads)

        # +h: bash must not remember where python was before the command made a virtualenv.
        bash = shutil.which("bash", path=":".join(map(str, toolchains.search_path)))
        prefix = [bash, "+h", "-c"] if bash else ["/bin/sh", "-c"]
        if self.sandbox:
            access = Access(
                self.folder,
                writable=writable,
                readable=[*self.read_only, *readable],
                toolchains=[*toolchains.folders, *interpreter_folders(self.folder)],
                settings=setting_files,
                hidden=self.hidden,
                network=self.network,
            )
            prefix[:0] = self.sandbox.prefix(access)
        return prefix, variables

"""The one way to run a command."""

import asyncio
import os
import shlex
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from xyglue_core.environment import overlays
from xyglue_core.environment.access import Access, Layers, Mount, Network, Overlay, Sandbox
from xyglue_core.environment.levels import named_hosts
from xyglue_core.environment.output import OutputBuffer
from xyglue_core.environment.process import run_process
from xyglue_core.environment.screen import Screen
from xyglue_core.environment.settings import CommandSettings, Passthrough
from xyglue_core.environment.stores import show_stores
from xyglue_core.environment.toolchains import find_toolchains, interpreter_folders
from xyglue_core.environment.usage import Watch
from xyglue_core.environment.variables import OFFLINE, base_variables, download_caches, prepare_home
from xyglue_core.errors import InputError, SetupError
from xyglue_core.limits import DEFAULT_STEP_SECONDS
from xyglue_core.network_settings import network_settings
from xyglue_core.project import for_scripts
from xyglue_core.project.paths import root_above

if TYPE_CHECKING:
    from xyglue_core.environment.proxy.opening import Filter

_KILLED = 137
_ASKING_SECONDS = 30.0
# Linux refuses a single argument over 128 KB.
_LONGEST_ARGUMENT_BYTES = 64 * 1024


@dataclass(frozen=True)
class CommandResult:
    """`exit_code` is None after a timeout. `saved_output` is set when `output` was cut.

    `over_limit` says which limit on memory, processes or disk it was stopped for, if any.
    """

    exit_code: int | None
    output: str
    timed_out: bool
    seconds: float
    saved_output: Path | None = None
    over_limit: str = ""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


class Setup(NamedTuple):
    """`prefix` goes before the program. `notes` gains a line for each refused connection."""

    prefix: list[str]
    shell: list[str]
    variables: dict[str, str]
    watch: Watch
    notes: list[str]


@dataclass(frozen=True)
class Environment:
    """Runs commands in `folder`, with `home` as their HOME. With no `sandbox`, only limits hold.

    `read_only` paths stay visible and `hidden` files and folders (secret files, the user's own
    project) do not. Commands with network keep their pip, uv and npm caches in `downloads`; they
    can write to it, so share it only between copies of one project. `start` is the project as it
    was captured, which commands can read at `$XYGLUE_START`. In a monorepo, `folder` is the
    `package` of a larger copy, all of which can be written.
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
    package: str = ""
    # Programs that it needs beside those on PATH.
    toolchains: Sequence[Path] = ()
    mounts: Sequence[Mount] = ()
    # Without this, a list of hosts is all that it reaches.
    reaches_indexes: bool = True
    settings: CommandSettings = field(default_factory=CommandSettings)
    passthrough: Passthrough = field(default_factory=Passthrough)
    # Each tool's folder of downloaded packages.
    stores: Mapping[str, str] = field(default_factory=dict)
    # It downloads packages, whichever hosts it names.
    fetches: bool = False
    overlay: Overlay | None = None

    def __post_init__(self) -> None:
        # A command can put a link in the package's place, which must not be followed from outside.
        object.__setattr__(self, "folder", self.root.resolve() / self.package)
        object.__setattr__(self, "home", self.home.resolve())

    @property
    def root(self) -> Path:
        return root_above(self.folder, self.package)

    def at_the_root(self) -> Self:
        return replace(self, folder=self.root, package="")

    def allowing(self, network: Network, timeout: float | None = None) -> Self:
        """The same copy, under the network policy and time limit of one step, check or call."""
        if network == self.network and timeout in (None, self.timeout):
            return self
        # Not by `replace`, which would look its folders up again for every step.
        allowed = copy(self)
        vars(allowed).update(network=network, timeout=timeout or self.timeout)
        return allowed

    @property
    def is_isolated(self) -> bool:
        """Whether its commands can neither see nor disturb anything that happens outside."""
        return self.sandbox is not None and self.sandbox.has_namespaces and not self.network

    def shares(self, files: int) -> bool:
        """Whether a copy for these commands should share a folder of so many files."""
        return self.settings.shares(files) and overlays.can_mount(self.overlay, self.sandbox)

    def below(self, place: Path) -> Path | None:
        """The capture's folder that commands also see at `place`, if that is shared."""
        if not self.overlay or not place.is_relative_to(self.root):
            return None
        path = place.relative_to(self.root)
        return self.overlay.base / path if self.overlay.is_shared(str(path)) else None

    async def fill(self) -> None:
        """Gives the copy files of its own for all that it shares."""
        await overlays.fill(self.overlay)

    @property
    def _may_fetch(self) -> bool:
        """Tests that name only a local service have no wish to download anything."""
        hosts = named_hosts(self.network)
        is_local = bool(hosts) and all(host.is_local for host in hosts)
        return self.fetches or (bool(self.network) and not is_local)

    async def run(
        self,
        command: str,
        *,
        timeout: float | None = None,
        env: Mapping[str, str] = {},
        readable: Sequence[Path] = (),
        writable: Sequence[Path] = (),
        on_output: Callable[[str], None] | None = None,
        raw: bool = False,
    ) -> CommandResult:
        """Run to the end, the timeout or cancellation. No child is left behind in any of them.

        `on_output` gets standard output and error, merged, uncut and not yet redacted. The result
        has them as a terminal would show them, unless `raw`.
        """
        if "\0" in command:
            raise InputError("A command cannot contain a NUL character.")
        started = time.monotonic()
        async with AsyncExitStack() as stack:
            mounted = await stack.enter_async_context(
                overlays.mounting(self.overlay, self.sandbox, self.network)
            )
            setup = await stack.enter_async_context(
                self._preparing(command, readable, writable, mounted.layers)
            )
            script = command.encode(errors="replace")
            if len(script) > _LONGEST_ARGUMENT_BYTES:
                file = stack.enter_context(tempfile.NamedTemporaryFile(dir=self.home))  # noqa: SIM115
                file.write(script)
                file.flush()
                script = f". {shlex.quote(file.name)}".encode()
            output = stack.enter_context(
                closing(OutputBuffer(self.home, on_output, None if raw else Screen()))
            )

            def hear(data: bytes) -> None:
                mounted.hear(data)
                output.feed(data)

            exit_code = await run_process(
                [*setup.prefix, *setup.shell, os.fsdecode(script)],
                folder=self.folder,
                environment={**setup.variables, **env},
                timeout=timeout or self.timeout,
                contained=self.sandbox is not None and self.sandbox.has_namespaces,
                watch=setup.watch,
                on_data=hear,
            )
            if over_limit := await setup.watch.verdict():
                exit_code = _KILLED
            if notes := [*setup.notes, *await mounted.finish(), *filter(None, [over_limit])]:
                output.feed("".join(f"\n[{note}]" for note in notes).encode() + b"\n")
            output.feed(b"", final=True)
        seconds = time.monotonic() - started
        return CommandResult(
            exit_code, output.text(), exit_code is None, seconds, output.saved, over_limit
        )

    async def ask_a_tool(self, question: str, empty: Path) -> str | None:
        """What a command prints in an empty folder, with no network. None if it takes too long."""
        (empty / "work").mkdir()
        blank = Environment(empty / "work", empty / "home", self.sandbox, settings=self.settings)
        # Corepack would download the tool in order to ask it.
        offline = {"COREPACK_ENABLE_NETWORK": "0"}
        result = await blank.run(f"({question}) 2>/dev/null", timeout=_ASKING_SECONDS, env=offline)
        return None if result.timed_out else result.output

    @asynccontextmanager
    async def preparing(
        self, command: str, readable: Sequence[Path] = (), writable: Sequence[Path] = ()
    ) -> AsyncIterator[Setup]:
        """For a program that is talked to, and so started by other means. It ends in the block."""
        # A mount would not show it what XYGLUE and other commands change meanwhile.
        await self.fill()
        async with self._preparing(command, readable, writable, None) as setup:
            yield setup

    @asynccontextmanager
    async def _preparing(
        self,
        command: str,
        readable: Sequence[Path],
        writable: Sequence[Path],
        layers: Layers | None,
    ) -> AsyncIterator[Setup]:
        if not self.folder.is_dir() or self.folder.resolve() != self.folder:
            raise SetupError(f"The working copy {self.folder} no longer exists.")
        writable = [self.home, *writable]
        if self.network and self.downloads:
            writable.append(self.downloads)
        async with AsyncExitStack() as stack:
            filtered = None
            if self.sandbox and self.network and self.network is not True:
                from xyglue_core.environment.proxy.opening import filtering

                filtered = await stack.enter_async_context(filtering(self, command))
            of_stores: dict[str, str] = {}
            if self.stores:
                made = tempfile.TemporaryDirectory(prefix="xyglue-", ignore_cleanup_errors=True)
                writable.append(scratch := Path(stack.enter_context(made)).resolve())
                of_stores, shown = await asyncio.to_thread(
                    show_stores, self.stores, self.home, scratch, fetches=self._may_fetch
                )
                readable = [*readable, *shown]
            prefix, shell, variables = await asyncio.to_thread(
                self._prepare, readable, writable, filtered, layers
            )
            for name, value in of_stores.items():
                is_a_list = name.endswith("_OPTS") and name in variables
                variables[name] = f"{variables[name]} {value}" if is_a_list else value
            watch = Watch(self.settings, [self.root, *writable])
            stack.callback(watch.stop)
            yield Setup(prefix, shell, variables, watch, filtered.notes if filtered else [])

    def _passthrough_files(self) -> Iterator[Mount]:
        """Each is shown over an empty file that stands in its place, so the copy never holds it."""
        for path, source in self.passthrough.files.items():
            place = self.root / path
            if place.resolve() == place and place.is_file() and not place.stat().st_size:
                yield Mount(source, place, writable=False)

    def _prepare(
        self,
        readable: Sequence[Path],
        writable: Sequence[Path],
        filtered: "Filter | None",
        layers: Layers | None,
    ) -> tuple[list[str], list[str], dict[str, str]]:
        prepare_home(self.home)
        toolchains = find_toolchains()
        variables = base_variables(self.folder, self.root, self.home, toolchains)
        if self.start:
            variables["XYGLUE_START"] = str(self.start / self.package)
            variables["XYGLUE_PACKAGE"] = self.package
            variables |= for_scripts.variables()
            readable = [*readable, self.start, *for_scripts.readable()]
        variables |= self.passthrough.variables
        setting_files = []
        if not (self.network and self.reaches_indexes):
            variables |= OFFLINE
        if self.network:
            settings = filtered.settings if filtered else network_settings()
            variables |= settings.variables
            setting_files = settings.with_the_systems.readable
            if self.downloads:
                self.downloads.mkdir(parents=True, exist_ok=True)
                variables |= download_caches(self.downloads)

        # +h: bash must not remember where python was before the command made a virtualenv.
        bash = shutil.which("bash", path=":".join(map(str, toolchains.search_path)))
        shell = [bash, "+h", "-c"] if bash else ["/bin/sh", "-c"]
        if not self.sandbox:
            return [], shell, variables
        if not self.sandbox.has_namespaces:
            (self.home / "tmp").mkdir(exist_ok=True)
            variables["TMPDIR"] = str(self.home / "tmp")
        pythons = [*interpreter_folders(self.folder), *interpreter_folders(self.root)]
        access = Access(
            self.folder,
            writable=[self.root, *writable],
            readable=[*self.read_only, *readable],
            chosen=self.settings.readable_folders,
            toolchains=(*toolchains.folders, *pythons, *self.toolchains),
            settings=setting_files,
            hidden=self.hidden,
            mounts=[*self.mounts, *self._passthrough_files()],
            layers={self.root: layers} if layers else {},
            whole_network=self.network is True,
        )
        if not filtered:
            return self.sandbox.prefix(access), shell, variables
        gateway = filtered.gateway
        access = replace(
            access,
            readable=[*access.readable, *gateway.readable],
            hosts_file=gateway.hosts_file,
            ports=gateway.ports,
        )
        return [*self.sandbox.prefix(access), *gateway.prefix], shell, variables | gateway.variables

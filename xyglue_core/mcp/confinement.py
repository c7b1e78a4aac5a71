"""Whether a stdio server runs in the sandbox, and what it is shown there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xyglue_core.config import EngineConfig
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.installations import needed_by
from xyglue_core.environment.levels import requested_network
from xyglue_core.environment.sandbox import sandbox_for
from xyglue_core.environment.settings import Passthrough
from xyglue_core.errors import SetupError
from xyglue_core.mcp.config import ServerDefinition
from xyglue_core.secret_files import holds_private_key, is_secret_file
from xyglue_core.workspace.listing import list_project
from xyglue_core.workspace.scan import Found

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".php", ".jar")


@dataclass(frozen=True)
class Confinement:
    """`own_folder` is the user's, where the work is done on copies of it."""

    config: EngineConfig
    own_folder: Path | None


@dataclass(frozen=True)
class ServerFolders:
    """`base` is what the definition's paths start from. `caller` is that of the first call."""

    base: Path
    folder: Path
    of_project: bool
    confinement: Confinement
    caller: Environment | None = None

    def path(self, written: str) -> Path:
        return self.base / os.path.expanduser(written)  # noqa: PTH111 (Path's own can raise)


def environment_for(
    server: ServerDefinition, place: ServerFolders, command: Sequence[str], scratch: Path
) -> Environment | None:
    """None for a server that runs with the user's rights."""
    config, own = place.confinement.config, place.confinement.own_folder
    if not (place.of_project or config.sandbox == "required"):
        return None
    if (sandbox := sandbox_for(config.sandbox)) is None:
        return None
    for written in (*server.folders, *server.writable):
        if not place.path(written).exists():
            raise SetupError(f"its folder {place.path(written)} does not exist")

    read_only = [
        *map(place.path, server.folders),
        *([place.path(server.cwd)] if server.cwd else []),
    ]
    hidden = list(place.caller.hidden) if place.caller else []
    read_only += place.caller.read_only if place.caller else []
    folder = place.folder
    if own and place.of_project:
        # Its scripts and their packages are the project's own, never the working copy's.
        read_only.append(own)
        hidden = [*(path for path in hidden if path != own), *_secret_files(own)]
        if folder == own:
            (folder := scratch / "folder").mkdir()
    elif not place.caller:
        hidden += _secret_files(folder)

    scripts = [Path(word) for word in command[1:] if word.startswith("/") and is_script(word)]
    programs = [*needed_by(Path(command[0])), *scripts, *(script.parent for script in scripts)]
    return replace(
        place.caller or Environment(folder, scratch / "home"),
        folder=folder,
        package=place.caller.package if place.caller and folder == place.caller.folder else "",
        home=scratch / "home",
        sandbox=sandbox,
        network=requested_network(["packages", *server.hosts]),
        read_only=[path for path in read_only if path.resolve() != folder.resolve()],
        hidden=hidden,
        passthrough=Passthrough(),
        toolchains=programs,
        settings=config.for_commands,
    )


def is_script(path: str) -> bool:
    return path.endswith(_SCRIPTS) and os.path.isfile(path)  # noqa: PTH113 (Path's own can raise)


def _secret_files(folder: Path) -> list[Path]:
    files = (path for found, path, _ in list_project(folder)[0] if found is Found.FILE)
    return [folder / f for f in files if is_secret_file(f) or holds_private_key(folder / f)]

"""Where a session works. There is no copy, so the folder's secrets and history are shielded."""

from dataclasses import dataclass
from pathlib import Path

from xyglue_core.config import EngineConfig
from xyglue_core.environment.environment import Environment
from xyglue_core.environment.sandbox import sandbox_for
from xyglue_core.errors import InputError
from xyglue_core.known_secrets import project_secrets
from xyglue_core.secret_files import holds_private_key, is_secret_file
from xyglue_core.workspace.listing import list_project
from xyglue_core.workspace.scan import Found


@dataclass(frozen=True)
class WorkingFolder:
    environment: Environment
    secrets: list[str]


def prepare_place(
    folder: Path | None, scratch: Path, *, config: EngineConfig, has_file_tools: bool
) -> WorkingFolder:
    """With no folder, tools get an empty one inside `scratch`."""
    confinement = sandbox_for(config.sandbox)
    if folder is None:
        (folder := scratch / "folder").mkdir()

    if has_file_tools:
        listing, own_data = list_project(folder)
        if own_data:
            raise InputError(f"{folder} holds XYGLUE's own data. Choose a project's folder.")
        files = [path for found, path, _ in listing if found is Found.FILE]
        history = [folder / path for found, path, _ in listing if found is Found.HISTORY]
    else:
        files, history = [file.name for file in folder.glob("*")], []
    secret = [name for name in files if is_secret_file(name) or holds_private_key(folder / name)]
    environment = Environment(
        folder,
        scratch / "home",
        # A hook planted in .git would run later, outside the sandbox. A link would show its target.
        read_only=[path for path in history if not path.is_symlink()],
        sandbox=confinement,
        hidden=[folder / name for name in secret],
        settings=config.for_commands,
    )
    return WorkingFolder(environment, list(project_secrets(folder, secret)))

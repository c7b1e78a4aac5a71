"""Reads the name of a folder to start from or apply to, and holds it to `[server] folders`."""

import os
from pathlib import Path

from django.conf import settings

from xyglue_core.config import EngineConfig
from xyglue_core.errors import InputError
from xyglue_core.home import data_folder
from xyglue_core.server_config import server_config
from xyglue_core.workspace.spares import Spares


def folder_named(name: str | os.PathLike[str]) -> Path:
    """An absolute path from what a person typed, with no link or `..` left in it.

    Raises InputError for one that runs may not use. Call it again on a stored path before using
    it: the setting may have changed since, or a link may have taken the folder's place.
    """
    try:
        if not os.fspath(name).strip():
            raise ValueError("it is empty")
        folder = _real(name)
        str(folder).encode()
    except (TypeError, ValueError, RuntimeError, OSError) as error:
        raise InputError(f"{name!r:.200} is not a usable folder name: {error}.") from None
    if not is_allowed(folder):
        # Named as it was typed, so that the refusal does not tell where a link leads.
        roots = ", ".join(map(str, allowed_roots() or ())) or "none"
        raise InputError(
            f"{os.fspath(name)!r:.200} is not among the folders that runs may use: {roots}. "
            "They are set under [server] in config.toml, and never include XYGLUE's own data."
        )
    return folder


def allowed_roots() -> list[Path] | None:
    """The folders in and below which runs may work. None if there is no restriction."""
    folders = server_config().folders
    return None if folders is None else [_root(folder) for folder in folders]


def is_allowed(folder: str | os.PathLike[str]) -> bool:
    roots = allowed_roots()
    if roots is None:
        return True
    try:
        real, data = _real(folder), data_folder()
    except (ValueError, RuntimeError, OSError):
        return False
    # An apply into or above the data folder could rewrite the restriction itself.
    if real.is_relative_to(data) or data.is_relative_to(real):
        return False
    return any(real.is_relative_to(root) for root in roots)


def _real(name: str | os.PathLike[str]) -> Path:
    real = Path(name).expanduser().resolve()
    # Past a loop of links, as in `loop/../link`, the rest is joined on with its links unresolved.
    if real != real.resolve():
        raise ValueError("it leads through a loop of links")
    return real


def _root(name: str) -> Path:
    return Path(os.path.realpath(Path(name).expanduser()))


def spares_for(config: EngineConfig) -> Spares | None:
    return Spares.of(Path(settings.XYGLUE_HOME), config.sandbox, config.for_commands)

"""The user's compilers and interpreters, and what they need in order to run with another HOME."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from xyglue_core.environment.installations import installation, needed_by_programs_in
from xyglue_core.project.paths import VIRTUALENV_NAMES
from xyglue_core.text import decode

# The variable that relocates each manager, and where it looks under HOME without it.
_MANAGERS = {
    "PYENV_ROOT": ".pyenv",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "NVM_DIR": ".nvm",
    "VOLTA_HOME": ".volta",
    "COREPACK_HOME": ".cache/node/corepack",
    "RUSTUP_HOME": ".rustup",
    "RBENV_ROOT": ".rbenv",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "SDKMAN_DIR": ".sdkman",
    "JAVA_HOME": None,
    "GOROOT": None,
    "DOTNET_ROOT": None,
}
# Programs in ~/.local/bin are links into these.
_INSTALLED_APPS = (".local/share/uv/tools", ".local/share/pipx/venvs", ".local/pipx/venvs")
_MOST_LINKS = 16


@dataclass(frozen=True)
class Toolchains:
    search_path: list[Path]
    variables: dict[str, str]
    folders: list[Path]


def find_toolchains() -> Toolchains:
    """What this process's environment offers, less every virtualenv and project folder."""
    home = Path.home()
    entries = [Path(entry) for entry in os.environ.get("PATH", os.defpath).split(os.pathsep)]
    # The base interpreter comes last, for a machine whose only python3 is behind a virtualenv.
    entries += [*map(Path, os.defpath.split(os.pathsep)), Path(sys.base_prefix, "bin")]
    search_path = [entry for entry in dict.fromkeys(entries) if _is_shared(entry)]

    variables = {}
    for name, usual in _MANAGERS.items():
        place = os.environ.get(name) or (usual and str(home / usual))
        if place and os.path.isdir(place):  # noqa: PTH112 (Path.is_dir raises on no permission)
            variables[name] = place
    folders = [*map(Path, variables.values()), *(home / apps for apps in _INSTALLED_APPS)]
    folders += _always_needed()
    for entry in search_path:
        folders += needed_by_programs_in(entry)

    if (home / ".local/lib").is_dir():
        variables["PYTHONUSERBASE"] = str(home / ".local")
    for name in ("PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN"):
        if os.environ.get(name):
            variables[name] = os.environ[name]
    # pyenv-virtualenv activates an environment by selecting it as the version.
    if variables.get("PYENV_VERSION") == Path(os.environ.get("VIRTUAL_ENV", "")).name:
        del variables["PYENV_VERSION"]
    return Toolchains(search_path, variables, list(dict.fromkeys(folders)))


def interpreter_folders(folder: Path) -> Iterator[Path]:
    """The Python installations that the copy's virtualenvs link to.

    A command can point that link anywhere, so only what really is an installation counts.
    """
    for name in VIRTUALENV_NAMES:
        link = folder / name / "bin/python"
        for _ in range(_MOST_LINKS):
            if not link.is_symlink():
                break
            link = Path(os.path.normpath(link.parent / link.readlink()))
            if link.parent.name == "bin" and any(link.parent.parent.glob("lib*/*py*/os.py")):
                yield from installation(link.parent)


@cache
def _always_needed() -> list[Path]:
    """The Python that XYGLUE runs on, and the libraries that the system's loader looks for."""
    folders = [Path(sys.prefix), *installation(Path(sys.base_prefix, "bin"))]
    for file in Path("/etc/ld.so.conf.d").glob("*.conf"):
        with suppress(OSError):
            lines = decode(file.read_bytes()).splitlines()
            folders += [Path(line.strip()) for line in lines if line.startswith("/opt/")]
    return folders


def _is_shared(entry: Path) -> bool:
    return (
        entry.is_absolute()
        and entry.parts[-2:] != ("node_modules", ".bin")
        and os.access(entry, os.X_OK)
        and not os.access(entry.parent / "pyvenv.cfg", os.F_OK)
    )

"""Finds the Python environment that the user runs a project in. No tool is started for it."""

import base64
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from xyglue_core.project.folder import Folder
from xyglue_core.project.manifests import parsed, table
from xyglue_core.project.paths import VIRTUALENV_NAMES
from xyglue_core.project.python import runtime_requirements
from xyglue_core.project.requirements import json_in, toml_in
from xyglue_core.project.specifiers import canonical

_ACTIVE = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CONDA_PREFIX")


class PythonEnvironment(NamedTuple):
    path: Path
    # Such as "Poetry's", to come before "environment".
    whose: str

    @property
    def is_conda(self) -> bool:
        return (self.path / "conda-meta").is_dir()


def find_environment(root: Path, folder: Path) -> PythonEnvironment | None:
    """For `folder`, in `root` or the same. None if commands find the right one by themselves."""
    active = [Path(os.path.realpath(os.environ[n])) for n in _ACTIVE if os.environ.get(n)]
    # One that holds the project would bring its secret files along.
    active = [path for path in active if _is_environment(path) and not folder.is_relative_to(path)]
    usual = [place / name for place in (folder, root) for name in VIRTUALENV_NAMES]
    usual = [path.resolve() for path in usual if _is_environment(path)]
    if inside := next((path for path in active if path.is_relative_to(root)), None):
        return None if inside in usual[:1] else PythonEnvironment(inside, "the active")
    project = Folder(folder)
    if usual or not project.find("*.py"):
        return None
    candidates = [
        *(PythonEnvironment(path, "the active") for path in active if _suits(path, root, project)),
        *(PythonEnvironment(path, "the project's") for path in _inside(root, folder)),
        *(found for found in _assigned(folder, project) if not _is_bare(found.path)),
    ]
    usable = (found for found in candidates if _is_environment(found.path))
    return next(
        (found for found in usable if not folder.is_relative_to(found.path.resolve())), None
    )


def _is_environment(path: Path) -> bool:
    marks = (path / "pyvenv.cfg", path / "conda-meta")
    return any(map(os.path.exists, marks)) and os.access(path / "bin/python", os.X_OK)


def _inside(root: Path, folder: Path) -> Iterator[Path]:
    for place in dict.fromkeys([folder, root]):
        yield from (place / name for name in Folder(place).entries)


def _is_bare(environment: Path) -> bool:
    """Poetry and Pipenv make one as soon as they are asked anything, with nothing installed."""
    return _installed_in(environment).keys() <= {"pip", "setuptools", "wheel"}


def _installed_in(environment: Path) -> dict[str, Distribution]:
    sites = list(map(str, environment.glob("lib/*/site-packages")))
    return {canonical(each.name or ""): each for each in distributions(path=sites)}


def _suits(environment: Path, root: Path, project: Folder) -> bool:
    """A server keeps the environment that it was started in, whichever project it works on."""
    installed = _installed_in(environment)
    own = installed.get(canonical(_name_of(project)))
    if own and (source := _editable_source(own)):
        return source.is_relative_to(root)
    needed = set(runtime_requirements(project))
    if environment == Path(sys.prefix).resolve() or (environment / "condabin").is_dir():
        # XYGLUE's own and conda's base are active for other reasons.
        return bool(needed) and needed <= installed.keys()
    return 2 * len(needed & installed.keys()) >= len(needed)


def _editable_source(distribution: Distribution) -> Path | None:
    record = json_in(distribution.read_text("direct_url.json"))
    if table(record, "dir_info").get("editable"):
        return Path(unquote(urlsplit(str(record.get("url"))).path)).resolve()
    return None


def _name_of(project: Folder) -> str:
    manifest = parsed(project, "pyproject.toml")
    names = (table(manifest, *keys).get("name") for keys in (["project"], ["tool", "poetry"]))
    return str(next(filter(None, names), ""))


def _assigned(folder: Path, project: Folder) -> Iterator[PythonEnvironment]:
    """Where each tool keeps its note of which environment is this project's."""
    home = Path.home()
    if python := project.read(".pdm-python").strip():
        yield PythonEnvironment((folder / python).parent.parent.resolve(), "PDM's")
    if project.has("pyproject.toml"):
        yield from (PythonEnvironment(path, "Poetry's") for path in _of_poetry(folder, project))
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share")
    for shelf in (os.environ.get("WORKON_HOME"), data / "virtualenvs", home / ".virtualenvs"):
        for note in sorted(Path(shelf).expanduser().glob("*/.project")) if shelf else ():
            if Folder(note.parent).read(note.name).strip() == str(folder):
                yield PythonEnvironment(
                    note.parent, "Pipenv's" if project.has("Pipfile") else "its"
                )
    if version := re.match(r"[\w.-]+", project.read(".python-version")):
        versions = Path(os.environ.get("PYENV_ROOT") or home / ".pyenv", "versions")
        if (versions / version[0] / "pyvenv.cfg").exists():
            yield PythonEnvironment((versions / version[0]).resolve(), "pyenv's")
    described = project.read("environment.yml") or project.read("environment.yaml")
    if name := re.search(r"""(?m)^name: *["']?([\w.-]+)""", described):
        known = map(Path, Folder(home / ".conda").read("environments.txt").splitlines())
        yield from (PythonEnvironment(path, "conda's") for path in known if path.name == name[1])


def _of_poetry(folder: Path, project: Folder) -> list[Path]:
    """Poetry names one by a hash of the project's path. The one that it uses comes first."""
    home, is_mac = Path.home(), sys.platform == "darwin"
    caches = home / "Library/Caches" if is_mac else os.environ.get("XDG_CACHE_HOME")
    configs = home / "Library/Application Support" if is_mac else os.environ.get("XDG_CONFIG_HOME")
    config = os.environ.get("POETRY_CONFIG_DIR") or Path(configs or home / ".config", "pypoetry")
    settings = parsed(Folder(Path(config)), "config.toml") | parsed(project, "poetry.toml")
    cache = os.environ.get("POETRY_CACHE_DIR") or settings.get("cache-dir")
    cache = cache or Path(caches or home / ".cache", "pypoetry")
    written = os.environ.get("POETRY_VIRTUALENVS_PATH") or table(settings, "virtualenvs").get(
        "path"
    )
    shelf = Path(str(written or "{cache-dir}/virtualenvs").replace("{cache-dir}", str(cache)))
    shelf = shelf.expanduser()
    mark = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(folder)).digest())[:8].decode()
    chosen = {
        f"{name}-py{table(record).get('minor')}"
        for name, record in toml_in(Folder(shelf).read("envs.toml")).items()
    }
    found = sorted(shelf.glob(f"*-{mark}-py*"), key=os.path.getmtime, reverse=True)
    return sorted(found, key=lambda path: path.name not in chosen)

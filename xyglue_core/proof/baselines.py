"""Keeps what commands showed on the old code, so that no tree's baseline is run twice."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from xyglue_core.environment.environment import Environment
from xyglue_core.environment.toolchains import find_toolchains
from xyglue_core.environment.variables import base_variables
from xyglue_core.proof.running import CheckRun
from xyglue_core.workspace.files import replace_file
from xyglue_core.workspace.origin import Origin

# Tests can depend on the date, and on changes to the machine that nothing here shows.
SHARED_SECONDS = 6 * 3600
_RUNS = TypeAdapter(dict[str, CheckRun])
_PACKAGES = ("python*/*-packages", "versions/*/lib/python*/site-packages", "node_modules")


class Baselines:
    def __init__(self, folder: Path, lifetime: float = float("inf")) -> None:
        self._folder, self._lifetime = folder, lifetime

    def get(self, key: str) -> dict[str, CheckRun] | None:
        with suppress(OSError, ValueError):
            if not self._is_stale(file := self._folder / key):
                return _RUNS.validate_json(file.read_bytes())
        return None

    def put(self, key: str, runs: dict[str, CheckRun]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for file in self._folder.iterdir():
            with suppress(OSError):  # Another process may be clearing up too.
                if self._is_stale(file):
                    file.unlink()
        replace_file(self._folder / key, _RUNS.dump_json(runs))

    def drop(self, key: str) -> None:
        (self._folder / key).unlink(missing_ok=True)

    def _is_stale(self, file: Path) -> bool:
        return time.time() - file.stat().st_mtime > self._lifetime


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def given_to_commands(environment: Environment) -> str:
    """Changes with what the user passes through or lets them read, secrets included."""
    passed, contents = environment.passthrough, {}
    for path, file in passed.files.items():
        with suppress(OSError):
            contents[path] = hashlib.sha256(file.read_bytes()).hexdigest()
    folders = environment.settings.readable_folders if environment.sandbox else "all"
    return digest(dict(passed.variables), contents, passed.network, folders)


def surroundings(origin: Origin, captured: Path) -> str:
    """Changes with the project's files, its installed packages, or the machine's toolchains."""
    toolchains = find_toolchains()
    places = [*toolchains.search_path]
    places += (p for folder in toolchains.folders for name in _PACKAGES for p in folder.glob(name))
    return digest(
        origin.folder,
        origin.package,
        origin.stores,
        origin.provided,
        origin.start_tree,
        base_variables(Path(), Path(), Path(), toolchains),
        [place.stat().st_mtime_ns for place in places],
        installed_packages(origin, captured),
    )


def installed_packages(origin: Origin, captured: Path) -> str:
    """A folder whose contents are not known is like no other."""
    return digest([each.contents or captured for each in origin.dependency_folders])

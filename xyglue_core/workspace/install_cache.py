"""Where what setting a copy up made waits for later runs. An entry never changes."""

import json
import os
import posixpath
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from xyglue_core.project.requirements import NODE_LOCKS, ecosystem_of
from xyglue_core.workspace.files import move, parent_of, parents, remove

KEPT_SECONDS = 14 * 24 * 3600
# An install that builds gets an entry for each state of the code.
_MOST_FOR_A_KEY = 3
_ANY_CODE, _RECORD = "any", "record.json"
# What an install writes beside its packages, and that follows from the manifests alone.
_FROM_THE_MANIFESTS = (
    ".egg-info",
    "version.py",
    ".yarn",
    ".pnp.cjs",
    ".pnp.loader.mjs",
    "husky/_",
    *NODE_LOCKS,
)


def is_built(path: str) -> bool:
    """Of what an install wrote outside dependency folders: whether it comes from the code."""
    return not any(part.endswith(_FROM_THE_MANIFESTS) for part in (path, *parents(path)))


def like_those_read(paths: Iterable[str], read: Iterable[str]) -> list[str]:
    """Those that a pattern such as `schema/*.sql` would have found beside the files read."""

    def pattern(path: str) -> tuple[str, str]:
        return parent_of(path), posixpath.splitext(path)[1]

    patterns = {pattern(p) for p in read if not ecosystem_of(p) and "/." not in f"/{p}"}
    return sorted(path for path in paths if pattern(path) in patterns) if patterns else []


class InstallRecord(BaseModel):
    made_in: str
    dependency_folders: list[str]
    # All else that it wrote. Folders end in `/`.
    written: list[str]
    # Those that are ignored, and so were kept, such as a build's.
    generated: list[str]
    # How many files each dependency folder holds.
    sizes: dict[str, int] = {}
    # The blob of each of the project's files that it read.
    read: dict[str, str] = {}
    alike: list[str] = []

    @property
    def paths(self) -> list[str]:
        return [*self.dependency_folders, *self.generated]

    @property
    def built(self) -> list[str]:
        return list(filter(is_built, self.generated))


class InstallCache:
    """The entries for one key. What was built holds only for the same `code`."""

    def __init__(self, home: Path, key: str, code: str) -> None:
        self._home, self._folder, self._key, self._code = home, _folder_in(home), key, code

    def entries(self) -> Iterator[tuple[Path, InstallRecord]]:
        """Those that are whole. Tools that free space delete any node_modules that they find."""
        for code in (self._code, _ANY_CODE):
            for entry in sorted(self._folder.glob(f"{self._key}-{code}-*")):
                with suppress(OSError, ValueError):
                    record = InstallRecord.model_validate(json.loads((entry / _RECORD).read_text()))
                    if all(os.path.lexists(entry / "files" / path) for path in record.paths):
                        yield entry, record

    def add(self, record: InstallRecord, moves: Mapping[Path, Path]) -> Path:
        """Moves files and folders to their places in a new entry."""
        prune_installs(self._home)
        self._make_room()
        code = self._code if record.built else _ANY_CODE
        draft = self._folder / f"draft-{uuid.uuid4().hex}"
        draft.mkdir(mode=0o700, parents=True)
        for source, place in moves.items():
            (draft / place).parent.mkdir(parents=True, exist_ok=True)
            move(source, draft / place)
        (draft / _RECORD).write_text(json.dumps(record.model_dump()))
        return draft.rename(self._folder / f"{self._key}-{code}-{uuid.uuid4().hex}")

    def _make_room(self) -> None:
        """The least lately used lose their files. A run that waits may still need their `home`."""
        with suppress(OSError):  # Another process may be clearing up too.
            used = {
                r.parent: r.parent.stat() for r in self._folder.glob(f"{self._key}-*/{_RECORD}")
            }
            for entry in sorted(used, key=lambda e: -used[e].st_mtime_ns)[_MOST_FOR_A_KEY - 1 :]:
                (entry / _RECORD).unlink()
                remove(entry / "files")


def prune_installs(home: Path) -> None:
    for entry in list(_folder_in(home).glob("*")):
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime > KEPT_SECONDS:
                remove(entry.rename(entry.with_name(f"draft-{uuid.uuid4().hex}")))


def _folder_in(home: Path) -> Path:
    return home / "installed"

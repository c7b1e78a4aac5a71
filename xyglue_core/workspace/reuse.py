"""What lets a capture start from an earlier one, and copy only what has changed since."""

import hashlib
import marshal
import os
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from xyglue_core.errors import NotFoundError
from xyglue_core.leftovers import this_boot
from xyglue_core.workspace.files import move, remove, replace_file
from xyglue_core.workspace.origin import Layout
from xyglue_core.workspace.packs import keep_only, link_objects
from xyglue_core.workspace.scan import Found, Listing, list_folder
from xyglue_core.workspace.snapshot import FolderState, LastCheckpoint
from xyglue_core.workspace.stamps import (
    Stamp,
    Stamps,
    differences,
    is_worth_restoring,
    restore,
    stamp_of,
)
from xyglue_core.workspace.store import EMPTY, Checkpoint

_SECOND = 10**9
# A file that changes twice in one tick of its file system's clock keeps its stamp.
_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND
# The version of `marshal` that gives equal bytes for equal values.
_WITHOUT_REFERENCES = 2
# Running tests or a development server writes to these.
_CACHES = frozenset({"__pycache__", ".cache", ".vite", ".vite-temp"})


class DependencyStamps(NamedTuple):
    source: str
    stamps: Stamps
    contents: str


@dataclass
class CaptureStamps:
    """How the user's files looked when they were captured, and the checkpoint made of them."""

    files: dict[str, Stamp] = field(default_factory=dict)
    dependencies: dict[str, DependencyStamps] = field(default_factory=dict)
    checkpoint: Checkpoint = field(default_factory=lambda: Checkpoint(EMPTY, EMPTY))
    stored: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, file: Path) -> Self | None:
        """None after a restart, since a power cut may have emptied captured files."""
        with suppress(OSError, ValueError, EOFError):
            header, _, content = file.read_bytes().partition(b"\n")
            if header == _header():
                files, dependencies, checkpoint, stored = marshal.loads(content)
                each = {path: DependencyStamps(*parts) for path, parts in dependencies.items()}
                return cls(files, each, Checkpoint(*checkpoint), stored)
        return None

    def save(self, file: Path) -> None:
        dependencies = {path: tuple(each) for path, each in self.dependencies.items()}
        fields = (self.files, dependencies, tuple(self.checkpoint), self.stored)
        replace_file(file, b"%b\n%b" % (_header(), marshal.dumps(fields)))


class EarlierCapture:
    """Moves the workspace's spare, if it has one, into place, less all that is out of date."""

    def __init__(self, layout: Layout, listing: Listing) -> None:
        self._layout, self._spare = layout, Layout(layout.spare)
        self._began = time.time_ns()
        self._old = CaptureStamps.load(self._spare.stamps) or CaptureStamps()
        self._set_aside: dict[str, Path] = {}
        # The files that need no copying.
        self.kept: set[str] = set()
        if self._old.files or self._old.dependencies:
            try:
                link_objects(self._spare.store, layout.store)
                layout.store.describe(self._old.checkpoint.id)
                self._spare.files.rename(layout.files)
                self._clear("", *self._unchanged(listing))
                if self._spare.unused.exists():
                    self._spare.unused.rename(layout.unused)
            except (OSError, NotFoundError):
                remove(layout.files)
                remove(layout.store.path)
                layout.store.create()
                self._old, self._set_aside, self.kept = CaptureStamps(), {}, set()
        layout.files.mkdir(exist_ok=True)

    def trusted(self, stamp: Stamp) -> Stamp:
        """A stamp that is too new to rely on becomes one that matches nothing."""
        tick = _TICK if stamp[1] % _SECOND else _COARSE_TICK
        return stamp if stamp[1] < self._began - tick else (stamp[0], 0, *stamp[2:])

    def stamps_for(self, path: str, source: Path, now: Stamps) -> DependencyStamps:
        old = self._old.dependencies.get(path)
        if old and old.source == str(source) and old.stamps == now:
            return old
        stamps = {
            place: {name: self.trusted(stamp) for name, stamp in listed.items()}
            for place, listed in now.items()
        }
        return DependencyStamps(str(source), stamps, _digest_of_packages(now))

    def updated_dependencies(
        self, path: str, source: Path, now: Stamps
    ) -> tuple[Path, list[str]] | None:
        """Its own such folder made current, and the paths copied for that. None if not worth it."""
        old, aside = self._old.dependencies.get(path), self._set_aside.get(path)
        if not old or not aside or old.source != str(source):
            return None
        added, replaced, touched = differences(old.stamps, now)
        # The capture may have added something of that name itself, such as pip.
        is_in_the_way = any(os.path.lexists(aside / each) for each in added)
        # pip's scripts would go with the folder that holds them.
        if is_in_the_way or "bin" in replaced or not is_worth_restoring([*added, *replaced], now):
            return None
        with suppress(OSError):
            if restore(aside, source, [*added, *replaced], touched):
                return self._set_aside.pop(path), [*added, *replaced]
        return None

    def was_written_to(self, now: FolderState) -> bool:
        """Whether a kept file is not as it was captured, which no command can bring about."""
        old = self._old.files
        return any(now.files[p][2:4] != old[p][2:] for p in self.kept.intersection(now.files))

    def last_checkpoint(self, now: FolderState) -> LastCheckpoint:
        """For a checkpoint that reads only the files that were not kept."""
        unknown = (0, 0, 0, 0, 0)
        files = {
            p: now.files.get(p, unknown) if p in self.kept else unknown for p in self._old.stored
        }
        return (
            LastCheckpoint(self._old.checkpoint, b"", files, sys.maxsize)
            if files
            else LastCheckpoint()
        )

    def drop_objects(self, checkpoint: Checkpoint) -> None:
        """What only the earlier capture held must not outlive its run, in this run's store."""
        if self._old.stored and checkpoint != self._old.checkpoint:
            keep_only(self._layout.store, checkpoint.id)

    def _unchanged(self, listing: Listing) -> tuple[set[str], set[str]]:
        files, old = set(), self._old.files
        for found, path, entry in listing:
            if found is Found.FILE and path in old:
                try:
                    if stamp_of(entry.stat(follow_symlinks=False)) == old[path]:
                        files.add(path)
                except OSError:
                    continue
        return files, {path for found, path, _ in listing if found is Found.FOLDER}

    def _clear(self, place: str, files: Collection[str], folders: Collection[str]) -> None:
        (self._layout.files / place).chmod(0o755)
        for name, entry in list_folder(self._layout.files / place).items():
            path = place + name
            if path in files and entry.is_file(follow_symlinks=False):
                self.kept.add(path)
            elif path in folders and entry.is_dir(follow_symlinks=False):
                self._clear(f"{path}/", files, folders)
            elif path in self._old.dependencies and entry.is_dir(follow_symlinks=False):
                aside = self._spare.root / f"dependencies-{len(self._set_aside)}"
                move(Path(entry.path), aside)
                self._set_aside[path] = aside
            else:
                remove(Path(entry.path))


def _header() -> bytes:
    return f"1 {sys.version_info[:2]} {this_boot()}".encode()


def _digest_of_packages(stamps: Stamps) -> str:
    digest = hashlib.sha256()
    for place in sorted(stamps):
        if _CACHES.isdisjoint(place.split("/")):
            # A folder's own stamp changes with the caches in it.
            files = (item for item in stamps[place].items() if f"{place}{item[0]}/" not in stamps)
            digest.update(marshal.dumps([place, *sorted(files)], _WITHOUT_REFERENCES))
    return digest.hexdigest()

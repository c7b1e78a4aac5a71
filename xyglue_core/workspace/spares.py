"""Keeps one spare capture of each large folder, which the next run only brings up to date.

A spare is made of hard links to a run's capture. That is safe because the sandbox lets no command
write to a capture, and because XYGLUE replaces a captured file instead of writing to it.
"""

import hashlib
import os
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from xyglue_core.environment.sandbox import probe_sandbox
from xyglue_core.environment.settings import CommandSettings
from xyglue_core.errors import XyglueError
from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.files import parents, remove, size_on_disk
from xyglue_core.workspace.origin import Layout, Origin
from xyglue_core.workspace.packs import keep_only, link_objects
from xyglue_core.workspace.reuse import CaptureStamps
from xyglue_core.workspace.unused import UnusedCopies

_DRAFT = "draft-"
_LONGEST_DRAFT_SECONDS = 3600


@dataclass(frozen=True)
class Spares:
    folder: Path
    settings: CommandSettings

    @classmethod
    def of(cls, home: Path, sandbox_setting: str, settings: CommandSettings) -> Self | None:
        """None where captures must not share files."""
        if sandbox_setting == "off" or settings.copies == "plain":
            return None
        sandbox = probe_sandbox().sandbox
        return cls(spares_in(home), settings) if sandbox and sandbox.has_namespaces else None

    def take(self, project: Path, layout: Layout) -> None:
        """Moves the project's spare, if there is one, into a workspace."""
        with suppress(OSError):
            _spare_of(self.folder, str(project)).rename(layout.spare)

    def keep(self, layout: Layout, *, move: bool = False) -> None:
        """For a run that has ended. With `move`, it gives its own capture up."""
        with suppress(OSError, XyglueError):  # A failure loses only time.
            self._make(layout, move)
        with suppress(OSError):
            remove(layout.unused)

    def _make(self, layout: Layout, move: bool) -> None:
        if not layout.stamps.exists():
            return
        draft = Layout(self.folder / f"{_DRAFT}{uuid.uuid4().hex}")
        origin = layout.origin()
        spare = _spare_of(self.folder, origin.folder or "")
        if spare.exists() or not (stamps := CaptureStamps.load(layout.stamps)):
            return
        try:
            draft.root.mkdir(mode=0o700, parents=True)
            installed = _put_there_by_setup(origin, layout.files)
            unused = UnusedCopies(layout)
            has_copies = not unused.is_empty()
            if move:
                layout.files.rename(draft.files)
                for path in installed:
                    remove(draft.files / path)
            elif not clone(
                layout.files, draft.files, files=origin.size, without=installed, link=True
            ):
                return
            if has_copies:
                unused.hand_over(draft, installed)
            draft.store.create()
            link_objects(layout.store, draft.store)
            keep_only(draft.store, stamps.checkpoint.id)
            # Either shows if another process has set the capture up or removed it meanwhile.
            os.link(layout.stamps, draft.stamps)
            if layout.origin() == origin:
                draft.root.rename(spare)
        finally:
            remove(draft.root)


def _put_there_by_setup(origin: Origin, files: Path) -> list[str]:
    """A later capture must not take these for the user's. None lies behind a link."""
    built = (path for paths in origin.built.values() for path in paths)
    paths = (*(each.path for each in origin.dependency_folders if each.made_in), *built)
    return [p for p in paths if not any((files / above).is_symlink() for above in parents(p))]


def _spare_of(spares: Path, project: str) -> Path:
    return spares / hashlib.sha256(os.fsencode(project)).hexdigest()[:32]


def spares_in(home: Path) -> Path:
    return home / "spares"


def size_of_spares(home: Path) -> int:
    return size_on_disk([spares_in(home)])


def prune_spares(home: Path, keep_seconds: float) -> None:
    for spare in list(spares_in(home).glob("*")):
        limit = _LONGEST_DRAFT_SECONDS if spare.name.startswith(_DRAFT) else keep_seconds
        with suppress(OSError):
            if time.time() - spare.stat().st_mtime >= limit:
                _discard(spare)


def remove_spare(home: Path, project: str) -> None:
    with suppress(OSError):
        _discard(_spare_of(spares_in(home), project))


def _discard(spare: Path) -> None:
    """Renamed first, so that no run takes half of one."""
    remove(spare.rename(spare.with_name(f"{_DRAFT}{uuid.uuid4().hex}")))

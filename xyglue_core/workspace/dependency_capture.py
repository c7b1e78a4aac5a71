"""Captures dependency folders in the background, since they can hold most of a project's files."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import NamedTuple

from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.dependencies import ensure_pip
from xyglue_core.workspace.files import inward_link, is_within, move, parent_of, printable
from xyglue_core.workspace.origin import DependencyFolder, Layout, Origin
from xyglue_core.workspace.reuse import DependencyStamps, EarlierCapture
from xyglue_core.workspace.scan import list_folder
from xyglue_core.workspace.stamps import Stamp, Stamps, count, stamp_of, stamps_of


class _Made(NamedTuple):
    files: Path
    # What was copied now, and not by an earlier capture.
    new_parts: list[str]
    stamps: DependencyStamps | None
    is_whole: bool
    is_steady: bool = True


class DependencyCapture:
    """Until `finish`, an empty folder stands in for each."""

    def __init__(
        self, layout: Layout, origin: Origin, earlier: EarlierCapture, pool: ThreadPoolExecutor
    ) -> None:
        self._layout, self._origin, self._earlier, self._pool = layout, origin, earlier, pool
        self._begun: dict[str, Future[_Made]] = {}
        self._count = 0
        self.stamps: dict[str, DependencyStamps] = {}

    def begin(self, path: str, source: Path) -> None:
        (self._layout.files / path).mkdir()
        self._origin.dependency_folders.append(DependencyFolder(path=path, source=str(source)))
        self._count += 1
        draft = self._layout.spare / f"cloned-{self._count}"
        self._begun[path] = self._pool.submit(copy_context().run, self._make, path, source, draft)

    def forget(self, path: str) -> None:
        self._begun.pop(path, None)
        self.stamps.pop(path, None)
        folders = self._origin.dependency_folders
        folders[:] = [folder for folder in folders if folder.path != path]

    def finish(self) -> None:
        for folder in self._origin.dependency_folders:
            if folder.path in self._begun:
                self._put_in_place(folder, self._begun.pop(folder.path).result())

    def _make(self, path: str, source: Path, draft: Path) -> _Made:
        stamps, made = None, None
        with suppress(OSError):  # The clone says what cannot be read.
            top, now = stamp_of(source.lstat()), stamps_of(source)
            stamps = self._earlier.stamps_for(path, source, now)
            if updated := self._earlier.updated_dependencies(path, source, now):
                made = _Made(*updated, stamps, is_whole=True)
        if not made:
            draft.parent.mkdir(exist_ok=True)
            is_whole = clone(source, draft, files=count(stamps.stamps) if stamps else 0)
            made = _Made(draft, [""], stamps, is_whole)
        is_steady = not stamps or _has_kept_its_names(source, top, now, set(made.new_parts))
        return made._replace(is_steady=is_steady)

    def _put_in_place(self, folder: DependencyFolder, made: _Made) -> None:
        place, project = self._layout.files / folder.path, Path(self._origin.folder or "")
        if made.files.exists():
            move(made.files, place)
        if not made.is_whole:
            self._origin.warnings.append(f"Parts of {printable(folder.path)} could not be read.")
        elif made.stamps:
            folder.files = count(made.stamps.stamps)
            if made.is_steady:
                self.stamps[folder.path], folder.contents = made.stamps, made.stamps.contents
        for link in [link for part in made.new_parts for link in _links_at(place / part)]:
            path = str(link.relative_to(self._layout.files))
            if in_copy := inward_link(project, path, str(link.readlink())):
                link.unlink()
                link.symlink_to(in_copy)
        ensure_pip(place, folder.source)


def _has_kept_its_names(source: Path, top: Stamp, stamps: Stamps, copied: set[str]) -> bool:
    """A file that came while these parts were copied has no stamp, so its going would not show."""
    around = set(map(parent_of, copied))
    folders = {"": top} if "" in around else {}
    for path in (place[:-1] for place in stamps if place and copied):
        if "" in copied or path in around or is_within(path, copied):
            above, slash, name = path.rpartition("/")
            folders[path] = stamps[above + slash][name]
    try:
        return all(stamp_of(os.lstat(f"{source}/{p}")) == stamp for p, stamp in folders.items())
    except OSError:
        return False


def _links_at(place: Path | os.DirEntry[str]) -> Iterator[Path]:
    if place.is_symlink():
        yield Path(place)
    elif place.is_dir() and os.access(place, os.R_OK | os.W_OK | os.X_OK):
        for entry in list_folder(os.fspath(place)).values():
            if not entry.is_file(follow_symlinks=False):
                yield from _links_at(entry)

"""Takes what setting a copy up made, and adds it to this capture and to later ones that it fits."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from xyglue_core.environment.stores import stores_in
from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.copy import WorkingCopy
from xyglue_core.workspace.dependencies import ensure_pip
from xyglue_core.workspace.files import explaining, remove
from xyglue_core.workspace.git import GitError, run_git
from xyglue_core.workspace.ignore_rules import ignored
from xyglue_core.workspace.install_cache import (
    InstallCache,
    InstallRecord,
    is_built,
    like_those_read,
)
from xyglue_core.workspace.origin import DependencyFolder, Layout
from xyglue_core.workspace.scan import Found, walk
from xyglue_core.workspace.stamps import count, stamps_of
from xyglue_core.workspace.workspace import Workspace

# Notes that name the copy in which they were made.
_OF_ONE_COPY = (".pdm-python", ".pdm-build")
# Read only for a package's description.
_DESCRIPTIONS = re.compile(r"(?i)(^|/)(README|LICEN[CS]E|COPYING|CHANGELOG)(\.(md|rst|txt))?$")


class Installed:
    """`key` stands for the commands, what they are given, and the manifests and locks.

    `blobs` has the id of each file of the start.
    """

    def __init__(
        self, home: Path, key: str, workspace: Workspace, blobs: Mapping[str, str]
    ) -> None:
        self._workspace, self._layout, self._blobs = workspace, Layout(workspace.root), blobs
        self._cache = InstallCache(home, key, workspace.start_tree)
        self._watched: list[str] = []
        self._entry = next((e for e in self._cache.entries() if self._fits(e[1])), None)

    def exists(self) -> bool:
        return self._entry is not None

    def watch(self, copy: WorkingCopy) -> None:
        """Before a command, so that access times show what it reads. With `noatime`, none do."""
        _refresh_index(copy.path)
        self._watched = []
        for path in self._blobs:
            with suppress(OSError):
                file = f"{copy.path}/{path}"
                os.utime(file, ns=(0, os.lstat(file).st_mtime_ns), follow_symlinks=False)
                self._watched.append(path)

    def keep(self, copy: WorkingCopy, *, with_the_captured: bool, builds: bool) -> None:
        """Takes from a copy that was set up.

        It may also have changed the `captured` packages, and one that `builds` the user's build.
        """
        origin, made = (
            self._workspace.origin(),
            list(self._made_in(copy, with_the_captured, builds)),
        )
        written = [path for found, path in made if found is not Found.DEPENDENCIES]
        kept = self._among_the_ignored(written)
        record = InstallRecord(
            made_in=str(copy.path.resolve()),
            dependency_folders=[path for found, path in made if found is Found.DEPENDENCIES],
            written=written,
            generated=sorted(kept.difference(origin.secrets)),
        )
        stores = stores_in(copy.home.resolve())
        if not record.paths and not stores:
            return
        with explaining("keep what was installed"):
            if record.paths:
                read = (path for path in self._watched if _was_read(copy.path / path))
                record.read = {p: self._blobs[p] for p in read if not _DESCRIPTIONS.search(p)}
                record.alike = like_those_read(self._blobs, record.read)
            for path in record.dependency_folders:
                ensure_pip(copy.path / path, str(copy.path.resolve() / path))
                with suppress(OSError):
                    record.sizes[path] = count(stamps_of(copy.path / path))
            # A sandbox is later shown these parts, and would follow a link to anywhere.
            parts = (part for s in stores.values() for at in ("*", "v*/*") for part in s.glob(at))
            for link in filter(Path.is_symlink, parts):
                link.unlink()
            moves = {copy.path / path: Path("files", path) for path in record.paths}
            moves |= {s: "home" / s.relative_to(copy.home.resolve()) for s in stores.values()}
            self._entry = self._cache.add(record, moves), record

    def add_to_capture(self, command: str, *, link: bool = False) -> None:
        """Adds it to the capture, where no checkpoint sees it. `link` needs a sandbox."""
        if not self._entry:
            return
        entry, record = self._entry
        origin, files = self._workspace.origin(), self._layout.files
        with explaining("add what was installed to the capture"):
            entry.touch()
            # With no stamps, no spare is made of a capture that is half changed.
            stamps, aside = self._layout.stamps, self._layout.stamps.with_suffix(".aside")
            remove(aside)
            with suppress(FileNotFoundError):
                stamps.rename(aside)
            known = {folder.path: folder for folder in origin.dependency_folders}
            captured = known.keys() - set(origin.provided)
            # The user's own build may be older than their code.
            rebuilt = {p for p in record.built if p in self._blobs or p in origin.oversized}
            replaced = {*known, *origin.provided, *rebuilt}
            for path in record.paths:
                is_free = path in replaced or not os.path.lexists(files / path)
                parent = (files / path).parent
                if (
                    not is_free
                    or not parent.is_dir()
                    or not parent.resolve().is_relative_to(files.resolve())
                ):
                    continue
                remove(files / path)
                size = record.sizes.get(path, 0)
                clone(entry / "files" / path, files / path, files=size, link=link)
                if path not in rebuilt and path not in (*captured, *origin.provided):
                    origin.provided.append(path)
                if path in record.dependency_folders:
                    source = f"{record.made_in}/{path}"
                    known[path] = DependencyFolder(
                        path=path,
                        source=source,
                        made_in=record.made_in,
                        files=size,
                        contents=record.made_in,
                    )
            origin.dependency_folders = list(known.values())
            origin.built[command] = record.built
            origin.read_by_setup[command] = list(record.read)
            origin.stores |= {n: str(p) for n, p in stores_in(entry.resolve() / "home").items()}
            self._layout.save_origin(origin)
            with suppress(FileNotFoundError):
                aside.rename(stamps)

    def _fits(self, record: InstallRecord) -> bool:
        """Whether the same commands would leave the same here."""
        if any(self._blobs.get(path) != blob for path, blob in record.read.items()):
            return False
        if like_those_read(self._blobs, record.read) != record.alike:
            return False
        kept = self._among_the_ignored(record.written)
        return kept.difference(self._workspace.origin().secrets) == set(record.generated)

    def _among_the_ignored(self, written: list[str]) -> set[str]:
        """Any other file would be part of a result without being in its diff."""
        kept = ignored(self._layout, self._workspace.origin(), written)
        return {path.rstrip("/") for path in written if path in kept or ".pnp." in path}

    def _made_in(
        self, copy: WorkingCopy, with_the_captured: bool, builds: bool
    ) -> Iterator[tuple[Found, str]]:
        """A folder that is no dependency folder ends in `/`."""
        origin, files = self._workspace.origin(), self._layout.files

        def stop_at_the_new(path: str, found: Found) -> Found:
            is_new = found is Found.FOLDER and not (files / path).is_dir()
            return Found.FILE if is_new else found

        for found, path, entry in walk(copy.path, overrule=stop_at_the_new):
            # What another install or the user's environment provided is not this one's work.
            is_redone = with_the_captured and path in origin.provided
            is_new = is_redone or not os.path.lexists(files / path)
            if found is Found.DEPENDENCIES and (is_new or with_the_captured):
                yield found, path
            elif found is Found.FILE and not path.endswith(_OF_ONE_COPY):
                may_redo = builds or not is_built(path)
                if is_new or (may_redo and _was_rewritten(entry, files / path)):
                    yield found, f"{path}/" if entry.is_dir(follow_symlinks=False) else path


def _refresh_index(project: Path) -> None:
    """Or git, when a build asks it for the version, would read every file to see if it changed."""
    with suppress(OSError, GitError):
        run_git(project, "--git-dir=.git", "update-index", "-q", "--ignore-submodules", "--refresh")
        # It distrusts a file of the same second as the index.
        os.utime(project / ".git/index", (later := time.time() + 1, later))


def _was_read(file: Path) -> bool:
    with suppress(OSError):
        return file.lstat().st_atime_ns != 0
    return False


def _was_rewritten(entry: os.DirEntry[str], captured: Path) -> bool:
    return entry.stat(follow_symlinks=False).st_mtime_ns != captured.lstat().st_mtime_ns

"""One private copy of the captured folder, with its checkpoints."""

import os
import stat
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from xyglue_core.errors import StateError, XyglueError
from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.dependencies import parts_to_relocate, relocate
from xyglue_core.workspace.files import explaining, is_within, parent_of, parents, remove
from xyglue_core.workspace.origin import Layout, Origin
from xyglue_core.workspace.overlay import CopyOverlay
from xyglue_core.workspace.snapshot import (
    FolderState,
    LastCheckpoint,
    file_system_time,
    read_state,
    snapshot,
)
from xyglue_core.workspace.stamps import restore
from xyglue_core.workspace.store import Checkpoint, Entry, Notes
from xyglue_core.workspace.unused import UnusedCopies

# Whether a folder of so many files is to be shared with the capture, instead of cloned.
Sharing = Callable[[int], bool]


class WorkingCopy:
    """`path` holds the project's files, and `home` is a private HOME outside the checkpoints."""

    def __init__(self, layout: Layout, name: str) -> None:
        self.name = name
        self._layout = layout
        self._folder = layout.copies / name
        self._last_checkpoint = self._folder / "last-checkpoint"
        self.path = self._folder / "project"
        self.home = self._folder / "home"
        self.overlay = CopyOverlay(layout.files, self.path)

    @property
    def read_only(self) -> list[Path]:
        """Folders outside the copy that its commands must be able to read."""
        borrowed = [*map(Path, self._layout.origin().borrowed_objects), self._layout.filtered]
        return [folder for folder in borrowed if folder.is_dir()]

    @property
    def stores(self) -> dict[str, str]:
        return self._layout.origin().stores

    def exists(self) -> bool:
        return self._last_checkpoint.is_file() and self.path.is_dir() and not self.path.is_symlink()

    def to_share(self, shares: Sharing | None, *, nested: bool = False) -> dict[str, int]:
        """A folder that holds a `nested` one cannot be renamed, which only work would want."""
        return {
            each.path: each.files
            for each in self._layout.origin().dependency_folders
            if (nested or "/" not in each.path) and not each.is_tracked
            if shares and shares(each.files)
        }

    def clone(self, shares: Sharing | None = None, *, nested: bool = False) -> list[str]:
        """Only the files and a home, and no checkpoint. Gives the files that now name this copy."""
        origin, shared = self._layout.origin(), self.to_share(shares, nested=nested)
        self.remove()
        with explaining(f"make working copy {self.name}"):
            self.home.mkdir(mode=0o700, parents=True)
            files = origin.size - sum(shared.values())
            is_made = UnusedCopies(self._layout).take(self.path, shared)
            if not is_made and not clone(
                self._layout.files, self.path, files=files, without=shared
            ):
                raise XyglueError(f"Could not make working copy {self.name}: permission denied.")
            self.overlay.share(shared)
            relocated = []
            for folder in origin.dependency_folders:
                if folder.path in shared:
                    self.overlay.copy_up(parts_to_relocate(folder, self._layout.files))
                relocated += relocate(folder, origin, self.path, self.home)
            return relocated

    def set_aside(self, relocated: Collection[str]) -> None:
        """Removes a copy that is as `clone` made it, and keeps its files for the next."""
        shared = self.overlay.shared()
        own = [path for path in relocated if not is_within(path, shared)]
        with explaining(f"set working copy {self.name} aside"), suppress(OSError):
            for path in shared:
                remove(self.path / path)
            folders = set(map(parent_of, (*shared, *own)))
            if restore(self.path, self._layout.files, own, folders):
                UnusedCopies(self._layout).put(self.path, shared)
        self.remove()

    def create(self, shares: Sharing | None = None) -> None:
        self.clone(shares)
        origin = self._layout.origin()
        with explaining(f"make working copy {self.name}"):
            # The content is known to be the start's, so only the files' looks need recording.
            start = Checkpoint(origin.start_tree, self._layout.store.describe(origin.start_tree)[0])
            time = file_system_time(self._folder / "clock")
            now = read_state(self.path, self._layout, origin)
            LastCheckpoint(start, now.notes.encode(), now.files, time).save(self._last_checkpoint)

    def remove(self) -> None:
        with explaining(f"remove working copy {self.name}"):
            remove(self._last_checkpoint)
            remove(self._folder)

    def checkpoint(self) -> str:
        """Records the files as they are. The same state always gives the same checkpoint."""
        with explaining(f"checkpoint working copy {self.name}"):
            return self._checkpoint(self._origin())[0]

    def rollback(self, tree: str) -> None:
        """Puts the copy back as it was at a checkpoint. Safe to repeat after a crash."""
        origin, store = self._origin(), self._layout.store
        notes, wanted = store.describe(tree)[1], store.entries(tree)
        with explaining(f"roll back working copy {self.name}"):
            current, now = self._checkpoint(origin)
            present = store.entries(current)
            for folder in ("", *now.folders):
                if not os.access(self.path / folder, os.W_OK):
                    (self.path / folder).chmod(0o755)
            self._clear(now, present, wanted, notes)
            self.overlay.forget_the_deleted()
            with store.reader() as read:
                self._restore(present, wanted, origin, read)
            self._restore_unstored(notes, origin)
            for path, entry in wanted.items():
                if entry.kind == "folder":
                    (self.path / path).chmod(entry.mode)

    def _origin(self) -> Origin:
        if not self.exists():
            raise StateError(f"Working copy {self.name} is gone: {self.path} was deleted.")
        return self._layout.origin()

    def _checkpoint(self, origin: Origin) -> tuple[str, FolderState]:
        self.overlay.record_deletions()
        last = LastCheckpoint.load(self._last_checkpoint)
        time = file_system_time(self._folder / "clock")
        now = read_state(self.path, self._layout, origin)
        checkpoint = snapshot(self.path, now, last, self._layout, origin)
        if checkpoint is not last.checkpoint:
            LastCheckpoint(checkpoint, now.notes.encode(), now.files, time).save(
                self._last_checkpoint
            )
        return checkpoint.id, now

    def _clear(
        self, now: FolderState, present: dict[str, Entry], wanted: dict[str, Entry], notes: Notes
    ) -> None:
        """Removes what the checkpoint lacks, except oversized files: nothing has a copy of them."""
        obstacles = {path for path, entry in wanted.items() if entry.kind != "folder"}
        kept = {p for p in now.notes.oversized if p not in wanted and not is_within(p, obstacles)}
        kept |= {parent for path in kept for parent in parents(path)}
        doomed = {*now.disposable, *now.notes.oversized, *now.notes.opaque} - {*notes.opaque}
        for path, entry in present.items():
            other = wanted.get(path)
            if other is None or (other != entry and {entry.kind, other.kind} != {"folder"}):
                doomed.add(path)
        for path in sorted(doomed - kept, reverse=True):
            remove(self.path / path)
        for path in now.notes.opaque:
            # A git command that was killed leaves this, and it would fail the retry.
            if path.rpartition("/")[2] == ".git" and not (self.path / path).is_symlink():
                remove(self.path / path / "index.lock")

    def _restore(
        self,
        present: dict[str, Entry],
        wanted: dict[str, Entry],
        origin: Origin,
        read: Callable[[str], bytes],
    ) -> None:
        in_copy = {(link.path, link.original): link.in_copy for link in origin.relinks}
        for path, entry in sorted(wanted.items() - present.items()):
            location = self.path / path
            if path in present and present[path].kind == entry.kind == "folder":
                continue
            remove(location)  # A cache folder may have taken the name.
            if entry.kind == "folder":
                location.mkdir()
            elif entry.kind == "link":
                text = os.fsdecode(read(entry.blob))
                location.symlink_to(in_copy.get((path, text), text))
            else:
                location.write_bytes(read(entry.blob))
                location.chmod(entry.mode)

    def _restore_unstored(self, notes: Notes, origin: Origin) -> None:
        """Brings back from the captured folder what checkpoints only name."""
        dependencies = {folder.path: folder for folder in origin.dependency_folders}
        for path in (*notes.opaque, *notes.oversized, *origin.provided):
            source, location = self._layout.files / path, self.path / path
            if not source.exists() or not location.parent.is_dir():
                continue
            if path in notes.oversized:
                if not _looks(source) == notes.oversized[path] != _looks(location):
                    continue
            elif os.path.lexists(location):
                continue
            draft = self._folder / "restoring"
            remove(draft)
            clone(source, draft)
            remove(location)
            draft.rename(location)
            if path in dependencies:
                relocate(dependencies[path], origin, self.path, self.home)


def _looks(file: Path) -> list[int] | None:
    if not os.path.lexists(file) or not stat.S_ISREG((info := file.lstat()).st_mode):
        return None
    return [info.st_size, info.st_mtime_ns]

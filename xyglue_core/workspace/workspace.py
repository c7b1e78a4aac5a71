"""Everything that one run keeps on disk.

No state lives in these objects, so any process can rebuild them from the root path. Separate
copies can be used at the same time. A `tree` is what `WorkingCopy.checkpoint` returned.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from xyglue_core.errors import InputError
from xyglue_core.workspace.apply import Journal
from xyglue_core.workspace.capture import capture
from xyglue_core.workspace.changes import Changes, CheckpointDiff, FileChange, read_file
from xyglue_core.workspace.copy import WorkingCopy
from xyglue_core.workspace.files import explaining, remove, size_on_disk
from xyglue_core.workspace.listing import list_project
from xyglue_core.workspace.origin import Layout, Origin
from xyglue_core.workspace.spares import Spares
from xyglue_core.workspace.store import EMPTY

__all__ = ["FileChange", "Origin", "Workspace", "inspect_folder"]


def inspect_folder(folder: Path) -> None:
    """Raises InputError if a run could not start from this folder. Changes nothing."""
    list_project(folder)


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self._layout = Layout(self.root)
        self._journal = Journal(self._layout)

    def capture(
        self,
        folder: Path | None,
        withhold: Callable[[Path], bool] | None = None,
        package: str = "",
        secrets: Iterable[str] = (),
        spares: Spares | None = None,
    ) -> Origin:
        """Takes the folder as it is now, in place of any earlier capture and its copies.

        `secrets` are the user's secret files, where the folder is a copy that already lacks them.
        """
        with explaining("capture the folder"):
            origin = capture(folder, self._layout, withhold, package, spares)
            origin.secrets = sorted({*origin.secrets, *secrets})
            self._layout.save_origin(origin)
            return origin

    def origin(self) -> Origin:
        return self._layout.origin()

    @property
    def origin_path(self) -> Path:
        """The captured files, to be read and never written."""
        return self._layout.files

    @property
    def start_folder(self) -> Path:
        """The run's own folder among the captured files: all of them, or a monorepo's package."""
        return self._layout.files / self.origin().package

    @property
    def start_tree(self) -> str:
        """The checkpoint of the untouched folder."""
        return self.origin().start_tree

    @property
    def is_reused(self) -> bool:
        """Whether a later run may start from this capture and its copies."""
        return self._layout.stamps.exists()

    def make_room_for(self, secret_files: Iterable[str]) -> None:
        """Adds an empty file for each, over which a sandbox can show the real one."""
        origin = self.origin()
        if new := [p for p in secret_files if p in origin.secrets and p not in origin.provided]:
            with explaining("prepare the capture"):
                for file in (self._layout.files / path for path in new):
                    if file.parent.is_dir() and not file.parent.is_symlink():
                        file.touch()
                origin.provided += new
                self._layout.save_origin(origin)

    def copy(self, name: str) -> WorkingCopy:
        if not re.fullmatch(r"[\w-]+", name):
            raise InputError(f"{name!r} cannot name a working copy.")
        return WorkingCopy(self._layout, name)

    def copies_named(self, prefix: str) -> list[WorkingCopy]:
        return [self.copy(folder.name) for folder in self._layout.copies.glob(f"{prefix}*")]

    def fresh_copy(self, name: str) -> WorkingCopy:
        """A copy of the captured folder, in place of any with that name."""
        copy = self.copy(name)
        copy.create()
        return copy

    def remove_copy(self, name: str) -> None:
        """Frees the copy's space. Its checkpoints can still be read and applied."""
        self.copy(name).remove()

    @property
    def prunable(self) -> list[Path]:
        layout = self._layout
        return [
            layout.stamps,
            layout.spare,
            layout.unused,
            layout.copies,
            layout.files,
            layout.filtered,
        ]

    def size_of_copies(self) -> int:
        """What `prune` would free. It is measured once, so ask only after the run has ended."""
        note = self._layout.copies / "size"
        with suppress(OSError, ValueError):
            return int(note.read_text())
        size = size_on_disk(self.prunable)
        with suppress(OSError):
            note.write_text(str(size))
        return size

    def fill_copy(self, copy: WorkingCopy) -> None:
        """For a run that has ended, whose size is then to be measured anew."""
        copy.overlay.fill()
        remove(self._layout.copies / "size")

    def prune(self) -> None:
        """Frees all but the checkpoints, from which a result can still be read and applied."""
        with explaining("remove the working copies"):
            for part in self.prunable:
                remove(part)

    def delete(self) -> None:
        self.recover()
        with explaining("delete the run's files"):
            remove(self._layout.record)
            remove(self.root)

    def changes(self, tree: str, base: str | None = None) -> list[FileChange]:
        """The files of the diff, since `base` or else since the start."""
        return CheckpointDiff(self._layout, tree, base).changes()

    def diff(self, tree: str, base: str | None = None) -> bytes:
        """A patch that `git apply` takes, binary files included."""
        return CheckpointDiff(self._layout, tree, base).patch()

    def archive(self, tree: str) -> bytes:
        """The whole result as a zip, without what the diff leaves out."""
        return CheckpointDiff(self._layout, tree, EMPTY).archive()

    def touched(self, tree: str) -> list[FileChange]:
        """Every change since the start, ignored and oversized files too, with no renames."""
        return CheckpointDiff(self._layout, tree).touched()

    def files(self, tree: str) -> list[str]:
        """Every file and link of a checkpoint, ignored and oversized ones too."""
        stored = (path for path, entry in self._layout.store.entries(tree).items() if entry.blob)
        return [*stored, *self.oversized(tree)]

    def oversized(self, tree: str) -> list[str]:
        """The files that were too large for a checkpoint, which only names them."""
        return sorted(self._layout.store.describe(tree)[1].oversized)

    def read(self, tree: str, path: str) -> bytes | None:
        """A file's content or a link's text, or None if the checkpoint has neither there."""
        return read_file(self._layout, tree, path)

    def apply(self, tree: str, target: Path, first: Changes | None = None) -> list[str]:
        """Merges `first` and the diff into `target`, or changes nothing. Returns the files."""
        with explaining("apply the result"):
            return self._journal.apply(tree, target, first or {})

    def undo(self) -> list[str]:
        """Takes back the latest apply, keeping later edits, or changes nothing."""
        with explaining("undo the result"):
            return self._journal.undo()

    def applied_to(self) -> Path | None:
        """Where the latest apply that still stands went."""
        with explaining("take back an interrupted apply"):
            return self._journal.applied_to()

    def recover(self) -> bool:
        """Takes back an apply or undo that was interrupted. True if there was one."""
        with explaining("take back an interrupted apply"):
            return self._journal.recover()

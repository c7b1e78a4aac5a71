"""Lets a copy share dependency folders with the capture, through an overlay mount in the sandbox.

The copy itself is the upper layer. So it holds all that commands write, and outside the shared
folders it is an ordinary folder, which XYGLUE reads and writes directly. The project's own files
are never shared: an overlay cannot rename a shared folder, and code may swallow that error.
"""

import json
import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xyglue_core.environment.access import Layers
from xyglue_core.errors import XyglueError
from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.files import (
    explaining,
    is_within,
    locked,
    move,
    parent_of,
    parents,
    remove,
    replace_file,
    writable,
)
from xyglue_core.workspace.scan import list_folder

# Of the folders beside a copy that one mount needs. Not even their owner can read them all.
MOUNT_PREFIX = "mount-"


class CopyOverlay:
    def __init__(self, base: Path, root: Path) -> None:
        self.base, self._root = base, root
        self._record = root.with_name("shared.json")
        self._whiteouts_left = root.with_name("whiteouts.json")
        self.refused_a_rename = False

    def shared(self) -> dict[str, int]:
        """Each shared folder, with about how many files it holds."""
        try:
            return dict(json.loads(self._record.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return {}

    def share(self, folders: dict[str, int]) -> None:
        if folders:
            replace_file(self._record, json.dumps(folders).encode())
        else:
            self._record.unlink(missing_ok=True)

    def is_shared(self, path: str) -> bool:
        return is_within(path, self.shared())

    def copy_up(self, paths: Collection[str]) -> None:
        """Gives the copy its own of these files, and of these folders without their contents."""
        for path in sorted({*paths, *(parent for each in paths for parent in parents(each))}):
            source, place = self.base / path, self._root / path
            if os.path.lexists(place) or not _is_folder(self.base, parent_of(path)):
                continue
            with writable(place.parent):
                if _is_folder(self.base, path):
                    place.mkdir()
                    shutil.copymode(source, place)
                else:
                    shutil.copy2(source, place, follow_symlinks=False)

    @contextmanager
    def mounting(self) -> Iterator[Layers | None]:
        """What one command needs to see the copy whole, if anything."""
        if not (shared := self.forget_the_deleted()):
            yield None
            return
        scratch = Path(tempfile.mkdtemp(prefix=MOUNT_PREFIX, dir=self._root.parent)).resolve()
        try:
            (scratch / "work").mkdir()
            mask = self._mask(scratch / "mask", shared)
            yield Layers([self.base.resolve(), mask], scratch / "work")
        finally:
            with suppress(OSError):  # The copy may be gone.
                remove(scratch)
                self.forget_the_deleted()

    def forget_the_deleted(self) -> dict[str, int]:
        """Stops sharing each folder that was deleted or replaced. Returns the rest."""
        shared = self.shared()
        kept = {path: files for path, files in shared.items() if self._shows_the_base(path)}
        if kept != shared:
            self.share(kept)
            for path in shared.keys() - kept.keys():
                for place in (path, *parents(path)):
                    if _is_folder(self._root, parent_of(place)) and _is_whiteout(
                        self._root / place
                    ):
                        (self._root / place).unlink()
        return kept

    def record_deletions(self) -> None:
        """Leaves no deletion to an overlay's own marks, which a backup cannot hold."""
        if any(_hides_something(self._root / p, self.base / p) for p in self.forget_the_deleted()):
            self.fill()
        self._remove_whiteouts()

    def fill(self) -> None:
        """Gives the copy files of its own for all that it shares. Safe to repeat after a crash."""
        if not self.shared():
            return
        draft = self._root.with_name("filling")
        with explaining("complete the working copy"), locked(draft.with_suffix(".lock")):
            whiteouts: list[Path] = []
            for path, files in self.forget_the_deleted().items():
                remove(draft)
                if not clone(self.base / path, draft, files=files):
                    raise XyglueError("Could not complete the working copy: permission denied.")
                whiteouts += _move_the_missing(draft, self._root / path)
            remove(draft)
            names = [str(whiteout.relative_to(self._root)) for whiteout in whiteouts]
            replace_file(self._whiteouts_left, json.dumps(names).encode())
            self.share({})
            self._remove_whiteouts()

    def _remove_whiteouts(self) -> None:
        """Until nothing is shared, they tell a deleted file from one that is still to come."""
        if not self._whiteouts_left.exists() or self.shared():
            return
        for path in json.loads(self._whiteouts_left.read_bytes()):
            if _is_folder(self._root, parent_of(path)) and _is_whiteout(self._root / path):
                with writable((self._root / path).parent):
                    (self._root / path).unlink()
        self._whiteouts_left.unlink(missing_ok=True)

    def _shows_the_base(self, folder: str) -> bool:
        for place in reversed([folder, *parents(folder)]):
            try:
                mode = (self._root / place).lstat().st_mode
            except PermissionError:  # Locked for now, and not deleted.
                return True
            except OSError:
                return False
            if not stat.S_ISDIR(mode) or _is_opaque(self._root / place):
                return False
        return True

    def _mask(self, mask: Path, shared: Collection[str]) -> Path:
        """A layer that hides the rest of the capture, so that a deleted file stays deleted."""
        on_the_way = {"", *(parent for path in shared for parent in parents(path))}
        for place in sorted(on_the_way):
            (mask / place).mkdir()
            for name in list_folder(self.base / place):
                path = f"{place}/{name}" if place else name
                if path not in shared and path not in on_the_way:
                    os.mknod(mask / path, stat.S_IFCHR, 0)
        return mask


def _hides_something(folder: Path, below: Path) -> bool:
    with suppress(PermissionError):
        for name, entry in list_folder(folder).items():
            if not entry.is_dir(follow_symlinks=False):
                hides = not entry.is_file(follow_symlinks=False) and _is_whiteout(folder / name)
            elif hides := _is_folder(below, name):
                hides = _is_opaque(folder / name) or _hides_something(folder / name, below / name)
            if hides:
                return True
    return False


def _move_the_missing(source: Path, folder: Path) -> list[Path]:
    """Returns the whiteouts that it met."""
    whiteouts = []
    source.chmod(0o700)
    with writable(folder):
        present = list_folder(folder)
        for name, entry in list_folder(source).items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if name not in present:
                move(source / name, folder / name)
            elif _is_whiteout(folder / name):
                whiteouts.append(folder / name)
            elif is_folder and _is_folder(folder, name) and not _is_opaque(folder / name):
                whiteouts += _move_the_missing(source / name, folder / name)
    return whiteouts


def _is_folder(root: Path, path: str) -> bool:
    """Reached by no link, since a command can put one anywhere."""
    try:
        return all(stat.S_ISDIR((root / p).lstat().st_mode) for p in (path, *parents(path)))
    except OSError:
        return False


def _is_whiteout(place: Path) -> bool:
    """An overlay's mark for a file that is deleted from the layers below."""
    return os.path.lexists(place) and stat.S_ISCHR(place.lstat().st_mode)


def _is_opaque(folder: Path) -> bool:
    """Whether it took the place of a folder of the layers below."""
    try:
        return os.getxattr(folder, "user.overlay.opaque", follow_symlinks=False) == b"y"
    except OSError:
        return False

"""Lets a copy share folders with the capture: the sandbox shows them through an overlay mount.

The copy itself is the upper layer. So it holds all that commands write, and outside the shared
folders it is an ordinary folder, which XYGLUE reads and writes directly.
"""

import fcntl
import json
import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xyglue_core.environment.access import Layers
from xyglue_core.errors import XyglueError
from xyglue_core.workspace.cloning import clone
from xyglue_core.workspace.files import (
    explaining,
    is_within,
    parents,
    remove,
    replace_file,
    writable,
)
from xyglue_core.workspace.scan import list_folder

# In place of a shared folder's path.
EVERYTHING = ""


class CopyOverlay:
    def __init__(self, base: Path, root: Path) -> None:
        self.base, self._root = base, root
        self._record = root.with_name("shared.json")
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
        shared = self.shared()
        return EVERYTHING in shared or is_within(path, shared)

    @contextmanager
    def editing(self, paths: Iterable[str], emptied: Iterable[str] = ()) -> Iterator[None]:
        """Inside, these paths and all that is directly in the `emptied` are really in the copy."""
        wanted = set(paths)
        for folder in emptied:
            if _is_folder(self.base, folder):
                wanted.update(f"{folder}/{name}" for name in list_folder(self.base / folder))
        wanted.update([parent for path in wanted for parent in parents(path)])
        copied = [path for path in sorted(wanted) if path and self._copy_up(path)]
        yield
        for path in copied:
            if _is_folder(self._root, _parent(path)) and not os.path.lexists(self._root / path):
                _white_out(self._root / path)

    @contextmanager
    def mounting(self) -> Iterator[Layers | None]:
        """What one command needs to see the copy whole, if anything."""
        if not (shared := self.forget_the_deleted()):
            yield None
            return
        scratch = Path(tempfile.mkdtemp(prefix="layers-", dir=self._root.parent)).resolve()
        try:
            (scratch / "work").mkdir()
            lower = [self.base.resolve()]
            if EVERYTHING not in shared:
                lower.append(self._mask(scratch / "mask", shared))
            yield Layers(lower, scratch / "work")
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
                    if _is_folder(self._root, _parent(place)) and _is_whiteout(self._root / place):
                        (self._root / place).unlink()
        return kept

    def fill(self) -> None:
        """Gives the copy files of its own for all that it shares. Safe to repeat after a crash."""
        if not self.shared():
            return
        draft = self._root.with_name("filling")
        with explaining("complete the working copy"), draft.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            whiteouts: list[Path] = []
            for path, files in self.forget_the_deleted().items():
                remove(draft)
                if not clone(self.base / path, draft, files=files):
                    raise XyglueError("Could not complete the working copy: permission denied.")
                whiteouts += _move_the_missing(draft, self._root / path)
            # Until now, they are what tells a deleted file from one that is still to come.
            self.share({})
            for whiteout in whiteouts:
                with writable(whiteout.parent):
                    whiteout.unlink()
            remove(draft)

    def _shows_the_base(self, folder: str) -> bool:
        places = filter(None, (folder, *parents(folder)))
        return _is_folder(self._root, folder) and not any(
            _is_opaque(self._root / place) for place in places
        )

    def _mask(self, mask: Path, shared: Collection[str]) -> Path:
        """A layer that hides the rest of the capture, so that a deleted file stays deleted."""
        on_the_way = {"", *(parent for path in shared for parent in parents(path))}
        for place in sorted(on_the_way):
            (mask / place).mkdir()
            for name in list_folder(self.base / place):
                path = f"{place}/{name}" if place else name
                if path not in shared and path not in on_the_way:
                    _white_out(mask / path)
        return mask

    def _copy_up(self, path: str) -> bool:
        """False if the capture has nothing there."""
        source, place = self.base / path, self._root / path
        in_both = all(_is_folder(root, _parent(path)) for root in (self.base, self._root))
        if not in_both or not os.path.lexists(source):
            return False
        if not os.path.lexists(place):
            with writable(place.parent):
                if stat.S_ISDIR(source.lstat().st_mode):
                    place.mkdir()
                    shutil.copymode(source, place)
                else:
                    shutil.copy2(source, place, follow_symlinks=False)
        return True


def _move_the_missing(source: Path, folder: Path) -> list[Path]:
    """Returns the whiteouts that it met."""
    whiteouts = []
    source.chmod(0o700)
    with writable(folder):
        present = list_folder(folder)
        for name, entry in list_folder(source).items():
            is_folder = entry.is_dir(follow_symlinks=False)
            if name not in present:
                # A folder's own entry for its parent changes too.
                mode = entry.stat().st_mode if is_folder and not os.access(entry, os.W_OK) else 0
                if mode:
                    (source / name).chmod(0o700)
                (source / name).rename(folder / name)
                if mode:
                    (folder / name).chmod(mode)
            elif _is_whiteout(folder / name):
                whiteouts.append(folder / name)
            elif is_folder and _is_folder(folder, name) and not _is_opaque(folder / name):
                whiteouts += _move_the_missing(source / name, folder / name)
    return whiteouts


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _is_folder(root: Path, path: str) -> bool:
    """Reached by no link, since a command can put one anywhere."""
    try:
        return all(stat.S_ISDIR((root / p).lstat().st_mode) for p in (path, *parents(path)))
    except OSError:
        return False


def _white_out(place: Path) -> None:
    """An overlay's mark for a file that is deleted from the layers below."""
    os.mknod(place, stat.S_IFCHR, 0)


def _is_whiteout(place: Path) -> bool:
    return os.path.lexists(place) and stat.S_ISCHR(place.lstat().st_mode)


def _is_opaque(folder: Path) -> bool:
    """Whether it took the place of a folder of the layers below."""
    try:
        return os.getxattr(folder, "user.overlay.opaque", follow_symlinks=False) == b"y"
    except OSError:
        return False

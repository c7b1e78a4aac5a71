"""Turns a folder into a checkpoint, reading only the files that changed since the last one."""

import marshal
import os
import stat
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from xyglue_core import limits
from xyglue_core.workspace import store
from xyglue_core.workspace.files import read_plain_file, replace_file
from xyglue_core.workspace.origin import Layout, Origin
from xyglue_core.workspace.scan import Found, list_folder, walk
from xyglue_core.workspace.store import Checkpoint, Notes

# Mode, change time, modification time, size and inode. No program can set the change time back.
Signature = tuple[int, int, int, int, int]


@dataclass
class Survey:
    """What is in a folder now, short of the files' content."""

    files: dict[str, Signature] = field(default_factory=dict)
    folders: dict[str, int] = field(default_factory=dict)
    disposable: list[str] = field(default_factory=list)  # bytecode, sockets and pipes
    notes: Notes = field(default_factory=Notes)


@dataclass
class Memory:
    """The last checkpoint of a folder, and how its files looked then."""

    checkpoint: Checkpoint = field(default_factory=lambda: Checkpoint(store.EMPTY, store.EMPTY))
    notes: bytes = Notes().encode()
    files: dict[str, Signature] = field(default_factory=dict)
    # A file changed at this tick of the clock could change again and look the same.
    surveyed_at: int = 0

    @classmethod
    def load(cls, path: Path) -> Self:
        checkpoint, *rest = marshal.loads(path.read_bytes())
        return cls(Checkpoint(*checkpoint), *rest)

    def save(self, path: Path) -> None:
        fields = (tuple(self.checkpoint), self.notes, self.files, self.surveyed_at)
        replace_file(path, marshal.dumps(fields))


def file_system_time(scratch: Path) -> int:
    """The time by the clock that stamps files, which is coarser than the system's."""
    scratch.touch()
    return scratch.stat().st_ctime_ns


def survey(folder: Path, layout: Layout, origin: Origin) -> Survey:
    dependency_folders = {dependencies.path for dependencies in origin.dependency_folders}

    def overrule(path: str, found: Found) -> Found:
        if path in dependency_folders:
            return Found.DEPENDENCIES
        # Dropping a marker file into a folder of the project must not hide what is in it.
        if found is not Found.FOLDER and (layout.files / path).is_dir():
            return Found.FOLDER
        return found

    result = Survey()
    files, notes, largest = result.files, result.notes, limits.MAX_CHECKPOINT_FILE_BYTES
    for found, path, entry in walk(
        folder, skip=set(origin.provided), overrule=overrule, lister=_list_own_folder
    ):
        try:
            info = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            continue
        mode = info.st_mode
        if found is Found.FILE:
            if info.st_size > largest:
                notes.oversized[path] = [info.st_size, info.st_mtime_ns]
            elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                files[path] = (mode, info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_ino)
            else:
                result.disposable.append(path)
        elif found is Found.FOLDER:
            result.folders[path] = mode
        elif found is not Found.CACHE:
            notes.opaque.append(path)
        elif entry.name == "__pycache__":
            result.disposable.append(path)

    occupied = {path.rpartition("/")[0] for path in (*files, *result.folders)}
    notes.empty_folders = sorted(result.folders.keys() - occupied)
    notes.opaque.sort()
    _note_modes(notes, {path: signature[0] for path, signature in files.items()} | result.folders)
    return result


def snapshot(folder: Path, now: Survey, last: Memory, layout: Layout, origin: Origin) -> Checkpoint:
    gone = last.files.keys() - now.files.keys()
    suspects = [
        path
        for path, signature in now.files.items()
        if signature != last.files.get(path) or signature[1] >= last.surveyed_at
    ]
    if not gone and not suspects and now.notes.encode() == last.notes:
        return last.checkpoint
    if not now.files and now.notes == Notes():
        return Checkpoint(store.EMPTY, store.EMPTY)
    originals = {(link.path, link.in_copy): link.original for link in origin.relinks}

    def edits() -> Iterator[bytes]:
        yield from map(store.drop, gone)
        for path in suspects:
            mode, location = now.files[path][0], f"{folder}/{path}"
            try:
                if stat.S_ISLNK(mode):
                    text = os.readlink(location)  # noqa: PTH115 - pathlib would tidy the text
                    content = os.fsencode(originals.get((path, text), text))
                else:
                    content = _read_own_file(location, mode)
            except FileNotFoundError:
                del now.files[path]
                yield store.drop(path)
            else:
                yield store.put(path, git_mode(mode), content)

    return layout.store.write(last.checkpoint.tree, edits(), now.notes)


def git_mode(mode: int) -> str:
    if stat.S_ISREG(mode):
        return store.RUNNABLE if mode & stat.S_IXUSR else store.PLAIN
    return store.LINK if stat.S_ISLNK(mode) else store.FOLDER


def _note_modes(notes: Notes, modes: dict[str, int]) -> None:
    usual: dict[str, int] = {}
    counts = Counter(modes.values())
    for mode in sorted(counts, key=lambda mode: (-counts[mode], mode)):
        usual.setdefault(git_mode(mode), mode)
    common = set(usual.values())
    notes.usual_modes = {kind: mode & 0o777 for kind, mode in usual.items()}
    notes.unusual_modes = {path: mode & 0o777 for path, mode in modes.items() if mode not in common}


def _list_own_folder(folder: str) -> dict[str, os.DirEntry[str]]:
    if not os.access(folder, os.R_OK | os.X_OK):
        Path(folder).chmod(Path(folder).stat().st_mode | 0o500)
    return list_folder(folder)


def _read_own_file(location: str, mode: int) -> bytes:
    try:
        return read_plain_file(location)
    except PermissionError:
        Path(location).chmod(mode | stat.S_IRUSR)
        try:
            return read_plain_file(location)
        finally:
            Path(location).chmod(mode)

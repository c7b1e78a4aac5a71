"""Turns a folder into a checkpoint, reading only the files that changed since the last one."""

import marshal
import os
import stat
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Self

from xyglue_core import limits
from xyglue_core.workspace import store
from xyglue_core.workspace.files import read_plain_file, replace_file
from xyglue_core.workspace.origin import Layout, Origin
from xyglue_core.workspace.scan import Found, classify_folder, is_history
from xyglue_core.workspace.store import Checkpoint, Notes

# Mode, change time, modification time, size and inode. No program can set the change time back.
Signature = tuple[int, int, int, int, int]
_SIGNATURE = attrgetter("st_mode", "st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


@dataclass
class FolderState:
    """What is in a folder now, short of the files' content."""

    files: dict[str, Signature] = field(default_factory=dict)
    folders: dict[str, int] = field(default_factory=dict)
    disposable: list[str] = field(default_factory=list)  # bytecode, sockets and pipes
    notes: Notes = field(default_factory=Notes)


@dataclass
class LastCheckpoint:
    """The last checkpoint of a folder, and how its files looked then."""

    checkpoint: Checkpoint = field(default_factory=lambda: Checkpoint(store.EMPTY, store.EMPTY))
    notes: bytes = Notes().encode()
    files: dict[str, Signature] = field(default_factory=dict)
    # A file changed at this tick of the clock could change again and look the same.
    read_at: int = 0

    @classmethod
    def load(cls, path: Path) -> Self:
        checkpoint, *rest = marshal.loads(path.read_bytes())
        return cls(Checkpoint(*checkpoint), *rest)

    def save(self, path: Path) -> None:
        fields = (tuple(self.checkpoint), self.notes, self.files, self.read_at)
        replace_file(path, marshal.dumps(fields))


def file_system_time(scratch: Path) -> int:
    """The time by the clock that stamps files, which is coarser than the system's."""
    scratch.touch()
    return scratch.stat().st_ctime_ns


def read_state(folder: Path, layout: Layout, origin: Origin) -> FolderState:
    """Every step waits for this, so it does the least that it can for an ordinary file."""
    dependency_folders = {dependencies.path for dependencies in origin.dependency_folders}
    result, provided, largest = (
        FolderState(),
        set(origin.provided),
        limits.MAX_CHECKPOINT_FILE_BYTES,
    )
    files, notes, is_plain = result.files, result.notes, stat.S_ISREG
    waiting = [("", _names_in(str(folder)))]
    while waiting:
        prefix, names = waiting.pop()
        before = len(files) + len(result.folders)
        for name, signature in _signatures(f"{folder}/{prefix}", names):
            path, mode = prefix + name, signature[0]
            if path in provided:
                continue
            if name[0] == "." and is_history(name):
                notes.opaque.append(path)
            elif (is_plain(mode) and signature[3] <= largest) or stat.S_ISLNK(mode):
                files[path] = signature
            elif is_plain(mode):
                notes.oversized[path] = [signature[3], signature[2]]
            elif not stat.S_ISDIR(mode):
                result.disposable.append(path)
            elif path in dependency_folders:
                notes.opaque.append(path)
            else:
                found = classify_folder(name, inside := _names_in(f"{folder}/{path}"))
                # Dropping a marker file into a folder of the project must not hide what is in it.
                if found is Found.FOLDER or (layout.files / path).is_dir():
                    result.folders[path] = os.lstat(f"{folder}/{path}").st_mode  # Now readable.
                    waiting.append((f"{path}/", inside))
                elif found is Found.DEPENDENCIES:
                    notes.opaque.append(path)
                elif name == "__pycache__":
                    result.disposable.append(path)
        if prefix and len(files) + len(result.folders) == before:
            notes.empty_folders.append(prefix[:-1])
    notes.empty_folders.sort()
    notes.opaque.sort()
    _note_modes(result)
    return result


def snapshot(
    folder: Path, now: FolderState, last: LastCheckpoint, layout: Layout, origin: Origin
) -> Checkpoint:
    gone = [path for path in last.files if path not in now.files]
    suspects = [
        path
        for path, signature in now.files.items()
        if signature != last.files.get(path) or signature[1] >= last.read_at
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


def _note_modes(now: FolderState) -> None:
    usual: dict[str, int] = {}
    counts = Counter(map(itemgetter(0), now.files.values())) + Counter(now.folders.values())
    for mode in sorted(counts, key=lambda mode: (-counts[mode], mode)):
        usual.setdefault(git_mode(mode), mode)
    now.notes.usual_modes = {kind: mode & 0o777 for kind, mode in usual.items()}
    if unusual := counts.keys() - usual.values():
        modes = {path: signature[0] for path, signature in now.files.items()} | now.folders
        now.notes.unusual_modes = {p: mode & 0o777 for p, mode in modes.items() if mode in unusual}


def _names_in(folder: str) -> list[str]:
    """A folder that its owner cannot read is made readable."""
    try:
        if not os.access(folder, os.R_OK | os.X_OK):
            Path(folder).chmod(Path(folder).stat().st_mode | 0o500)
        return os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


def _signatures(folder: str, names: list[str]) -> list[tuple[str, Signature]]:
    if not names:
        return []
    found, lstat = [], os.lstat
    # By descriptor, so that the system does not look the whole path up again for each entry.
    opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in names:
            try:
                found.append((name, _SIGNATURE(lstat(name, dir_fd=opened))))
            except FileNotFoundError:
                continue
    finally:
        os.close(opened)
    return found


def _read_own_file(location: str, mode: int) -> bytes:
    try:
        return read_plain_file(location)
    except PermissionError:
        Path(location).chmod(mode | stat.S_IRUSR)
        try:
            return read_plain_file(location)
        finally:
            Path(location).chmod(mode)

"""File operations that the rest of the package shares. Paths within a folder use `/`."""

import fcntl
import os
import shutil
import stat
import uuid
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xyglue_core.errors import XyglueError
from xyglue_core.leftovers import at_work


def parents(path: str) -> Iterator[str]:
    """The folders above a relative path, innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def is_within(path: str, places: Container[str]) -> bool:
    return path in places or any(parent in places for parent in parents(path))


def printable(path: str) -> str:
    """A path that JSON and databases accept: bytes that are not UTF-8 become `\\xe9`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def name_some(paths: list[str], most: int = 10) -> str:
    unshown = len(paths) - most
    return ", ".join(map(printable, paths[:most])) + (f" and {unshown} more" if unshown > 0 else "")


def read_plain_file(path: str | Path) -> bytes:
    """Reads without following a link or waiting on a pipe that has just taken the file's place."""
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as file:
        return file.read() or b""


def replace_file(path: Path, content: bytes, *, durable: bool = False) -> None:
    """A reader, or a crash, finds the old content or the new and nothing between."""
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
    with draft.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """Waits for its turn among threads and processes. The lock goes with a process that dies."""
    with file.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def writable(folder: Path) -> Iterator[None]:
    """For work inside a folder that its owner may not change."""
    if os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        yield
        return
    mode = folder.stat().st_mode
    folder.chmod(0o700)
    try:
        yield
    finally:
        folder.chmod(mode)


def move(source: Path, destination: Path) -> None:
    """Renames also a read-only folder, which a move changes, and also into one."""
    mode = source.lstat().st_mode
    is_locked = stat.S_ISDIR(mode) and not os.access(source, os.W_OK)
    if is_locked:
        source.chmod(0o700)
    with writable(destination.parent):
        source.rename(destination)
        if is_locked:
            destination.chmod(mode)


def inward_link(folder: Path, path: str, text: str) -> str | None:
    """For a link at `path` that leaves the folder and comes back, a text that stays inside."""
    parent = path.rpartition("/")[0]
    if os.path.normpath(Path(parent, text)).split("/")[0] not in ("", ".."):
        return None
    leads_to = Path(os.path.realpath(folder / parent / text))
    if not leads_to.is_relative_to(folder):
        # It may pass through the folder on its way out, as a link to `.venv/bin/python` does.
        leads_to = Path(os.path.normpath(folder / parent / text))
    if not leads_to.is_relative_to(folder):
        return None
    return os.path.relpath(leads_to, folder / parent)


def size_on_disk(folders: Iterable[Path]) -> int:
    """Of what exists and can be read. A file with several names counts for its share."""
    blocks, waiting = 0.0, list(map(os.fspath, folders))
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                info = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(info.st_mode):
                    waiting.append(entry.path)
                    blocks += info.st_blocks
                else:
                    blocks += info.st_blocks / max(info.st_nlink, 1)
    return int(blocks * 512)


def remove(path: Path) -> None:
    """Removes whatever is there, read-only folders included, and follows no link."""
    try:
        if not stat.S_ISDIR(path.lstat().st_mode):
            path.unlink()
            return
    except (FileNotFoundError, NotADirectoryError):
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(path)


@contextmanager
def explaining(action: str) -> Iterator[None]:
    """Marks work on a run's files, and turns a full disk and the like into one clear message."""
    try:
        with at_work():
            yield
    except OSError as error:
        where = f" ({printable(os.fsdecode(error.filename))})" if error.filename else ""
        raise XyglueError(f"Could not {action}: {error.strerror or error}{where}.") from error

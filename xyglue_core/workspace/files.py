"""File operations that the rest of the package shares. Paths within a folder use `/`."""

import os
import re
import shutil
import stat
import subprocess
import sys
import uuid
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from xyglue_core.errors import XyglueError
from xyglue_core.leftovers import at_work
from xyglue_core.text import decode


def parents(path: str) -> Iterator[str]:
    """The folders above a relative path, innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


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


def clone(source: Path, destination: Path) -> bool:
    """Copies a file or folder, sharing blocks where the file system can.

    Returns False if parts of it could not be read.
    """
    sharing = "-c" if sys.platform == "darwin" else "--reflink=auto"
    with at_work() as lock:
        finished = subprocess.run(
            ["cp", "-a", sharing, "--", source, destination],
            env={"PATH": os.defpath + os.pathsep + os.environ.get("PATH", ""), "LC_ALL": "C"},
            stdin=lock,
            capture_output=True,
        )
    complaints = decode(finished.stderr).splitlines()
    serious = [line for line in complaints if not line.endswith("Permission denied")]
    if finished.returncode and (serious or not complaints):
        reason = serious[0] if serious else "cp was stopped"
        raise XyglueError(f"Could not copy {printable(str(source))}: {reason}")
    return finished.returncode == 0


def size_on_disk(folders: Iterable[Path]) -> int:
    """Of what exists and can be read."""
    listed = subprocess.run(["du", "-sk", "--", *folders], capture_output=True).stdout
    return 1024 * sum(map(int, re.findall(rb"(?m)^(\d+)\t", listed)))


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

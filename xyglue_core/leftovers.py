"""Keeps track of what is at work on a run's files, so that a new owner can outwait or stop it.

Each piece of work locks a file and hands the lock down to its processes. The lock comes free when
the last of them has gone, whatever became of the process that started them.
"""

import fcntl
import os
import signal
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from io import FileIO
from pathlib import Path

_register: ContextVar[Path | None] = ContextVar("register", default=None)


@contextmanager
def registered_in(folder: Path) -> Iterator[None]:
    token = _register.set(folder)
    try:
        yield
    finally:
        _register.reset(token)


@contextmanager
def at_work() -> Iterator[FileIO]:
    """A locked file for a child process to inherit. Outside a run it is the null device."""
    folder = _register.get()
    if folder is None:
        with FileIO(os.devnull, "w") as nothing:
            yield nothing
        return
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / uuid.uuid4().hex
    with FileIO(file, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield lock
        finally:
            file.unlink(missing_ok=True)


def note_process_group(lock: FileIO, group: int) -> None:
    # On a full disk the group can still be waited for.
    with suppress(OSError):
        lock.write(f"{group} {this_boot()}".encode())


def any_left(folder: Path, *, kill: bool) -> bool:
    """Whether anything is still at work. `kill` stops the commands that run on this machine."""
    left = False
    for file in folder.glob("*"):
        with suppress(FileNotFoundError), file.open("r+") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                file.unlink()
            except BlockingIOError:
                left = True
                # The lock shows that the group lives, so its number has not been given out again.
                group, _, machine = lock.read().partition(" ")
                if kill and machine == this_boot():
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(int(group), signal.SIGKILL)
    return left


@cache
def this_boot() -> str:
    """Names the space in which process ids mean the same."""
    marks = [socket.gethostname()]
    with suppress(OSError):
        marks += [Path("/proc/sys/kernel/random/boot_id").read_text().strip()]
        marks += [str(Path("/proc/self/ns/pid").readlink())]
    return " ".join(marks)

"""Watches what one command takes of memory, processes and disk, and says when it is too much.

Control groups need rights that most users lack, and resource limits count the wrong things (address
space, or all of a user's processes). So the command's processes are measured as they run.
"""

import asyncio
import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ByteSize

from xyglue_core.environment.settings import CommandSettings

if TYPE_CHECKING:
    from psutil import Process

_LOOK_SECONDS = 0.1
# Searching the folders for what was written takes at most this share of the time.
_SEARCH_SHARE = 0.01
# Files' times come from a coarser clock.
_CLOCK_SLACK_SECONDS = 0.02
_IN_MEMORY = ("tmp", "var/tmp", "dev", "dev/shm")
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Watch:
    """`folders` are those that the command can write to. `breach` is set once, to the message."""

    def __init__(self, settings: CommandSettings, folders: Sequence[Path]) -> None:
        self._settings, self._folders = settings, folders
        self._loop = asyncio.get_running_loop()
        self.breach: asyncio.Future[str] = self._loop.create_future()
        self._began = time.time() - _CLOCK_SLACK_SECONDS
        self._free_before = _free_space(folders)
        self._next_search = time.monotonic() + 1
        self._ended = threading.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._members: dict[int, Process] = {}
        self._others: set[int] = set()

    @property
    def backstop(self) -> str:
        """Shell lines that have the kernel hold a command which outruns the watch."""
        try:
            with open("/proc/loadavg", "rb") as load:  # noqa: PTH123
                running = int(load.read().split()[3].partition(b"/")[2])
        except (OSError, IndexError, ValueError):
            return ""
        # The kernel counts all of the user's threads, so leave room for those of other commands.
        most = running + self._settings.max_processes + CommandSettings.max_processes
        # bash and dash spell the option differently.
        return (
            f"{{ echo 1000 >/proc/self/oom_score_adj; ulimit -u {most} || ulimit -p {most}; }} "
            "2>/dev/null\n"
        )

    def start(self, leader: int) -> None:
        """Most commands end before the first look, and so cost nothing."""
        thread = threading.Thread(target=self._keep_looking, args=[leader], daemon=True)
        self._timer = self._loop.call_later(_LOOK_SECONDS, thread.start)

    def stop(self) -> None:
        self._ended.set()
        if self._timer:
            self._timer.cancel()

    async def verdict(self) -> str:
        """After the end: the limit that was passed, if any. What is on the disk stays there."""
        if self.breach.done():
            return self.breach.result()
        if self._disk_is_suspect():
            return await asyncio.to_thread(self._over_disk, 0)
        return ""

    def _keep_looking(self, leader: int) -> None:
        while not (message := self._look(leader)):
            if self._ended.wait(_LOOK_SECONDS):
                return
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self.breach.set_result, message)

    def _look(self, leader: int) -> str:
        import psutil

        self._find_members(leader)
        tasks = resident = 0
        for process in self._members.values():
            with suppress(psutil.Error):
                tasks += max(process.num_threads(), 1)
                resident += process.memory_info().rss
        if tasks > (most := self._settings.max_processes):
            return _stopped(f"had more than {most:,} processes and threads", "max_processes")

        scratch = self._scratch_bytes()
        most = self._settings.max_memory or default_max_memory()
        if resident + scratch > most and self._own_memory() + scratch > most:
            return _stopped(f"took more than {_size(most)} of memory", "max_memory")
        is_due = time.monotonic() > self._next_search
        if is_due or scratch > self._settings.max_disk or self._disk_is_suspect():
            return self._over_disk(scratch)
        return ""

    def _find_members(self, leader: int) -> None:
        """Those of the leader's session, and their descendants, wherever these go."""
        import psutil

        alive = set(psutil.pids())
        self._others &= alive
        self._members = {pid: p for pid, p in self._members.items() if pid in alive}
        children: dict[int, list[Process]] = {}
        for pid in alive - self._others - self._members.keys():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if os.getsid(pid) == leader:
                    self._members[pid] = process
                else:
                    children.setdefault(process.ppid(), []).append(process)
        parents = list(self._members)
        for parent in parents:
            for child in children.pop(parent, ()):
                self._members[child.pid] = child
                parents.append(child.pid)
        self._others.update(child.pid for rest in children.values() for child in rest)

    def _own_memory(self) -> int:
        """Slower, but counts a page that processes share only once."""
        import psutil

        total = 0
        for process in self._members.values():
            with suppress(psutil.Error):
                try:
                    info = process.memory_full_info()
                except psutil.AccessDenied:
                    total += process.memory_info().rss
                else:
                    total += getattr(info, "pss", info.uss)
        return total

    def _scratch_bytes(self) -> int:
        """What is in a sandbox's own /tmp, which is held in memory."""
        for pid in self._members:
            with suppress(OSError):
                root = Path(f"/proc/{pid}/root")
                if not root.samefile("/"):
                    places = {(root / name).stat().st_dev: root / name for name in _IN_MEMORY}
                    shared = {Path("/").stat().st_dev, *self._free_before}
                    usage = (os.statvfs(places[device]) for device in places.keys() - shared)
                    return sum((u.f_blocks - u.f_bfree) * u.f_frsize for u in usage)
        return 0

    def _disk_limit(self, free: Iterable[int]) -> int:
        """A command may also not take more than nine tenths of the room that there was."""
        return min([self._settings.max_disk, *(max(9 * room, 10**6) for room in free)])

    def _disk_is_suspect(self) -> bool:
        free = _free_space(self._folders)
        lost = sum(max(self._free_before.get(disk, 0) - room, 0) for disk, room in free.items())
        # Others may have freed space meanwhile.
        return lost > self._disk_limit(free.values()) / 2

    def _over_disk(self, scratch: int) -> str:
        began = time.monotonic()
        written = {
            (file.st_dev, file.st_ino): file.st_blocks * 512
            for file in (*_files_in(self._folders), *self._deleted_files())
            if file.st_ctime >= self._began
        }
        self._next_search = began + max(1, (time.monotonic() - began) / _SEARCH_SHARE)
        total = sum(written.values())
        if total + scratch > (most := self._settings.max_disk):
            return _stopped(f"wrote more than {_size(most)} to disk", "max_disk")
        if total > self._disk_limit(_free_space(self._folders).values()):
            return (
                f"The command was stopped: it wrote {_size(total)}, nine tenths of the free disk "
                "space, which is the limit whatever `max_disk` says."
            )
        return ""

    def _deleted_files(self) -> Iterator[os.stat_result]:
        """They take space for as long as they are open."""
        for pid in list(self._members):
            with suppress(OSError):
                for link in Path(f"/proc/{pid}/fd").iterdir():
                    with suppress(OSError):
                        file = link.stat()
                        if not file.st_nlink and file.st_dev in self._free_before:
                            yield file


@cache
def default_max_memory() -> int:
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for name in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(name).read_text()))
    return min(sizes) * 3 // 4


def _free_space(folders: Iterable[Path]) -> dict[int, int]:
    free = {}
    for folder in folders:
        with suppress(OSError):
            if (disk := folder.stat().st_dev) not in free:
                usage = os.statvfs(folder)
                free[disk] = usage.f_bavail * usage.f_frsize
    return free


def _files_in(folders: Iterable[Path]) -> Iterator[os.stat_result]:
    waiting = [str(folder) for folder in folders]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    yield entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)


def _size(count: int) -> str:
    return ByteSize(count).human_readable(decimal=True).replace(".0", "")


def _stopped(did: str, setting: str) -> str:
    return f"The command was stopped: it {did}. The limit is `{setting}` in config.toml."

"""The copies that a proof's experiments run in. One that has been used is reset for the next."""

import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass

from xyglue_core.workspace.copy import Sharing, WorkingCopy
from xyglue_core.workspace.files import explaining, remove
from xyglue_core.workspace.origin import Origin
from xyglue_core.workspace.snapshot import file_system_time
from xyglue_core.workspace.stamps import Stamps, newest, reset, stamps_of
from xyglue_core.workspace.workspace import Workspace

PREFIX = "proof-"
_LONGEST_TICK_SECONDS = 0.02


@dataclass
class Copy:
    """With no `stamps`, it cannot be reset."""

    files: WorkingCopy
    origin: Origin
    relocated: list[str]
    shared: dict[str, int]
    stamps: Stamps | None


class Copies:
    """Its methods block, and may be called from several threads."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._idle: list[Copy] = []
        self._lock = threading.Lock()
        self._left_by_a_crash = workspace.copies_named(PREFIX)

    def take(self, *, to_keep: bool, shares: Sharing | None = None) -> Copy:
        """As the capture is. Keep one only if no process of a command can outlive the command."""
        shared = self._workspace.copy(PREFIX).to_share(shares, nested=True)
        with self._lock:
            stale, self._left_by_a_crash = self._left_by_a_crash, []
            if copy := next((each for each in self._idle if each.shared == shared), None):
                self._idle.remove(copy)
        for files in stale:
            files.remove()
        origin = self._workspace.origin()
        if copy and not (copy.origin == origin and self._reset(copy)):
            copy.files.remove()
            copy = None
        if copy is None:
            files = self._workspace.copy(PREFIX + uuid.uuid4().hex[:12])
            try:
                copy = Copy(files, origin, files.clone(shares, nested=True), shared, None)
            except BaseException:
                files.remove()
                raise
            with suppress(OSError):
                copy.stamps = stamps_of(files.path) if to_keep else None
        if not (to_keep and copy.stamps and self._has_the_clock_moved_on(copy.files, copy.stamps)):
            copy.stamps = None
        return copy

    def give_back(self, copy: Copy) -> None:
        if copy.stamps is None or copy.files.overlay.shared() != copy.shared:
            copy.files.remove()
        else:
            with self._lock:
                self._idle.append(copy)

    def close(self, most: int | None = None) -> None:
        """Gives up the idle copies. Those of a capture that is worth a spare are set aside."""
        with self._lock:
            idle = self._idle[:most]
            del self._idle[:most]
        for copy in idle:
            is_wanted = self._workspace.is_reused and copy.origin == self._workspace.origin()
            if is_wanted and self._reset(copy):
                copy.files.set_aside(copy.relocated)
            else:
                copy.files.remove()

    def _reset(self, copy: Copy) -> bool:
        assert copy.stamps
        files, source = copy.files, self._workspace.origin_path
        # A command may have left it in any state, such as unreadable.
        with explaining("reset a copy for the proof"), suppress(OSError):
            remove(files.home)
            files.home.mkdir(mode=0o700)
            return reset(files.path, source, copy.stamps, copy.relocated)
        return False

    @staticmethod
    def _has_the_clock_moved_on(files: WorkingCopy, stamps: Stamps) -> bool:
        """A file that changed in the tick in which it was made would keep its stamp."""
        made, deadline = newest(stamps), time.monotonic() + _LONGEST_TICK_SECONDS
        while file_system_time(files.path.with_name("clock")) <= made:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.001)
        return True

"""Shows a command the folders that its copy shares, and notices when that gets in its way."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from xyglue_core.environment.access import Layers, Network, Overlay, Sandbox
from xyglue_core.environment.sandbox import why_no_overlays

_REFUSED_RENAME = re.compile(rb"(?i)cross-device|EXDEV|different disk drive")
_LONGEST_REFUSAL_BYTES = 32
_RUN_IT_AGAIN = "XYGLUE: if that was a failure to rename a folder, it will work now."


def can_mount(overlay: Overlay | None, sandbox: Sandbox | None) -> bool:
    if not (overlay and sandbox):
        return False
    # The folder of all workspaces, so that a server asks only once.
    return not why_no_overlays(sandbox, overlay.base.parents[1])


async def fill(overlay: Overlay | None) -> None:
    if overlay and overlay.shared():
        await asyncio.to_thread(overlay.fill)


class Mounted:
    """One command's overlay. It has no `layers` if the copy shares nothing."""

    def __init__(self, overlay: Overlay | None = None, layers: Layers | None = None) -> None:
        self._overlay, self.layers = overlay, layers
        self._last_heard, self._is_refused = b"", False

    def hear(self, data: bytes) -> None:
        if self.layers and not self._is_refused:
            heard = self._last_heard + data
            self._is_refused = _REFUSED_RENAME.search(heard) is not None
            self._last_heard = heard[-_LONGEST_REFUSAL_BYTES:]

    async def finish(self) -> list[str]:
        """Once the command has ended. Gives notes for its output."""
        if not (self._overlay and self._is_refused):
            return []
        await fill(self._overlay)
        self._overlay.refused_a_rename = True
        return [_RUN_IT_AGAIN]


@asynccontextmanager
async def mounting(
    overlay: Overlay | None, sandbox: Sandbox | None, network: Network
) -> AsyncIterator[Mounted]:
    if not overlay or not overlay.shared():
        yield Mounted()
        return
    # Installers rename folders, and the proxy reads the project's settings from outside.
    if network or not await asyncio.to_thread(can_mount, overlay, sandbox):
        await fill(overlay)
    with overlay.mounting() as layers:
        yield Mounted(overlay, layers)

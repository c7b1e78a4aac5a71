"""What the file tools share."""

import asyncio
import os
import stat
import threading
from abc import abstractmethod
from pathlib import Path
from typing import Any, BinaryIO

from xyglue_core.errors import ToolError
from xyglue_core.limits import MAX_CHECKPOINT_FILE_BYTES
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.context import tool_context
from xyglue_core.tools.paths import resolve_for

MAX_RESULT_CHARACTERS = 40_000
_SNIFFED_BYTES = 8_000


class FileTool(Tool):
    """Resolves the call's `path`, then works on it in a thread."""

    reach = "files"
    idempotent = True
    writes_files = False

    @abstractmethod
    def work(self, path: Path, params: dict[str, Any], stop: threading.Event) -> str:
        """Long work should end early once `stop` is set."""

    async def execute(self, params: dict[str, Any]) -> ToolResult:
        named = params.get("path", ".")
        environment = tool_context().shell
        stop = threading.Event()
        try:
            output = await asyncio.to_thread(
                lambda: self.work(resolve_for(self, environment, named), params, stop)
            )
        except OSError as error:
            return ToolResult.fail(
                f"{error.strerror or error}: '{named}'", exception=type(error).__name__
            )
        finally:
            stop.set()
        return ToolResult.ok(output)


def read_bytes(path: Path) -> bytes:
    with _open_regular(path, os.O_RDONLY, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_CHECKPOINT_FILE_BYTES:
            megabytes = MAX_CHECKPOINT_FILE_BYTES // 2**20
            raise ToolError(f"'{path.name}' is over {megabytes} MB, too large for file tools.")
        return file.read()


def read_text_bytes(path: Path) -> bytes:
    data = read_bytes(path)
    if b"\0" in data[:_SNIFFED_BYTES]:
        raise ToolError(f"'{path.name}' is binary or UTF-16, not text that file tools can handle.")
    return data


def write_bytes(path: Path, data: bytes) -> None:
    with _open_regular(path, os.O_WRONLY | os.O_CREAT, "wb") as file:
        file.write(data)
        file.truncate()


def _open_regular(path: Path, flags: int, mode: Any) -> BinaryIO:
    # Without O_NONBLOCK, opening a FIFO waits for ever.
    descriptor = os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW, 0o666)
    kind = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(kind):
        os.close(descriptor)
        what = "a folder; use list_dir" if stat.S_ISDIR(kind) else "not a regular file"
        raise ToolError(f"'{path.name}' is {what}.")
    file: BinaryIO = os.fdopen(descriptor, mode)
    return file

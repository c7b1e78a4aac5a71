"""What the file tools share."""

import asyncio
import os
import stat
import threading
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from xyglue_core.environment.environment import Environment
from xyglue_core.errors import ToolError
from xyglue_core.limits import MAX_CHECKPOINT_FILE_BYTES
from xyglue_core.text import decode, encoding_of
from xyglue_core.tools.base import Tool, ToolResult
from xyglue_core.tools.context import tool_context
from xyglue_core.tools.lookalikes import difference
from xyglue_core.tools.paths import look_alike_of, resolve_for
from xyglue_core.workspace.files import printable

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
                lambda: self.work(self._real_path(environment, named), params, stop)
            )
        except OSError as error:
            said = f"{error.strerror or error}: '{named}'"
            if isinstance(error, FileNotFoundError):
                said += await asyncio.to_thread(self._nearest, environment, named)
            return ToolResult.fail(said, exception=type(error).__name__)
        finally:
            stop.set()
        return ToolResult.ok(output)

    def _real_path(self, environment: Environment, named: str) -> Path:
        path = resolve_for(self, environment, named)
        if environment.overlay and environment.below(path):
            environment.overlay.fill()
            return resolve_for(self, environment, named)
        return path

    def _nearest(self, environment: Environment, named: str) -> str:
        with suppress(ToolError):
            missing = resolve_for(self, environment, named.strip().replace("\\", "/"))
            if found := missing if missing.exists() else look_alike_of(missing, typos=True):
                name = printable(os.path.relpath(found, environment.folder))
                return f"\nDid you mean '{name}'?{difference(name, named)}"
        return (
            "\n`path` takes no glob. Use find_files, or the `glob` of grep." if "*" in named else ""
        )


def read_bytes(path: Path) -> bytes:
    with _open_regular(path, os.O_RDONLY, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_CHECKPOINT_FILE_BYTES:
            megabytes = MAX_CHECKPOINT_FILE_BYTES // 2**20
            raise ToolError(f"'{path.name}' is over {megabytes} MB, too large for file tools.")
        return file.read()


class NotText(ToolError):
    def __init__(self, path: Path, data: bytes) -> None:
        super().__init__(f"'{path.name}' is binary, not text that file tools can handle.")
        self.data = data


def read_as_utf8(path: Path) -> tuple[bytes, str]:
    """The file with its BOM, and the encoding for `write_as`. Only UTF-16 is converted."""
    data, encoding = read_bytes(path), "utf-8"
    if (announced := encoding_of(data)) != encoding:
        with suppress(UnicodeDecodeError):
            data, encoding = data.decode(announced).encode(), announced
    if b"\0" in data[:_SNIFFED_BYTES]:
        raise NotText(path, data)
    return data, encoding


def read_text(path: Path) -> str:
    return decode(read_as_utf8(path)[0])


def write_as(path: Path, data: bytes, encoding: str) -> None:
    data = data if encoding == "utf-8" else data.decode().encode(encoding)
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

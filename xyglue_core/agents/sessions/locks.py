"""Locking a session against other processes, and finishing a write before letting go."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from xyglue_core.errors import SetupError

T = TypeVar("T")
POLL_SECONDS = 0.02

_lines: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


def in_line(session: object) -> asyncio.Lock:
    """Keeps one event loop's prompts in the order they were made, which polling would not."""
    return _lines.setdefault((asyncio.get_running_loop(), session), asyncio.Lock())


@asynccontextmanager
async def locked(file: Path) -> AsyncIterator[None]:
    """The system frees the lock however the process ends, so none has to expire."""
    from filelock import FileLock, Timeout

    lock = FileLock(file, thread_local=False)
    while not lock.is_locked:
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            await asyncio.sleep(POLL_SECONDS)
        except OSError as error:
            raise SetupError(f"Sessions cannot be kept in {file.parent}: {error}") from None
    try:
        yield
    finally:
        lock.release()


async def to_the_end(work: Callable[[], T], thread: Executor | None = None) -> T:
    """Run in a thread. Cancellation waits for it, or it could write into the next owner's turn."""
    future = asyncio.get_running_loop().run_in_executor(thread, work)
    try:
        return await asyncio.shield(future)
    finally:
        while not future.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([future])

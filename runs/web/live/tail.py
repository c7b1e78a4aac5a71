"""Wakes readers when the journal may have changed. Each then reads on from its own place.

A wake-up carries no data, so none can be dropped or repeated, and a slow reader simply gets a
larger batch. A channel layer would not do: it is blind to other processes, and drops messages.
"""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Self, TypeVar

from django.db import connection
from django.urls import get_script_prefix, set_script_prefix

from runs.journal.store import events_written
from runs.journal.thread import reconnecting

T = TypeVar("T")

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.04
# A process that dies writes nothing, so readers also look unprompted.
_LONGEST_WAIT_SECONDS = 1.0

# Not the journal's own thread: drawing a page must never hold up a run.
_READERS = ThreadPoolExecutor(max_workers=2, thread_name_prefix="xyglue-reader")

_watches: set["JournalWatch"] = set()
_lock = threading.Lock()
_stop_polling = threading.Event()


async def read(work: Callable[[], T]) -> T:
    prefix = get_script_prefix()

    def for_this_reader() -> T:
        # Links are drawn under the path of the session that asked.
        set_script_prefix(prefix)
        return work()

    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_READERS, reconnecting()(for_this_reader))


async def streamed(parts: Iterator[str]) -> AsyncIterator[str]:
    """Django would read all of a plain iterator into memory before sending any of it."""
    while (part := await read(lambda: next(parts, None))) is not None:
        yield part


class JournalWatch:
    """Of one run, or of all. Enter it before the first read, so that no commit falls between."""

    def __init__(self, run_id: str | None = None) -> None:
        self.run_id = run_id
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()

    def __enter__(self) -> Self:
        global _stop_polling
        with _lock:
            if not _watches:
                events_written.connect(_on_commit)
                _stop_polling = threading.Event()
                threading.Thread(
                    target=_follow_other_processes, args=[_stop_polling], daemon=True
                ).start()
            _watches.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        with _lock:
            _watches.discard(self)
            if not _watches:
                _stop_polling.set()

    async def changed(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                await self._woken.wait()
        self._woken.clear()

    def wake(self) -> None:
        # The server's loop closes before the worker's last commits.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._woken.set)


def _on_commit(run_id: str | None = None, **_: object) -> None:
    with _lock:
        watches = list(_watches)
    for watch in watches:
        if run_id is None or watch.run_id in (None, run_id):
            watch.wake()


def _follow_other_processes(stop: threading.Event) -> None:
    """For as long as anyone watches. While it fails, readers are up to a second late."""
    while not stop.is_set():
        try:
            (_listen if connection.vendor == "postgresql" else _poll)(stop)
        except Exception:
            logger.warning("Other processes' commits cannot be followed.", exc_info=True)
            stop.wait(_LONGEST_WAIT_SECONDS)
        finally:
            connection.close()


def _listen(stop: threading.Event) -> None:
    with connection.cursor() as cursor:
        cursor.execute("LISTEN xyglue_runs")
    # Something may have been committed before this began to listen.
    _on_commit()
    while not stop.is_set():
        for notice in connection.connection.notifies(timeout=_LONGEST_WAIT_SECONDS):
            _on_commit(notice.payload)


def _poll(stop: threading.Event) -> None:
    seen = None
    while not stop.wait(_POLL_SECONDS):
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA data_version")
            version = cursor.fetchone()
        if version != seen:
            seen = version
            _on_commit()

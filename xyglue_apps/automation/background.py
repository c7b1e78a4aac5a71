"""An event loop for the model's turns and for Telegram. It starts with its first task."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from django.db import Error, connection

P = ParamSpec("P")
T = TypeVar("T")

_STOP_TIMEOUT_SECONDS = 8.0
# Not the journal's thread: a command that cancels a run waits for that very thread.
_THREADS = ThreadPoolExecutor(max_workers=2, thread_name_prefix="xyglue-assistant")

_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()
_tasks: set[asyncio.Task[None]] = set()


def start(work: Coroutine[Any, Any, None], name: str) -> None:
    global _loop
    with _starting:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="xyglue-away", daemon=True).start()
    _loop.call_soon_threadsafe(_keep, work, name)


def stop(name: str | None = None) -> None:
    """Cancel the tasks of that name, or all, and wait for them to end."""
    if _loop is not None:
        asyncio.run_coroutine_threadsafe(_cancel(name), _loop).result()


async def on_a_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    def call() -> T:
        try:
            return work(*args, **kwargs)
        except Error:
            # The next call connects anew.
            connection.close()
            raise

    return await asyncio.get_running_loop().run_in_executor(_THREADS, call)


def _keep(work: Coroutine[Any, Any, None], name: str) -> None:
    task = asyncio.create_task(work, name=name)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)


async def _cancel(name: str | None) -> None:
    if chosen := [task for task in _tasks if name in (None, task.get_name())]:
        for task in chosen:
            task.cancel()
        await asyncio.wait(chosen, timeout=_STOP_TIMEOUT_SECONDS)

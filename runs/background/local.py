"""Carries runs on in this process."""

import asyncio
import logging
import threading
from collections.abc import Coroutine
from typing import Any

from runs.runner.advance import advance
from runs.runtime import Runtime

logger = logging.getLogger(__name__)

_STOP_SECONDS = 8.0


class Worker:
    """Has an event loop of its own, so that a busy run never holds up a page."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._tasks: dict[asyncio.Task[None], str] = {}
        self._is_stopping = False
        threading.Thread(target=self._loop.run_forever, name="xyglue-worker", daemon=True).start()

    @property
    def run_ids(self) -> set[str]:
        """Those that run here, and those that wait their turn."""
        return set(self._tasks.copy().values())

    def enqueue(self, run_id: str, runtime: Runtime) -> None:
        self.start(advance(run_id, runtime), run_id)

    def start(self, work: Coroutine[Any, Any, None], run_id: str = "") -> None:
        self._loop.call_soon_threadsafe(self._start, work, run_id)

    def stop(self) -> None:
        """Stop every run's commands, and leave the runs resumable."""
        asyncio.run_coroutine_threadsafe(self._interrupt(), self._loop).result()

    def _start(self, work: Coroutine[Any, Any, None], run_id: str) -> None:
        if self._is_stopping:
            work.close()
            return
        task = self._loop.create_task(work)
        self._tasks[task] = run_id
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        del self._tasks[task]
        if not task.cancelled() and task.exception():
            logger.error("A run could not be carried on.", exc_info=task.exception())

    async def _interrupt(self) -> None:
        self._is_stopping = True
        # A library may lose a cancellation. What outlasts a second one ends with the process.
        for _ in range(2):
            for task in self._tasks:
                task.cancel()
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=_STOP_SECONDS)
        self._is_stopping = False

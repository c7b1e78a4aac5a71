"""Gets control back from a tool that blocks the event loop, or will not be cancelled.

Tools stay on their caller's loop, because they share its locks, queues and connections.
"""

import asyncio
import contextvars
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any, Generic, TypeVar

from xyglue_core.time_limit import TimeLimit

T = TypeVar("T")

# Blocking the loop for less than this, as time runs out, is an ordinary timeout.
_BLOCKING_SECONDS = 0.5
_CLEAN_UP_SECONDS = 2.0

# The tools that the main thread is inside, and from when each counts as blocking.
_inside: dict["Watchdog[Any]", float] = {}


class Blocked(BaseException):
    """Not an Exception, which the tool might swallow."""


class Watchdog(Generic[T]):
    """Awaits `work`. Raises Blocked, with itself as the argument, if that blocks past its time."""

    def __init__(self, work: Awaitable[T], limit: TimeLimit) -> None:
        self._work = _awaited(work)
        self._limit = limit
        self._last_chance: asyncio.TimerHandle | None = None
        self._given_up = False

    def __await__(self) -> Generator[Any, Any, T]:
        thrown: BaseException | None = None
        try:
            while True:
                try:
                    waiting_for = self._resume(thrown)
                except StopIteration as done:
                    return done.value  # type: ignore[no-any-return]
                if self._limit.ran_out and not self._last_chance:
                    self._last_chance = asyncio.get_running_loop().call_later(
                        _CLEAN_UP_SECONDS, self._give_up, asyncio.current_task()
                    )
                try:
                    thrown = yield waiting_for
                except BaseException as error:
                    thrown = error
                    if self._given_up and (task := asyncio.current_task()):
                        task.uncancel()
                        raise
        finally:
            if self._last_chance:
                self._last_chance.cancel()
            with suppress(RuntimeError):
                self._work.close()

    def _resume(self, thrown: BaseException | None) -> Any:
        blocks_from = max(self._limit.deadline, time.monotonic() + _BLOCKING_SECONDS)
        with self._limit.blocking_the_loop():
            try:
                if threading.current_thread() is threading.main_thread():
                    _start_watching()
                    _inside[self] = blocks_from
                return self._work.throw(thrown) if thrown else self._work.send(None)
            finally:
                _inside.pop(self, None)
                if time.monotonic() > blocks_from:
                    raise Blocked(self)

    def _give_up(self, task: asyncio.Task[Any] | None) -> None:
        self._given_up = True
        if task:
            task.cancel()


async def _awaited(work: Awaitable[T]) -> T:
    return await work


def _blocking() -> "Watchdog[Any] | None":
    return next((watchdog for watchdog, at in list(_inside.items()) if time.monotonic() > at), None)


@cache
def _start_watching() -> None:
    """Only a signal breaks into a sleep or a read. This one does nothing by default."""

    def interrupt(*_: object) -> None:
        if watchdog := _blocking():
            raise Blocked(watchdog)

    def watch(thread: int) -> None:
        while True:
            time.sleep(_BLOCKING_SECONDS)
            if _blocking():
                signal.pthread_kill(thread, signal.SIGURG)

    if signal.getsignal(signal.SIGURG) == signal.SIG_DFL:
        signal.signal(signal.SIGURG, interrupt)
        main = [threading.get_ident()]
        threading.Thread(target=watch, args=main, name="xyglue-watchdog", daemon=True).start()


async def in_own_thread(function: Callable[..., T], /, **arguments: Any) -> T:
    """One that never returns takes no thread from other runs, and lets the process exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def call() -> None:
        try:
            outcome.set_result(function(**arguments))
        except StopIteration as error:  # A future cannot carry it.
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[call], daemon=True).start()
    return await asyncio.wrap_future(outcome)

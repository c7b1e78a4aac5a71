"""A time limit that does not count the time for which someone else held the event loop."""

import asyncio
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

_NOTICEABLE_SECONDS = 0.05


class _Stalls(threading.local):
    seconds = 0.0


_stalls = _Stalls()


class TimeLimit:
    """Like `asyncio.timeout`: raises TimeoutError from the block once its time is up."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._limit = asyncio.timeout(None)

    async def __aenter__(self) -> Self:
        await self._limit.__aenter__()
        self._ends_at = time.monotonic() + self._seconds - _stalls.seconds
        self._timer = asyncio.get_running_loop().call_later(self._seconds, self._look)
        return self

    async def __aexit__(self, *ending: Any) -> None:
        self._timer.cancel()
        await self._limit.__aexit__(*ending)

    @property
    def deadline(self) -> float:
        return self._ends_at + _stalls.seconds

    @property
    def ran_out(self) -> bool:
        return self._limit.expired()

    @contextmanager
    def blocking_the_loop(self) -> Iterator[None]:
        """The time inside counts against this limit, and against no other."""
        began, before = time.monotonic(), _stalls.seconds
        try:
            yield
        finally:
            if (held := time.monotonic() - began) > _NOTICEABLE_SECONDS:
                _stalls.seconds = before + held
                self._ends_at -= held

    def _look(self) -> None:
        loop = asyncio.get_running_loop()
        if (left := self.deadline - time.monotonic()) > 0:
            self._timer = loop.call_later(left, self._look)
        else:
            self._limit.reschedule(loop.time())

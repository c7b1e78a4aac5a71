"""Holds back the runs past a process's limit, and lets them in in the order they came."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from contextvars import ContextVar

_POLL_SECONDS = 0.5
# However long the line, it makes no more queries a second than this.
_POLLS_A_SECOND = 50

_lock = threading.Lock()
_working: set[Future[None]] = set()
_waiting: deque[tuple[Future[None], int]] = deque()
_has_a_turn = ContextVar("has_a_turn", default=False)


@asynccontextmanager
async def turn(limit: int, still_waits: Callable[[], Awaitable[bool]]) -> AsyncIterator[bool]:
    """True once it is this run's turn; false if it was cancelled or taken elsewhere before."""
    if _has_a_turn.get():
        # A run that a tool started would otherwise wait for the very run that waits for it.
        yield True
        return
    ticket: Future[None] = Future()
    with _lock:
        _waiting.append((ticket, limit))
        _admit()
    token = _has_a_turn.set(True)
    try:
        yield ticket.done() or await _wait_for(ticket, still_waits)
    finally:
        _has_a_turn.reset(token)
        with _lock:
            _working.discard(ticket)
            if not ticket.done():
                _waiting.remove((ticket, limit))
            _admit()


def poll_seconds() -> float:
    """How often a running run may ask whether it should stop, so that all together ask little."""
    return max(0.1, len(_working) / (2 * _POLLS_A_SECOND))


async def _wait_for(ticket: Future[None], still_waits: Callable[[], Awaitable[bool]]) -> bool:
    admitted = asyncio.wrap_future(ticket)
    while await still_waits():
        interval = max(_POLL_SECONDS, len(_waiting) / _POLLS_A_SECOND)
        if (await asyncio.wait([admitted], timeout=interval))[0]:
            return True
    return False


def _admit() -> None:
    while _waiting and len(_working) < _waiting[0][1]:
        ticket, _ = _waiting.popleft()
        _working.add(ticket)
        ticket.set_result(None)

"""What subscribers hear while a prompt is worked on."""

import asyncio
import inspect
import logging
import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

logger = logging.getLogger("xyglue")

EventType = Literal["text", "reply", "tool_call", "tool_output", "tool_result", "notice"]


@dataclass(frozen=True)
class SessionEvent:
    """Always redacted. `depth` is 0 for the session's own agent, and 1 for its subagents."""

    type: EventType
    text: str = ""
    tool: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    is_error: bool = False
    agent: str = ""
    depth: int = 0


Subscriber = Callable[[SessionEvent], object]


class EventDispatcher:
    """Hands events over in order, on the event loop, from whichever thread they come."""

    def __init__(self, subscribers: Sequence[Subscriber]) -> None:
        self._subscribers = subscribers
        self._queue: asyncio.Queue[SessionEvent] = asyncio.Queue()
        self._loop, self._thread = asyncio.get_running_loop(), threading.current_thread()
        self._delivery = asyncio.create_task(self._deliver())

    def tell(self, event: SessionEvent) -> None:
        if threading.current_thread() is self._thread:
            self._queue.put_nowait(event)
        elif not self._delivery.done():
            self._loop.call_soon_threadsafe(self._queue.put_nowait, event)

    async def caught_up(self) -> None:
        await self._queue.join()

    def dismiss(self) -> None:
        self._delivery.cancel()

    async def _deliver(self) -> None:
        while True:
            event = await self._queue.get()
            for subscriber in list(self._subscribers):
                try:
                    if inspect.isawaitable(returned := subscriber(event)):
                        await returned
                except (Exception, asyncio.CancelledError):
                    if self._delivery.cancelling():
                        raise
                    logger.exception("A subscriber of a session failed. The session goes on.")
            self._queue.task_done()


@asynccontextmanager
async def listening(subscribers: Sequence[Subscriber]) -> AsyncIterator[EventDispatcher]:
    """Unless it is cancelled, this ends only once every event has been heard."""
    dispatcher = EventDispatcher(subscribers)
    try:
        try:
            yield dispatcher
        except Exception:
            await dispatcher.caught_up()
            raise
        await dispatcher.caught_up()
    finally:
        dispatcher.dismiss()

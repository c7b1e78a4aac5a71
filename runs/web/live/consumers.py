"""The websockets. They only send: whatever changes a run is an ordinary POST."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.http import QueryDict

from runs.models import Run
from runs.web.live.feeds import Message, RunFeed, attention_message, board_message
from runs.web.live.tail import JournalWatch, read
from xyglue_core.errors import InputError

logger = logging.getLogger(__name__)

NO_SUCH_RUN = 4404
FAULT = 4500
_PASSING = ("patches", "clock")
_BOARD_PAUSE_SECONDS = 0.1
_ATTENTION_PAUSE_SECONDS = 1.0
# After a long message the page is given time to draw it, so a flood comes as a few tails.
_LONG_MESSAGE = 8_000
_FLOOD_PAUSE_SECONDS = 0.1


class _StreamConsumer(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    _task: asyncio.Task[None] | None = None
    _sent: Message | None = None

    async def __call__(self, *asgi: Any) -> None:
        try:
            await super().__call__(*asgi)
        finally:
            if self._task:
                self._task.cancel()

    async def connect(self) -> None:
        await self.accept()
        self._task = asyncio.create_task(self._run())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        pass

    async def stream(self, query: QueryDict) -> None:
        raise NotImplementedError

    async def send_if_new(self, message: Message) -> None:
        lasting = {key: value for key, value in message.items() if key not in _PASSING}
        if lasting != self._sent:
            self._sent = lasting
            text = await self.encode_json(message)
            try:
                await self.send(text)
            except Exception:
                # The page has left, and the news of it is still on its way.
                raise asyncio.CancelledError from None
            if len(text) > _LONG_MESSAGE and any(p["op"] == "text" for p in message["patches"]):
                await asyncio.sleep(_FLOOD_PAUSE_SECONDS)

    async def keep_sending(self, message: Callable[[], Message], pause: float) -> None:
        with JournalWatch() as watch:
            while True:
                await self.send_if_new(await read(message))
                await asyncio.sleep(pause)
                await watch.changed()

    async def _run(self) -> None:
        try:
            await self.stream(QueryDict(self.scope["query_string"]))
        except (InputError, Run.DoesNotExist):
            await self.close(NO_SUCH_RUN)
        except Exception:
            # The page reconnects, and resumes from what it has.
            logger.exception("A live stream failed.")
            await self.close(FAULT)


class RunConsumer(_StreamConsumer):
    async def stream(self, query: QueryDict) -> None:
        reference = self.scope["url_route"]["kwargs"]["reference"]
        given = query.get("after", "")
        after = int(given) if given.isdecimal() and len(given) < 19 else 0
        feed = await read(lambda: RunFeed(reference, after))
        with JournalWatch(feed.run.pk) as watch:
            while True:
                await self.send_if_new(await read(feed.next))
                if not feed.is_behind:
                    await watch.changed()


class BoardConsumer(_StreamConsumer):
    async def stream(self, query: QueryDict) -> None:
        await self.keep_sending(lambda: board_message(query), _BOARD_PAUSE_SECONDS)


class AttentionConsumer(_StreamConsumer):
    """Every page counts what needs a person, in its tab's title."""

    async def stream(self, query: QueryDict) -> None:
        await self.keep_sending(attention_message, _ATTENTION_PAUSE_SECONDS)

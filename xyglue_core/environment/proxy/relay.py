"""Passes bytes both ways between two connections, until both are done.

Each transport writes straight to the other. Reading them as streams would copy every chunk twice
and wake a task for it, which shows in the time of a fast install.
"""

import asyncio
from contextlib import closing, suppress
from typing import cast

from xyglue_core.environment.proxy.dialling import Streams


async def join(client: Streams, server: Streams) -> None:
    with closing(client[1]), closing(server[1]):
        one, other = _End(client[1]), _End(server[1])
        one.peer, other.peer = other, one
        for end, (reader, _) in ((one, client), (other, server)):
            await end.take_over(reader)
        await one.closed.wait()
        await other.closed.wait()


class _End(asyncio.Protocol):
    peer: "_End"

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self.transport = cast(asyncio.Transport, writer.transport)
        self.closed = asyncio.Event()
        self._has_ended = False
        self._was_closing = self.transport.is_closing()
        if not self._was_closing:
            self.transport.set_protocol(self)
            # Reading anew reports an end that came before this protocol did.
            self.transport.pause_reading()
            self.transport.resume_reading()

    async def take_over(self, reader: asyncio.StreamReader) -> None:
        """Passes on what the stream had read already. This never waits, so nothing overtakes it."""
        reader.feed_eof()
        with suppress(OSError):
            self.data_received(await reader.read())
        if self._was_closing:
            self.connection_lost(None)

    def data_received(self, data: bytes) -> None:
        if not self.peer.transport.is_closing():
            self.peer.transport.write(data)

    def eof_received(self) -> bool:
        self._has_ended = True
        onward = self.peer.transport
        if self.peer._has_ended or onward.is_closing() or not onward.can_write_eof():
            return False
        try:
            onward.write_eof()
        except OSError:
            return False
        # TLS has no half-open state.
        return self.transport.can_write_eof()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()
        if not self.peer.transport.is_closing():
            self.peer.transport.close()

    def pause_writing(self) -> None:
        if not self.peer.transport.is_closing():
            self.peer.transport.pause_reading()

    def resume_writing(self) -> None:
        if not self.peer.transport.is_closing():
            self.peer.transport.resume_reading()

"""Serves one command's connections: as an HTTP proxy, or by passing a port on to one host."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import h11

from xyglue_core.environment.hosts import Host
from xyglue_core.environment.proxy import dialling
from xyglue_core.environment.proxy.dialling import BUFFER_BYTES, Streams
from xyglue_core.environment.proxy.policy import Policy, Refused
from xyglue_core.environment.proxy.relay import join

# More wait their turn, so that a command cannot use up XYGLUE's file descriptors.
_MOST_CONNECTIONS = 200
_MOST_NOTES = 20
_FOR_ONE_HOP = {b"host", b"connection", b"proxy-connection", b"proxy-authorization", b"keep-alive"}


class Server:
    """`notes` say what was refused or could not be reached, each once."""

    def __init__(self, policy: Policy, proxies: Mapping[str, str]) -> None:
        self.notes: list[str] = []
        self._policy, self._proxies = policy, proxies
        self._tasks: set[asyncio.Task[None]] = set()
        self._listeners: list[socket.socket] = []
        self._room = asyncio.Semaphore(_MOST_CONNECTIONS)

    def serve(self, listener: socket.socket, target: Host | None = None) -> None:
        """Takes over the socket. With a `target`, every connection is passed on to it."""
        self._listeners.append(listener)
        listener.setblocking(False)
        self.spawn(self._accept(listener, partial(self._forward, target) if target else self._http))

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        try:
            await asyncio.gather(*self._tasks, return_exceptions=True)
        finally:
            for listener in self._listeners:
                listener.close()

    async def _accept(
        self, listener: socket.socket, handle: Callable[[Streams], Awaitable[None]]
    ) -> None:
        async def attend(connection: socket.socket) -> None:
            try:
                with suppress(OSError, h11.ProtocolError):
                    client = await dialling.streams_of(connection)
                    with closing(client[1]):
                        await handle(client)
            finally:
                self._room.release()

        while True:
            try:
                connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:
                await asyncio.sleep(0.1)
                continue
            await self._room.acquire()
            self.spawn(attend(connection))

    async def _forward(self, target: Host, client: Streams) -> None:
        try:
            # A client that knows no proxy would not have used the user's either.
            addresses = await self._policy.addresses(target)
            server = await dialling.connect(addresses, target.port or 0)
        except (Refused, OSError) as error:
            self._note(target, error)
        else:
            await join(client, server)

    async def _http(self, client: Streams) -> None:
        ours = h11.Connection(h11.SERVER)
        while isinstance(request := await _next(ours, client[0]), h11.Request):
            written, is_tunnel = request.target.decode("latin-1"), request.method == b"CONNECT"
            target = Host.of_url(f"https://{written}" if is_tunnel else written)
            if target is None or not (is_tunnel or written.lower().startswith("http://")):
                return _answer(ours, client[1], 400, "This proxy takes CONNECT and http:// URLs.")
            try:
                server, login = await self._open(target, is_tunnel)
            except (Refused, OSError) as error:
                status = 403 if isinstance(error, Refused) else 502
                return _answer(ours, client[1], status, self._note(target, error))
            if is_tunnel:
                client[1].write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                server[1].write(ours.trailing_data[0])
                return await join(client, server)
            with closing(server[1]):
                await _exchange(_onward(request, login), ours, client, server)
            if (ours.our_state, ours.their_state) != (h11.DONE, h11.DONE):
                break
            ours.start_next_cycle()
        return None

    async def _open(
        self, target: Host, is_tunnel: bool
    ) -> tuple[Streams, list[tuple[bytes, bytes]] | None]:
        """The connection and, if it is to a proxy that expects the request, the fields for that."""
        proxy = dialling.proxy_for(target, "https" if is_tunnel else "http", self._proxies)
        addresses = await self._policy.addresses(target, by_proxy=proxy is not None)
        if proxy is None:
            return await dialling.connect(addresses, target.port or 0), None
        if is_tunnel or not dialling.speaks_http(proxy):
            return await dialling.tunnel(proxy, target), None
        return await dialling.connect_to_proxy(proxy), dialling.authorization(proxy)

    def _note(self, target: Host, error: Exception) -> str:
        note = str(error)
        if not isinstance(error, Refused):
            note = f"XYGLUE could not connect to {target}: {note or 'it timed out'}."
        if note not in self.notes and len(self.notes) < _MOST_NOTES:
            self.notes.append(note)
        return note


def _onward(request: h11.Request, login: list[tuple[bytes, bytes]] | None) -> h11.Request:
    """Rebuilt from what was checked, so that the next server cannot read another host out of it."""
    url = urlsplit(request.target.decode("latin-1"))
    host = str(Host.of_url(url.geturl())).removesuffix(":80")
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    fields = [
        field for field in request.headers.raw_items() if field[0].lower() not in _FOR_ONE_HOP
    ]
    return h11.Request(
        method=request.method,
        target=(path if login is None else f"http://{host}{path}").encode("latin-1"),
        headers=[(b"Host", host.encode()), *fields, (b"Connection", b"close"), *(login or ())],
    )


async def _exchange(
    request: h11.Request, ours: h11.Connection, client: Streams, server: Streams
) -> None:
    """One request and its answer. They flow at once, since a server may answer before the end."""
    theirs = h11.Connection(h11.CLIENT)
    server[1].write(theirs.send(request))

    async def send_body() -> None:
        with suppress(OSError, h11.ProtocolError):
            while ours.their_state is h11.SEND_BODY:
                server[1].write(theirs.send(await _next(ours, client[0])) or b"")
                await server[1].drain()

    sending = asyncio.create_task(send_body())
    try:
        while theirs.their_state in (h11.SEND_RESPONSE, h11.SEND_BODY):
            event = await _next(theirs, server[0])
            if isinstance(event, h11.Response | h11.InformationalResponse):
                fields = [f for f in event.headers.raw_items() if f[0].lower() not in _FOR_ONE_HOP]
                event = type(event)(
                    status_code=event.status_code, reason=event.reason, headers=fields
                )
            client[1].write(ours.send(event) or b"")
            await client[1].drain()
    finally:
        sending.cancel()


async def _next(connection: h11.Connection, reader: asyncio.StreamReader) -> h11.Event:
    while (event := connection.next_event()) is h11.NEED_DATA:
        connection.receive_data(await reader.read(BUFFER_BYTES))
    return event if isinstance(event, h11.Event) else h11.ConnectionClosed()


def _answer(ours: h11.Connection, writer: asyncio.StreamWriter, status: int, text: str) -> None:
    body = f"{text}\n".encode()
    fields = [
        ("Content-Type", "text/plain; charset=utf-8"),
        ("Content-Length", str(len(body))),
        ("Connection", "close"),
    ]
    reason = {400: "Bad Request", 403: "Forbidden", 502: "Bad Gateway"}[status]
    writer.write(ours.send(h11.Response(status_code=status, reason=reason, headers=fields)))
    writer.write(ours.send(h11.Data(body)))

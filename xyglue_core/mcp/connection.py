"""One connection to one server. It lives in a task of its own, so its failures reach no other."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from contextvars import Context
from typing import TypeVar

import httpx2
from mcp import Client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from xyglue_core.errors import XyglueError
from xyglue_core.mcp.config import ServerDefinition
from xyglue_core.mcp.confinement import ServerFolders
from xyglue_core.mcp.launching import Launch, launched
from xyglue_core.redaction import Redactor

T = TypeVar("T")

_LEAVING_SECONDS = 1.0
_COMPLAINT_CHARACTERS = 400

# With no handler, the SDK would print a server's stray output on the terminal, unredacted.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Connection:
    def __init__(
        self, server: ServerDefinition, place: ServerFolders, start_seconds: float
    ) -> None:
        self._start_seconds = start_seconds
        self.redactor = Redactor(server.secrets())
        # The HTTP status with which the server last refused a request.
        self.status: int | None = None
        self.is_usable = True
        self._is_local = not server.url
        self._requests = 0
        self._launch: Launch | None = None
        self._complaint = ""
        self._failure: BaseException | None = None
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._leave = asyncio.Event()
        self._task = asyncio.create_task(self._hold(server, place), context=Context())

    @property
    def has_started(self) -> bool:
        return self._client.done()

    async def request(self, ask: Callable[[Client], Awaitable[T]]) -> T:
        """Raises MCPError for the server's own refusal, and ConnectionError when it is lost.

        A server that is lost, or is given up on, is stopped once its other requests have ended.
        """
        self._requests += 1
        try:
            client = await self._while_held(self._client, self._start_seconds)
            asking = asyncio.ensure_future(ask(client))
            try:
                return await self._while_held(asking)
            finally:
                asking.cancel()
        except (ConnectionClosedError, SessionNotFoundError) as error:
            self.is_usable = False
            raise ConnectionError(self.why(error)) from None
        except (ConnectionError, asyncio.CancelledError):
            self.is_usable = False
            raise
        finally:
            self._requests -= 1
            if not (self.is_usable or self._requests):
                self._stop(at_once=True)

    def take_notes(self) -> str:
        """What the sandbox has refused the server since this was last asked."""
        return self.redactor.text(self._launch.take_notes()) if self._launch else ""

    async def close(self) -> None:
        self._stop(at_once=bool(self._requests))
        await asyncio.wait([self._task])

    def why(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ConnectionClosedError) and isinstance(
            error.__cause__, httpx2.HTTPError
        ):
            error = error.__cause__
        if self.status:
            reason = f"HTTP {self.status} {httpx2.codes.get_reason_phrase(self.status)}"
        elif isinstance(error, ConnectionClosedError):
            reason = "it exited" if self._is_local else "it ended the connection"
        elif isinstance(error, XyglueError | MCPError):
            reason = str(error)
        else:
            reason = f"{type(error).__name__}: {error}".removesuffix(": ")
        said = self.redactor.text(self._launch.complaint() if self._launch else self._complaint)
        last = " ".join(said.strip().splitlines()[-2:])[-_COMPLAINT_CHARACTERS:].strip()
        return self.redactor.text(reason) + (f". Its last words: {last}" if last else "")

    def _stop(self, *, at_once: bool) -> None:
        self.is_usable = False
        if self._leave.is_set():
            return
        self._leave.set()
        if self._launch:
            asyncio.get_running_loop().call_later(
                0 if at_once else _LEAVING_SECONDS, self._launch.kill
            )
        elif not self.has_started:
            self._task.cancel()
        else:
            asyncio.get_running_loop().call_later(_LEAVING_SECONDS, self._task.cancel)

    async def _while_held(self, work: "asyncio.Future[T]", seconds: float | None = None) -> T:
        either: list[asyncio.Future[T] | asyncio.Future[None]] = [work, self._task]
        await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if work.done():
            return work.result()
        silence = "it was stopped" if self._task.done() else f"no answer in {seconds:g} seconds"
        raise ConnectionError(self.why(self._failure or XyglueError(silence)))

    async def _hold(self, server: ServerDefinition, place: ServerFolders) -> None:
        try:
            async with AsyncExitStack() as stack:
                server = server.expanded()
                if server.url:
                    http = httpx2.AsyncClient(
                        headers={name: value.strip() for name, value in server.headers.items()},
                        timeout=httpx2.Timeout(30, read=None),
                        event_hooks={"response": [self._note_status]},
                    )
                    await stack.enter_async_context(http)
                    transport = streamable_http_client(
                        server.url, http_client=http, keep_open_on_network_error=True
                    )
                else:
                    self._launch = launch = await stack.enter_async_context(launched(server, place))
                    stack.callback(self._keep_complaint, launch)
                    transport = stdio_client(launch.parameters, launch.errors)
                client = Client(transport, cache=None, validate_tool_results=False)
                self._client.set_result(await stack.enter_async_context(client))
                await self._leave.wait()
        except Exception as error:
            self._failure = error
        finally:
            self.is_usable = False

    def _keep_complaint(self, launch: Launch) -> None:
        self._complaint, self._launch = launch.complaint(), None

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK reports every refusal alike, and a 401 calls for something else than a 503."""
        if response.request.method == "POST":
            self.status = response.status_code if response.status_code > 400 else None

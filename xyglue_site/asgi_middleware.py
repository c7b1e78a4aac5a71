"""Turns away, before Django or a consumer sees it, whatever was not addressed to this server."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings

from xyglue_apps.team.roles import Role, role_needed
from xyglue_site.credentials import Credential

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]

SIGNED_OUT = 4401
_ASK_AGAIN_SECONDS = 1.0


def exact_address(application: Application) -> Application:
    """Host must be this server's name and port, and a websocket's Origin the very same.

    Comparing Origin with Host is not enough alone: after DNS rebinding both name the other site.
    """

    async def middleware(scope: Message, receive: Receive, send: Send) -> None:
        problem = _misaddressed(scope)
        if not problem:
            return await application(scope, receive, send)
        if scope["type"] == "websocket":
            return await _refuse_socket(receive, send)
        headers = [(b"content-type", b"text/plain; charset=utf-8")]
        await send({"type": "http.response.start", "status": 400, "headers": headers})
        return await send({"type": "http.response.body", "body": f"{problem}\n".encode()})

    return middleware


def _misaddressed(scope: Message) -> str | None:
    server, host, port = settings.XYGLUE_SERVER, _header(scope, b"host"), scope["server"][1]
    names = [server.local_name, "localhost"]
    is_local = host in [f"{name}:{port}" for name in names] or (port == 80 and host in names)
    if server.origin is None:
        origin = f"http://{host}"
        if not is_local:
            return f"XYGLUE answers only at http://{server.local_name}:{port}/"
    elif is_local and (scope["type"], scope["path"]) == ("http", "/healthz"):
        return None
    else:
        origin = server.origin
        if host != server.public_host:
            return f"XYGLUE answers only at {origin}/, and its proxy must pass Host on unchanged."
        if not _header(scope, b"x-forwarded-proto"):
            # Redirected to https, it would come back the same way for ever.
            return "The proxy in front of XYGLUE must send X-Forwarded-Proto."
    if scope["type"] == "websocket" and _header(scope, b"origin") != origin:
        return "The page is another site's."
    return None


def signed_in(application: Application) -> Application:
    """A socket lasts only as long as its session, and what a viewer sends on it is dropped."""

    async def middleware(scope: Message, receive: Receive, send: Send) -> None:
        if not scope["user"].is_authenticated:
            return await _refuse_socket(receive, send)
        credential = Credential(scope["user"].pk, scope["session"].session_key)

        async def has(needed: Role) -> bool:
            role = await credential.role_now()
            return role is not None and role >= needed

        path = scope["path"].removeprefix(scope.get("root_path", ""))
        to_listen = role_needed("GET", path)
        if not await has(to_listen):
            return await _refuse_socket(receive, send)

        async def receive_if_allowed() -> Message:
            to_speak = role_needed("POST", path.removeprefix("/ws"))
            while True:
                message = await receive()
                if message["type"] != "websocket.receive" or await has(to_speak):
                    return message

        async def until_signed_out() -> None:
            while await has(to_listen):
                await asyncio.sleep(_ASK_AGAIN_SECONDS)

        serving = asyncio.ensure_future(application(scope, receive_if_allowed, send))
        watching = asyncio.create_task(until_signed_out())
        try:
            done, _ = await asyncio.wait([serving, watching], return_when=asyncio.FIRST_COMPLETED)
        finally:
            serving.cancel()
            watching.cancel()
        if serving in done:
            return serving.result()
        await send({"type": "websocket.close", "code": SIGNED_OUT})
        return watching.result()

    return middleware


async def no_such_socket(scope: Message, receive: Receive, send: Send) -> None:
    await _refuse_socket(receive, send)


async def _refuse_socket(receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "websocket.close"})


def _header(scope: Message, name: bytes) -> str:
    """A header that is given twice matches nothing."""
    values: list[bytes] = [value for key, value in scope["headers"] if key == name]
    return b",".join(values).decode("latin-1").lower()

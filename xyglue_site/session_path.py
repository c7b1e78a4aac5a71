"""Keeps a browser's cookies from the other servers on this machine.

A cookie goes to every port of its host, but only to its own path. So each session lives under a
path of its own, `/~SECRET/`, which cannot be worked out from the cookie. A plain address, such as
a bookmark, leads to the sign-in page. That finds the path in `localStorage`, which no other port
can read.
"""

import re
from collections.abc import Iterator

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.urls import set_script_prefix
from django.utils.crypto import constant_time_compare, salted_hmac

from xyglue_site.asgi_middleware import Application, Message, Receive, Send

_LENGTH = 24
_PATH = re.compile(rf"\A/~[0-9a-f]{{{_LENGTH}}}(?=/)")


def path_of(session_key: str) -> str:
    return "/~" + salted_hmac(__name__, session_key, algorithm="sha256").hexdigest()[:_LENGTH]


def under_session_path(application: Application) -> Application:
    """Makes the session's path the root of the site. Anywhere else, its cookie does not count."""

    async def middleware(scope: Message, receive: Receive, send: Send) -> None:
        # Always set, because daphne lets any client choose it with a header.
        scope = scope | {"root_path": ""}
        if settings.XYGLUE_SERVER.shares_its_host:
            if found := _PATH.match(scope["path"]):
                scope["root_path"] = found[0]
            others = [header for header in scope["headers"] if header[0] != b"cookie"]
            cookies = "; ".join(f"{name}={value}" for name, value in _own_cookies(scope).items())
            scope["headers"] = [*others, (b"cookie", cookies.encode("latin-1"))]
        set_script_prefix(scope["root_path"])
        await application(scope, receive, send)

    return middleware


def _own_cookies(scope: Message) -> dict[str, str]:
    """Another server can add cookies of the same names, but not for a path that it cannot guess."""
    own: dict[str, str] = {}
    for name, value in _cookies(scope):
        if name == settings.SESSION_COOKIE_NAME:
            if constant_time_compare(path_of(value), scope["root_path"]):
                own[name] = value
        elif name in (settings.CSRF_COOKIE_NAME, settings.XYGLUE_BROWSER_COOKIE_NAME):
            # The one with the longest path comes first.
            own.setdefault(name, value)
    return own


def _cookies(scope: Message) -> Iterator[tuple[str, str]]:
    for header, line in scope["headers"]:
        if header == b"cookie":
            for cookie in line.decode("latin-1").split(";"):
                name, _, value = cookie.strip().partition("=")
                yield name, value


def keep_to_session_path(request: HttpRequest, response: HttpResponseBase) -> None:
    """Moves the answer's cookies and redirect under the path, which is new after a sign-in."""
    path = came_by = request.META["SCRIPT_NAME"]
    session = response.cookies.get(settings.SESSION_COOKIE_NAME)
    if session and session.value:
        path = path_of(session.value)
    for name in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME):
        if name in response.cookies:
            response.cookies[name]["path"] = f"{path}/"
    if not response.get("Location", "").startswith("/"):
        return
    response["Location"] = path + _PATH.sub("", response["Location"])
    is_browser = "text/html" in request.headers.get("Accept", "")
    if path != came_by and is_browser and isinstance(response, HttpResponse):
        _have_it_remembered(path, response)


def _have_it_remembered(path: str, redirect: HttpResponse) -> None:
    """Only this page stores a path, so nobody can plant theirs by linking to it."""
    context = {
        "path": f"{path}/",
        "onward": redirect["Location"],
        "stored_as": settings.SESSION_COOKIE_NAME,
    }
    del redirect["Location"]
    redirect.status_code = 200
    redirect.content = render_to_string("signed_in.html", context)
    redirect["Content-Length"] = len(redirect.content)

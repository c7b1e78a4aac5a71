"""The ASGI application. Django must be loaded first, as `xyglue_site.server` does."""

from asgiref.sync import sync_to_async
from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import re_path

from runs.web.urls import socket_patterns
from xyglue_site.asgi_middleware import Application, exact_address, no_such_socket, signed_in
from xyglue_site.session_path import keep_to_session_path, under_session_path


class OneThreadHandler(ASGIHandler):
    """Answers a request, middleware and view, in one go on its own thread.

    Django's handler hops back to the event loop between synchronous middleware and the view.
    A request caught there when the loop stops would keep the process from ever exiting.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        response = await sync_to_async(self.get_response)(request)
        if settings.XYGLUE_SERVER.shares_its_host:
            keep_to_session_path(request, response)
        return response


def build_application() -> Application:
    sockets = URLRouter([*socket_patterns, re_path("", no_such_socket)])  # type: ignore[arg-type]
    protocols = {"http": OneThreadHandler(), "websocket": AuthMiddlewareStack(signed_in(sockets))}
    return exact_address(under_session_path(ProtocolTypeRouter(protocols)))

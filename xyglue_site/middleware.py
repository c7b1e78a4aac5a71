"""What holds for every response: who may have it, and what a browser may do with it."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from runs.web.api.errors import error_response
from xyglue_apps.team.roles import role_needed, role_of
from xyglue_site.credentials import Credential, account_of, bearer_token

Handler = Callable[[HttpRequest], HttpResponseBase]

_OPEN = {"/healthz", "/sign-in/"}
_API_FOR_BROWSERS = {"/api/docs", "/api/openapi.json"}

_POLICY = (
    "default-src 'none'; script-src 'self'{scripts}; style-src 'self'{styles}; "
    "img-src 'self' data:; font-src 'self'; connect-src 'self' {sockets}://{host}; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)


def require_sign_in(get_response: Handler) -> Handler:
    """Closed by default, so that a route added later cannot be left open by mistake.

    The rules read `path_info`, since `path` starts with the session's own.
    Past here `request.user` is the account, for the API too, and `request.role` its role.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith("/api/") and not _is_read_in_a_browser(request):
            return _api_response(request, get_response)
        if request.user.is_authenticated:
            credential = Credential(request.user.pk, request.session.session_key)
            return _as_its_role_allows(request, get_response, credential)
        if request.path_info in _OPEN:
            return get_response(request)
        if request.headers.get("HX-Request"):
            # A redirect would put the sign-in page inside a part of the page that asked.
            return HttpResponse(status=401, headers={"HX-Refresh": "true"})
        return redirect_to_login(request.get_full_path_info() if request.method == "GET" else "/")

    return middleware


def _is_read_in_a_browser(request: HttpRequest) -> bool:
    """The API's reference is then a page like any other, and leads to the sign-in."""
    wants_a_page = "text/html" in request.headers.get("Accept", "")
    return request.path_info in _API_FOR_BROWSERS and wants_a_page and not bearer_token(request)


def _api_response(request: HttpRequest, get_response: Handler) -> HttpResponseBase:
    token = bearer_token(request)
    if user := token and account_of(token):
        request.user, credential = user, Credential(user.pk, token=token)
    elif request.path_info in _API_FOR_BROWSERS and request.user.is_authenticated:
        credential = Credential(request.user.pk, request.session.session_key)
    else:
        detail = (
            "Send `Authorization: Bearer TOKEN`. `xyglue token` prints the owner's token, and "
            "the page /account/ makes one for any other account."
        )
        return error_response(401, detail, headers={"WWW-Authenticate": "Bearer"})
    response = _as_its_role_allows(request, get_response, credential)
    if response.status_code >= 400 and "json" not in response.get("Content-Type", ""):
        # Django answered, not the API: an unknown route or method, or a fault.
        detail = f"{request.method} {request.path_info}: {response.reason_phrase.lower()}."
        allowed = {"Allow": response["Allow"]} if response.has_header("Allow") else None
        return error_response(response.status_code, detail, headers=allowed)
    return response


def _as_its_role_allows(
    request: HttpRequest, get_response: Handler, credential: Credential
) -> HttpResponseBase:
    role, needed = role_of(request.user), role_needed(request.method, request.path_info)
    request.role = role  # type: ignore[attr-defined]
    if request.path_info in _OPEN:
        return get_response(request)
    if role is None or role < needed:
        yours = role.with_article if role else "deactivated"
        return _refusal(
            request, f"This takes {needed.with_article}, and {request.user} is {yours}."
        )
    response = get_response(request)
    if isinstance(response, StreamingHttpResponse) and response.is_async:
        response.streaming_content = _while_it_counts(credential, response.streaming_content)
    return response


def _refusal(request: HttpRequest, problem: str) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        return error_response(403, problem)
    context = {"title": "Not allowed", "problem": problem}
    return render(request, "problem.html", context, status=403)


async def _while_it_counts(credential: Credential, parts: Any) -> AsyncIterator[bytes]:
    async with aclosing(parts):
        async for part in parts:
            if await credential.role_now() is None:
                return
            yield part


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        # Unfold's Alpine.js evaluates attributes, and both it and Swagger UI write inline styles.
        is_admin = request.path_info.startswith("/admin/")
        response["Content-Security-Policy"] = _POLICY.format(
            scripts=" 'unsafe-eval'" if is_admin else "",
            styles=" 'unsafe-inline'" if is_admin or request.path_info == "/api/docs" else "",
            sockets="wss" if request.is_secure() else "ws",
            host=request.get_host(),
        )
        # Pages on other ports of this machine count as the same site, but not the same origin.
        response["Cross-Origin-Resource-Policy"] = "same-origin"
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware

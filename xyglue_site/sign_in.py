"""The owner signs in with a link or the server's token, and a team with their passwords."""

import re
import secrets

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from xyglue_apps.team.accounts import end_sessions_with, owner
from xyglue_apps.team.passwords import authenticate
from xyglue_apps.team.throttle import TooManyAttempts
from xyglue_core.errors import InputError
from xyglue_site.tokens import api_token, is_api_token

# Each key, whether using it spends it, and the owner's token that it stands for. They die with the
# server, or with that token.
_link_keys: dict[str, tuple[bool, str]] = {}
_BROWSER = "browser"


def sign_in_path(*, once: bool = False) -> str:
    """A path that signs the owner in for as long as this process lives, or only `once`."""
    key = secrets.token_urlsafe(24)
    _link_keys[key] = once, api_token()
    return f"{reverse('sign-in')}?key={key}"


def _redeem(given: str) -> bool:
    for key, (once, token) in list(_link_keys.items()):
        if secrets.compare_digest(key.encode(), given.encode()) and is_api_token(token):
            return not once or bool(_link_keys.pop(key, None))
    return False


@never_cache
@require_http_methods(["GET", "POST"])
def sign_in(request: HttpRequest) -> HttpResponse:
    onward = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(onward, allowed_hosts=None) or onward[:1] != "/":
        onward = settings.LOGIN_REDIRECT_URL
    if request.user.is_authenticated and request.method == "GET":
        if _redeem(request.GET.get("key", "")) and owner().is_active:
            return _enter(request, owner(), onward)
        return redirect(onward)
    try:
        user = _whoever_it_is(request)
    except TooManyAttempts as error:
        response = _form(request, error, status=429)
        response["Retry-After"] = error.seconds
        return response
    except InputError as error:
        return _form(request, error, status=403)
    if user is None:
        return _form(request)
    return _enter(request, user, onward)


def _enter(request: HttpRequest, user: User, onward: str) -> HttpResponse:
    auth.login(request, user)
    response = redirect(onward)
    if settings.XYGLUE_SERVER.shares_its_host:
        # The link is opened outside the browser's earlier sessions' paths, so those go on, and
        # signing out must find them. This cookie only groups them: it lets nobody in.
        name, age = settings.XYGLUE_BROWSER_COOKIE_NAME, settings.SESSION_COOKIE_AGE
        browser = request.COOKIES.get(name, "")
        if not re.fullmatch("[0-9a-f]{32}", browser):
            browser = secrets.token_hex(16)
        request.session[_BROWSER] = browser
        response.set_cookie(name, browser, max_age=age, httponly=True, samesite="Lax")
    return response


def _whoever_it_is(request: HttpRequest) -> User | None:
    """None if they have not tried yet."""
    typed = request.POST
    if "name" in typed:
        if user := authenticate(request, typed["name"], typed.get("password", "")):
            return user
        raise InputError("The name or the password is wrong.")
    if request.method == "POST":
        # An account's own token will not do: whoever stole one could then make more.
        if not is_api_token(typed.get("token", "")):
            raise InputError("That is not this server's token.")
    elif "key" not in request.GET:
        return None
    elif not _redeem(request.GET["key"]):
        raise InputError("That link no longer works. Each start of the server prints a new one.")
    if not (user := owner()).is_active:
        raise InputError("The owner is deactivated. `xyglue user activate owner` undoes that.")
    return user


def _form(
    request: HttpRequest, problem: Exception | None = None, status: int = 200
) -> HttpResponse:
    with_password = User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    context = {
        "problem": problem,
        "has_accounts": with_password.exists(),
        "stored_as": settings.SESSION_COOKIE_NAME,
    }
    return render(request, "sign_in.html", context, status=status)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    if browser := request.session.get(_BROWSER):
        end_sessions_with(_BROWSER, browser)
    auth.logout(request)
    return redirect("sign-in")

"""Checks a password that was typed into a page."""

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.http import HttpRequest

from xyglue_apps.team import throttle
from xyglue_apps.team.accounts import tidy_name


def authenticate(request: HttpRequest, name: str, password: str) -> User | None:
    """Raises TooManyAttempts. An unknown name is treated exactly as a wrong password is."""
    name = tidy_name(name)
    return throttle.attempt(
        name,
        _address(request),
        lambda: auth.authenticate(request, username=name, password=password),
    )


def _address(request: HttpRequest) -> str:
    """Of the forwarded addresses only the last is the proxy's word. The rest are the sender's."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.XYGLUE_SERVER.origin else ""
    return forwarded.rpartition(",")[2].strip() or str(request.META.get("REMOTE_ADDR", ""))

"""Whose an API token or a session is, and whether it still counts."""

import time
from dataclasses import dataclass
from functools import lru_cache

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone

from runs.web.live.tail import read
from xyglue_apps.team.accounts import owner
from xyglue_apps.team.api_tokens import owner_of
from xyglue_apps.team.roles import Role, role_of
from xyglue_site.tokens import is_api_token


def bearer_token(request: HttpRequest) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def account_of(token: str) -> User | None:
    user = owner() if is_api_token(token) else owner_of(token)
    return user if user and user.is_active else None


@dataclass(frozen=True)
class Credential:
    """What a socket or a stream was opened with. It outlives its request, so it asks again."""

    user_id: int | None
    session_key: str | None = None
    token: str = ""

    async def role_now(self) -> Role | None:
        """At most a second old, so that a person's many sockets share one look."""
        return await read(lambda: _role_at(self, int(time.monotonic())))


@lru_cache(maxsize=256)
def _role_at(credential: Credential, second: int) -> Role | None:
    user = None
    if credential.token:
        user = account_of(credential.token)
    elif Session.objects.filter(pk=credential.session_key, expire_date__gt=timezone.now()).exists():
        user = User.objects.filter(pk=credential.user_id or 0).first()
    return role_of(user) if user else None

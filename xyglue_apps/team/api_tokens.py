"""An account's API tokens. Only their hashes are kept, so each is shown once."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from xyglue_apps.team.activity import record
from xyglue_apps.team.models import ApiToken
from xyglue_core.errors import InputError, StateError

_PREFIX = "xyglue_"
# A write for each call would make reading the API queue behind the runs.
_NOTE_USE_EVERY = timedelta(minutes=5)


@transaction.atomic
def issue(user: User, label: str, *, by: User) -> str:
    label = " ".join(label.split())
    if not 0 < len(label) <= 100 or not label.isprintable():
        raise InputError("A token needs a label of up to 100 characters, to say what it is for.")
    stored = User.objects.select_for_update().get(pk=user.pk)
    if not stored.is_active:
        raise StateError(f"The account {user} is deactivated.")
    if stored.password != user.password:
        raise StateError(f"The password of {user} has just changed. Try again.")
    token = _PREFIX + secrets.token_hex(24)
    record(by, "Created", user.api_tokens.create(label=label, digest=_digest(token)))
    return token


@transaction.atomic
def revoke(token: ApiToken, *, by: User) -> None:
    record(by, "Revoked", token)
    token.delete()


def owner_of(given: str) -> User | None:
    token = ApiToken.objects.select_related("user").filter(digest=_digest(given.strip())).first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > _NOTE_USE_EVERY:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()

"""Slows down repeated wrong passwords. The count is in the database, so every server shares it."""

from collections.abc import Callable
from datetime import timedelta
from math import ceil
from typing import TypeVar

from django.db.models import Count, Max
from django.utils import timezone
from django.utils.crypto import salted_hmac

from xyglue_apps.team.models import PasswordAttempt
from xyglue_core.errors import StateError

T = TypeVar("T")

# Wrong passwords that cost no wait. One stranger meets the first two limits long before the third,
# which is the only one that would also hold up the account's own person.
_FREE = {("name", "address"): 5, ("address",): 30, ("name",): 200}
_FIRST_WAIT_SECONDS = 15
_LONGEST_WAIT_SECONDS = 15 * 60
_REMEMBERED = timedelta(days=1)


class TooManyAttempts(StateError):
    def __init__(self, seconds: int) -> None:
        wait = f"{seconds} s" if seconds < 120 else f"{ceil(seconds / 60)} min"
        super().__init__(f"Too many wrong passwords. Try again in {wait}.")
        self.seconds = seconds


def attempt(name: str, address: str, check: Callable[[], T]) -> T:
    """The result of `check`, which counts as wrong if it is false. It is not called in a wait."""
    who = {"name": _hashed(name), "address": address[:64]}
    _refuse_during_a_wait(who)
    PasswordAttempt.objects.filter(at__lt=timezone.now() - _REMEMBERED).delete()
    # Counted before the slow check, so that attempts made at the same moment see each other.
    mine = PasswordAttempt.objects.create(**who)
    try:
        _refuse_during_a_wait(who, but=mine.pk)
    except TooManyAttempts:
        mine.delete()
        raise
    if result := check():
        PasswordAttempt.objects.filter(**who).delete()
    return result


def forget(name: str) -> None:
    PasswordAttempt.objects.filter(name=_hashed(name)).delete()


def _refuse_during_a_wait(who: dict[str, str], but: int | None = None) -> None:
    now, longest = timezone.now(), 0.0
    recent = PasswordAttempt.objects.filter(at__gte=now - _REMEMBERED).exclude(pk=but or 0)
    for fields, free in _FREE.items():
        alike = recent.filter(**{field: who[field] for field in fields})
        seen = alike.aggregate(count=Count("pk"), last=Max("at"))
        if seen["count"] >= free:
            wait = min(_FIRST_WAIT_SECONDS << (seen["count"] - free), _LONGEST_WAIT_SECONDS)
            longest = max(longest, wait - (now - seen["last"]).total_seconds())
    if longest > 0:
        raise TooManyAttempts(ceil(longest))


def _hashed(name: str) -> str:
    return salted_hmac(__name__, name.encode(errors="replace"), algorithm="sha256").hexdigest()

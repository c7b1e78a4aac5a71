"""Which runs a list holds, for the home page and the API alike."""

from typing import Literal

from django.db.models import Q, QuerySet

from runs.lifecycle import Status
from runs.models import Run
from runs.search.query import search

MOST_MATCHES = 250

Show = Literal[
    "all", "active", "waiting", "verified", "unverified", "failed", "cancelled", "proofs"
]
FILTERS: dict[str, Q] = {
    "all": Q(),
    "active": Q(status__in=[Status.QUEUED, Status.RUNNING]),
    "waiting": Q(status__in=[Status.PENDING, Status.INTERRUPTED]),
    "verified": Q(status=Status.SUCCESS, verified=True),
    "unverified": Q(status=Status.SUCCESS, verified=False),
    "failed": Q(status=Status.FAILED),
    "cancelled": Q(status=Status.CANCELLED),
    "proofs": Q(is_proof=True),
}
_SHORTEST_ID = 6


def matches_of(text: str) -> list[str] | None:
    """The ids of the runs that hold these words, or whose id starts so. None without words."""
    if not (text := text.strip().lower()):
        return None
    found = [run.pk for run in search(text, MOST_MATCHES)]
    if len(text) >= _SHORTEST_ID and text.isascii() and text.isalnum():
        by_id = Run.objects.filter(pk__gte=text, pk__lt=text + "g")
        found += by_id.values_list("pk", flat=True)[:MOST_MATCHES]
    return found


def newest_runs(show: str = "all", among: list[str] | None = None) -> QuerySet[Run]:
    runs = Run.objects.filter(FILTERS[show]).order_by("-created_at")
    return runs if among is None else runs.filter(pk__in=among)

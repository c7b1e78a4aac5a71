"""Which firings have left something for a person."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from runs.lifecycle import Status
from runs.models import Attempt, Run
from xyglue_apps.automation.models import Firing


def needing_a_person() -> QuerySet[Firing]:
    """A diff, until it is taken. A failure, until the schedule fires again."""
    diff = Attempt.objects.filter(
        run=OuterRef("run_id"),
        run__status=Status.SUCCESS,
        run__applied_to="",
        run__delivery__isnull=True,
        status=Status.SUCCESS,
        files_changed__gt=0,
    )
    failure = Run.objects.filter(pk=OuterRef("run_id"), status=Status.FAILED)
    later = Firing.objects.filter(schedule=OuterRef("schedule"), pk__gt=OuterRef("pk"))
    failed_last = (~Q(error="") | Exists(failure)) & ~Exists(later)
    return Firing.objects.filter(Exists(diff) | failed_last, dismissed=False).order_by("-pk")

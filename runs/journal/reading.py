"""Finds runs and reads their Briefs and events back."""

from collections.abc import Collection

from django.db.models import F

from runs.events import EVENTS, Event
from runs.models import BriefRevision, EventRecord, Run
from xyglue_core.brief.model import Brief
from xyglue_core.errors import InputError, NotFoundError


def find_run(reference: str) -> Run:
    """The run with this id, or the only one whose id starts with it. `last` is the newest."""
    prefix = reference.strip().lower()
    matches = []
    if prefix == "last":
        if not (matches := list(Run.objects.order_by("-created_at")[:1])):
            raise NotFoundError("There is no run yet.")
    elif prefix.isascii() and prefix.isalnum():
        # A range uses the index, which LIKE does not.
        matches = list(Run.objects.filter(pk__gte=prefix, pk__lt=prefix + "g")[:2])
    if not matches:
        raise NotFoundError(f"There is no run {reference!r:.60}. `xyglue list` shows them.")
    if len(matches) > 1:
        raise InputError(f"More than one run starts with '{prefix}'. Give more of its id.")
    return matches[0]


def brief_of(run: Run) -> Brief | None:
    if run.revision is None:
        return None
    return Brief.model_validate(BriefRevision.objects.get(run=run, revision=run.revision).content)


def briefs_of(runs: Collection[Run]) -> dict[str, Brief]:
    """By run id."""
    current = BriefRevision.objects.filter(run__in=runs, revision=F("run__revision"))
    return {
        run: Brief.model_validate(brief) for run, brief in current.values_list("run", "content")
    }


def event_of(record: EventRecord) -> Event:
    return EVENTS.validate_python(
        record.data | {"type": record.type, "seq": record.seq, "at": record.at}
    )


def events_of(
    run_id: str, after: int = 0, *, limit: int | None = None, without: Collection[str] = ()
) -> list[Event]:
    """The run's events numbered above `after`, in order, leaving out the types in `without`."""
    records = EventRecord.objects.filter(run_id=run_id, seq__gt=after).exclude(type__in=without)
    return [event_of(record) for record in records.order_by("seq")[:limit]]

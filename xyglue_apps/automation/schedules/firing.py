"""Starts the runs that are due. The run, the firing and the next time are one transaction."""

import logging
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone as clock

from runs.actions.starting import start_run
from runs.models import Run
from runs.worker import enqueue, server_runtime
from xyglue_apps.automation.models import Firing, Schedule
from xyglue_apps.automation.schedules.managing import find_schedule, note, run_request
from xyglue_apps.automation.schedules.outcomes import needing_a_person
from xyglue_apps.automation.schedules.timing import next_after
from xyglue_core.errors import StateError, XyglueError
from xyglue_core.redaction import Redactor

logger = logging.getLogger(__name__)

# A clock that goes back less than this is waited for. One that goes back further was wrong
# before, and waiting could silence a schedule for years.
_LONGEST_WAIT_FOR_THE_CLOCK = timedelta(days=1)


def fire_due(now: datetime | None = None) -> list[Firing]:
    """Any number of processes may call this at once."""
    now = now or clock.now()
    due = Q(next_at__lte=now)
    due |= Q(next_at__isnull=False, reckoned_at__gt=now + _LONGEST_WAIT_FOR_THE_CLOCK)
    firings, faults = [], []
    for number in list(Schedule.objects.filter(due).order_by("pk").values_list("pk", flat=True)):
        try:
            with transaction.atomic():
                schedule = Schedule.objects.select_for_update().filter(due, pk=number).first()
                firing = _fire(schedule, now) if schedule else None
        except Exception as fault:
            # Such as a zone that this machine lacks. The others still fire, and this stays due.
            faults.append(fault)
            continue
        if firing:
            firings.append(firing)
            if firing.run_id:
                enqueue(firing.run_id)
    if faults:
        raise faults[0]
    return firings


def fire_now(number: int, *, by: str, for_server: bool = True) -> Run:
    """An extra firing, even of a paused schedule. Its next time stays as it is."""
    with transaction.atomic():
        schedule = find_schedule(number, lock=True)
        last = schedule.firings.order_by("pk").last()
        if last and _is_under_way(last):
            raise StateError(f"Run {last.run_id[:8]} of schedule {number} has not ended yet.")
        run = start_run(server_runtime(), for_server=for_server, **run_request(schedule))
        _record(schedule, run_id=run.pk, by=by)
        note(by, "Fired", schedule, f"as run {run}")
    if for_server:
        enqueue(run.pk)
    return run


def _fire(schedule: Schedule, now: datetime) -> Firing | None:
    due_at = schedule.next_at
    # Reckoned from now, so that however many times were missed, they make one firing.
    schedule.next_at = next_after(schedule.cron, schedule.timezone, now)
    schedule.reckoned_at = now
    schedule.save(update_fields=["next_at", "reckoned_at"])
    if due_at is None or due_at > now or schedule.firings.filter(due_at=due_at).exists():
        return None
    last = schedule.firings.order_by("pk").last()
    if last and _is_under_way(last):
        _skip(last)
        return None
    run_id, error = _start(schedule)
    if last and error and not last.run_id and error == last.error and not last.dismissed:
        _skip(last)
        return None
    return _record(schedule, due_at=due_at, fired_at=now, run_id=run_id, error=error)


def _record(schedule: Schedule, **fields: Any) -> Firing:
    firing = schedule.firings.create(ending=schedule.options.get("ending", ""), **fields)
    # "Needs you" is read every second, and need never look at these again.
    settled = schedule.firings.filter(dismissed=False, pk__lt=firing.pk)
    settled.exclude(pk__in=needing_a_person().values("pk")).update(dismissed=True)
    return firing


def _start(schedule: Schedule) -> tuple[str, str]:
    """The run's id, or why there is none."""
    try:
        with transaction.atomic():
            return start_run(server_runtime(), for_server=True, **run_request(schedule)).pk, ""
    except (XyglueError, OSError) as error:
        reason = str(error)
    except Exception as error:
        logger.exception("%s met a fault in XYGLUE itself.", schedule)
        reason = f"Internal error: {type(error).__name__}: {error}"
    return "", Redactor.for_run(None, ()).text(reason)


def _is_under_way(firing: Firing) -> bool:
    return Run.objects.filter(pk=firing.run_id, finished_at=None).exists()


def _skip(last: Firing) -> None:
    Firing.objects.filter(pk=last.pk).update(skipped=F("skipped") + 1)

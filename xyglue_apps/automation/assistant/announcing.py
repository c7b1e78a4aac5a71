"""Brings the history up to date with the runs. Whoever reads it calls `catch_up` first."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from runs.journal.owners import is_alive
from runs.lifecycle import Status
from runs.models import Run
from xyglue_apps.automation.assistant import history
from xyglue_apps.automation.assistant.history import Post
from xyglue_apps.automation.assistant.wording import about, one_line, post_of
from xyglue_apps.automation.models import Firing, Followed, HistoryLine

# Turning the assistant on must not bring up everything that ever happened.
RECENT = timedelta(days=7)
_MOST_WAITING = 50


def catch_up() -> None:
    _take_note_of_firings()
    _close_what_is_settled()
    _announce_what_waits()
    _report_results()
    _own_up_to_lost_answers()


def _take_note_of_firings() -> None:
    for firing in Firing.objects.filter(announced=False).select_related("schedule").order_by("pk"):
        is_recent = firing.fired_at > timezone.now() - RECENT
        with transaction.atomic():
            if not Firing.objects.filter(pk=firing.pk, announced=False).update(announced=True):
                continue
            if is_recent and firing.run_id:
                Followed.objects.get_or_create(run_id=firing.run_id)
            elif is_recent:
                goal = one_line(firing.schedule.goal)
                text = f"{firing.schedule} could not start: {goal}\n{firing.error}"
                history.add(HistoryLine.Kind.NOTICE, Post(text))


def _close_what_is_settled() -> None:
    # In this order: a run is never read older than the line that shows it.
    lines = list(HistoryLine.objects.filter(is_open=True).values_list("pk", "run_id", "about"))
    runs = Run.objects.defer("options").in_bulk([run_id for _, run_id, _ in lines])
    if settled := [pk for pk, id, shown in lines if id not in runs or about(runs[id]) != shown]:
        HistoryLine.objects.filter(pk__in=settled).update(is_open=False)


def _announce_what_waits() -> None:
    wanted = Q(created_at__gt=timezone.now() - RECENT) | Q(pk__in=Followed.objects.values("pk"))
    waiting = Run.objects.filter(wanted, status=Status.PENDING).order_by("-created_at")
    runs = {f"{run.pk}:{about(run)}": run for run in waiting[:_MOST_WAITING]}
    known = set(HistoryLine.objects.filter(key__in=runs).values_list("key", flat=True))
    for key, run in reversed(runs.items()):
        if key not in known:
            history.add(HistoryLine.Kind.NOTICE, post_of(run), key=key)


def _report_results() -> None:
    under_way = Run.objects.filter(pk__in=Followed.objects.values("pk"), finished_at=None)
    ended = list(Followed.objects.exclude(pk__in=under_way).values_list("pk", flat=True))
    for run in Run.objects.filter(pk__in=ended).order_by("finished_at"):
        history.add(HistoryLine.Kind.NOTICE, post_of(run), key=f"{run.pk}:result")
    if ended:
        Followed.objects.filter(pk__in=ended).delete()


def _own_up_to_lost_answers() -> None:
    """A message is never acted on twice, since the first try may have started something."""
    text = (
        "XYGLUE was stopped before it had answered that. /runs and /schedules show whether "
        "anything was started. If not, say it again."
    )
    for line in HistoryLine.objects.exclude(owner="").order_by("pk"):
        if not is_alive(line.owner):
            history.answer(line, Post(text))

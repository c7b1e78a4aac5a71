"""Makes the branch or the pull request that a schedule ends in, once its run is verified."""

from contextlib import suppress

from django.db import transaction
from django.db.models import Exists, OuterRef

from runs.actions.delivering import deliver
from runs.actions.results import attempt_of, diff_of, record
from runs.events import Notice
from runs.models import Run
from xyglue_apps.automation.models import Firing
from xyglue_core.errors import XyglueError


def end_due() -> None:
    """Any number of processes may call this at once."""
    under_way = Run.objects.filter(pk=OuterRef("run_id"), finished_at=None)
    for firing in Firing.objects.exclude(ending="").filter(~Exists(under_way)).order_by("pk"):
        end(firing)


def end(firing: Firing) -> None:
    """It is tried once. Should this process die meanwhile, the diff is still under "Needs you"."""
    row = Firing.objects.filter(pk=firing.pk)
    run = Run.objects.filter(pk=firing.run_id).first()
    if (run and not run.is_finished) or not row.exclude(ending="").update(ending=""):
        return
    if not (run and run.verified and attempt_of(run).files_changed) or run.delivery:
        return
    if same := _delivered_before(firing, run):
        text = f"Run {same} made this very change, and handed it over. It is not done again."
        with transaction.atomic():
            record(run, Notice(text=text))
            row.update(dismissed=True)
        return
    try:
        deliver(run, by=str(firing.schedule), pull_request=firing.ending == "pull-request")
    except XyglueError as error:
        row.update(error=str(error))


def _delivered_before(firing: Firing, run: Run) -> Run | None:
    """Until a pull request is merged, each firing is likely to find the same change."""
    earlier = firing.schedule.firings.filter(pk__lt=firing.pk, error="").values("run_id")
    delivered = Run.objects.filter(pk__in=earlier, folder=run.folder, delivery__isnull=False)
    if last := delivered.order_by("created_at").last():
        went_as_far = firing.ending == "branch" or (last.delivery or {}).get("pull_request")
        with suppress(XyglueError):  # Its files may be gone.
            if went_as_far and diff_of(last) == diff_of(run):
                return last
    return None

"""What schedules have left under "Needs you". Runs that wait are listed there already."""

from django.urls import reverse

from runs.lifecycle import Status
from runs.models import Run
from xyglue_apps.automation.models import Firing
from xyglue_apps.automation.schedules.outcomes import needing_a_person


def entries(most: int) -> list[dict[str, str]]:
    firings = list(needing_a_person().select_related("schedule")[:most])
    runs = Run.objects.defer("options").in_bulk([firing.run_id for firing in firings])
    return [_entry(firing, runs.get(firing.run_id)) for firing in firings]


def _entry(firing: Firing, run: Run | None) -> dict[str, str]:
    schedule = firing.schedule
    url = reverse("schedule", args=[schedule.pk])
    if run is None:
        badge, note = "Could not start", firing.error
    elif run.status == Status.FAILED:
        badge, note = "Scheduled run failed", run.error
    elif firing.error:
        badge, note, url = "Could not hand it over", firing.error, reverse("run", args=[run.pk])
    else:
        badge = "Verified diff" if run.verified else "Unverified diff"
        note, url = f"run {run}, path {run.path_used}", reverse("run", args=[run.pk])
    note = f"{schedule} · {note[:300]}"
    return {"title": (run or schedule).goal[:300], "note": note, "badge": badge, "url": url}

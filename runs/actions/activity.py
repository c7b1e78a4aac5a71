"""Puts what was done to a run into the record of activity."""

from runs.events import Applied, Undone
from runs.models import Run
from xyglue_apps.learning.activity import record


def note(by: str, what: str, run: Run, detail: str = "") -> None:
    record(by, what, "run", run.pk, run.goal, detail)


def note_change_of_folder(run: Run, event: Applied | Undone) -> None:
    if isinstance(event, Applied):
        note(event.by, "Applied", run, f"path {event.path}, to {event.to}")
    else:
        note(event.by, "Undid the apply", run, f"from {event.to}")

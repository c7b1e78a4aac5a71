"""Recovers from an apply or undo whose process died: the folder and the run's row agree again."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from runs.actions.activity import note_change_of_folder
from runs.actions.lineage import path_applied_to
from runs.events import Applied, Event, Notice, Undone
from runs.journal.owners import is_alive, this_process
from runs.journal.store import write
from runs.models import Run
from xyglue_core.errors import XyglueError

TAKEN_BACK = "An apply or undo was interrupted. The folder is as it was before it began."
FINISHED = "An apply or undo was interrupted after its last file. It stands."

logger = logging.getLogger(__name__)


@contextmanager
def changing_a_folder(run: Run, event: Applied | Undone) -> Iterator[None]:
    """Marks the run with the `event` that is about to happen, in case of a crash."""
    row = Run.objects.filter(pk=run.pk)
    if row.filter(applying__isnull=False).exists():
        recover_interrupted_applies()
    row.update(applying={"owner": this_process(), "event": event.to_dict()})
    try:
        yield
    finally:
        row.update(applying=None)


def recover_interrupted_applies() -> None:
    for run in Run.objects.filter(applying__isnull=False):
        if run.applying and not is_alive(run.applying["owner"]):
            try:
                _recover(run, str(run.workspace.applied_to() or ""))
            except XyglueError as error:
                logger.warning("Run %s was interrupted while it changed a folder. %s", run, error)


def was_just_recovered(run: Run) -> bool:
    last = run.events.filter(seq=run.last_seq).values_list("data", flat=True).first() or {}
    return last.get("text") in (TAKEN_BACK, FINISHED)


@transaction.atomic
def _recover(run: Run, applied_to: str) -> None:
    run.refresh_from_db(from_queryset=Run.objects.select_for_update())
    if run.applying is None:
        return
    meant = run.applying["event"]
    events: list[Event] = [Notice(text=TAKEN_BACK)]
    if applied_to != run.applied_to:
        done = Applied(**meant) if meant["type"] == "applied" else Undone(**meant)
        events = [done, Notice(text=FINISHED)]
        note_change_of_folder(run, done)
    write(run, events, applied_to=applied_to, applying=None)
    write(run, applied_path=path_applied_to(applied_to, run))
    logger.warning("Run %s: %s", run, FINISHED if len(events) > 1 else TAKEN_BACK)

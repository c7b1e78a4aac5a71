"""One process at a time carries a run on. Taking the lease voids every earlier owner's writes."""

from collections.abc import Collection

from django.db import transaction

from runs.journal.owners import is_alive, is_this_process, this_process
from runs.journal.store import write
from runs.lifecycle import IDLE, Status
from runs.models import Run

# Runs that still name this process, because the database could not be told that it let go.
_dropped: dict[str, int] = {}


def is_held(run: Run) -> bool:
    if is_this_process(run.owner) and _dropped.get(run.pk) == run.epoch:
        return False
    return is_alive(run.owner)


def status_of(run: Run) -> Status:
    """The stored status, unless the process that was running it has died."""
    if run.status == Status.RUNNING and not is_held(run):
        return Status.INTERRUPTED
    return Status(run.status)


def can_claim(run: Run, provides: Collection[str]) -> bool:
    return run.state not in IDLE and set(run.requires) <= set(provides) and not is_held(run)


@transaction.atomic
def claim(run_id: str, provides: Collection[str]) -> Run | None:
    """The run, now held by this process; None if it is idle, is held, or requires what we lack."""
    run = Run.objects.select_for_update().filter(pk=run_id).first()
    if run is None or not can_claim(run, provides):
        return None
    write(run, owner=this_process(), epoch=run.epoch + 1, status=Status.RUNNING)
    _dropped.pop(run.pk, None)
    return run


def release(run: Run) -> None:
    """Let go of a run that neither waits nor has ended, leaving it resumable."""
    if run.owner:
        _dropped[run.pk] = run.epoch
        write(run, owner="", epoch=run.epoch + 1, status=Status.INTERRUPTED)
        del _dropped[run.pk]


def should_stop(run: Run) -> bool:
    """Whether someone has asked to cancel the run, or has taken it over."""
    return not Run.objects.filter(pk=run.pk, epoch=run.epoch, cancel_requested=False).exists()

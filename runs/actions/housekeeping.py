"""Deleting runs, and freeing the space of old working copies."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from runs.actions.activity import note
from runs.actions.lineage import tell_follow_ups
from runs.lifecycle import Status
from runs.models import Run
from xyglue_apps.learning.intake import note_deleted
from xyglue_core.config import load_config
from xyglue_core.errors import StateError
from xyglue_core.workspace.install_cache import prune_installs
from xyglue_core.workspace.spares import prune_spares, remove_spare, size_of_spares

KEEP_COPIES_DAYS = 7
PRUNE_SECONDS = 3600
PRUNING_RULE = (
    f"Working copies are removed {KEEP_COPIES_DAYS} days after a run ends, or sooner if they take "
    "too much room. Its diff can still be read, downloaded and applied until you delete the run."
)


def delete_run(run_id: str, *, by: str, force: bool = False) -> None:
    """Delete a run that has ended, and its files. What was learned from it stays."""
    with transaction.atomic():
        run = Run.objects.select_for_update().get(pk=run_id)
        if not run.is_finished:
            raise StateError(f"Run {run} has not ended. Cancel it before deleting it.")
        if follow_up := _live_follow_ups().filter(follows=run.pk).first():
            raise StateError(f"Run {follow_up} starts from the result of {run}, and has not ended.")
        if not force and _holds_an_unapplied_result(run):
            raise StateError(
                f"The result of run {run} was never applied, and deleting the run loses it. "
                "Apply it first, or delete with force."
            )
        tell_follow_ups(run)
        note(by, "Deleted", run)
        workspace = run.workspace
        note_deleted(run.pk)
        run.delete()
    # The spare may hold the same files.
    with suppress(StateError):
        remove_spare(Path(settings.XYGLUE_HOME), workspace.origin().folder or "")
    workspace.delete()


def prune(keep_days: float = KEEP_COPIES_DAYS) -> list[str]:
    """Follow PRUNING_RULE; the ids of the runs whose copies were removed."""
    prune_spares(Path(settings.XYGLUE_HOME), timedelta(days=keep_days).total_seconds())
    prune_installs(Path(settings.XYGLUE_HOME))
    return [*_prune(prunable(keep_days)), *prune_by_size()]


def prune_by_size() -> list[str]:
    """The oldest go first, until the copies of all runs that have ended fit `max_copies`."""
    ended = Run.objects.filter(pruned=False).exclude(finished_at=None)
    sizes = {run.pk: run.workspace.size_of_copies() for run in ended.only("pk")}
    home, doomed = Path(settings.XYGLUE_HOME), []
    excess = sum(sizes.values()) - load_config(home).max_copies
    if excess + size_of_spares(home) > 0:
        prune_spares(home, keep_seconds=0)
    for run in prunable(0).order_by("finished_at") if excess > 0 else ():
        if excess > 0 and not _holds_an_unapplied_result(run):
            excess -= sizes.get(run.pk, 0)
            doomed.append(run)
    return _prune(doomed)


def is_time_to_prune() -> bool:
    """True once an hour, for whichever process asks first."""
    stamp = Path(settings.XYGLUE_HOME) / "pruned-at"
    with suppress(OSError):
        is_due = stamp.exists() and time.time() - stamp.stat().st_mtime > PRUNE_SECONDS
        if is_due or not stamp.exists():
            stamp.touch()
        return is_due
    return False


def _prune(runs: Iterable[Run]) -> list[str]:
    run_ids = [run.pk for run in runs]
    for run_id in run_ids:
        Run(pk=run_id).workspace.prune()
        Run.objects.filter(pk=run_id).update(pruned=True)
    return run_ids


def prunable(keep_days: float) -> QuerySet[Run]:
    return Run.objects.filter(
        pruned=False, finished_at__lt=timezone.now() - timedelta(days=keep_days)
    ).exclude(pk__in=_live_follow_ups().values("follows"))


def _live_follow_ups() -> QuerySet[Run]:
    """Their copies borrow the git history of the copy that they started from."""
    return Run.objects.filter(finished_at=None).exclude(follows="")


def _holds_an_unapplied_result(run: Run) -> bool:
    if run.status != Status.SUCCESS or run.applied_to or run.delivery or run.is_proof:
        return False
    return any(a.files_changed for a in run.attempts.filter(status=Status.SUCCESS))

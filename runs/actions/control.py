"""Approving, answering, resuming and cancelling. The database decides every race."""

import time
from typing import Any, cast, get_args

from django.db import transaction

from runs.actions.activity import note
from runs.actions.interrupted_applies import recover_interrupted_applies, was_just_recovered
from runs.actions.path_workers import Workers, checked_workers
from runs.events import Answer, Approved, PermissionAnswered
from runs.journal.lease import is_held, status_of
from runs.journal.reading import brief_of
from runs.journal.store import write
from runs.lifecycle import State, Status
from runs.models import Run
from runs.requirements import require_capable
from runs.runtime import Runtime
from runs.transitions import move
from xyglue_core.brief.model import Brief
from xyglue_core.errors import InputError, StateError
from xyglue_core.models.selection import resolve_models
from xyglue_core.redaction import Redactor

_CANCEL_TIMEOUT_SECONDS = 8.0


@transaction.atomic
def approve(
    run_id: str,
    path: str | None = None,
    *,
    by: str,
    revision: int | None = None,
    fall_through: bool = True,
    compare: bool | None = None,
    workers: Workers | None = None,
    for_server: bool = False,
) -> Run:
    """Approve a path (by default the recommended one), leaving the run ready for `advance`.

    `compare` runs every path at once. None does so if the run began with it and names no path.
    `workers` add to those that the run began with.
    """
    if compare and path is not None:
        raise InputError("Comparing runs every path, so it takes no path letter.")
    run, brief = waiting_brief(run_id, revision)
    if compare is None:
        compare = path is None and run.options.get("compare", False)
    first = min(p.id for p in brief.paths)
    if not compare:
        first = brief.path(str(path)).id if path is not None else brief.recommended_path or first
    manner = {"compare": compare, "fall_through": fall_through}
    chosen = run.options.get("workers", {}) | checked_workers(workers, brief)
    move(
        run,
        State.EXECUTING_WORKFLOW,
        [Approved.model_validate({"path": first, "revision": brief.revision, "by": by, **manner})],
        status=Status.QUEUED,
        first_path=first,
        approved_by=by,
        options=run.options | manner | {"workers": chosen},
        for_server=for_server,
    )
    note(by, "Approved", run, "a comparison of every path" if compare else f"path {first}")
    return run


@transaction.atomic
def reject(run_id: str, *, by: str, revision: int | None = None, reason: str = "") -> Run:
    """End a run whose Brief is not wanted. It counts as cancelled."""
    run, _ = waiting_brief(run_id, revision)
    why = Redactor.for_run(None, ()).text(reason).strip()
    move(run, State.CANCELLED, error=f"Rejected by {by}{f': {why}' if why else '.'}")
    note(by, "Rejected", run, why)
    return run


def waiting_brief(run_id: str, revision: int | None = None) -> tuple[Run, Brief]:
    """The locked run and its Brief, provided that it waits, and at the revision that was seen."""
    run = _locked(run_id)
    brief = brief_of(run)
    if brief is None or _waits_for(run) != "brief":
        if run.approved_by and not run.is_finished:
            raise StateError(f"Run {run} is already approved, on path {run.first_path}.")
        raise StateError(f"Run {run} has no Brief waiting for approval: {_status_in_words(run)}.")
    if revision not in (None, brief.revision):
        raise StateError(
            f"The Brief has changed: you saw revision {revision}, and it is now at "
            f"{brief.revision}. Read it again first."
        )
    return run, brief


def options_with_model(run: Run, model: str) -> dict[str, Any]:
    if not model.strip(", "):
        raise InputError("Name a model, as provider:model.")
    return {**run.options, "config": run.options["config"] | {"model": resolve_models([model])}}


@transaction.atomic
def answer(
    run_id: str,
    decision: str,
    *,
    by: str,
    question: str | None = None,
    reason: str = "",
    for_server: bool = False,
) -> Run:
    """Answer the permission question. `question` is its id, so that a stale answer is refused."""
    choice = str(decision).strip().lower().replace("_", "-")
    if choice not in get_args(Answer):
        raise InputError(f"The answer should be allow, allow-all or deny, not {decision!r:.40}.")
    run = _locked(run_id)
    if run.waiting_for is None or _waits_for(run) != "permission":
        raise StateError(f"Run {run} is not asking for a permission: {_status_in_words(run)}.")
    if question not in (None, run.waiting_for["id"]):
        raise StateError(f"Run {run} is now asking another question. Read it before answering.")
    answered = PermissionAnswered(
        id=run.waiting_for["id"],
        tool=run.waiting_for["tool"],
        decision=cast(Answer, choice),
        reason=Redactor.for_run(None, ()).text(reason),
        by=by,
    )
    move(run, _where_it_stopped(run), [answered], status=Status.QUEUED, for_server=for_server)
    note(by, "Answered a question", run, f"{choice} {answered.tool}")
    return run


def _where_it_stopped(run: Run) -> State:
    return State.EXECUTING_WORKFLOW if run.first_path else State.PLANNING


@transaction.atomic
def resume(run_id: str, runtime: Runtime, *, by: str = "", for_server: bool = False) -> Run:
    """Make ready for `advance` a run that was interrupted, or paused for its model provider."""
    recover_interrupted_applies()
    run = _locked(run_id)
    if run.is_finished and was_just_recovered(run):
        return run
    paused = _waits_for(run) == "provider"
    if not paused and status_of(run) not in (Status.INTERRUPTED, Status.QUEUED):
        raise StateError(f"Run {run} cannot be resumed: {_status_in_words(run)}.")
    require_capable(run, runtime)
    if paused:
        move(run, _where_it_stopped(run), status=Status.QUEUED, for_server=for_server)
    else:
        write(run, status=Status.QUEUED, owner="", epoch=run.epoch + 1, for_server=for_server)
    if by:
        note(by, "Resumed", run)
    return run


def cancel(run_id: str, *, by: str) -> Run:
    """Cancel a run, and wait until the process that holds it has stopped its commands."""
    with transaction.atomic():
        run = _locked(run_id)
        if run.is_finished:
            raise StateError(f"Run {run} cannot be cancelled: {_status_in_words(run)}.")
        is_first = not run.cancel_requested
        Run.objects.filter(pk=run_id).update(
            cancel_requested=True, cancelled_by=run.cancelled_by or by
        )
    deadline = time.monotonic() + _CANCEL_TIMEOUT_SECONDS
    while True:
        with transaction.atomic():
            run = _locked(run_id)
            # Past the deadline the owner is stuck; the move voids its later writes.
            if not run.is_finished and (not is_held(run) or time.monotonic() > deadline):
                move(run, State.CANCELLED)
        if run.is_finished:
            # It may have ended by itself meanwhile.
            if is_first and run.status == Status.CANCELLED:
                note(by, "Cancelled", run)
            return run
        time.sleep(0.05)


def _locked(run_id: str) -> Run:
    return Run.objects.select_for_update().get(pk=run_id)


def _waits_for(run: Run) -> str | None:
    return run.waiting_for["kind"] if run.waiting_for else None


def _status_in_words(run: Run) -> str:
    words = {
        "brief": "its Brief is waiting for approval",
        "permission": "it is waiting for an answer to a permission question",
        "provider": "it is paused until its model provider works again",
        Status.SUCCESS: "it has already succeeded",
        Status.FAILED: "it has already failed",
        Status.CANCELLED: "it was cancelled",
    }
    status = status_of(run)
    return words.get(_waits_for(run) or status, f"it is {status}")

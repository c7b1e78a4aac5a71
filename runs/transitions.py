"""Moves a run to its next state, with what is learned and indexed when it ends or waits."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from runs.events import Event, PathFinished, StateChanged
from runs.journal.locks import one_at_a_time
from runs.journal.store import write
from runs.learning.finishing import learn_from
from runs.lifecycle import FINAL, IDLE, State, Status, check_move
from runs.models import Run
from runs.search.indexing import index_run

logger = logging.getLogger(__name__)


def move(run: Run, state: State, events: Sequence[Event] = (), **fields: Any) -> None:
    """Make a move of the lifecycle. A move into an idle state also gives up the lease."""
    check_move(State(run.state), state)
    fields = {"waiting_for": None, **fields}
    if state in IDLE:
        fields |= {"status": IDLE[state], "owner": "", "epoch": run.epoch + 1}
    with transaction.atomic(savepoint=False):
        if state in FINAL:
            fields["finished_at"] = timezone.now()
            events = [*events, *_close_attempts(run, IDLE[state], fields.get("error", ""))]
        change = StateChanged(previous=State(run.state), state=state)
        write(run, [*events, change], state=state, **fields)
        if state in FINAL and not run.is_proof:
            one_at_a_time("learning")
            _logging_faults(run, learn_from)
        if state in IDLE:
            _logging_faults(run, index_run)


def _logging_faults(run: Run, bookkeeping: Callable[[Run], None]) -> None:
    """A fault here is logged and undone. It must not keep a run from ending, or being cancelled."""
    try:
        with transaction.atomic():
            bookkeeping(run)
    except Exception:
        logger.exception("Run %s has ended or waits, but %s failed.", run, bookkeeping.__name__)


def _close_attempts(run: Run, status: Status, error: str) -> list[Event]:
    unfinished = run.attempts.filter(status=Status.RUNNING)
    events: list[Event] = [
        PathFinished(path=attempt.path, status=status, error=error or None)
        for attempt in unfinished
    ]
    unfinished.update(status=status, error=error, finished_at=timezone.now())
    return events

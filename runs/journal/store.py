"""The one way to change a run: its row and its events, in one transaction, under its epoch."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.dispatch import Signal
from django.utils import timezone

from runs.events import Event
from runs.lifecycle import Status
from runs.models import EventRecord, Run
from runs.search.indexing import index_goal
from xyglue_core.errors import StateError

# Sent with `run_id` after each commit of this process, on the thread that made it.
events_written = Signal()

# Every step makes these two, and the ORM takes longer to build them than the disk to store them.
_COUNT = f"UPDATE {Run._meta.db_table} SET last_seq = %s WHERE id = %s AND epoch = %s"
_APPEND = (
    f'INSERT INTO {EventRecord._meta.db_table} (run_id, seq, "at", "type", "data") '
    "VALUES (%s, %s, %s, %s, %s)"
)


class LeaseLost(StateError):
    """Someone else has changed the run since this copy of its row was read."""


def write(run: Run, events: Sequence[Event] = (), **fields: Any) -> None:
    """Set `fields` and append `events`, or do neither. `run` is updated to match."""
    first_seq, now = run.last_seq + 1, timezone.now()
    fields["last_seq"] = run.last_seq + len(events)
    if fields.get("status") == Status.QUEUED:
        fields["queued_at"] = now
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if not _update(cursor, run, fields):
            raise LeaseLost(f"Run {run} was taken over by another process.")
        _append(cursor, run, first_seq, events, now)
        if first_seq == 1 and events:
            index_goal(run)
        transaction.on_commit(lambda: events_written.send(Run, run_id=run.pk))
    for name, value in fields.items():
        setattr(run, name, value)


def _update(cursor: CursorWrapper, run: Run, fields: dict[str, Any]) -> bool:
    if len(fields) > 1:
        return bool(Run.objects.filter(pk=run.pk, epoch=run.epoch).update(**fields))
    cursor.execute(_COUNT, [fields["last_seq"], run.pk, run.epoch])
    return bool(cursor.rowcount)


def _append(
    cursor: CursorWrapper, run: Run, first_seq: int, events: Sequence[Event], now: datetime
) -> None:
    at = cursor.db.ops.adapt_datetimefield_value(now)
    contents = (event.model_dump(mode="json", exclude={"seq", "at", "type"}) for event in events)
    rows = [
        (run.pk, seq, at, event.type, json.dumps(data))
        for seq, (event, data) in enumerate(zip(events, contents, strict=True), first_seq)
    ]
    if rows:
        cursor.executemany(_APPEND, rows)
